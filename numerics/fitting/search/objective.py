"""A law on given points, in the coordinates that the optimiser works in."""

from collections.abc import Mapping

import numpy as np

from numerics.fitting.laws.forms import Law
from numerics.fitting.points import Points
from numerics.validation import Floats

_NUDGE = 1e-5  # of the central differences through an exponent's formula
_BATCH_ENTRIES = 200_000  # of the Jacobians in one batch, so that they stay in the cache


class Objective:
    """A position holds the free amplitudes and then the free exponent parameters; a batch has one position a row.

    A term's amplitude is its mean over the points. Its coefficient would move by decades with each small change of
    an exponent, whereas the amplitude hardly moves, and reaches its bound of zero exactly when the term is not needed.
    Amplitudes and observations are in a `unit` near the latter's size, since they share a step with the exponents.
    """

    def __init__(self, law: Law, points: Points, fixed: Mapping[str, float], huber: float) -> None:
        self.law, self.points, self.fixed, self.huber = law, points, fixed, huber
        self.unit = 10.0 ** int(np.log10(points.observed).mean())
        self.log_observed = np.log(points.observed / self.unit)
        self.amplitudes = [term.coefficient for term in law.terms if term.coefficient not in fixed]
        self.exponents = [name for name in law.bounds if name not in fixed]
        self.names = self.amplitudes + self.exponents
        bounds = [law.bounds.get(name, (0.0, np.inf)) for name in self.names]
        self.low, self.high = np.reshape(bounds, (-1, 2)).T
        self.free = np.array([term.coefficient not in fixed for term in law.terms])
        self._held = np.array([fixed.get(term.coefficient, 0.0) for term in law.terms]) / self.unit
        self._symbols = sorted({symbol for term in law.terms for symbol in term.powers})
        size = points.observed.size
        self._logs = np.log([law.seen(points.variables)[symbol] for symbol in self._symbols]).reshape(-1, size)
        self._shares = np.array([np.broadcast_to(term.share(points.variables), size) for term in law.terms], float)

    def batches(self, total: int) -> list[range]:
        size = max(1, _BATCH_ENTRIES // (self.log_observed.size * len(self.names)))
        return [range(first, min(first + size, total)) for first in range(0, total, size)]

    def _powers(self, exponents: Floats) -> Floats:
        """The power of each variable in each term, for exponent parameters along the last axis."""
        values = {**self.fixed, **dict(zip(self.exponents, np.moveaxis(exponents, -1, 0), strict=True))}
        powers = np.zeros((*exponents.shape[:-1], len(self.law.terms), len(self._symbols)))
        for place, term in enumerate(self.law.terms):
            for symbol, power in term.powers.items():
                powers[..., place, self._symbols.index(symbol)] = power.at(values)
        return powers

    def shapes(self, exponents: Floats) -> tuple[Floats, Floats]:
        """Each term at each point, with a mean of 1 unless its coefficient is held, and what it was multiplied by."""
        shapes = np.exp(self._powers(exponents) @ self._logs)
        shapes *= self._shares
        scales = np.where(self.free, 1 / shapes.mean(axis=2), self._held)
        shapes *= scales[..., None]
        return shapes, scales

    def residuals(self, positions: Floats) -> tuple[Floats, Floats]:
        """log(law / observed) at each point, and its derivatives, indexed by position, coordinate and point."""
        split = len(self.amplitudes)
        exponents = positions[:, split:]
        shapes, _ = self.shapes(exponents)
        amplitudes = np.ones(shapes.shape[:2])
        amplitudes[:, self.free] = positions[:, :split]
        predicted = amplitudes[:, None] @ shapes

        nudges = _NUDGE * np.eye(len(self.exponents))
        slopes = self._powers(exponents[:, None] + nudges) - self._powers(exponents[:, None] - nudges)
        slopes *= amplitudes[:, None, :, None] / (2 * _NUDGE)
        centres = shapes @ self._logs.T * (self.free[:, None] / shapes.shape[2])
        by_exponent = -(slopes * centres[:, None]).sum(axis=3) @ shapes
        for place, logs in enumerate(self._logs):
            by_exponent += np.ascontiguousarray(slopes[..., place]) @ shapes * logs
        jacobian = np.concatenate([shapes[:, self.free], by_exponent], axis=1)
        jacobian /= predicted
        return np.log(predicted[:, 0]) - self.log_observed, jacobian

    def values(self, positions: Floats) -> dict[str, Floats]:
        """Every parameter of the law, one entry a position."""
        split = len(self.amplitudes)
        scales = np.vstack(
            [self.shapes(positions[rows, split:])[1][:, self.free] for rows in self.batches(len(positions))]
        )
        free = np.hstack([positions[:, :split] * scales * self.unit, positions[:, split:]])
        held = {name: np.full(len(positions), value) for name, value in self.fixed.items()}
        return held | dict(zip(self.names, free.T, strict=True))


class EffectiveObjective(Objective):
    """For a law whose terms see effective sizes, which depend on its parameters. The derivatives are differences."""

    def _log_law(self, positions: Floats) -> Floats:
        values = {name: column[:, None] for name, column in self.values(positions).items()}
        return np.log(self.law.evaluate(values, self.points.variables) / self.unit)

    def residuals(self, positions: Floats) -> tuple[Floats, Floats]:
        count, size = positions.shape
        nudges = _NUDGE * np.eye(size) * np.maximum(np.abs(positions), 0.1)[:, None]
        up, down = (np.clip(positions[:, None] + sign * nudges, self.low, self.high) for sign in (1, -1))
        change = self._log_law(up.reshape(-1, size)) - self._log_law(down.reshape(-1, size))
        jacobian = change.reshape(count, size, -1) / (up - down).sum(axis=2, keepdims=True)
        return self._log_law(positions) - self.log_observed, jacobian
