"""What a simulation will take, estimated from its sizes alone, so that every machine makes the same choices."""

import math
from dataclasses import dataclass

import numpy as np

from numerics.problem.dynamics import GradientFlow
from numerics.problem.linear import LinearDynamics
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.simulator.epochs import MOST_EPOCHS
from numerics.simulator.modes import most_modes
from numerics.simulator.online import EXAMPLES_AT_ONCE
from numerics.simulator.stepping import state_parts

MOST_BYTES = 4e9
MOST_SECONDS = 2 * 3600
# Seconds on a nominal core: for an operation of a matrix product, an entry streamed from memory, a random normal
# number, and the interpreter's share of a step.
FLOP, ENTRY, NORMAL, STEP = 3e-11, 1e-9, 1.2e-8, 1.5e-5

Simulated = GradientFlow | LinearDynamics | SGD


@dataclass(frozen=True)
class Cost:
    """Of one trial. `leap` says that powers of the epoch's map are cheaper than taking every step."""

    seconds: float
    memory: float
    leap: bool = False


def trial_cost(model: Model, dynamics: Simulated, times: np.ndarray, members: int) -> Cost:
    width, rank = model.width, min(model.width, model.data)
    stored = 0 if math.isinf(model.data) else model.data
    modes = float(most_modes(model.spectrum, int(rank)))
    drawn = stored * modes + members * width * (modes + stored)
    seconds = 20 * STEP * members + NORMAL * drawn
    seconds += 2 * FLOP * members * width * (stored * modes + (stored + modes) * times.size)
    memory = 8 * (drawn + 2 * width * stored + times.size * (members * width + 4 * (width + stored + modes)))
    if not isinstance(dynamics, SGD):
        training = Cost(20 * FLOP * members * width * stored * rank, 8 * 6 * rank * rank)
    elif stored:
        training = _epochs_cost(model, dynamics, times, members)
    else:
        training = _online_cost(model, dynamics, times, members, modes)
    return Cost(seconds + training.seconds, memory + training.memory, training.leap)


def _stepping_cost(model: Model, sgd: SGD, times: np.ndarray, members: int) -> Cost:
    entries = members * model.width * sgd.batch
    return Cost(float(times.max()) * (STEP + 3 * ENTRY * entries), 8 * 2 * entries)


def _epochs_cost(model: Model, sgd: SGD, times: np.ndarray, members: int) -> Cost:
    stepping = _stepping_cost(model, sgd, times, members)
    if sgd.order != "fixed" or np.ndim(sgd.lr) or np.ndim(sgd.momentum):
        return stepping
    rank, period = min(model.width, model.data), model.data // sgd.batch
    state = rank * len(state_parts(sgd))
    columns = state + times.size
    one_epoch = 4 * period * STEP + (4 * FLOP * model.data + 4 * ENTRY * period) * rank * columns
    squarings = 2 * FLOP * state * state * columns * math.log2(1 + float(times.max()) / period)
    leaping = Cost(members * (one_epoch + squarings), 8 * 3 * (state + sgd.batch) * columns, leap=True)
    return leaping if leaping.seconds < stepping.seconds else stepping


def _online_cost(model: Model, sgd: SGD, times: np.ndarray, members: int, modes: float) -> Cost:
    features = members * model.width
    mixed = min(modes, features + 1)
    normals = features + mixed * (1 if sgd.shared_order else members)
    at_once = sgd.batch + EXAMPLES_AT_ONCE
    examples = float(times.max()) * sgd.batch + at_once
    seconds = 4 * FLOP * modes * features * mixed + examples * (NORMAL * normals + 2 * FLOP * mixed * features)
    stepping = _stepping_cost(model, sgd, times, members)
    return Cost(seconds + stepping.seconds, 8 * 4 * (modes * features + at_once * normals))


def affordable_cost(
    model: Model, dynamics: Simulated, times: np.ndarray, members: int, trials: int, parallel: bool
) -> Cost:
    """The cost of one trial, or a ValueError if the request is past a limit."""
    if isinstance(dynamics, SGD) and times.max() > MOST_EPOCHS * (model.data / dynamics.batch):
        raise ValueError(
            f"rounding spoils a simulation past {MOST_EPOCHS:.0e} epochs; ask for earlier steps, or use GradientFlow"
        )
    cost = trial_cost(model, dynamics, times, members)
    memory = cost.memory + 16.0 * trials * times.size * (5 + 2 * members)
    if not memory <= MOST_BYTES:
        raise ValueError(
            f"this simulation needs about {memory / 1e9:.3g} GB and the limit is {MOST_BYTES / 1e9:g} GB; "
            "lower width, data, batch, members, trials or the number of times, or use solve"
        )
    seconds = cost.seconds * (1 if parallel else trials)
    if seconds > MOST_SECONDS:
        remedy = "fewer trials or use workers" if cost.seconds <= MOST_SECONDS else "a smaller model"
        if isinstance(dynamics, SGD) and not cost.leap:
            remedy += ", fewer steps" if math.isinf(model.data) else ", fewer steps, or fixed order at a constant rate"
        raise ValueError(
            f"{'each trial' if parallel else 'this simulation'} would take about {seconds / 3600:.3g} hours and the "
            f"limit is {MOST_SECONDS / 3600:g}; ask for {remedy}, or use solve"
        )
    return cost
