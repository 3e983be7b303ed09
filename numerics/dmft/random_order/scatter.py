"""The noise of one reshuffled epoch, which comes from where in the epoch each example falls.

A is the correlation of the residuals that the examples would have without it, and D the minibatch loss. With
𝒮[W] = ⟨h W hᵀ⟩/P, and ⟨·⟩ the sum with the noise weights of one pass,

    D = diag(A − 𝒮[A]) + ⟨h∘h⟩ D/B,        W = diag(D) − A/T,

and the labels have a noise of covariance T(W − 𝒮[W]). The term −A/T is there because every example comes exactly once.
A and the responses to this noise are smooth in time, so both are kept on short bases.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from numerics.dmft.gram.weights import Gram, one_pass
from numerics.dmft.random_order.epoch import Epoch
from numerics.dmft.random_order.moments import Moments, NodePairs
from numerics.validation import Complexes, Floats


class Scatter:
    """A `correlation` is A on the basis. A `covariance` is that of the noise over T, for each pair of nodes."""

    def __init__(self, epoch: Epoch) -> None:
        self.epoch, self.run, fresh = epoch, epoch.run, epoch.fresh
        self.size, points = self.run.optimiser.size, epoch.counts.size
        self.per_example = 1 / self.run.course.model.data
        self.from_state = _by_state(epoch.from_state)
        self.basis = _basis(np.vstack([epoch.from_labels, self.from_state]), self.run.resolution.tolerance).T
        self.from_state = self.from_state @ self.basis
        self.transform = fresh.noise(cross=self.run.cross)[0]
        self.h_basis = epoch.h @ self.basis
        self.smoothing = self._diagonal_of(self.h_basis, self.transform)
        self.own_gain, self.shown_gain = self._gains(fresh, fresh.noise()[0], diagonal=True)
        if not self.run.pairs.diagonal:
            corrections = self._correction(lambda gram: gram.noise(cross=True)[0])
            self.own_gain, self.shown_gain = self.own_gain + corrections[0], self.shown_gain + corrections[1]
        self.feedback = np.linalg.inv(np.eye(points) - self.own_gain.T).T

    def mean_correlation(self, mean: Floats) -> tuple[Floats, Floats]:
        """The mean states' part of A, and its diagonal at the points."""
        gradients = self.epoch.gradients(mean)
        weighted = self.run.train @ gradients
        return (gradients @ self.basis).T @ (weighted @ self.basis), (gradients * weighted).sum(axis=0)

    def carried_correlation(self, covariance: Floats) -> Floats:
        """The part of A that comes from the noise of earlier epochs."""
        half = self.from_state.T @ self._weighted(covariance, self.run.train_noise) @ self.from_state
        return (half + half.T) / 2

    def diagonal(self, correlation: Floats) -> Floats:
        return ((self.basis @ correlation) * self.basis).sum(axis=1)

    def minibatch(self, correlation: Floats, diagonal: Floats) -> Floats:
        return self.feedback @ (diagonal - self.smoothing @ correlation.ravel())

    def injected(self, correlation: Floats, diagonal: Floats) -> Floats:
        """The covariance that the epoch adds."""
        to_state, white, direct, through, through_weighted = self._responses
        rank = to_state.shape[1]
        noise = (self.minibatch(correlation, diagonal) @ white).reshape(rank, rank)
        smoothed = (through.reshape(-1, len(correlation)) @ correlation).reshape(rank, -1) @ through_weighted.T
        noise -= self.run.batch_share * (direct @ correlation @ direct.T - smoothed)
        full = (to_state @ noise @ to_state.T).reshape(self.run.x.size, self.size, self.run.x.size, self.size)
        first, second = self.run.pairs.places
        return full[first, :, second, :].reshape(-1, self.size**2, 1)

    def correlation(self, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """All of A, and its diagonal."""
        own, diagonal = self.mean_correlation(mean)
        carried = self.carried_correlation(covariance)
        return own + carried, diagonal + self.diagonal(carried)

    def losses(self, mean: Floats, covariance: Floats) -> Floats:
        """Rows of test less σ², train and minibatch loss at the points."""
        correlation, diagonal = self.correlation(mean, covariance)
        minibatch, shown = self.minibatch(correlation, diagonal), _by_state(self.epoch.shown_from_state)
        losses = self.epoch.mean_losses(mean)
        for loss, (weights, _), (gain, smoothing) in zip(losses, self.run.readings, self._within, strict=False):
            loss += ((self._weighted(covariance, weights) @ shown) * shown).sum(axis=0)
            loss += gain @ minibatch - smoothing @ correlation.ravel()
        return np.vstack([losses, minibatch])

    def _weighted(self, covariance: Floats, weights: Floats) -> Floats:
        """A matrix over every node's state whose symmetric part is the weighted covariance."""
        nodes, (first, second) = self.run.x.size, self.run.pairs.places
        full = np.zeros((nodes, self.size, nodes, self.size))
        full[first, :, second, :] = weights[:, None, None] * covariance.reshape(-1, self.size, self.size)
        return full.reshape(nodes * self.size, -1)

    def _mixed(self, responses: Floats, transform: Complexes) -> Floats:
        return np.tensordot(self.per_example * self.epoch.fresh.on_pairs(transform), responses, 1)

    def _diagonal_of(self, responses: Floats, transform: Complexes) -> Floats:
        """The matrix from a flattened correlation to diag⟨h A hᵀ⟩/P, where `responses` is h on the basis."""
        products = responses.transpose(1, 2, 0) @ self._mixed(responses, transform).transpose(1, 0, 2)
        return products.reshape(len(products), -1)

    @cached_property
    def _responses(self) -> tuple[Floats, ...]:
        """ΓG on a basis of its own, and that basis's products with diag(D), with A, and with both through 𝒮."""
        counts = self.epoch.counts
        to_state = self.epoch.to_state.reshape(-1, counts.size) / np.sqrt(counts)
        unit = _basis(to_state, self.run.resolution.tolerance)
        left = unit * np.sqrt(counts)
        through = left @ self.epoch.h
        weighted = self._mixed(through, self.transform)
        white = left.T[:, :, None] * left.T[:, None, :] - through.transpose(2, 1, 0) @ weighted.transpose(2, 0, 1)
        on_basis = ((values @ self.basis).swapaxes(0, 1).reshape(len(left), -1) for values in (through, weighted))
        return to_state @ unit.T, white.reshape(counts.size, -1) / counts[:, None], left @ self.basis, *on_basis

    @cached_property
    def _within(self) -> tuple[tuple[Floats, Floats], ...]:
        """For the test and the train loss, the matrices that take D and A to the noise made within the epoch."""
        epoch = self.epoch
        shown = epoch.theta_shown @ (self.basis - epoch.fresh.x[:, None, None] * self.h_basis)
        shown = shown if self.run.optimiser.output else self.h_basis
        train_gain = self.shown_gain + self._correction(self._on_train, self.run.cross)[1]
        test = self.shown_gain, self._diagonal_of(shown, self.transform)
        return test, (train_gain, self._diagonal_of(shown, self._on_train(epoch.fresh)))

    def _on_train(self, gram: Gram) -> Complexes:
        """The examples already used in this epoch feel their own visit as well as the others'."""
        d, test = gram.learnt, gram.noise(cross=self.run.cross)[0]
        return test + self.per_example * (np.outer(d, d) - test * np.add.outer(d, d))

    def _correction(self, transform: Callable[[Gram], Complexes], cross: bool = False) -> tuple[Floats, Floats]:
        """The gains of the difference between a transform and the noise's. It is small, so it takes few nodes."""

        def difference(gram: Gram) -> Complexes:
            return transform(gram) - gram.noise(cross=cross)[0]

        fresh, course = self.epoch.fresh, self.run.course
        share = np.abs(difference(fresh).diagonal() / fresh.noise()[0].diagonal()).max()
        tolerance = min(self.run.resolution.tolerance / (share + 1e-300), 0.1)
        gram = course.gram(one_pass(course.model), self.epoch.counts.sum(), tolerance)
        return self._gains(gram, difference(gram), diagonal=False)

    def _gains(self, gram: Gram, transform: Complexes, *, diagonal: bool) -> tuple[Floats, Floats]:
        """⟨h∘h⟩/B as a matrix on D, for the weights w and for the reported ones."""
        pairs, points = NodePairs(gram.x.size, diagonal), self.epoch.counts.size
        weights, outputs = self.run.per_batch(gram, transform, pairs), sorted({0, self.run.optimiser.output})
        gains, covariance = np.zeros((len(outputs), points, points)), np.zeros((weights.size, self.size**2, 0))
        for span, (low, high) in zip(self.epoch.spans, pairwise(self.epoch.bounds), strict=True):
            moments = Moments(span, pairs.drift(span.update.closed(gram.x)))
            for gain, output in zip(gains, outputs, strict=True):
                entering, gain[low:high, low:high] = moments.reading(weights, output)
                gain[low:high, :low] = entering @ covariance.reshape(entering.shape[1], low)
            if diagonal:
                moments.require_damped(gains[0, low:high, low:high])
            covariance = moments.extended(covariance)
        return gains[0], gains[-1]


def _by_state(responses: Floats) -> Floats:
    """One row for each part of each node's state."""
    return responses.swapaxes(1, 2).reshape(-1, responses.shape[1])


def _basis(rows: Floats, tolerance: float) -> Floats:
    """Orthonormal rows that span each of `rows` to well within `tolerance` of its own size."""
    scaled = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    _, values, vectors = np.linalg.svd(scaled, full_matrices=False)
    return vectors[: max(1, np.count_nonzero(values > 0.1 * tolerance))]
