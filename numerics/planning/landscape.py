"""The choices open to a plan, and the best ensemble size and stopping step at one width and weight decay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numerics.errors import Diverged
from numerics.planning.training import Training
from numerics.validation import Floats

# Ensembles up to this size are also tried at the very last step that the budget allows them.
SMALL_ENSEMBLES = np.arange(1.0, 9)
# Of two runs whose losses differ by rounding, the shorter wins.
STEP_PENALTY = 1e-8


@dataclass(frozen=True, order=True)
class Candidate:
    """One way to train, ordered by `excess`: its test loss less σ²."""

    excess: float
    steps: float
    width: float
    ensemble: float
    weight_decay: float


@dataclass(frozen=True, eq=False)
class Landscape:
    """A list of choices is ascending, and None leaves the choice free."""

    training: Training
    widths: Floats | None
    ensembles: Floats | None
    weight_decays: Floats | None
    last_step: float
    most_width: float

    def best(
        self,
        width: float,
        weight_decay: float,
        budgets: Sequence[float],
        span: tuple[float, float],
        per_decade: float,
        *,
        rough: bool = False,
    ) -> list[Candidate]:
        """For each budget, the best run that stops within `span`; its excess is inf if none is affordable or stable.

        One more member never hurts, so each step is paired with the largest ensemble that the budget then allows.
        `rough` losses are interpolated, and serve only to steer the search.
        """
        # The steps that all members together may take.
        cost = width * self.training.sgd.batch
        totals = np.array([budget if math.isinf(budget) else budget // cost for budget in budgets])
        sizes = SMALL_ENSEMBLES if self.ensembles is None else self.ensembles
        last = np.floor(min(span[1], self.last_step, totals.max() / sizes[0]))
        nothing = Candidate(math.inf, 1, width, 1, weight_decay)
        if last < 1:
            return [nothing] * len(budgets)
        first = max(1.0, np.floor(min(span[0], last)))
        grid = np.geomspace(first, last, 2 + int(per_decade * math.log10(last / first))).round()
        ends = np.floor(totals[:, None] / sizes).ravel()
        steps = np.union1d(grid, ends[(first <= ends) & (ends <= last)])
        if not rough:
            steps = np.union1d(steps, self.training.dips(steps))
        members = [self._members(total, steps) for total in totals]
        losses = self.training.sketch if rough else self.training.excess
        try:
            own, cross = losses(width, weight_decay, steps, ensembles=bool(np.max(members) > 1))
        except Diverged:
            return [nothing] * len(budgets)
        found = []
        for allowed in members:
            excess = np.where(allowed > 0, cross + (own - cross) / np.maximum(allowed, 1), math.inf)
            index = np.argmin(excess * (1 + STEP_PENALTY * np.log(steps)))
            found.append(Candidate(excess[index], steps[index], width, allowed[index], weight_decay))
        return found

    def _members(self, total: float, steps: Floats) -> Floats:
        """The largest ensemble that can take each number of steps, or 0."""
        members = np.floor(total / steps)
        if self.ensembles is None:
            return members
        return np.append(0, self.ensembles)[np.searchsorted(self.ensembles, members, side="right")]
