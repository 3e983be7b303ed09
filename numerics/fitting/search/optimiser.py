"""Minimising Σ w Huber(log law − log observed) within bounds, for many starts or resamples at once.

One small fit spends its time in Python, so the Levenberg–Marquardt iterations of a whole batch are taken together.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from numerics.errors import NotConverged
from numerics.fitting.search.objective import Objective
from numerics.io.progress import track
from numerics.validation import Floats

_QUIET_STEPS = 4


@dataclass(frozen=True)
class Minima:
    """The positions reached from random starts and their costs, best first."""

    objective: Objective
    weights: Floats
    positions: Floats
    costs: Floats

    @cached_property
    def residuals(self) -> Floats:
        """log(law / observed) at the best position, at every point."""
        return self.objective.residuals(self.positions[:1])[0][0]


def _expand(objective: Objective, positions: Floats, weights: Floats) -> list[Floats]:
    """The cost, its gradient, and its Gauss–Newton curvature from the points within and beyond Huber's threshold."""
    residuals, jacobian = objective.residuals(positions)
    clipped = np.clip(residuals, -objective.huber, objective.huber)
    cost = (weights * clipped * (residuals - clipped / 2)).sum(axis=1)
    gradient = (jacobian @ (weights * clipped)[..., None])[..., 0]
    within = clipped == residuals
    reweighted = weights * objective.huber / np.maximum(np.abs(residuals), objective.huber)
    inner, outer = (jacobian * (reweighted * part)[:, None] @ jacobian.mT for part in (within, ~within))
    return [np.where(np.isfinite(cost + inner.sum((1, 2)) + outer.sum((1, 2))), cost, np.inf), gradient, inner, outer]


def _step(objective: Objective, positions: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """Newton's step; a coordinate that would cross its bound is pinned there, and the others are solved again."""
    low, high = objective.low - positions, objective.high - positions
    pinned = ((low == 0) & (gradient > 0)) | ((high == 0) & (gradient < 0))
    step = np.zeros_like(positions)
    identity = np.eye(positions.shape[1])
    for _ in range(3):
        system = np.where(pinned[..., None], identity, curvature)
        wanted = np.where(pinned, step, np.linalg.solve(system, np.where(pinned, step, -gradient)[..., None])[..., 0])
        step = np.clip(wanted, low, high)
        if (step == wanted).all():
            break
        pinned |= step != wanted
    return np.where(step == low, objective.low, np.where(step == high, objective.high, positions + step))


def descend(
    objective: Objective, positions: Floats, weights: Floats, *, rtol: float = 1e-6, iterations: int = 300
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """The local minimum below each position, its cost, and whether it settled within the iterations."""
    positions = positions.copy()
    identity = np.eye(positions.shape[1])
    damping, quiet = np.ones(len(positions)), np.zeros(len(positions))
    # A trial step may overflow or make the law vanish; its cost is then infinite and it is turned down.
    with np.errstate(all="ignore"):
        state = _expand(objective, positions, weights)
        for _ in range(iterations):
            live = np.flatnonzero((quiet < _QUIET_STEPS) & (damping < 1e6) & np.isfinite(state[0]))
            if live.size == 0:
                break
            cost, gradient, inner, outer = (part[live] for part in state)
            # With all of `outer` this is reweighted least squares: safe but slow. Without it, it is Newton's method.
            mix = damping[live, None, None]
            scale = (inner + outer) * identity
            scale += 1e-6 * identity * np.median(scale.sum(axis=1), axis=1)[:, None, None] + 1e-30 * identity
            curvature = inner + np.minimum(mix, 1) * outer + (1e-3 * mix**2 + 1e-13) * scale
            trial = _step(objective, positions[live], gradient, curvature)
            expansion = _expand(objective, trial, weights[live])
            better = expansion[0] <= cost
            slight = cost - expansion[0] <= rtol * cost + 1e-26
            quiet[live] = np.where(better, (quiet[live] + 1) * slight, quiet[live])
            damping[live] = np.maximum(damping[live] * np.where(better, 0.5, 3.0), 1e-6)
            for kept, new in zip((positions, *state), (trial, *expansion), strict=True):
                kept[live[better]] = new[better]
    return positions, state[0], (quiet >= _QUIET_STEPS) | (damping >= 1e6)


def _start(objective: Objective, weights: Floats, rng: np.random.Generator) -> Floats:
    """Random exponents, mostly small, with the amplitudes that suit them best."""
    from scipy.optimize import nnls

    split = len(objective.amplitudes)
    low, high = objective.low[split:], objective.high[split:]
    least = np.clip(0, low, high)
    exponents = least + (rng.uniform(low, high) - least) * rng.uniform(0.05, 0.7)
    with np.errstate(all="ignore"):
        shapes = objective.shapes(exponents[None])[0][0] / np.exp(objective.log_observed)
    shapes = np.clip(np.nan_to_num(shapes), 0, 1e100)
    rest = 1 - shapes[~objective.free].sum(axis=0)
    amplitudes = nnls((shapes[objective.free] * weights).T, rest * weights, maxiter=100 * split)[0] if split else []
    # A term that starts at zero has no gradient in its exponents.
    return np.concatenate([np.maximum(amplitudes, 1e-2 * np.exp(objective.log_observed[weights > 0].min())), exponents])


def search(objective: Objective, weights: Floats, starts: int, rng: np.random.Generator) -> Minima:
    found = []
    for batch in track(objective.batches(starts), "starts"):
        positions = np.array([_start(objective, weights, rng) for _ in batch])
        found.append(descend(objective, positions, np.tile(weights, (len(batch), 1)))[:2])
    positions, costs = (np.concatenate(part) for part in zip(*found, strict=True))
    if np.isinf(costs).all():
        raise ValueError("with these parameters held the law is zero or overflows; check the values of `fix`")
    order = np.argsort(costs, kind="stable")
    return Minima(objective, weights, positions[order], costs[order])


def settle(found: Minima) -> Minima:
    """Follow the best minimum to its end. A fit that is only compared with another can do without."""
    best, cost, settled = descend(found.objective, found.positions[:1], found.weights[None], rtol=1e-8, iterations=5000)
    if not settled[0]:
        name = found.objective.law.name
        raise NotConverged(f"the fit of the {name} law did not settle; hold a parameter with `fix`, or raise `huber`")
    return replace(found, positions=np.vstack([best, found.positions[1:]]), costs=np.append(cost, found.costs[1:]))
