"""Refitting on resampled runs, and the intervals that follow."""

import numpy as np
from numpy.typing import NDArray

from numerics.fitting.laws.forms import Law
from numerics.fitting.points import Points
from numerics.fitting.search.objective import Objective
from numerics.fitting.search.optimiser import descend
from numerics.io.progress import track
from numerics.results.estimates import Estimate
from numerics.validation import Floats

FEWEST_RUNS = 5
_STRETCHES = 10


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
    for batch in track(objective.batches(draws), "bootstrap"):
        weights = _weights(objective.law, total, len(batch), rng)[:, unit]
        near, near_cost, _ = descend(objective, np.tile(minima[0], (len(batch), 1)), weights)
        far, far_cost, _ = descend(objective, rng.choice(minima, len(batch)), weights)
        found.append(np.where((far_cost <= near_cost * (1 + 1e-6))[:, None], far, near))
    return np.concatenate(found)


def _weights(law: Law, total: int, draws: int, rng: np.random.Generator) -> Floats:
    """How much each of `total` units counts in each draw.

    The ensemble law has few runs, and its β rests on the smallest ensemble of each strategy. A third of plain resamples
    would lose that run, and spread several times as far as β really does. So its runs get random weights that are never
    zero (Rubin's Bayesian bootstrap), with the variance raised for the degrees of freedom that the fit takes up.
    """
    if law.has_free_floor:
        return total * rng.dirichlet(np.full(total, _spare(law, total) / total), draws)
    return rng.multinomial(total, np.full(total, 1 / total), draws).astype(float)


def _spare(law: Law, total: int) -> int:
    """The degrees of freedom of the ensemble law, whose floor, c and β all go to fit the levels of whole runs."""
    return max(total - sum(1 if term.knot == 0 else 2 for term in law.terms if term.knot in (None, 0)), 1)


def tail(law: Law, level: float, total: int) -> float:
    """The share of draws beyond each end of an interval, with Student's correction for a small number of runs."""
    from scipy.special import ndtr, stdtrit

    if law.has_free_floor:
        return float(ndtr(stdtrit(_spare(law, total), (1 - level) / 2)))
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
