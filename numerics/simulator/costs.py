"""What a simulation will take, estimated from its sizes alone, so that every machine makes the same choices."""

import math
from dataclasses import dataclass

import numpy as np

from numerics.problem.dynamics import GradientFlow
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.simulator.epochs import MOST_EPOCHS
from numerics.simulator.modes import most_modes

MOST_BYTES = 4e9
MOST_SECONDS = 2 * 3600
# Seconds on a nominal core: for an operation of a matrix product, an entry streamed from memory, a random normal
# number, and the interpreter's share of a step.
FLOP, ENTRY, NORMAL, STEP = 3e-11, 1e-9, 1.2e-8, 1.5e-5


@dataclass(frozen=True)
class Cost:
    """Of one trial. `leap` says that powers of the epoch's map are cheaper than taking every step."""

    seconds: float
    memory: float
    leap: bool = False


def trial_cost(model: Model, dynamics: GradientFlow | SGD, times: np.ndarray, members: int) -> Cost:
    width, data = model.width, model.data
    rank = min(width, data)
    modes = float(most_modes(model.spectrum, int(rank)))
    drawn = data * modes + members * width * (modes + data)
    seconds = 20 * STEP * members + NORMAL * drawn
    seconds += 2 * FLOP * members * width * (data * modes + (data + modes) * times.size)
    memory = 8 * (drawn + 2 * width * data + times.size * (members * width + 4 * (width + data + modes)))
    if isinstance(dynamics, GradientFlow):
        return Cost(seconds + 20 * FLOP * members * width * data * rank, memory + 8 * 6 * rank * rank)

    last, period = float(times.max()), data / dynamics.batch
    memory += 8 * members * dynamics.batch * times.size
    stepping = last * (STEP + 3 * ENTRY * members * dynamics.batch * width)
    state = rank * (2 if dynamics.momentum else 1)
    columns = state + times.size
    leaping = 4 * period * STEP + (4 * FLOP * data + 4 * ENTRY * period) * rank * columns
    leaping = members * (leaping + 2 * FLOP * state * state * columns * math.log2(1 + last / period))
    if dynamics.order == "fixed" and np.ndim(dynamics.lr) == 0 and leaping < stepping:
        return Cost(seconds + leaping, memory + 8 * 3 * state * columns, leap=True)
    return Cost(seconds + stepping, memory)


def affordable_cost(
    model: Model, dynamics: GradientFlow | SGD, times: np.ndarray, members: int, trials: int, parallel: bool
) -> Cost:
    """The cost of one trial, or a ValueError if the request is past a limit."""
    if isinstance(dynamics, SGD) and times.max() > MOST_EPOCHS * (model.data / dynamics.batch):
        raise ValueError(
            f"rounding spoils a simulation past {MOST_EPOCHS:.0e} epochs; ask for earlier steps, or use GradientFlow"
        )
    cost = trial_cost(model, dynamics, times, members)
    memory = cost.memory + 16.0 * trials * times.size * (5 + 2 * members)
    if memory > MOST_BYTES:
        raise ValueError(
            f"this simulation needs about {memory / 1e9:.3g} GB and the limit is {MOST_BYTES / 1e9:g} GB; "
            "lower width, data, members, trials or the number of times, or use solve"
        )
    seconds = cost.seconds * (1 if parallel else trials)
    if seconds > MOST_SECONDS:
        remedy = "fewer trials or use workers" if cost.seconds <= MOST_SECONDS else "a smaller model"
        if isinstance(dynamics, SGD) and not cost.leap:
            remedy += ", fewer steps, or fixed order at a constant rate"
        raise ValueError(
            f"{'each trial' if parallel else 'this simulation'} would take about {seconds / 3600:.3g} hours and the "
            f"limit is {MOST_SECONDS / 3600:g}; ask for {remedy}, or use solve"
        )
    return cost
