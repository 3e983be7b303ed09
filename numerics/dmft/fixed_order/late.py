"""Late steps of fixed-order SGD at a constant rate, at a cost that does not depend on the step.

    L(s) = T⁻² Σ_c exp(2πics/T) ∬ dp dp'/(2πi)² exp((p + p')s/T) ΣX_c(p, p')

Both integrals run along a hyperbola around the negative real axis, and one hyperbola serves a window of epochs.
It leaves out the modes that oscillate from epoch to epoch, and there are two kinds. Fast ones are there from the
start, and have to die away first. Slow ones appear near the time of interpolation, where R₁(p) brings a harmonic
j ≠ 0 into resonance with a large eigenvalue, 1 + λK_j = 0. A hyperbola that bends less encloses those.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from numerics.dmft.compression import Rule, top_eigenvalue
from numerics.dmft.fixed_order.cycle import Branch, Cycle, Follower
from numerics.dmft.fixed_order.pairs import class_sums, shortened, whole_contour
from numerics.dmft.talbot import hyperbola
from numerics.errors import NotConverged
from numerics.validation import Complexes, Floats

FIRST_EPOCH, WINDOW = 16, 8


def window_of(epochs: Floats) -> np.ndarray:
    """Window n runs from epoch FIRST_EPOCH·WINDOWⁿ to the start of the next."""
    return np.floor(np.log2(np.maximum(epochs / FIRST_EPOCH, 1)) / np.log2(WINDOW)).astype(int)


@dataclass(frozen=True)
class Hyperbola:
    """The contour that is good to `digits` digits in one window of epochs.

    It takes the singularities to lie at least π/2^level past the imaginary axis, so each level doubles the points.
    """

    window: int
    digits: float
    level: int = 1

    def upper_half(self) -> tuple[Complexes, Complexes]:
        """The points, in order of Im p, and their weights dp/2πi."""
        first = float(FIRST_EPOCH * WINDOW**self.window)
        return hyperbola(first, first * WINDOW, self.digits, math.pi / 2**self.level)

    def pairs(self, period: int) -> float:
        return (self.upper_half()[0].size * float(period)) ** 2


@lru_cache(maxsize=1024)
def encloses_slow_modes(cycle: Cycle, contour: Hyperbola) -> bool:
    """The argument principle for 1 + λ₁K_j, along the contour and then straight up from its end."""
    if cycle.period == 1:
        return True
    upper = contour.upper_half()[0]
    heights = upper[-1].imag * 2.0 ** np.arange(1, math.log2(100 * cycle.period))
    path = np.append(upper, upper[-1].real + 1j * heights)
    try:
        branch = _walk(cycle, _rule(cycle, contour), path[: max(np.count_nonzero(path.imag < np.pi / 2), 1)])
    except NotConverged:
        return False
    phase = np.angle(1 + top_eigenvalue(cycle.model.spectrum) * branch.K[:, 1:])
    slow = np.abs(1 - branch.R1[1:]) > 0.01
    return not (slow & (np.abs(np.diff(phase, axis=0)) > np.pi)).any()


def late_losses(cycle: Cycle, epochs: Floats, places: np.ndarray, contour: Hyperbola) -> tuple[Floats, Floats]:
    """The five losses at the steps T·`epochs` + `places`, and their rounding errors. `epochs` are whole numbers."""
    T, upper = cycle.period, contour.upper_half()[0]
    sums, sizes = _transforms(cycle, contour)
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


def _transforms(cycle: Cycle, contour: Hyperbola) -> tuple[Complexes, Floats]:
    """The weighted integrand [place in the epoch, sector, m, m'], and its modulus. Searches reuse the small ones."""
    return (_remembered if contour.pairs(1) * cycle.period <= 40_000 else _computed)(cycle, contour)


def _computed(cycle: Cycle, contour: Hyperbola) -> tuple[Complexes, Floats]:
    T, (upper, weights) = cycle.period, contour.upper_half()
    rule = _rule(cycle, contour)
    rule, branch = shortened(cycle, rule, Follower(cycle, rule.trace).polish(_walk(cycle, rule, upper)))
    sums = np.zeros((5, upper.size, T, 2 * upper.size), complex)
    for tile in class_sums(cycle, rule, branch):
        sums[:, tile.rows, :, tile.columns] = tile.sums
    sums *= weights[:, None, None] * whole_contour(weights) / T**2
    return np.fft.ifft(sums.transpose(2, 0, 1, 3), axis=0, norm="forward"), np.abs(sums).sum(axis=2)


def _rule(cycle: Cycle, contour: Hyperbola) -> Rule:
    return cycle.rule(FIRST_EPOCH * WINDOW ** (contour.window + 1))


def _walk(cycle: Cycle, rule: Rule, path: Complexes) -> Branch:
    """Rough responses along a path that starts beside the positive real axis."""
    follower = Follower(cycle, rule.trace)
    walk = [follower.at(np.abs(path[:1]) + 0j)]
    for p in path:
        walk.append(follower.move(walk[-1], np.array([[p]]), 3e-2))
    return Branch.joined(walk[1:])


_remembered = lru_cache(maxsize=48)(_computed)
