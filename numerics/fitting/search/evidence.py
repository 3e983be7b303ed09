"""Whether more parameters fit better by more than chance: F tests that allow for errors shared along a curve."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from numerics.fitting.search.optimiser import Minima
from numerics.validation import Floats

RESOLUTION = 1e-5  # a relative error in a loss that is no more than rounding
_FEWEST_INDEPENDENT = 10
_MOST_LEVELS = 12


@dataclass(frozen=True)
class Gain:
    """The simpler fit's cost over the richer one's, and the chance of a ratio as large if the simpler is right."""

    ratio: float
    chance: float


def independent_share(found: Minima) -> float:
    """How much of an independent point each point is worth, from the correlation of neighbours within a run."""
    points, used = found.objective.points, np.flatnonzero(found.weights)
    order = used[np.lexsort((points.variables[points.axis][used], points.run[used]))]
    residuals = found.residuals[order]
    products = residuals[1:] * residuals[:-1] * (np.diff(points.run[order]) == 0)
    correlation = max(products.sum() / ((residuals**2).sum() + used.size * RESOLUTION**2), 0)
    return float(min(max((1 - correlation) / (1 + correlation), _FEWEST_INDEPENDENT / used.size), 1))


def gain(found: Minima, simple_cost: float, rich_cost: float, parameters: int, extra: int) -> Gain:
    """The richer fit has `parameters`, which are `extra` more than the simpler; `found` shows how errors are shared."""
    from scipy.special import fdtrc

    size, share = np.count_nonzero(found.weights), independent_share(found)
    rounding = size * RESOLUTION**2 / 2
    ratio = float((simple_cost + rounding) / (rich_cost + rounding))
    spare, gained = share * (size - parameters), max(share * extra, min(extra, 2))
    if spare <= 0 or gained <= 0 or ratio <= 1:
        return Gain(ratio, 1.0)
    return Gain(ratio, float(fdtrc(gained, spare, (ratio - 1) * spare / gained)))


def gain_over(simple: Minima, rich: Minima) -> Gain:
    parameters = len(rich.objective.names)
    return gain(rich, simple.costs[0], rich.costs[0], parameters, parameters - len(simple.objective.names))


def residuals_follow(found: Minima, patterns: Floats) -> bool:
    """Whether the rows of `patterns` explain more of the residuals than chance, beyond what the parameters can."""
    jacobian = found.objective.residuals(found.positions[:1])[1][0]
    # An outlier counts for no more than a few ordinary points.
    limit = 4 * np.median(np.abs(found.residuals)) + RESOLUTION
    residuals = np.clip(found.residuals, -limit, limit)

    def unexplained(rows: Floats) -> tuple[float, int]:
        basis = rows.T / np.maximum(np.linalg.norm(rows, axis=1), 1e-300)
        solution, _, rank, _ = np.linalg.lstsq(basis, residuals, rcond=1e-7)
        return float(((residuals - basis @ solution) ** 2).sum() / 2), int(rank)

    (before, used), (after, in_all) = unexplained(jacobian), unexplained(np.vstack([jacobian, patterns]))
    return gain(found, before, after, in_all, in_all - used).chance < 0.01


def levels(ranks: NDArray[np.intp]) -> Floats:
    """Patterns for any dependence on a column: one for each value, or a parabola in the rank if there are many."""
    values = np.unique(ranks)
    if values.size <= _MOST_LEVELS:
        return (ranks == values[:, None]).astype(float)
    return np.array([ranks, ranks**2], float)
