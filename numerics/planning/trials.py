"""The runs that `tune` tries, and its search for the rate and the weight decay at one batch size.

The two trade off: a higher rate trains for longer, and then wants more decay. Gradient flow is cheap and knows this
valley, so the rate is searched along the flow's valley, and the decay across it.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from numerics.errors import Diverged, NotConverged
from numerics.io.progress import track
from numerics.planning.line_search import line_search
from numerics.planning.shapes import Shape, stretched
from numerics.problem.dynamics import GradientFlow
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, flow_equivalent
from numerics.results.curve import Curve, ensemble_average
from numerics.solving import flow_excess, max_stable_lr, solve

GAIN = 1e-4  # the search ends when it can gain no more than this share of the loss less σ²
ROUNDING = 1e-10  # of a loss
MOST_SWEEPS, FEW_STEPS = 8, 200
# Rates are sought between these multiples of the largest constant rate that is stable under resampling.
LOWEST_RATE, HIGHEST_RATE = 1e-3, 4.0
MOST_SHRINKAGE = 30.0
BRINK = 1.1  # a rate within this factor of an unstable one is an edge


@dataclass(frozen=True)
class Recipe:
    """`lr` is the peak rate."""

    lr: float
    batch: int
    weight_decay: float


@dataclass
class Trials:
    """`chosen` names the settings that are free. With no `shape`, `sgd` keeps its own schedule, if it has one."""

    model: Model
    sgd: SGD
    examples: int
    chosen: set[str]
    shape: Shape | None
    ensemble: float
    rtol: float
    scores: dict[Recipe, float] = field(default_factory=dict)
    ranges: dict[int, tuple[float, float]] = field(default_factory=dict)

    def sgd_for(self, recipe: Recipe) -> SGD:
        steps = self.examples // recipe.batch
        sgd = stretched(self.sgd, steps)
        rates = np.asarray(self.shape(recipe.lr, steps)) if self.shape else recipe.lr * (sgd.lr / np.max(sgd.lr))
        return replace(sgd, lr=rates, batch=recipe.batch, weight_decay=recipe.weight_decay)

    def score(self, recipe: Recipe) -> float:
        """The logarithm of the test loss less σ², or inf if the run is unstable."""
        if recipe not in self.scores:
            curve = self._solved(recipe)
            self.scores[recipe] = math.inf if curve is None else self.score_of(curve)
        return self.scores[recipe]

    def _solved(self, recipe: Recipe) -> Curve | None:
        if recipe.lr * recipe.weight_decay >= 4:  # the decay alone overshoots, at any momentum
            return None
        steps = self.examples // recipe.batch
        hot = math.log(recipe.lr) > self._safe_rate(recipe.batch)
        # Left to itself, the solver would follow an exploding loss step by step, which takes minutes.
        direct = hot and steps > FEW_STEPS and (self.sgd.order != "fixed" or self.examples <= self.model.data)
        try:
            return solve(self.model, self.sgd_for(recipe), steps, rtol=self.rtol, method="gram" if direct else "auto")
        except Diverged:
            return None
        except NotConverged:
            if hot:  # the solver gives up at the edge of stability
                return None
            raise

    def score_of(self, curve: Curve) -> float:
        loss = curve.test(self.ensemble)[0]
        return math.log(max(loss - self.model.noise_std**2, ROUNDING * loss, self._negligible))

    @cached_property
    def _negligible(self) -> float:
        """A loss that falls exponentially to zero is not followed below this."""
        return max(ROUNDING**2 * self._flow_excess(1e-100, 0.0), 1e-300)

    def best_at(self, batch: int, near: Recipe | None = None) -> Recipe:
        """The best rate and decay for this batch, starting from the best for a batch `near` it."""
        best = self._start(batch, near)
        stride = 0.3 if near else 0.6
        for sweep in track(range(MOST_SWEEPS), "tuning"):
            before = self.score(best)
            if math.isinf(before):
                break
            if "lr" in self.chosen:
                best = self._along_valley(best, stride)
            if "weight_decay" not in self.chosen or (sweep and before - self.score(best) < 2 * GAIN):
                break
            before, best = self.score(best), self._across_valley(best, stride / 2)
            if "lr" not in self.chosen or before - self.score(best) < 2 * GAIN:
                break
            stride = 0.15
        return best

    def rate_is_edge(self, best: Recipe) -> bool:
        low, high = self._rate_range(best.batch)
        unstable = (
            recipe.lr for recipe, score in self.scores.items() if recipe.batch == best.batch and score == math.inf
        )
        ceiling = min([math.exp(high), *(lr for lr in unstable if lr > best.lr)])
        return not BRINK * math.exp(low) < best.lr < ceiling / BRINK

    def _start(self, batch: int, near: Recipe | None) -> Recipe:
        """The flow's optimum, at a rate that is stable."""
        recipe = Recipe(float(np.max(self.sgd.lr)), batch, self.sgd.weight_decay)
        if "lr" not in self.chosen:
            return self._in_valley(recipe, 0.0)
        (low, high), safe = self._rate_range(batch), self._safe_rate(batch)
        offset = 0.0 if near is None else self._offset(near)
        if near is None:
            time, decay = self._as_flow(replace(recipe, lr=1.0))
            grid = np.linspace(low, safe, 40)
            fixed_decay = 0.0 if "weight_decay" in self.chosen else decay
            rate = grid[np.argmin([self._flow_excess(time * math.exp(x), fixed_decay) for x in grid])]
        else:
            # The rate scales with the batch, unless stability holds it back.
            scaled = math.log(near.lr * batch / near.batch)
            rate = min(scaled, max(safe, math.log(near.lr) + high - self._rate_range(near.batch)[1]))
        while math.isinf(self.score(start := self._in_valley(replace(recipe, lr=math.exp(rate)), offset))):
            if (rate := rate - math.log(2)) < safe - math.log(100):
                break
        return start

    def _along_valley(self, start: Recipe, stride: float) -> Recipe:
        origin, offset = math.log(start.lr), self._offset(start)

        def at(log_rate: float) -> Recipe:
            return start if log_rate == origin else self._in_valley(replace(start, lr=math.exp(log_rate)), offset)

        return at(line_search(lambda x: self.score(at(x)), origin, stride, self._rate_range(start.batch), GAIN))

    def _across_valley(self, start: Recipe, stride: float) -> Recipe:
        origin = self._shrinkage(start)

        def at(shrinkage: float) -> Recipe:
            return start if shrinkage == origin else self._shrunk(start, shrinkage)

        return at(line_search(lambda y: self.score(at(y)), origin, stride, (0.0, MOST_SHRINKAGE), GAIN))

    def _rate_range(self, batch: int) -> tuple[float, float]:
        """Logarithms. The lowest rate trains for so short a time that even the top mode hardly moves."""
        if batch not in self.ranges:
            momentum = float(np.max(self.sgd.momentum))
            limit = max_stable_lr(self.model, SGD(1.0, batch, momentum=momentum, order="resample"))
            lowest = LOWEST_RATE * limit * (1 - momentum) / (self.examples // batch)
            self.ranges[batch] = math.log(lowest), math.log(HIGHEST_RATE * limit)
        return self.ranges[batch]

    def _safe_rate(self, batch: int) -> float:
        """The logarithm of half the largest stable rate."""
        return self._rate_range(batch)[1] - math.log(2 * HIGHEST_RATE)

    def _as_flow(self, recipe: Recipe) -> tuple[float, float]:
        """The time u and the weight decay γ of the gradient flow that the run tends to at small rates."""
        rate, decay = flow_equivalent(self.sgd_for(recipe))
        return rate * (self.examples // recipe.batch), decay

    def _flow_excess(self, time: float, decay: float) -> float:
        own, cross = flow_excess(self.model, GradientFlow(decay), np.array([time]))
        return max(float(ensemble_average(own, cross, self.ensemble)[0]), 1e-300)

    def _shrinkage(self, recipe: Recipe) -> float:
        """log(1 + γu): a measure of the decay that takes in 0 and is logarithmic for strong decay."""
        return math.log1p(math.prod(self._as_flow(recipe)))

    def _shrunk(self, recipe: Recipe, shrinkage: float) -> Recipe:
        per_unit = math.prod(self._as_flow(replace(recipe, weight_decay=1.0)))
        return replace(recipe, weight_decay=math.expm1(max(shrinkage, 0.0)) / per_unit)

    def _valley(self, recipe: Recipe) -> float:
        """The shrinkage that is best for gradient flow, after this run's time."""
        time = self._as_flow(recipe)[0]

        def flow_score(shrinkage: float) -> float:
            return math.log(self._flow_excess(time, math.expm1(shrinkage) / time))

        return line_search(flow_score, 0.0, 0.5, (0.0, MOST_SHRINKAGE), GAIN / 100)

    def _offset(self, recipe: Recipe) -> float:
        return self._shrinkage(recipe) - self._valley(recipe) if "weight_decay" in self.chosen else 0.0

    def _in_valley(self, recipe: Recipe, offset: float) -> Recipe:
        return self._shrunk(recipe, self._valley(recipe) + offset) if "weight_decay" in self.chosen else recipe
