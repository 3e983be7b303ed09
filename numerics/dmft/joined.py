"""Fixed order at a constant rate: the circle for early steps, the contour for late ones, and the proof of the join."""

import math
from functools import lru_cache

import numpy as np

from numerics.dmft.circle import circle_losses, circle_points
from numerics.dmft.cycle import Cycle
from numerics.dmft.late import FIRST_EPOCH, contour, late_losses, window_of
from numerics.dmft.stability import curvature_bound
from numerics.dmft.tolerance import Tolerance
from numerics.errors import NotConverged
from numerics.validation import Floats

# Work is counted in pairs of frequencies.
PAIRS_PER_SECOND, MOST_PAIRS = 1e7, 4e9
MOST_SWITCH_STEPS = 8192
OVERSAMPLING = (2.5, 4.0, 8.0, 16.0)
DIGITS = (9, 12, 15, 18)


def circle_cost(period: int, steps: int, oversampling: float = OVERSAMPLING[0]) -> float:
    return float(math.prod(circle_points(period, steps, oversampling))) ** 2


def late_cost(period: int, epochs: Floats) -> float:
    """The pairs for the join and for every window that holds one of `epochs`."""
    windows = np.union1d(window_of(epochs), [0]).size
    pairs = sum(contour(0, digits)[0].size ** 2 for digits in DIGITS[:2]) * float(period) ** 2
    return circle_cost(period, _overlap(period, FIRST_EPOCH)[-1]) + windows * pairs


def early(cycle: Cycle, steps: np.ndarray, tolerance: Tolerance) -> tuple[Floats, Floats]:
    """The circle, with as few points as meet the tolerance."""
    last = max(int(steps.max()), 15)
    for oversampling in OVERSAMPLING[(last < 100) + (last < 30 or tolerance.rtol < 1e-7) :]:
        losses, error = (values[:, steps] for values in circle_losses(cycle, last, oversampling))
        if tolerance.met(losses, error).all() or circle_cost(cycle.period, last, 2 * oversampling) > MOST_PAIRS:
            break
    return losses, error


def late(cycle: Cycle, epochs: Floats, places: np.ndarray, tolerance: Tolerance) -> tuple[Floats, Floats]:
    """The contour, with as few points as meet the tolerance. The error is the change from the contour before."""
    losses, error = np.empty((2, 5, epochs.size))
    windows = window_of(epochs)
    for window in np.unique(windows).tolist():
        chosen, start = windows == window, int(tolerance.rtol < 1e-7)
        coarse, _ = late_losses(cycle, epochs[chosen], places[chosen], window, DIGITS[start])
        for digits in DIGITS[start + 1 :]:
            fine, rounding = late_losses(cycle, epochs[chosen], places[chosen], window, digits)
            losses[:, chosen], error[:, chosen] = fine, np.abs(fine - coarse) + rounding + 1e-12 * np.abs(fine)
            if tolerance.met(fine, error[:, chosen]).all():
                break
            coarse = fine
    return losses, error


def joined(cycle: Cycle, epochs: Floats, places: np.ndarray, tolerance: Tolerance) -> tuple[Floats, Floats]:
    """The losses at the steps T·`epochs` + `places`, each by the method that is right there."""
    switch, mismatch = switch_epoch(cycle, tolerance.tightened(max(1, tolerance.rtol / 1e-4)))
    losses, error = np.empty((2, 5, epochs.size))
    is_late = epochs >= switch
    if not is_late.all():
        steps = epochs[~is_late].astype(int) * cycle.period + places[~is_late]
        # With the last step of the overlap, this is the circle that the join has already computed.
        found = early(cycle, np.append(steps, _overlap(cycle.period, switch)[-1]), tolerance)
        losses[:, ~is_late], error[:, ~is_late] = (values[:, :-1] for values in found)
    losses[:, is_late], error[:, is_late] = late(cycle, epochs[is_late], places[is_late], tolerance.tightened(2))
    error[:, is_late] += mismatch * np.abs(losses[:, is_late])
    return losses, error


@lru_cache(maxsize=256)
def switch_epoch(cycle: Cycle, tolerance: Tolerance) -> tuple[int, float]:
    """The first epoch from which the contour is shown to be right, and its relative gap from the circle there."""
    T, epoch = cycle.period, FIRST_EPOCH
    if cycle.momentum and cycle.lr * curvature_bound(cycle) > (1 - math.sqrt(cycle.momentum)) ** 2 / 2:
        # A slow oscillation lies inside the early contours and outside the later ones, so an early join proves nothing.
        epoch = max(epoch, math.ceil(2 * math.log(tolerance.rtol / 100) / math.log(cycle.momentum) / T))
    while epoch <= FIRST_EPOCH * 4 or epoch * T <= MOST_SWITCH_STEPS:
        steps = _overlap(T, epoch)
        if circle_cost(T, steps[-1]) > MOST_PAIRS:
            break
        try:
            contour_losses, contour_error = late(cycle, steps // T * 1.0, steps % T, tolerance.tightened(2))
        except NotConverged:  # an oscillating mode lies across this contour
            epoch *= 2
            continue
        losses, error = early(cycle, steps, tolerance.tightened(4))
        gap = np.abs(losses - contour_losses)
        if tolerance.tightened(2).met(losses, gap + error).all() or (gap + contour_error <= 4 * error).all():
            return epoch, float(np.max(np.maximum(gap - error, 0) / tolerance.scale(losses)))
        epoch *= 2
    raise NotConverged(
        f"modes may still oscillate after {max(MOST_SWITCH_STEPS, FIRST_EPOCH * 4 * T)} steps, so later steps cannot "
        'be trusted; lower lr or momentum, loosen rtol, or use method="circle" for earlier steps'
    )


def _overlap(period: int, epoch: int) -> np.ndarray:
    """The consecutive steps on which both methods must agree: long enough to hold a crest of any missed mode."""
    return np.arange(epoch * period, epoch * period + max(epoch * period // 8, 8) + 1)
