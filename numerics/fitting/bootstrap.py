"""Refitting on resampled runs, and the intervals that follow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.fitting.objective import Objective
from numerics.fitting.optimiser import batches, descend
from numerics.fitting.points import Points
from numerics.progress import track
from numerics.validation import Floats

FEWEST_RUNS = 5
_STRETCHES = 10


@dataclass(frozen=True)
class Estimate:
    """A value with its interval, and the reasons to doubt it that the interval does not hold."""

    value: Any
    low: Any
    high: Any
    warnings: tuple[str, ...] = ()


def units(points: Points) -> NDArray[np.intp]:
    """What is resampled: whole runs, or stretches of consecutive points when the runs are too few."""
    if points.runs >= FEWEST_RUNS:
        return points.run
    order = np.lexsort((points.variables[points.axis], points.run))
    stretch = np.empty_like(points.run)
    stretch[order] = np.arange(order.size) * _STRETCHES // order.size
    return np.unique(points.run * _STRETCHES + stretch, return_inverse=True)[1]


def resample(
    objective: Objective, minima: Floats, unit: NDArray[np.intp], draws: int, rng: np.random.Generator
) -> Floats:
    """The best position for each resample.

    Each is fitted from the best minimum and from another one, since a resample may favour another basin, and a
    direction that it leaves flat would otherwise keep the best fit's value and look well determined.
    """
    total = int(unit.max()) + 1
    found = [minima[:0]]
    for batch in track(list(batches(objective, draws)), "bootstrap"):
        weights = rng.multinomial(total, np.full(total, 1 / total), len(batch))[:, unit].astype(float)
        near, near_cost, _ = descend(objective, np.tile(minima[0], (len(batch), 1)), weights)
        far, far_cost, _ = descend(objective, rng.choice(minima, len(batch)), weights)
        found.append(np.where((far_cost <= near_cost * (1 + 1e-6))[:, None], far, near))
    return np.concatenate(found)


def tail(level: float, total: int) -> float:
    """The share of draws beyond each end of an interval, with Student's correction for a small number of runs."""
    from scipy.special import ndtr, stdtrit

    return float(ndtr(np.sqrt(total / (total - 1)) * stdtrit(total - 1, (1 - level) / 2)))


def estimate(samples: Floats, beyond: float, warnings: tuple[str, ...] = ()) -> Estimate:
    """From the best fit's value, in the first row, and those of the draws below it."""
    value = samples[0]
    low = high = np.full_like(value, np.nan)
    if len(samples) > 1:
        low = np.minimum(value, np.quantile(samples[1:], beyond, axis=0, method="lower"))
        high = np.maximum(value, np.quantile(samples[1:], 1 - beyond, axis=0, method="higher"))
    if value.ndim:
        return Estimate(value, low, high, warnings)
    return Estimate(float(value), float(low), float(high), warnings)
