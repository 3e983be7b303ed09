"""One reshuffled epoch, for the mean state of each Gram eigenvalue x and for its response to a noise in the labels.

Under gradients g the weights at the epoch's points are Θg + Ωz, where z is the state that enters, and the state
changes by Γg + Λz. With h_x = (I + xΘ)⁻¹Θ, the gradients of an eigenvalue are

    a_x = G_x (1 − xΩz_x),        G_x = (I − f/P + xΘ)⁻¹,        f = Σ_x x h_x.

The sum in f is over the eigenvalues of one pass. It is an example's effect on itself, which is absent until the next
epoch, so it is taken back out.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from numerics.dmft.gram.weights import Gram
from numerics.dmft.random_order.grid import Span
from numerics.dmft.random_order.run import Run
from numerics.validation import Floats

MOST_POINTS, MOST_ENTRIES = 1200, 5e7


class Epoch:
    """`fresh` holds the nodes of one pass. Arrays have the axes node, point and state, in that order."""

    def __init__(self, run: Run, fresh: Gram, spans: Iterator[Span]) -> None:
        self.run, self.fresh = run, fresh
        self.spans, self.bounds = _collected(spans, min(MOST_POINTS, int((MOST_ENTRIES / fresh.x.size) ** 0.5)))
        self.counts = np.concatenate([span.panel.weights for span in self.spans])
        size, points = run.optimiser.size, self.counts.size
        path, change = self._free_path()
        self.omega, self.theta = np.split(path[:, 0], [size], axis=1)
        self.omega_shown, self.theta_shown = np.split(path[:, run.optimiser.output], [size], axis=1)
        own_drift, gamma = np.split(change, [size], axis=1)
        self.to_weights = gamma[0]

        self.h = _resolved(fresh.x, self.theta, self.bounds, self.theta, triangular=True)
        self_effect = np.tensordot(fresh.on_nodes(fresh.learnt), self.h, 1)
        # G_x = (I + xUΘ)⁻¹U, so that the nodes share all but a factor x.
        restored = self_effect / run.course.model.data
        restored = _resolved(-np.ones(1), restored, self.bounds, np.eye(points), triangular=True)[0]
        theta = restored @ self.theta
        forces = _resolved(run.x, theta, self.bounds, restored @ np.column_stack([np.ones(points), self.omega]))
        self.from_labels, self.from_state = forces[..., 0], forces[..., 1:]
        backwards = [points - bound for bound in reversed(self.bounds)]
        reach = _resolved(run.x, np.flip(theta).T.copy(), backwards, np.flip(gamma.T, 0))
        # ΓG_x, which takes a noise in the labels to the state at the end.
        self.to_state = np.tensordot(np.flip(reach, 1), restored, (1, 0))
        self.drift = own_drift - run.x[:, None, None] * (gamma @ self.from_state)
        self.push = (self.from_labels @ gamma.T)[..., None]

    def gradients(self, mean: Floats) -> Floats:
        """a_x, from the mean state that enters."""
        return self.from_labels - self.run.x[:, None] * (self.from_state @ mean)[..., 0]

    def mean_losses(self, mean: Floats) -> Floats:
        """The test loss less σ² and the train loss at the points, without the noise."""
        shown = self.gradients(mean) @ self.theta_shown.T + mean[..., 0] @ self.omega_shown.T
        return self.run.mean_losses(shown, shown)[:2]

    @cached_property
    def shown_from_state(self) -> Floats:
        """How the reported weights at the points respond to the state that enters."""
        return self.omega_shown - self.run.x[:, None, None] * (self.theta_shown @ self.from_state)

    def at_steps(self, values: Floats, steps: np.ndarray) -> Floats:
        """From values at the points (last axis) to values at ascending steps, counted from the epoch's start."""
        parts, origin = [], self.spans[0].start
        for span, (low, high) in zip(self.spans, pairwise(self.bounds), strict=True):
            offsets = steps - (span.start - origin)
            if (offsets := offsets[(offsets >= 0) & (offsets < span.panel.length)]).size:
                parts.append(values[:, low:high] @ span.panel.interpolation(offsets).T)
        return np.hstack(parts)

    def effect_of_first_step(self) -> float:
        """f from the epoch's first step to its end."""
        responses = self.to_weights[0] - self.fresh.x * (self.h[:, :, 0] @ self.to_weights)
        return float(self.fresh.on_nodes(self.fresh.learnt) @ responses)

    def _free_path(self) -> tuple[Floats, Floats]:
        """The state at each point, and its change over the epoch, from the entering state and the gradients."""
        size = self.run.optimiser.size
        entering = np.eye(size, size + self.bounds[-1])
        path, change = np.empty((self.bounds[-1], *entering.shape)), np.zeros_like(entering)
        for span, (low, high) in zip(self.spans, pairwise(self.bounds), strict=True):
            force = span.update.drift @ (entering + change)
            force[range(high - low), :, range(size + low, size + high)] += span.update.push
            inside, after = span.panel.solve(span.update.drift[None], force[None])
            path[low:high] = entering + change + inside[0]
            change = change + after[0]
        return path, change


def _collected(spans: Iterator[Span], most: int) -> tuple[list[Span], list[int]]:
    """The spans, and the index at which the points of each begin, with their total at the end."""
    listed, bounds = [], [0]
    for span in spans:
        listed.append(span)
        bounds.append(bounds[-1] + span.panel.offsets.size)
        if bounds[-1] > most:
            raise ValueError(
                f"the epoch from step {listed[0].start} needs more than {most} points in time, which is the limit, "
                "because it is very long, its schedule is ragged or its modes ring; smooth the schedule, "
                'lower momentum, or use order="resample" or data=math.inf'
            )
    return listed, bounds


def _resolved(x: Floats, lower: Floats, bounds: list[int], sides: Floats, *, triangular: bool = False) -> Floats:
    """(I + x·lower)⁻¹·sides for each x, a panel at a time. With `triangular`, `sides` is causal too."""
    result = np.zeros((x.size, *sides.shape))
    scale = x[:, None, None]
    for low, high in pairwise(bounds):
        columns = slice(high if triangular else None)
        known = sides[low:high, columns] - scale * (lower[low:high, :low] @ result[:, :low, columns])
        result[:, low:high, columns] = np.linalg.inv(np.eye(high - low) + scale * lower[low:high, low:high]) @ known
    return result
