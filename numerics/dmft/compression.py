"""Spectral sums for discrete steps: a fine rule that is always right, and Gauss rules that are short."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from numerics.dmft.quadrature import gauss_rule, nodes
from numerics.problem.layout import AnySpectrum, Layout
from numerics.validation import Floats

MOST_RINGING, RINGING_POINTS = 100_000, 512


@dataclass(frozen=True, eq=False)
class Measure:
    """Point masses `weights` at `eigenvalues`."""

    eigenvalues: Floats
    weights: Floats

    def compressed(self, points: int, scale: float) -> "Measure":
        """The Gauss rule in log(1 + λ·scale), in which 1/(1 + λK) is evenly smooth for |K| up to `scale`."""
        if self.weights.size <= points:
            return self
        stretched = np.log1p(self.eigenvalues * scale)
        roots, weights = gauss_rule(stretched / stretched.max(), self.weights, points)
        return Measure(np.expm1(roots * stretched.max()) / scale, weights)


@dataclass(frozen=True, eq=False)
class Rule:
    """`trace` sums λ_k f(λ_k), and `target` sums λ_k w*_k² f(λ_k)."""

    trace: Measure
    target: Measure

    def compressed(self, points: int, scale: float) -> "Rule":
        return Rule(self.trace.compressed(points, scale), self.target.compressed(points, scale))


def top_eigenvalue(spectrum: AnySpectrum) -> float:
    return float(spectrum.layout.leading(1)[0][0])


def fine_rule(spectrum: AnySpectrum, lr: float, momentum: float, steps: float) -> Rule:
    """A rule good to rounding for `steps` steps at rates up to `lr`.

    A mode with ηλ > (1 − β)²/2 may ring, which makes its response a sharp function of λ, so those are kept as they are.
    """
    ringing = 2 ** np.floor(np.log2((1 - momentum) ** 2 / (2 * lr)))
    return _fine_rule(spectrum, ringing, 4 ** np.ceil(np.log2(4 * lr * max(steps, 1) / (1 - momentum)) / 2))


@lru_cache(maxsize=32)
def _fine_rule(spectrum: AnySpectrum, ringing: float, scale: float) -> Rule:
    count = _count_ringing(spectrum.layout, ringing)
    eigenvalues, signal = spectrum.layout.leading(count)
    rule = nodes(spectrum, scale, count)
    head = np.array([eigenvalues, eigenvalues, signal**2])
    rest = np.array([rule.eigenvalues, rule.eigenvalues * rule.multiplicity, rule.power])
    measures = []
    for row in (1, 2):
        kept, others = head[:, head[row] > 0], rest[:, rest[row] > 0]
        sharp = Measure(kept[0], kept[row]).compressed(RINGING_POINTS, 1 / ringing)
        measures.append(Measure(np.append(sharp.eigenvalues, others[0]), np.append(sharp.weights, others[row])))
    return Rule(*measures)


def _count_ringing(layout: Layout, ringing: float) -> int:
    """How many modes there are up to the last with λ > `ringing`."""
    if layout.scale_free and layout.log_level(1) == layout.log_level(layout.last):
        return 0  # however many they are, equal eigenvalues make one node
    count = 1
    while count <= MOST_RINGING and layout.log_level(count) > math.log(ringing):
        count *= 2
    eigenvalues, _ = layout.leading(int(min(layout.listed + count, layout.last)))
    count = int(np.flatnonzero(eigenvalues > ringing).max(initial=-1)) + 1
    if count > MOST_RINGING:
        raise ValueError(
            f"more than {MOST_RINGING} modes can oscillate at this rate and momentum, which is past the limit; "
            "lower lr or momentum"
        )
    return count
