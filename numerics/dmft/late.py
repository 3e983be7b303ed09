"""Late steps of fixed-order SGD at a constant rate, at a cost that does not depend on the step.

    L(s) = T⁻² Σ_c exp(2πics/T) ∬ dp dp'/(2πi)² exp((p + p')s/T) ΣX_c(p, p')

Both integrals run along a hyperbola around the negative real axis, and one hyperbola serves a window of epochs.
It leaves out every mode that oscillates from epoch to epoch, so it is right only once those have died away.
"""

from functools import lru_cache

import numpy as np

from numerics.dmft.cycle import Branch, Cycle, Follower
from numerics.dmft.pairs import class_sums, shortened, whole_contour
from numerics.dmft.talbot import hyperbola
from numerics.validation import Complexes, Floats

FIRST_EPOCH, WINDOW = 16, 8


def window_of(epochs: Floats) -> np.ndarray:
    """Window n runs from epoch FIRST_EPOCH·WINDOWⁿ to the start of the next."""
    return np.floor(np.log2(np.maximum(epochs / FIRST_EPOCH, 1)) / np.log2(WINDOW)).astype(int)


def contour(window: int, digits: int) -> tuple[Complexes, Complexes]:
    first = float(FIRST_EPOCH * WINDOW**window)
    return hyperbola(first, first * WINDOW, digits)


def late_losses(cycle: Cycle, epochs: Floats, places: np.ndarray, window: int, digits: int) -> tuple[Floats, Floats]:
    """The five losses at the steps T·`epochs` + `places`, and their rounding errors. `epochs` are whole numbers."""
    T, upper = cycle.period, contour(window, digits)[0]
    sums, sizes = _transforms(cycle, window, digits)
    losses, rounding = np.empty((2, 5, epochs.size))
    for place in np.unique(places):
        chosen = np.flatnonzero(places == place)
        for part in np.split(chosen, range(4096, chosen.size, 4096)):
            rows = np.exp(np.outer(epochs[part] + place / T, upper))
            columns = whole_contour(rows.T).T
            losses[:, part] = ((rows @ sums[place]) * columns).sum(axis=2).real
            rounding[:, part] = 2e-16 * ((np.abs(rows) @ sizes) * np.abs(columns)).sum(axis=2)
    losses[1] += cycle.model.noise_std**2 * (not cycle.model.shared_noise)
    return losses, rounding


def _transforms(cycle: Cycle, window: int, digits: int) -> tuple[Complexes, Floats]:
    """The weighted integrand [place in the epoch, sector, m, m'], and its modulus. Searches reuse the small ones."""
    return (_remembered if cycle.period <= 32 else _computed)(cycle, window, digits)


def _computed(cycle: Cycle, window: int, digits: int) -> tuple[Complexes, Floats]:
    T, (upper, weights) = cycle.period, contour(window, digits)
    rule = cycle.rule(FIRST_EPOCH * WINDOW ** (window + 1))
    follower = Follower(cycle, rule.trace)
    walk = [follower.at(np.abs(upper[:1]) + 0j)]
    for p in upper:
        walk.append(follower.move(walk[-1], np.array([[p]]), 1e-2))
    rule, branch = shortened(cycle, rule, follower.polish(Branch.joined(walk[1:])))
    sums = np.zeros((5, upper.size, T, 2 * upper.size), complex)
    for tile in class_sums(cycle, rule, branch):
        sums[:, tile.rows, :, tile.columns] = tile.sums
    sums *= weights[:, None, None] * whole_contour(weights) / T**2
    return np.fft.ifft(sums.transpose(2, 0, 1, 3), axis=0, norm="forward"), np.abs(sums).sum(axis=2)


_remembered = lru_cache(maxsize=48)(_computed)
