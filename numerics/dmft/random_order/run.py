"""A problem at one resolution: its nodes, its panels and the weights of one sector."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.dmft.compression import Rule, fine_rule, top_eigenvalue
from numerics.dmft.gram.nodes import GramNodes, upper_edge
from numerics.dmft.gram.weights import Gram, one_pass
from numerics.dmft.random_order.grid import Grid
from numerics.dmft.random_order.moments import NodePairs
from numerics.dmft.random_order.optimiser import Optimiser
from numerics.dmft.random_order.pieces import Schedule
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.validation import Complexes, Floats


def is_stream(model: Model, sgd: SGD) -> bool:
    """Whether each batch is independent of those before it, as a full batch trivially is."""
    return sgd.order == "resample" or math.isinf(model.data) or model.data == sgd.batch


@dataclass(frozen=True)
class Resolution:
    """The points in a panel, and the bound on the error of interpolating between the nodes."""

    order: int
    tolerance: float


@dataclass(frozen=True, eq=False)
class Course:
    """All that the resolutions of one request share. `last` is the last step asked for."""

    model: Model
    sgd: SGD
    schedule: Schedule
    last: int

    @cached_property
    def optimiser(self) -> Optimiser:
        return Optimiser(self.sgd)

    @property
    def rate(self) -> float:
        return self.schedule.peak_rate or 1.0

    @cached_property
    def rule(self) -> Rule:
        # Nesterov's step is longer, so its modes begin to ring at a smaller eigenvalue.
        rate = self.rate * (2 if self.sgd.nesterov else 1)
        return fine_rule(self.model.spectrum, rate, float(np.max(self.sgd.momentum)), max(self.last, 4))

    @cached_property
    def edge(self) -> float:
        return self._edge(self.model)

    @property
    def is_stream(self) -> bool:
        return is_stream(self.model, self.sgd)

    @cached_property
    def stiffest(self) -> float:
        """The largest eigenvalue that the steps feel. Within a reshuffled epoch that is the edge of one pass."""
        return self._edge(self.model if self.is_stream else one_pass(self.model))

    @property
    def largest_rate(self) -> float:
        """The rate past which the mean of the stiffest mode grows."""
        return self.optimiser.largest_rate(self.stiffest, float(np.max(self.sgd.momentum)))

    def gram(self, model: Model, steps: float, tolerance: float) -> Gram:
        """Nodes and transforms of `model` that are good for this many steps."""
        edge = self.edge if model is self.model else self.stiffest
        return Gram(model, self.rule, GramNodes.inside(self.optimiser.loop(self.rate, edge, steps), edge, tolerance))

    def _edge(self, model: Model) -> float:
        return upper_edge(model, self.rule.trace, top_eigenvalue(model.spectrum))


class Run:
    """With `cross`, the losses are products of two members' residuals.

    `test` and `train` weigh products of mean residuals, and the two `noise` weights the covariances of w.
    """

    def __init__(self, course: Course, resolution: Resolution, *, cross: bool) -> None:
        model, sgd = course.model, course.sgd
        self.course, self.resolution, self.cross = course, resolution, cross
        self.optimiser = course.optimiser
        self.grid = Grid(self.optimiser, course.schedule, course.stiffest, resolution.order)
        self.gram = course.gram(model, course.last, resolution.tolerance)
        self.x = self.gram.x
        self.test, self.train = self.gram.labels(cross=cross)
        # At infinite width the members differ in their labels at most, so each eigenvalue has one noise for all.
        self.pairs = NodePairs(self.x.size, diagonal=not cross or np.isinf(model.width))
        self.test_noise, self.train_noise = (
            self.per_batch(self.gram, transform, self.pairs) for transform in self.gram.noise(cross=cross)
        )
        self.batch_share = sgd.batch / model.data
        self.noisy = self.batch_share < 1 and (sgd.shared_order or not cross)

    def per_batch(self, gram: Gram, transform: Complexes, pairs: NodePairs) -> Floats:
        weights = gram.on_diagonal(transform) if pairs.diagonal else gram.on_pairs(transform)
        return pairs.listed(weights) / self.course.sgd.batch

    def mean_losses(self, weights: Floats, reported: Floats) -> Floats:
        """Rows of test less σ², train and minibatch loss, without the noise. The arguments are w and w̄."""
        residual, shown = (1 - self.x[:, None] * values for values in (weights, reported))
        forms = ((self.test, shown), (self.train, shown), (self.train, residual))
        return np.array([((form @ values) * values).sum(axis=0) for form, values in forms])

    @property
    def readings(self) -> tuple[tuple[Floats, int], ...]:
        """For the same three losses, the weights of the noise and the part of the state that they weigh."""
        output = self.optimiser.output
        return (self.test_noise, output), (self.train_noise, output), (self.train_noise, 0)
