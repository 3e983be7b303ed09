"""The covariance of the noise in the states of two Gram eigenvalues, under a white noise in their gradients.

A product of two responses is too sharp in time to be taken from the panels' own responses. Its recursion is smooth, so
the panels solve that instead.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.dmft.random_order.grid import Span
from numerics.dmft.random_order.optimiser import Update
from numerics.dmft.random_order.panels import product
from numerics.errors import Diverged
from numerics.validation import Floats


@dataclass(frozen=True, eq=False)
class NodePairs:
    """The pairs of `nodes` nodes whose covariances are kept: one member needs x = x' only, and two need them all."""

    nodes: int
    diagonal: bool

    @cached_property
    def places(self) -> tuple[np.ndarray, ...]:
        return np.diag_indices(self.nodes) if self.diagonal else np.triu_indices(self.nodes)

    def listed(self, weights: Floats) -> Floats:
        """One weight for each pair, from a symmetric matrix or its diagonal."""
        first, second = self.places
        return weights if self.diagonal else weights[first, second] * np.where(first == second, 1, 2)

    def drift(self, single: Floats) -> Floats:
        """The drift of the product of two states, flattened, from the drift of each node's state."""
        first, second = (single[places] for places in self.places)
        identity = np.eye(single.shape[-1])
        return _kronecker(first, identity + second) + _kronecker(identity, second)


def _kronecker(first: Floats, second: Floats) -> Floats:
    product = first[..., :, None, :, None] * second[..., None, :, None, :]
    return product.reshape(*product.shape[:-4], first.shape[-1] ** 2, -1)


def stationary_variance(update: Update, x: Floats, damping: float) -> Floats:
    """The variance that w settles to under a unit noise at a constant rate, if a step forgets `damping` of it."""
    drift = NodePairs(x.size, diagonal=True).drift(update.closed(x))[:, 0]
    return np.linalg.solve(damping * np.eye(drift.shape[-1]) - drift, update.push_squared[0])[:, 0]


class Moments:
    """One panel as a linear map, from the covariances that enter it and the noise's strength at its points."""

    def __init__(self, span: Span, drift: Floats) -> None:
        pairs, points, self.size, _ = drift.shape
        force = np.zeros((pairs, points, self.size, self.size + points))
        force[..., : self.size] = drift
        force[:, range(points), :, range(self.size, self.size + points)] = span.update.push_squared[:, None]
        self.span = span
        self.inside, self.after = span.panel.solve(drift, force)
        self.inside[..., : self.size] += np.eye(self.size)

    def reading(self, weights: Floats, output: int) -> tuple[Floats, Floats]:
        """The weighted variance of one part of the state at the points, as matrices on what enters and the noise."""
        part = self.inside[:, :, output * (round(self.size**0.5) + 1)] * weights[:, None, None]
        return part[..., : self.size].swapaxes(0, 1).reshape(part.shape[1], -1), part[..., self.size :].sum(axis=0)

    def advanced(self, covariance: Floats, noise: Floats) -> Floats:
        """The covariances after the panel, under this noise."""
        return self.extended(covariance) @ np.append(1, noise)[:, None]

    def extended(self, covariances: Floats) -> Floats:
        """Each column of covariances after the panel, followed by a new column for a unit noise at each point."""
        carried = covariances + product(self.after[..., : self.size], covariances)
        return np.concatenate([carried, self.after[..., self.size :]], axis=2)

    def require_damped(self, gain: Floats) -> None:
        """A polynomial cannot follow a loss that feeds its own noise with a gain over 1, and might hide it."""
        if self.span.panel.exact or np.abs(gain).sum(axis=1).max() < 1:
            return
        if not np.abs(np.linalg.eigvals(gain)).max() < 1:
            raise Diverged(
                f"the rate at step {self.span.start} is unstable: the noise of the batches feeds itself and the mean "
                "loss grows exponentially; lower lr, with max_stable_lr as a guide, or raise batch"
            )
