"""One trial: draw a problem, train every member, and measure the losses."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from numerics.errors import Diverged
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.simulator.draws import Draw, draw
from numerics.simulator.epochs import leapt_weights
from numerics.simulator.flow import Filter, filtered_weights
from numerics.simulator.measuring import measure
from numerics.simulator.modes import Modes
from numerics.simulator.online import fresh_examples
from numerics.simulator.stepping import batches, stepped_weights, stored_examples
from numerics.validation import Floats

# Past this the square in a standard error comes near to overflow.
LARGEST_LOSS = 1e140


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that a worker needs. `times` increase, and a trial's random numbers depend on `seed` and its index alone."""

    model: Model
    modes: Modes
    dynamics: Filter | SGD
    times: np.ndarray
    members: int
    seed: int
    leap: bool

    def run(self, trials: Iterable[int]) -> Floats:
        """Trials × rows × times. The rows are the five sectors, then test and train of the first 1, 2, … members."""
        # A threaded BLAS rounds differently for each number of threads.
        with threadpool_limits(1):
            return np.array([self._losses(trial) for trial in trials])

    def problem(self, trial: int) -> Draw:
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(trial, 0)))
        return draw(self.model, self.modes, self.members, rng)

    def order_seed(self, trial: int) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(trial, 1))

    def _losses(self, trial: int) -> Floats:
        problem, dynamics = self.problem(trial), self.dynamics
        if not isinstance(dynamics, SGD):
            weights = [
                filtered_weights(features, labels, problem.rank, dynamics)
                for features, labels in zip(problem.features, problem.labels, strict=True)
            ]
            return measure(self.model, problem, np.array(weights))
        losses = self._descend(problem, dynamics, trial)
        overflowed = ~(np.maximum(losses[0], losses[4]) < LARGEST_LOSS)
        if overflowed.any():
            peak = float(np.max(dynamics.lr))
            raise Diverged(
                f"the loss overflows by step {self.times[overflowed][0]} at lr = {peak:g}; the largest stable rate "
                f"for that draw is about {peak * self._stable_share(problem, dynamics, trial):.2g}, so use a smaller lr"
            )
        return losses

    def _descend(self, problem: Draw, sgd: SGD, trial: int) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            return measure(self.model, problem, *self._trained(problem, sgd, self.order_seed(trial)))

    def _trained(self, problem: Draw, sgd: SGD, seed: np.random.SeedSequence) -> tuple[Floats, Floats]:
        if math.isinf(self.model.data):
            return stepped_weights(fresh_examples(self.model, problem, sgd, seed), sgd, self.times)
        order = batches(sgd, int(self.model.data), self.members, seed)
        if self.leap:
            return leapt_weights(problem, order, sgd, self.times)
        return stepped_weights(stored_examples(problem, order), sgd, self.times)

    def _stable_share(self, problem: Draw, sgd: SGD, trial: int) -> float:
        """Bisect for the share of the rate at which the training loss no longer ends far above its start."""
        last = self.times[-1:]
        probe = replace(self, times=last if self.leap else np.minimum(last, 2000))
        ceiling = 10 * replace(self, times=0 * last)._descend(problem, sgd, trial)[2, 0]

        def stable(share: float) -> bool:
            return bool(probe._descend(problem, replace(sgd, lr=share * sgd.lr), trial)[2, 0] <= ceiling)

        low, high = 0.25, 1.0
        while not stable(low) and low > 1e-30:
            low, high = low / 4, low
        for _ in range(6):
            middle = (low * high) ** 0.5
            low, high = (middle, high) if stable(middle) else (low, middle)
        return low
