"""Every step of fixed-order SGD at a constant rate: Cauchy's formula on a circle in z, by an FFT.

With L points on a circle of radius r, step s is aliased with step s + L at relative size r^L, while rounding grows
as r^-2s. The cost is O(L²). It assumes a stable rate: a loss that grows exponentially is aliased beyond recognition.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from numerics.dmft.fixed_order.cycle import Cycle, Follower
from numerics.dmft.fixed_order.pairs import class_sums, shortened
from numerics.validation import Floats

ROUNDING = 1e-16


def circle_points(period: int, steps: int, oversampling: float) -> tuple[int, int]:
    """The period to solve with, and the frequencies in the upper half of the contour: L = 2 · period · frequencies."""
    half = math.ceil(oversampling * (steps + 1) / 2)
    period = min(period, half)
    return period, math.ceil(half / period)


@lru_cache(maxsize=64)
def circle_losses(cycle: Cycle, steps: int, oversampling: float) -> tuple[Floats, Floats]:
    """The five losses at the steps 0…`steps` and their errors, from at least `oversampling` (> 2) points a step."""
    period, count = circle_points(cycle.period, steps, oversampling)
    if period < cycle.period:
        # Until an example repeats, a shorter epoch over a part of the data is the same process.
        share = period / cycle.period
        cycle = replace(cycle, period=period, model=replace(cycle.model, data=cycle.model.data * share), share=share)
    points = 2 * period * count
    aliasing = ROUNDING ** (points / (points + 2 * steps))
    damping = -math.log(aliasing) / (2 * count)
    p = damping + 1j * np.pi * (np.arange(count) + 0.5) / count
    rule = cycle.rule(2 * count)
    rule, branch = shortened(cycle, rule, Follower(cycle, rule.trace).at(p))

    # The pair (m, m') of class c lies at the frequency m + m' + 1 − count + 2·count·c of zz'.
    spectrum = np.zeros((5, period, 3 * count), complex)
    for tile in class_sums(cycle, rule, branch):
        for m, sums in enumerate(tile.sums.swapaxes(0, 1), tile.rows.start + 1):
            spectrum[:, :, m + tile.columns.start : m + tile.columns.stop] += sums
    damped = np.fft.ifft(spectrum[:, :, count:].reshape(5, points)).real / points
    growth = np.exp(2 * damping * np.arange(steps + 1) / period)
    losses = damped[:, : steps + 1] * growth

    # The last coefficients are damped far below rounding, so they measure it.
    noise = np.abs(damped[:, -max(4, points // 8) :]).max()
    # A correlation of steps s and s + L is at most the root of the product of their losses.
    later = 3 * np.abs(losses[0, steps // 2 :]).max()
    error = 2 * aliasing * np.sqrt(np.abs(losses[0]) * later) + 8 * noise * growth
    error += 1e-12 * np.abs(losses[0]) + 10 * ROUNDING * np.abs(losses[0]).max()
    losses[1] += cycle.model.noise_std**2 * (not cycle.model.shared_noise)
    return losses, np.tile(error, (5, 1))
