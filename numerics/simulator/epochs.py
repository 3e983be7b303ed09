"""Late steps of fixed-order SGD at a constant rate, without taking each one.

Every epoch applies the same affine map to the weights and the momentum, so n epochs take log₂ n squarings of its
matrix. Rounding grows as n ε, which sets `MOST_EPOCHS`.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from numerics.problem.sgd import SGD
from numerics.simulator.stepping import update
from numerics.validation import Floats

MOST_EPOCHS = 10**12


def leapt_weights(
    features: Floats, labels: Floats, sgd: SGD, steps: np.ndarray, order: Iterator[np.ndarray]
) -> tuple[Floats, np.ndarray]:
    """What `stepped_weights` returns, up to rounding."""
    members, data, _ = features.shape
    period = data // sgd.batch
    epoch = np.stack(list(itertools.islice(order, period)), axis=1)
    epoch = np.broadcast_to(epoch, (members, period, sgd.batch))
    weights = [_member_weights(features[e], labels[e], sgd, steps, epoch[e]) for e in range(members)]
    return np.array(weights), epoch[:, steps % period].mT


def _member_weights(features: Floats, labels: Floats, sgd: SGD, steps: np.ndarray, epoch: np.ndarray) -> Floats:
    data, width = features.shape
    if width > data:  # the weights never leave the span of the examples
        span, triangle = np.linalg.qr(features.T)
        return span @ _member_weights(triangle.T, labels, sgd, steps, epoch)

    def advance(states: Floats, batch: np.ndarray) -> None:
        """A column holds the weights, the velocity if there is momentum, and the factor of the labels."""
        targets = np.outer(labels[batch], states[-1])
        update(sgd, float(sgd.lr), features[batch], targets, states[:width], states[width:-1])

    power = np.eye(width * (2 if sgd.momentum else 1) + 1)
    states = np.repeat(power[:, -1:], steps.size, axis=1)
    for batch in epoch:
        advance(power, batch)

    whole, extra = np.divmod(steps, len(epoch))
    for bit in range(int(whole.max()).bit_length()):
        if bit:
            power = power @ power
        odd = (whole >> bit) % 2 == 1
        states[:, odd] = power @ states[:, odd]

    weights = states[:width].copy()
    for done, batch in enumerate(epoch[: extra.max()], start=1):
        advance(states, batch)
        weights[:, extra == done] = states[:width, extra == done]
    return weights
