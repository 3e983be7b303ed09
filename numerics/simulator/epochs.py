"""Late steps of fixed-order SGD at a constant rate and momentum, without taking each one.

Every epoch applies the same affine map to the optimiser's state, so n epochs take log₂ n squarings of its matrix.
Rounding grows as n ε, which sets `MOST_EPOCHS`.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from numerics.problem.sgd import SGD
from numerics.simulator.draws import Draw
from numerics.simulator.stepping import WEIGHTS, evaluated, state_parts, update
from numerics.validation import Floats

MOST_EPOCHS = 10**12


def leapt_weights(problem: Draw, order: Iterator[np.ndarray], sgd: SGD, steps: np.ndarray) -> tuple[Floats, Floats]:
    """What `stepped_weights` returns, up to rounding."""
    members, data, _ = problem.features.shape
    period = data // sgd.batch
    epochs = np.broadcast_to(np.stack(list(itertools.islice(order, period)), axis=1), (members, period, sgd.batch))
    trained = [_member(*own, sgd, steps) for own in zip(problem.features, problem.labels, epochs, strict=True)]
    weights, minibatch = zip(*trained, strict=True)
    return np.array(weights), np.mean(minibatch, axis=0)


def _member(features: Floats, labels: Floats, epoch: np.ndarray, sgd: SGD, steps: np.ndarray) -> tuple[Floats, Floats]:
    data, width = features.shape
    if width > data:  # the weights never leave the span of the examples
        span, triangle = np.linalg.qr(features.T)
        weights, minibatch = _member(triangle.T, labels, epoch, sgd, steps)
        return span @ weights, minibatch

    parts = state_parts(sgd)

    def split(columns: Floats) -> dict[str, Floats]:
        """A column holds the parts of the state, and then the factor of the labels."""
        return dict(zip(parts, np.split(columns[:-1], len(parts)), strict=True))

    def advance(columns: Floats, batch: np.ndarray) -> Floats:
        """Take one step, and return the residuals from before it."""
        state, rows = split(columns), features[batch]
        residual = np.outer(labels[batch], columns[-1]) - rows @ state[WEIGHTS]
        update(sgd, float(sgd.lr), float(sgd.momentum), rows, residual, state)
        return residual

    power = np.eye(width * len(parts) + 1)
    states = np.repeat(power[:, -1:], steps.size, axis=1)
    for batch in epoch:
        advance(power, batch)

    whole, extra = np.divmod(steps, len(epoch))
    for bit in range(int(whole.max()).bit_length()):
        if bit:
            power = power @ power
        odd = (whole >> bit) % 2 == 1
        states[:, odd] = power @ states[:, odd]

    weights, minibatch = np.empty((width, steps.size)), np.empty(steps.size)
    for done, batch in enumerate(epoch[: extra.max() + 1]):
        arrived = extra == done
        weights[:, arrived] = evaluated(split(states))[:, arrived]
        minibatch[arrived] = np.mean(advance(states, batch)[:, arrived] ** 2, axis=0)
    return weights, minibatch
