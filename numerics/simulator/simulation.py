"""Check a request, and share out its trials."""

import math
from concurrent.futures import Executor
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from numerics.io.progress import track
from numerics.problem.doubts import doubts
from numerics.problem.dynamics import ContinuumSGD, Dynamics, GradientFlow, checked_times
from numerics.problem.linear import LinearDynamics
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, dropped_batch, refuse_hopeless_rate
from numerics.simulator.costs import Simulated, affordable_cost
from numerics.simulator.flow import Filter, FlowFilter
from numerics.simulator.linear import tabulated
from numerics.simulator.modes import Modes, stand_in
from numerics.simulator.runs import Runs
from numerics.simulator.trial import Experiment
from numerics.validation import Floats, count

# Long enough to hide the cost of sending a task, and short enough for Ctrl-C and the progress bar.
TASK_SECONDS = 0.2


def simulate(
    model: Model,
    dynamics: Dynamics,
    at: ArrayLike,
    *,
    members: int = 2,
    trials: int = 100,
    seed: int = 0,
    executor: Executor | None = None,
) -> Runs:
    """Train `members` models on each of `trials` random data sets, and return mean losses with standard errors.

    The trials run on `executor` if there is one; the result depends on `seed` and not on the workers. An unstable
    rate gives the true growing loss, or `Diverged` once that overflows. At N = P and late times the loss has a heavy
    tail across trials, and the standard error understates the uncertainty of its mean. With `data=math.inf`, SGD
    draws fresh examples at every step.

    >>> from numerics import SGD, Model, PowerLaw
    >>> runs = simulate(Model(PowerLaw(2, 1.5), width=16, data=32), SGD(0.2, batch=4), [0, 10**9], trials=20)
    >>> print(runs.test()[0].round(4), runs.samples.test(ensemble=8).shape)  # ζ(2)
    1.6449 (20, 2)
    """
    if isinstance(dynamics, ContinuumSGD):
        raise ValueError("ContinuumSGD is a limit that no run reaches; simulate SGD with lr = epoch_time·batch/data")
    requested = checked_times(model, dynamics, at)
    if isinstance(dynamics, SGD):
        refuse_hopeless_rate(model, dynamics, int(requested.max()))
    rank = fitted_rank(model, online=isinstance(dynamics, SGD))
    members, trials = count("members", members), count("trials", trials)
    if executor is not None and not hasattr(executor, "submit"):
        raise ValueError(
            f"executor must be a concurrent.futures executor such as ProcessPoolExecutor(), got {executor!r}"
        )
    times, position = np.unique(requested, return_inverse=True)
    cost = affordable_cost(model, dynamics, requested, members, trials, parallel=executor is not None)
    warnings = doubts(model, dynamics)
    seed, modes = checked_seed(seed), stand_in(model.spectrum, rank)
    experiment = Experiment(model, modes, _training(dynamics, times, model, modes), times, members, seed, cost.leap)
    size = math.ceil(min(TASK_SECONDS / cost.seconds, trials / (16 if executor else 1)))
    tasks = [range(start, min(start + size, trials)) for start in range(0, trials, size)]
    # Workers that are threads of this process must find the limit set, or they would lift it for one another.
    with threadpool_limits(1):
        rows = np.concatenate(_results(experiment, tasks, executor))
    notes = dropped_batch(model, dynamics) if isinstance(dynamics, SGD) else ()
    return Runs.from_rows(requested, rows.swapaxes(0, 1)[..., position], notes, model, dynamics, warnings)


def fitted_rank(model: Model, online: bool = False) -> int:
    """min(N, P), for a model that can be drawn. Only `online` training can do with infinite data."""
    for name, size in (("width", model.width), ("data", model.data)):
        if not (size.is_integer() or (online and name == "data")):
            raise ValueError(f"a simulation needs a finite, whole {name}, got {size:g}; solve takes any size")
    return int(min(model.width, model.data))


def checked_seed(seed: int) -> int:
    """`count` alone would round a 64-bit seed to a float."""
    rounded = count("seed", seed, least=0)
    return int(seed) if isinstance(seed, Integral) else rounded


def _training(dynamics: Simulated, times: np.ndarray, model: Model, modes: Modes) -> Filter | SGD:
    if isinstance(dynamics, GradientFlow):
        return FlowFilter(dynamics.weight_decay, times)
    if isinstance(dynamics, LinearDynamics):
        return tabulated(dynamics, times, model, modes)
    return dynamics


def _results(experiment: Experiment, tasks: list[range], executor: Executor | None) -> list[Floats]:
    if executor is None:
        return [experiment.run(task) for task in track(tasks, "simulating")]
    futures = []
    try:
        for task in tasks:
            futures.append(executor.submit(experiment.run, task))
        return [future.result() for future in track(futures, "simulating")]
    finally:
        for future in futures:
            future.cancel()
