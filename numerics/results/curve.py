"""What a solver returns: losses for any ensemble size, with their estimated errors."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from numerics.problem.dynamics import Dynamics
from numerics.problem.model import Model
from numerics.results.display import Sheet, Tabular
from numerics.validation import Floats, number

OWN_ROWS, CROSS_ROWS = [0, 2, 4], [1, 3]


def ensemble_average(own: Floats, cross: Floats, ensemble: float) -> Floats:
    """Equation (9): of the E² pairs of members, E pair a member with itself."""
    share = 1 / number("ensemble", ensemble, least=1, infinite=True)
    if share in (0, 1):  # the other sector may be infinite
        return (own if share else cross).copy()
    return share * own + (1 - share) * cross


@dataclass(frozen=True, eq=False)
class Losses:
    """Mean squared errors with σ² included, or their absolute errors.

    The rows of `sectors` are test (self), test (cross), train (self), train (cross) and minibatch. A cross loss is the
    mean product of two members' errors. Where it is costly, it is worked out when an ensemble is first asked for.
    """

    _rows: Floats
    _all_rows: Callable[[], Floats] | None = field(default=None, kw_only=True, repr=False)

    @property
    def sectors(self) -> Floats:
        return self._rows if self._all_rows is None else self._all_rows()

    def test(self, ensemble: float = 1) -> Floats:
        """The loss on fresh examples of the mean prediction of `ensemble` members."""
        return self._of_ensemble(0, ensemble)

    def train(self, ensemble: float = 1) -> Floats:
        """The loss on all P training examples of the mean prediction of `ensemble` members."""
        return self._of_ensemble(2, ensemble)

    def minibatch(self) -> Floats:
        """One member's loss on the batch that it is about to use: the paper's diag C₁."""
        return self._rows[4].copy()

    def _of_ensemble(self, row: int, ensemble: float) -> Floats:
        rows = self._rows if number("ensemble", ensemble, least=1, infinite=True) == 1 else self.sectors
        return ensemble_average(rows[row], rows[row + 1], ensemble)


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Tabular, Losses):
    """Losses at the times `at`. `error` has the same three methods, and `method` names the solver.

    `unit` is what `at` counts: "step", "epoch" or "time". `warnings` say where the theory itself is in doubt, which
    `error` does not cover, and `notes` what was done with the request, such as dropping a short batch.
    `model` and `dynamics` are what was solved.
    """

    at: np.ndarray
    error: Losses
    method: str
    unit: str
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    model: Model | None = None
    dynamics: Dynamics | None = None

    def _sheet(self) -> Sheet:
        rows = np.column_stack([self.at, self.test(), self.error.test(), self.train(), self.minibatch()]).tolist()
        remarks = [*self.notes, *(f"warning: {warning}" for warning in self.warnings)]
        return Sheet(f"Curve ({self.method})", (self.unit, "test", "error", "train", "minibatch"), rows, remarks)


def with_deferred_cross(curve: Curve, complete: Callable[[], Curve]) -> Curve:
    """`curve` for one member. Its cross losses come from `complete`, which is called at most once."""
    later = _Deferred(complete)
    return replace(curve, _all_rows=later.losses, error=replace(curve.error, _all_rows=later.errors))


@dataclass(eq=False)
class _Deferred:
    """A class and not a closure, so that a curve can be pickled."""

    complete: Callable[[], Curve]

    @cached_property
    def curve(self) -> Curve:
        return self.complete()

    def losses(self) -> Floats:
        return self.curve.sectors

    def errors(self) -> Floats:
        return self.curve.error.sectors
