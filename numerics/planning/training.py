"""The losses that a plan compares, from gradient flow or from SGD."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from numerics.planning.shapes import Shape
from numerics.problem.dynamics import GradientFlow
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, flow_equivalent, steps_per_epoch
from numerics.results.curve import Curve
from numerics.solving import flow_excess, solve
from numerics.validation import Floats

FLOW_KNOTS, SGD_KNOTS = 12, 3  # a decade, in a sketch
SEARCH_RTOL = 1e-2  # the solver's true errors are far smaller, and the losses reported are solved afresh
TINY = 1e-300
LEAST_RATE = 1e-60


@dataclass(frozen=True, eq=False)
class Training:
    """`model` has every size but the width, and `sgd` every setting but the decay. A `shape` spans each run."""

    model: Model
    sgd: SGD
    flow: bool
    shape: Shape | None
    # The flow's losses at the knots of each decade of steps, by width, weight decay and decade.
    decades: dict[tuple[float, float, int], Floats] = field(default_factory=dict)

    @property
    def is_costly(self) -> bool:
        """Whether each further step that is asked for costs the solver about as much as the first."""
        random = self.sgd.order != "fixed" or math.isinf(self.model.data)
        return not self.flow and (random or self.shape is not None)

    def curve(self, width: float, weight_decay: float, steps: float) -> Curve:
        """The losses at the end of one run, to the solvers' full accuracy."""
        model = replace(self.model, width=width)
        if self.flow:
            return solve(model, self._as_flow(weight_decay), self.time(steps))
        return solve(model, self._recipe(weight_decay, steps), steps)

    def excess(self, width: float, weight_decay: float, steps: Floats, *, ensembles: bool = True) -> Floats:
        """The test losses less σ² of one member and of infinitely many. Without `ensembles`, both may be the first."""
        model, noise = replace(self.model, width=width), self.model.noise_std**2
        if self.flow:
            return flow_excess(model, self._as_flow(weight_decay), self.time(steps))
        rtol = SEARCH_RTOL if self.is_costly else 1e-6
        runs = np.split(steps, steps.size) if self.shape else [steps]
        curves = [solve(model, self._recipe(weight_decay, run[-1]), run, rtol=rtol) for run in runs]
        losses = np.hstack([[curve.test(), curve.test(math.inf if ensembles else 1)] for curve in curves])
        return np.maximum(losses - noise, 0)

    def sketch(self, width: float, weight_decay: float, steps: Floats, *, ensembles: bool = True) -> Floats:
        """`excess`, interpolated: the flow's from a table that is kept, and SGD's from its ratio to the flow's."""
        if self.flow:
            decades = range(int(math.log10(steps[0])), int(math.log10(steps[-1])) + 1)
            table = np.hstack([self._decade(width, weight_decay, decade) for decade in decades])
            return _interpolated(table[0], table[1:], steps)
        knots = np.geomspace(
            steps[0], steps[-1], 2 if self.shape else 2 + int(SGD_KNOTS * math.log10(steps[-1] / steps[0]))
        ).round()
        if not self.shape:
            dips = self.dips(knots)
            knots = np.concatenate([knots[knots < 4 * self._epoch], dips, steps[-1:]])
        knots, ideal = np.unique(knots), replace(self, flow=True).excess
        ratios = self.excess(width, weight_decay, knots, ensembles=ensembles) / (
            ideal(width, weight_decay, knots) + TINY
        )
        return _interpolated(knots, ratios, steps) * (ideal(width, weight_decay, steps) + TINY)

    def dips(self, steps: Floats) -> Floats:
        """The ends of the epochs before `steps`, where a reshuffled run has cancelled most of its noise."""
        if not self.is_costly or self.shape:
            return steps[:0]
        return steps[steps >= self._epoch] // self._epoch * self._epoch

    def time(self, steps: float | Floats) -> Floats:
        """The time of gradient flow that a run of this many steps is worth."""
        per_step, head_start = self._clock
        return per_step * np.asarray(steps) + head_start

    @cached_property
    def _clock(self) -> tuple[float, float]:
        """The rates of a named schedule add up to a linear function of its length."""
        if self.shape is None:
            return flow_equivalent(self.sgd)[0], 0.0
        short, long = (steps * flow_equivalent(self._recipe(0, steps))[0] for steps in (1000, 2000))
        return (long - short) / 1000, 2 * short - long

    @property
    def _epoch(self) -> float:
        return float(steps_per_epoch(self.model, self.sgd))

    def _recipe(self, weight_decay: float, steps: float) -> SGD:
        rates = np.asarray(self.shape(float(self.sgd.lr), int(steps))) if self.shape else self.sgd.lr
        return replace(self.sgd, lr=rates, weight_decay=weight_decay)

    def _as_flow(self, weight_decay: float) -> GradientFlow:
        return GradientFlow(flow_equivalent(replace(self.sgd, weight_decay=weight_decay))[1])

    def _decade(self, width: float, weight_decay: float, decade: int) -> Floats:
        """Rows of steps, and of the two losses."""
        if (key := (width, weight_decay, decade)) not in self.decades:
            knots = 10.0**decade * np.geomspace(1, 9.99, FLOW_KNOTS)
            self.decades[key] = np.vstack([knots, self.excess(width, weight_decay, knots)])
        return self.decades[key]


def _interpolated(knots: Floats, rows: Floats, steps: Floats) -> Floats:
    """Along straight lines on log-log axes."""
    return np.exp([np.interp(np.log(steps), np.log(knots), np.log(row + TINY)) for row in rows])
