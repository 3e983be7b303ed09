"""The choices open to a plan, and the best ensemble size and stopping step at one width and weight decay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.losses import LATEST, NEGLIGIBLE, decades
from numerics.dmft.flow.sectors import Window
from numerics.errors import Diverged
from numerics.problem.dynamics import GradientFlow
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, flow_equivalent
from numerics.solving import solve
from numerics.validation import Floats

SEARCH_DIGITS = 10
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
    """`model` has every size but the width. A list of choices is ascending, and None leaves the choice free."""

    model: Model
    sgd: SGD
    flow: bool
    widths: Floats | None
    ensembles: Floats | None
    weight_decays: Floats | None
    last_step: float

    def best(
        self, width: float, weight_decay: float, budgets: Sequence[float], span: tuple[float, float], per_decade: int
    ) -> list[Candidate]:
        """For each budget, the best run that stops within `span`; its excess is inf if none is affordable or stable.

        One more member never hurts, so each step is paired with the largest ensemble that the budget then allows.
        """
        # The steps that all members together may take.
        totals = np.array([budget if math.isinf(budget) else budget // (width * self.sgd.batch) for budget in budgets])
        sizes = SMALL_ENSEMBLES if self.ensembles is None else self.ensembles
        last = np.floor(min(span[1], self.last_step, totals.max() / sizes[0]))
        nothing = Candidate(math.inf, 1, width, 1, weight_decay)
        if last < 1:
            return [nothing] * len(budgets)
        first = max(1.0, np.floor(min(span[0], last)))
        grid = np.geomspace(first, last, 2 + int(per_decade * math.log10(last / first))).round()
        ends = np.floor(totals[:, None] / sizes).ravel()
        steps = np.union1d(grid, ends[(first <= ends) & (ends <= last)])
        try:
            own, cross = self._excess(width, weight_decay, steps)
        except Diverged:
            return [nothing] * len(budgets)
        found = []
        for total in totals:
            members = np.floor(total / steps)
            if self.ensembles is not None:
                members = np.append(0, self.ensembles)[np.searchsorted(self.ensembles, members, side="right")]
            excess = np.where(members > 0, cross + (own - cross) / np.maximum(members, 1), math.inf)
            index = np.argmin(excess * (1 + STEP_PENALTY * np.log(steps)))
            found.append(Candidate(excess[index], steps[index], width, members[index], weight_decay))
        return found

    def loss(self, candidate: Candidate) -> float:
        """The test loss from `solve`, with its error checked."""
        model = replace(self.model, width=candidate.width)
        sgd = replace(self.sgd, weight_decay=candidate.weight_decay)
        rate, decay = flow_equivalent(sgd)
        curve = (
            solve(model, GradientFlow(decay), rate * candidate.steps)
            if self.flow
            else solve(model, sgd, candidate.steps)
        )
        return float(curve.test(candidate.ensemble)[0])

    def _excess(self, width: float, weight_decay: float, steps: Floats) -> Floats:
        """The self and cross test losses less σ²."""
        model, sgd = replace(self.model, width=width), replace(self.sgd, weight_decay=weight_decay)
        if not self.flow:
            return np.maximum(solve(model, sgd, steps).sectors[:2] - model.noise_std**2, 0)
        rate, decay = flow_equivalent(sgd)
        times, closure = rate * steps, FlowClosure(model, 1 / LATEST)
        parts = [
            Window(closure, decay, times[group[0]], times[group[-1]], SEARCH_DIGITS).test(times[group])[0]
            for group in decades(times, np.arange(times.size))
        ]
        return np.maximum(np.hstack(parts), NEGLIGIBLE * closure.rule.power.sum() * closure.few_modes)
