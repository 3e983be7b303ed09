"""Spectral sums for discrete steps: a fine rule that is always right, and Gauss rules that are short."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from numerics.dmft.quadrature import gauss_rule, nodes
from numerics.problem.spectra import PowerLaw, Spectrum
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


def top_eigenvalue(spectrum: PowerLaw | Spectrum) -> float:
    return 1.0 if isinstance(spectrum, PowerLaw) else float(spectrum.eigenvalues.max())


def fine_rule(spectrum: PowerLaw | Spectrum, lr: float, momentum: float, steps: float) -> Rule:
    """A rule good to rounding for `steps` steps at rates up to `lr`.

    A mode with ηλ > (1 − β)²/2 may ring, which makes its response a sharp function of λ, so those are kept as they are.
    """
    ringing = 2 ** np.floor(np.log2((1 - momentum) ** 2 / (2 * lr)))
    return _fine_rule(spectrum, ringing, 4 ** np.ceil(np.log2(4 * lr * max(steps, 1) / (1 - momentum)) / 2))


@lru_cache(maxsize=32)
def _fine_rule(spectrum: PowerLaw | Spectrum, ringing: float, scale: float) -> Rule:
    if isinstance(spectrum, PowerLaw):
        head, rest = _split_power_law(spectrum, ringing, scale)
    else:
        head, rest = _split_measured(spectrum, ringing, scale)
    measures = []
    for row in (1, 2):
        kept, others = head[:, head[row] > 0], rest[:, rest[row] > 0]
        sharp = Measure(kept[0], kept[row]).compressed(RINGING_POINTS, 1 / ringing)
        measures.append(Measure(np.append(sharp.eigenvalues, others[0]), np.append(sharp.weights, others[row])))
    return Rule(*measures)


def _smooth(spectrum: PowerLaw | Spectrum, scale: float) -> Floats:
    """Rows of eigenvalue, trace and target power."""
    rule = nodes(spectrum, scale)
    return np.array([rule.eigenvalues, rule.eigenvalues * rule.multiplicity, rule.power])


def _split_measured(spectrum: Spectrum, ringing: float, scale: float) -> tuple[Floats, Floats]:
    values, target = spectrum.eigenvalues, spectrum.target
    sharp = values > ringing
    _check_ringing(int(sharp.sum()))
    head = np.array([values, values, values * target**2])[:, sharp]
    if not values[~sharp].any():
        return head, head[:, :0]
    return head, _smooth(Spectrum(values[~sharp], target[~sharp]), scale)


def _split_power_law(spectrum: PowerLaw, ringing: float, scale: float) -> tuple[Floats, Floats]:
    table = _smooth(spectrum, scale)
    if spectrum.b == 0 or ringing >= 1:
        return table[:, :0], table
    # The first nodes can give way to whole modes where they end on a whole mode, with the trace of the modes so far.
    counts, traces = np.cumsum(table[1] / table[0]), np.cumsum(table[1])
    for last in np.flatnonzero((np.append(table[0, 1:], 0) <= ringing) & (np.abs(counts - counts.round()) < 1e-8)):
        _check_ringing(round(counts[last]))
        k = np.arange(1.0, round(counts[last]) + 1)
        head = np.array([k**-spectrum.b, k**-spectrum.b, k**-spectrum.a])
        if abs(head[1].sum() - traces[last]) < 1e-13 * traces[last]:
            return head, table[:, last + 1 :]
    _check_ringing(spectrum.modes or np.inf)
    k = np.arange(1.0, (spectrum.modes or 0) + 1)
    return np.array([k**-spectrum.b, k**-spectrum.b, k**-spectrum.a]), table[:, :0]


def _check_ringing(modes: float) -> None:
    if modes > MOST_RINGING:
        raise ValueError(
            f"more than {MOST_RINGING} modes can oscillate at this rate and momentum, which is past the limit; "
            "lower lr or momentum"
        )
