"""SGD on one draw, a step at a time, for any order and schedule. All members advance together."""

import itertools
from collections.abc import Iterator

import numpy as np

from numerics.problem.sgd import SGD
from numerics.simulator.draws import Draw, Examples
from numerics.validation import Floats

# The parts of the optimiser's state: w, the momentum buffer m, and the average of the weights.
WEIGHTS, VELOCITY, AVERAGE = "weights", "velocity", "average"


def batches(sgd: SGD, data: int, members: int, seed: np.random.SeedSequence) -> Iterator[np.ndarray]:
    """The examples of every step, as 1 × B indices if the members share their order and members × B if not."""
    rng = np.random.default_rng(seed)
    everyone = np.tile(np.arange(data), (1 if sgd.shared_order else members, 1))
    if sgd.order == "resample":
        while True:
            yield np.array([rng.choice(data, sgd.batch, replace=False, shuffle=False) for _ in everyone])
    starts = range(0, data - sgd.batch + 1, sgd.batch)  # a short last batch is dropped
    order = rng.permuted(everyone, axis=1)
    while True:
        yield from (order[:, start : start + sgd.batch] for start in starts)
        if sgd.order == "reshuffle":
            order = rng.permuted(everyone, axis=1)


def stored_examples(problem: Draw, order: Iterator[np.ndarray]) -> Iterator[Examples]:
    member = np.arange(len(problem.features))[:, None]
    return ((problem.features[member, batch], problem.labels[member, batch]) for batch in order)


def state_parts(sgd: SGD) -> list[str]:
    """What this optimiser has to remember between steps."""
    needed = {WEIGHTS: True, VELOCITY: np.any(sgd.momentum), AVERAGE: sgd.average > 0}
    return [part for part in needed if needed[part]]


def update(sgd: SGD, lr: float, momentum: float, rows: Floats, residual: Floats, state: dict[str, Floats]) -> None:
    """One step in place, on every column of the state. `residual` is y − f on the batch whose features are `rows`."""
    weights = state[WEIGHTS]
    push = rows.mT @ (residual / sgd.batch)
    if sgd.weight_decay and sgd.coupled_decay:
        push -= sgd.weight_decay * weights
    elif sgd.weight_decay:
        weights *= 1 - lr * sgd.weight_decay
    if VELOCITY in state:
        velocity = state[VELOCITY]
        velocity *= momentum
        velocity += push
        push = push + momentum * velocity if sgd.nesterov else velocity
    weights += lr * push
    if AVERAGE in state:
        state[AVERAGE] += (1 - sgd.average) * (weights - state[AVERAGE])


def evaluated(state: dict[str, Floats]) -> Floats:
    """The weights whose test and train losses are reported."""
    return state.get(AVERAGE, state[WEIGHTS])


def stepped_weights(examples: Iterator[Examples], sgd: SGD, steps: np.ndarray) -> tuple[Floats, Floats]:
    """The weights (members × N × steps) at the increasing `steps`, and the mean loss on the batch that comes next."""
    rows, labels = next(examples)
    members, _, width = rows.shape
    state = {part: np.zeros((members, width, 1)) for part in state_parts(sgd)}
    kept, minibatch = np.full((members, width, steps.size), np.nan), np.full(steps.size, np.nan)
    rates, momenta = _each_step(sgd.lr), _each_step(sgd.momentum)
    residual, done = labels[..., None], 0
    for column, wanted in enumerate(steps):
        for step in range(done, wanted):
            update(sgd, next(rates), next(momenta), rows, residual, state)
            rows, labels = next(examples)
            residual = labels[..., None] - rows @ state[WEIGHTS]
            if step % 1024 == 1023 and not np.isfinite(residual).all():
                return kept, minibatch
        kept[..., column], minibatch[column], done = evaluated(state)[..., 0], np.mean(residual**2), wanted
    return kept, minibatch


def _each_step(setting: float | Floats) -> Iterator[float]:
    return iter(setting) if isinstance(setting, np.ndarray) else itertools.repeat(setting)
