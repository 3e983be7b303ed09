"""What a solver returns: losses for any ensemble size, with their estimated errors."""

from dataclasses import dataclass

import numpy as np

from numerics.results.display import Sheet, Tabular
from numerics.validation import Floats, number


def ensemble_average(own: Floats, cross: Floats, ensemble: float) -> Floats:
    """Equation (9): of the E² pairs of members, E pair a member with itself."""
    share = 1 / number("ensemble", ensemble, least=1, infinite=True)
    if share in (0, 1):  # the other sector may be infinite
        return (own if share else cross).copy()
    return share * own + (1 - share) * cross


@dataclass(frozen=True, eq=False)
class Losses:
    """Mean squared errors with σ² included, or their absolute errors.

    The rows of `sectors` are test (self), test (cross), train (self), train (cross) and minibatch.
    """

    sectors: Floats

    def test(self, ensemble: float = 1) -> Floats:
        """The loss on fresh examples of the mean prediction of `ensemble` members."""
        return ensemble_average(self.sectors[0], self.sectors[1], ensemble)

    def train(self, ensemble: float = 1) -> Floats:
        """The loss on all P training examples of the mean prediction of `ensemble` members."""
        return ensemble_average(self.sectors[2], self.sectors[3], ensemble)

    def minibatch(self) -> Floats:
        """One member's loss on the batch that it is about to use: the paper's diag C₁."""
        return self.sectors[4].copy()


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Tabular, Losses):
    """Losses at the times `at`. `error` has the same three methods, and `method` names the solver.

    `unit` is what `at` counts: "step", "epoch" or "time". `warnings` say where the theory itself is in doubt, which
    `error` does not cover, and `notes` what was done with the request, such as dropping a short batch.
    """

    at: np.ndarray
    error: Losses
    method: str
    unit: str
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def _sheet(self) -> Sheet:
        rows = np.column_stack([self.at, self.test(), self.error.test(), self.train(), self.minibatch()]).tolist()
        remarks = [*self.notes, *(f"warning: {warning}" for warning in self.warnings)]
        return Sheet(f"Curve ({self.method})", (self.unit, "test", "error", "train", "minibatch"), rows, remarks)
