"""What each node counts for in a loss, read off the transforms of gradient flow.

Under gradient flow the residual of the eigenvalue x has the transform 1/(p + x). So a transform of the closure is
Z(p, p') = Σ W_ij/((p + x_i)(p' + x_j)), and matching it at the nodes' poles gives the weights W. They belong to the
random matrices and not to the dynamics, so they serve any optimiser that is linear.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from numerics.dmft.compression import Rule
from numerics.dmft.flow.band import Band
from numerics.dmft.flow.closure import SETTLED_CORRECTION, FlowClosure, filters
from numerics.dmft.flow.sectors import PairSums, variances
from numerics.dmft.gram.nodes import GramNodes
from numerics.errors import NotConverged
from numerics.problem.model import Model
from numerics.validation import Complexes, Floats

NEWTON_STEPS = 40
ROUNDING = 1e-15


class Gram:
    """The closure of one model at the frequencies p = −pole, their conjugates, and one slow real frequency."""

    def __init__(self, model: Model, rule: Rule, nodes: GramNodes) -> None:
        self.model, self.x, self.slow = model, nodes.x, nodes.margin
        upper = np.append(-nodes.poles.conj(), self.slow)
        modes = _modes(rule)
        closure = FlowClosure(model, self.slow / 2)
        gain = _gain(closure, modes, upper)
        self.p, K = (np.concatenate([values[:-1].conj(), values]) for values in (upper, gain))
        self.R1, self.R3 = closure.responses(self.p * K)
        H, J = filters(modes.eigenvalues, K)
        self.learnt = J @ modes.count_JJ
        JH = (J * modes.count_JH) @ H.T
        self.sums = PairSums(
            (J * modes.count_JJ) @ J.T, JH, JH.T, (H * modes.power_HH) @ H.T, (J * modes.power_JH) @ H.T
        )

    def labels(self, *, cross: bool = False) -> tuple[Floats, Floats]:
        """Weights on products of two residuals 1 − xw: for the test loss less σ², and for the train loss."""
        excess = self.sums.power_HH + variances(self.model, self.sums, self.R1[:, None], self.R3)[cross]
        seen = self.model.noise_std**2 * (self.model.shared_noise or not cross)
        step, residual = 1 / self.p, self.R1 / self.p
        return self.on_pairs(np.outer(step, step) * excess), self.on_pairs(
            np.outer(residual, residual) * (excess + seen)
        )

    def noise(self, *, cross: bool = False) -> tuple[Complexes, Complexes]:
        """The transforms of P times what unit label noise adds to the test and to the train loss, through w."""
        sums, R1, per_feature, per_example = self.sums, self.R1, 1 / self.model.width, 1 / self.model.data
        kept = 1.0 if cross else self.R3 / (self.R3 + sums.HJ * per_feature)
        projected = 0.0 if cross else sums.HJ * per_feature / (self.R3 + sums.HJ * per_feature)
        test = (sums.JJ + projected * sums.JH) / (R1[:, None] + sums.JH * per_example * kept)
        return test, np.outer(R1, R1) * test + np.outer(self.learnt, self.learnt) * per_example

    def on_pairs(self, transform: Complexes) -> Floats:
        """The matrix W of a transform in two frequencies."""
        forward, backward = self._factors
        known = transform[:-1, :-1]
        reduced = forward @ known @ forward.T
        # Both sides divide by small pivots, which would turn what is only rounding into huge weights of either sign.
        reduced[np.abs(reduced) < ROUNDING * np.abs(forward) @ np.abs(known) @ np.abs(forward).T] = 0
        weights = (backward @ reduced @ backward.T).real
        return (weights + weights.T) / 2

    def on_nodes(self, transform: np.ndarray) -> Floats:
        """The weights of a transform in one frequency."""
        forward, backward = self._factors
        return (backward @ (forward @ transform[:-1])).real

    def on_diagonal(self, transform: Complexes) -> Floats:
        """The diagonal of W, for a transform that has weight only on x = x', as one member's noise does."""
        return self.on_nodes(transform[:, -1]) * (self.slow + self.x)

    @cached_property
    def _factors(self) -> tuple[Complexes, Complexes]:
        """The inverses of L and U in 1/(p + x) = LU. The scaling keeps the pivots, and so the rounding, local in x."""
        from scipy.linalg import lu, solve_triangular

        rows, columns = np.sqrt(np.abs(self.p[:-1])), np.sqrt(self.x + self.slow)
        order, lower, upper = lu(np.outer(rows, columns) / (self.p[:-1, None] + self.x))
        forward = solve_triangular(lower, order.T * rows, lower=True, unit_diagonal=True)
        return forward, columns[:, None] * solve_triangular(upper, np.eye(self.x.size))


def one_pass(model: Model) -> Model:
    """Within an epoch no example comes twice, so the responses there are those of infinite data."""
    return replace(model, data=math.inf)


def _modes(rule: Rule) -> Band:
    trace, target = rule.trace, rule.target
    eigenvalues, place = np.unique(np.append(trace.eigenvalues, target.eigenvalues), return_inverse=True)
    count = np.bincount(place[: trace.weights.size], trace.weights / trace.eigenvalues, eigenvalues.size)
    power = np.bincount(place[trace.weights.size :], target.weights, eigenvalues.size)
    return Band(*np.array([eigenvalues, count, count, power, power]))


def _gain(closure: FlowClosure, modes: Band, p: Complexes) -> Complexes:
    """K at p in the upper half plane, followed round from the positive axis in ever shorter turns."""
    if math.isinf(closure.smaller):
        return 1 / p
    radius, gap = np.abs(p), np.pi - np.angle(p)
    gain, angle = closure.real_gain(radius).astype(complex), np.zeros(p.size)
    turns = 2 + math.ceil(math.log(np.pi / gap.min()))
    for turn in range(1, turns + 1):
        previous, angle = angle, np.pi - np.pi * (gap / np.pi) ** (turn / turns)
        point = radius * np.exp(1j * angle)
        gain *= np.exp(1j * (previous - angle) * np.minimum(1, radius * np.abs(gain)))
        gain = _settled(closure, modes, point, gain, SETTLED_CORRECTION if turn == turns else 0.05)
    return gain


def _settled(closure: FlowClosure, modes: Band, p: Complexes, gain: Complexes, tolerance: float) -> Complexes:
    """Newton's method, held to the causal branch, on which arg K lies between −arg p and 0."""
    moving = np.arange(p.size)
    for _ in range(NEWTON_STEPS):
        step = closure.newton_step(modes, p[moving], gain[moving])
        size, angle = np.abs(step), np.angle(gain[moving])
        step /= np.maximum(1, 2 * size)
        turned = (angle + step.imag).clip(-np.angle(p[moving]), 0.1 * angle)
        gain[moving] = np.abs(gain[moving]) * np.exp(step.real + 1j * turned)
        moving = moving[~(size < tolerance * np.minimum(1, 1e-3 / tolerance + np.pi + angle))]
        if not moving.size:
            return gain
    raise NotConverged("the response equations did not settle near the Gram spectrum; lower lr or momentum")
