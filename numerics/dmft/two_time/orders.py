"""The optimiser and the data order as matrices over the steps 0…S. docs/data-orders.md derives them."""

from dataclasses import dataclass

import numpy as np

from numerics.problem.sgd import SGD
from numerics.validation import Floats


@dataclass(frozen=True, eq=False)
class OrderMatrices:
    """All that the closure needs to know of a data order, with ∘ the entrywise product and X = C₀ + σ²:

    R₁ = (I − memory∘R₀₂/P)⁻¹        U = R₁ (overlap∘X + scatter∘Y) R₁ᵀ/P

    `overlap` is T² times the chance that an example is in the batches of both steps, counting only what is settled
    before training. `scatter` = T²Ξ is the rest: the covariance of the visits that are drawn along the way.
    """

    memory: Floats
    overlap: Floats
    scatter: Floats


def order_matrices(order: str, period: float, size: int) -> OrderMatrices:
    """The matrices for `size` steps, with `period` = T = P/B. An epoch has ⌊T⌋ steps."""
    epoch, place = np.divmod(np.arange(size), int(min(period, size)))
    ones, identity = np.ones((size, size)), np.eye(size)
    if order == "fixed":
        same_batch = period * np.equal.outer(place, place)
        return OrderMatrices(same_batch, same_batch, 0 * ones)
    if order == "reshuffle":
        same_epoch = np.equal.outer(epoch, epoch)
        return OrderMatrices(ones - same_epoch, ones, period * identity - same_epoch)
    return OrderMatrices(ones, ones, (period - 1) * identity)


def update_matrix(sgd: SGD, size: int) -> Floats:
    """Θ[s, t], the weight in w_s of the gradient of step t: the optimiser run on every unit gradient at once."""
    rates, momenta = (np.resize(values, size - 1) for values in (sgd.lr, sgd.momentum))
    inner, outer = (sgd.weight_decay, 0) if sgd.coupled_decay else (0, sgd.weight_decay)
    theta, velocity = np.zeros((size, size)), np.zeros(size)
    for step, (rate, momentum) in enumerate(zip(rates, momenta, strict=True)):
        gradient = -inner * theta[step]
        gradient[step] = 1
        velocity = momentum * velocity + gradient
        direction = gradient + momentum * velocity if sgd.nesterov else velocity
        theta[step + 1] = (1 - rate * outer) * theta[step] + rate * direction
    return theta


def averaged_diagonal(correlation: Floats, average: float) -> Floats:
    """The losses of the averaged weights, from the correlation of the residuals at two steps (last two axes)."""
    if not average:
        return correlation.diagonal(axis1=-2, axis2=-1)
    steps = np.arange(correlation.shape[-1])
    shares = np.tril(average ** np.abs(steps[:, None] - steps))
    shares[:, 1:] *= 1 - average  # the average starts at w₀, which keeps all the weight that is left
    return ((shares @ correlation) * shares).sum(axis=-1)
