"""One trial: draw a problem, train every member, and measure the losses."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from numerics.errors import Diverged
from numerics.problem.dynamics import GradientFlow
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.simulator.draws import Draw, draw
from numerics.simulator.epochs import leapt_weights
from numerics.simulator.flow import flow_weights
from numerics.simulator.modes import Modes
from numerics.simulator.stepping import batches, stepped_weights
from numerics.validation import Floats

# Past this the square in a standard error comes near to overflow.
LARGEST_LOSS = 1e140


@dataclass(frozen=True, eq=False)
class Experiment:
    """All that a worker needs. `times` increase, and a trial's random numbers depend on `seed` and its index alone."""

    model: Model
    modes: Modes
    dynamics: GradientFlow | SGD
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
        if isinstance(dynamics, GradientFlow):
            weights = [
                flow_weights(features, labels, problem.rank, dynamics.weight_decay, self.times)
                for features, labels in zip(problem.features, problem.labels, strict=True)
            ]
            return measure(problem, np.array(weights), None)
        losses = self._descend(problem, dynamics, trial)
        overflowed = ~(losses[0] < LARGEST_LOSS)
        if overflowed.any():
            peak = float(np.max(dynamics.lr))
            raise Diverged(
                f"the loss overflows by step {self.times[overflowed][0]} at lr = {peak:g}; the largest stable rate "
                f"for that draw is about {peak * self._stable_share(problem, dynamics, trial):.2g}, so use a smaller lr"
            )
        return losses

    def _descend(self, problem: Draw, sgd: SGD, trial: int) -> Floats:
        order = batches(sgd, int(self.model.data), self.members, self.order_seed(trial))
        train = leapt_weights if self.leap else stepped_weights
        with np.errstate(over="ignore", invalid="ignore"):
            return measure(problem, *train(problem.features, problem.labels, sgd, self.times, order))

    def _stable_share(self, problem: Draw, sgd: SGD, trial: int) -> float:
        """Bisect for the share of the rate at which the training loss no longer ends far above its start."""
        last = self.times[-1:]
        probe = replace(self, times=last if self.leap else np.minimum(last, 2000))
        ceiling = 10 * np.mean(problem.labels**2)

        def stable(share: float) -> bool:
            return bool(probe._descend(problem, replace(sgd, lr=share * sgd.lr), trial)[2, 0] <= ceiling)

        low, high = 0.25, 1.0
        while not stable(low) and low > 1e-30:
            low, high = low / 4, low
        for _ in range(6):
            middle = (low * high) ** 0.5
            low, high = (middle, high) if stable(middle) else (low, middle)
        return low


def measure(problem: Draw, weights: Floats, upcoming: np.ndarray | None) -> Floats:
    """The rows of `Experiment.run`. The test loss is the exact mean over fresh examples, not that of a test set."""
    members, _, times = weights.shape
    own, averaged, minibatch = np.zeros((2, times)), np.empty((2, members, times)), np.zeros(times)
    total_error, total_residual = np.zeros((problem.signal.size, times)), np.zeros((problem.labels.shape[1], times))
    total_blur = np.zeros(times)
    for member, theta in enumerate(weights):
        error = problem.signal[:, None] - problem.readouts[member] @ theta
        residual = problem.labels[member, :, None] - problem.features[member] @ theta
        blur = problem.blur * np.sum(theta**2, axis=0)
        own += np.sum(error**2, axis=0) + blur, np.mean(residual**2, axis=0)
        used = residual if upcoming is None else np.take_along_axis(residual, upcoming[member], axis=0)
        minibatch += np.mean(used**2, axis=0)

        total_error += error
        total_residual += residual
        total_blur += blur
        averaged[0, member] = np.sum(total_error**2, axis=0) + total_blur
        averaged[1, member] = np.mean(total_residual**2, axis=0)

    pairs = members * (members - 1)
    cross = (averaged[:, -1] - own) / pairs if pairs else np.full_like(own, np.nan)
    averaged /= np.arange(1, members + 1)[:, None] ** 2
    own /= members
    for losses in (own, cross, averaged):
        losses[0] += problem.floor
    return np.vstack([own[0], cross[0], own[1], cross[1], minibatch / members, *averaged])
