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


def order_matrices(order: str, period: int, size: int) -> OrderMatrices:
    """The matrices for `size` steps, with `period` = T steps in an epoch."""
    epoch, place = np.divmod(np.arange(size), min(period, size))
    ones, identity = np.ones((size, size)), np.eye(size)
    if order == "fixed":
        same_batch = float(period) * np.equal.outer(place, place)
        return OrderMatrices(same_batch, same_batch, 0 * ones)
    if order == "reshuffle":
        same_epoch = np.equal.outer(epoch, epoch)
        return OrderMatrices(ones - same_epoch, ones, period * identity - same_epoch)
    return OrderMatrices(ones, ones, (period - 1) * identity)


def update_matrix(sgd: SGD, size: int) -> Floats:
    """Θ[s, t], the weight in w_s of the gradient of step t: Σ_j η_j β^(j−t) Π_{j<i<s} (1 − η_i γ) over t ≤ j < s."""
    rates = sgd.lr if isinstance(sgd.lr, np.ndarray) else np.full(size, sgd.lr)
    theta, velocity = np.zeros((size, size)), np.zeros(size)
    for step, rate in enumerate(rates[: size - 1]):
        velocity *= sgd.momentum
        velocity[step] = 1
        theta[step + 1] = (1 - rate * sgd.weight_decay) * theta[step] + rate * velocity
    return theta
