"""The losses while some modes still oscillate, as sums over pairs of eigenvalues of the Gram matrix."""

import math
from dataclasses import replace

import numpy as np

from numerics.dmft.compression import Measure, Rule
from numerics.dmft.gram.nodes import GramNodes
from numerics.dmft.gram.weights import Gram
from numerics.dmft.linear.bromwich import residuals
from numerics.dmft.quadrature import nodes
from numerics.errors import NotConverged
from numerics.problem.linear import causal_theta
from numerics.problem.locus import Locus, frequencies, poles
from numerics.problem.model import Model
from numerics.validation import Complexes, Floats

# The loop is closed by a circle of this many times the largest eigenvalue.
REACH = 4
# Neighbouring points of the loop lie at most this share of their distance from the spectrum apart.
SPACING = 0.06
# The plain rule for sums over modes serves a loop whose distance from the spectrum is this share of that from 0.
PLAIN_WIDTH, MOST_FINENESS = 0.6, 24
# The share of the nodes on which a sum is repeated.
CHECK_SHARE = 0.92
ROUNDING = 1e-13


class Ringing:
    """`TimeLosses` up to the time `last`, where `edge` is the largest eigenvalue of the Gram matrix.

    A loss is rᵀWr, with r the residuals of a few real eigenvalues. Its error includes the distance to a second sum, on
    fewer of them and with fewer modes behind W.
    """

    def __init__(self, model: Model, locus: Locus, edge: float, last: float, tolerance: float) -> None:
        self.dynamics, self.tolerance = locus.dynamics, tolerance
        loop, crossover = _loop(locus, edge, 1 / last)
        self.fastest = max(crossover, 1.1 * poles(locus).imag.max(initial=0))
        try:
            places = GramNodes.inside(loop, edge, tolerance / 30)
        except NotConverged:
            raise underdamped(last) from None
        self.x = places.x
        kept = int(CHECK_SHARE * places.poles.size)
        fineness = fineness_for(loop, edge)
        self.weights = _weights(model, places, fineness)
        self.check = _weights(model, replace(places, x=places.x[: 2 * kept], poles=places.poles[:kept]), 0.7 * fineness)
        self._kept: dict[tuple[bytes, bool], tuple[Floats, Floats]] = {}

    def test(self, times: Floats, *, slope: bool = False) -> tuple[Floats, Floats]:
        return self._summed(self.weights[0], self.check[0], times, slope)

    def train(self, times: Floats) -> tuple[Floats, Floats]:
        return self._summed(self.weights[1], self.check[1], times, False)

    def _residuals(self, times: Floats, slope: bool) -> tuple[Floats, Floats]:
        """The last ones are kept, since several losses are asked for in turn."""
        if (request := (times.tobytes(), slope)) not in self._kept:
            self._kept = {request: residuals(self.dynamics, self.x, times, self.fastest, self.tolerance, slope=slope)}
        return self._kept[request]

    def _summed(self, weights: Floats, check: Floats, times: Floats, slope: bool) -> tuple[Floats, Floats]:
        left, left_error = self._residuals(times, False)
        right, right_error = self._residuals(times, slope)
        if slope:
            right, right_error = 2 * right, 2 * right_error
        fewer = check.shape[-1]
        value = np.sum((left @ weights) * right, axis=-1)
        coarse = np.sum((left[:, :fewer] @ check) * right[:, :fewer], axis=-1)
        error = np.abs(left @ weights) * right_error + np.abs(right @ weights) * left_error
        error += ROUNDING * (np.abs(left) @ np.abs(weights)) * np.abs(right)
        return value, error.sum(axis=-1) + np.abs(value - coarse)


def _weights(model: Model, places: GramNodes, fineness: float) -> Floats:
    """W for the test and the train loss (first axis), in the self and the cross sector (second)."""
    modes = nodes(model.spectrum, 64 / places.margin, fineness=math.ceil(fineness))
    trace = Measure(modes.eigenvalues, modes.eigenvalues * modes.multiplicity)
    gram = Gram(model, Rule(trace, Measure(modes.eigenvalues, modes.power)), places)
    return np.stack([gram.labels(), gram.labels(cross=True)], axis=1)


def fineness_for(loop: Complexes, edge: float) -> float:
    """The nearer a loop comes to the spectrum, the more a residual swings with x, and the more modes a sum needs."""
    width = np.min(_distance(loop, edge) / np.abs(loop), initial=1)
    return float(PLAIN_WIDTH / max(width, PLAIN_WIDTH / MOST_FINENESS))


def underdamped(time: float) -> NotConverged:
    return NotConverged(
        f"the modes swing too many times to be followed up to time {time:.3g}; add damping, or ask for much earlier or "
        "much later times"
    )


def _loop(locus: Locus, edge: float, growth: float) -> tuple[Complexes, float]:
    """The upper half of a loop round the spectrum, within which no residual grows faster than exp(`growth`·u).

    It is the curve x = −1/Θ(growth + iω), as far as it lies within `REACH`. The highest ω at which it is still
    near the spectrum is returned too.
    """
    omega = frequencies(locus)
    omega = np.append(0, omega[omega > growth / 10])
    while True:
        values = causal_theta(locus.dynamics, growth + 1j * omega)
        inside = np.abs(values) * REACH * edge > 1
        x = -1 / np.where(np.abs(values) * edge > 1e-9, values, 1e-9 / edge)
        far_apart = np.abs(np.diff(x)) > SPACING * np.minimum(_distance(x[:-1], edge), _distance(x[1:], edge))
        coarse = far_apart & (inside[:-1] | inside[1:]) & (np.diff(omega) > 1e-4 * omega[1:])
        if not coarse.any():
            break
        omega = np.union1d(omega, (omega[:-1] + omega[1:])[coarse] / 2)
    circle = REACH * edge * np.exp(1j * np.linspace(0, np.pi, 64))
    return np.append(x.real[inside] + 1j * np.abs(x.imag[inside]), circle), float(
        omega[np.abs(x) < 2 * edge].max(initial=0)
    )


def _distance(x: np.ndarray, edge: float) -> Floats:
    """From the spectrum."""
    return np.abs(x - x.real.clip(0, edge))
