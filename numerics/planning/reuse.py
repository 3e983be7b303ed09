"""What repeated data is worth in fresh data."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from numerics.errors import NotConverged
from numerics.io.progress import track
from numerics.planning.shapes import LONGEST, stretched
from numerics.problem.doubts import SpectrumWarning, doubts
from numerics.problem.dynamics import checked_times
from numerics.problem.model import Model
from numerics.problem.sgd import LAST_STEP, SGD, is_constant, steps_per_epoch
from numerics.solving import solve
from numerics.validation import Floats

PRECISION = 0.01  # the relative gap between two lengths of a pass, across which its loss is a straight line
MOST_ROUNDS = 60
# How much longer the next passes are. At a constant rate they are all one curve; with a schedule each is solved anew.
STEADY_STRIDES, SCHEDULED_STRIDES = (3, 10, 30, 100, 1e3, 1e4), (4,)
# A pass that is this many times as long as the run, and still falls short, has no prospect.
PATIENCE = 100


def effective_data(model: Model, sgd: SGD, at: ArrayLike) -> float | Floats:
    """The fewest fresh examples with which one pass reaches the test loss that `sgd` has after `at` steps.

    The pass has the same model and recipe, and never repeats an example; any schedule, as far as the run has got in
    it, is stretched over the pass. Divide by `model.data` for the number of epochs' worth. The answer is inf if the
    noise of one pass keeps it above that loss, and 0 if the run is worse than no training. A list of steps gives an
    array. The curves' warnings are issued as Python warnings.
    """
    steps = checked_times(model, sgd, at)
    if not isinstance(sgd, SGD):
        raise ValueError(f"only SGD counts examples, got {sgd!r}")
    fresh_model = replace(model, data=math.inf)
    doubted: dict[float, tuple[str, ...]] = {}  # of the run, and of the last pass tried

    def losses(model: Model, sgd: SGD, steps: ArrayLike) -> Floats:
        with warnings.catch_warnings(action="ignore", category=SpectrumWarning):  # issued once, at the end
            of_spectrum, curve = doubts(model, sgd), solve(model, sgd, steps)
        doubted[model.data] = tuple(doubt for doubt in curve.warnings if doubt not in of_spectrum)
        return curve.test()

    # Until an example comes round again, the run is itself one pass.
    unrepeated = 1 if sgd.order == "resample" and math.isfinite(model.data) else steps_per_epoch(model, sgd)
    lengths, repeats = steps.astype(float), np.flatnonzero(steps > unrepeated)
    if repeats.size:
        goals = losses(model, sgd, steps[repeats])
        if is_constant(sgd):
            first = np.geomspace(1, steps.max(), 2 + int(4 * math.log10(steps.max())))
            lengths[repeats] = _first_crossings(lambda s: losses(fresh_model, sgd, s), goals, first, LAST_STEP)
        else:
            for index, goal in zip(track(repeats, "effective data"), goals, strict=True):
                run = _first_steps(sgd, steps[index])

                def passes(lengths: Floats, run: SGD = run) -> Floats:
                    return np.array([losses(fresh_model, stretched(run, max(int(s), 1)), s)[0] for s in lengths])

                lengths[index] = _first_crossings(passes, np.array([goal]), steps[[index]], LONGEST)[0]
    for doubt in dict.fromkeys(doubt for listed in doubted.values() for doubt in listed):
        warnings.warn(doubt, stacklevel=2)
    examples = lengths * sgd.batch
    # The spectrum has to hold for the fresh examples as well as for the run.
    doubts(replace(model, data=max(model.data, examples.max())), sgd)
    return examples if np.ndim(at) else float(examples[0])


def _first_steps(sgd: SGD, steps: int) -> SGD:
    lr, momentum = (values[:steps] if isinstance(values, np.ndarray) else values for values in (sgd.lr, sgd.momentum))
    return replace(sgd, lr=lr, momentum=momentum)


def _first_crossings(losses: Callable[[Floats], Floats], goals: Floats, first: ArrayLike, limit: int) -> Floats:
    """For each goal, the length at which the `losses` first come down to it, interpolated between whole steps."""
    wanted = np.append(0.0, first)
    known: dict[float, float] = {}
    for _ in range(MOST_ROUNDS):
        new = np.setdiff1d(np.rint(wanted), list(known))
        known.update(zip(new, losses(new), strict=True))
        lengths, values = np.array(sorted(known.items())).T
        found, tries = zip(*(_crossing(lengths, values, goal, limit) for goal in goals), strict=True)
        if not (wanted := np.concatenate(tries)).size:
            if np.isinf(found).any() and limit < PATIENCE * np.max(first):
                break
            return np.array(found)
    raise NotConverged(f"one pass does not reach that loss within the {limit:.3g} steps that can be solved")


def _crossing(lengths: Floats, values: Floats, goal: float, limit: int) -> tuple[float, list[float]]:
    """The best estimate so far, and the lengths to try next if it is not yet good enough."""
    reached = np.flatnonzero(values <= goal)
    if not reached.size:
        further = lengths[-1] * np.array(SCHEDULED_STRIDES if limit == LONGEST else STEADY_STRIDES)
        return math.inf, further.clip(max=limit).tolist() if lengths[-1] < limit else []
    if reached[0] == 0:
        return 0.0, []
    cell = slice(reached[0] - 1, reached[0] + 1)
    (low, high), (above, below) = lengths[cell], values[cell]
    share = (above - goal) / (above - below)
    if high - low <= max(1, PRECISION * low):
        return low + share * (high - low), []
    # Points on either side of the straight line's guess shrink the gap at least tenfold, unless the line is far off.
    tries = low + (high - low) * np.array([share - 0.05, share + 0.05, 0.5])
    return math.nan, tries.clip(low + 1, high - 1).tolist()
