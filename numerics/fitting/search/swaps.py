"""Pairs of terms that could change places, because their variables move together in the runs.

With D = 20N, A/N^α + B/D^β fits exactly as well with α and β exchanged. Each of the two minima is sharp, so neither the
derivatives nor the resamples show that there is another.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from numerics.fitting.laws.forms import Term
from numerics.fitting.search.evidence import gain
from numerics.fitting.search.objective import Objective
from numerics.fitting.search.optimiser import Minima, descend
from numerics.validation import Floats

_TOGETHER = 0.9  # the correlation of two logarithms above which an exchange is tried


@dataclass(frozen=True)
class Swap:
    """Two terms, their variables, and the minimum at which they have changed places."""

    terms: tuple[Term, Term]
    symbols: tuple[str, str]
    position: Floats

    @property
    def names(self) -> list[str]:
        return [name for term in self.terms for name in (term.coefficient, *term.uses)]


def _simple_terms(objective: Objective) -> Iterator[tuple[Term, str, list[int]]]:
    """Each free term with one variable and one exponent of its own: that variable, and its two coordinates."""
    for term in objective.law.terms:
        names = [term.coefficient, *term.uses]
        is_own = sum(term.uses <= other.uses for other in objective.law.terms) == 1
        if len(term.powers) == len(term.uses) == 1 and is_own and set(names) <= set(objective.names):
            yield term, next(iter(term.powers)), [objective.names.index(name) for name in names]


def swaps(found: Minima) -> Iterator[Swap]:
    objective, best = found.objective, found.positions[0]
    for (first, x, here), (second, y, there) in combinations(_simple_terms(objective), 2):
        if x == y:
            continue
        covariance = np.cov(np.log([objective.points.variables[x], objective.points.variables[y]]))
        if covariance[0, 1] <= _TOGETHER * np.sqrt(covariance[0, 0] * covariance[1, 1]):
            continue
        slope = covariance[0, 1] / covariance[0, 0]  # y ~ x^slope
        start = best.copy()
        start[here], start[there] = best[there] * (1, slope), best[here] / (1, slope)
        start = np.clip(start, objective.low, objective.high)
        (position,), (cost,), _ = descend(objective, start[None], found.weights[None])
        steeper_before, steeper_after = (abs(at[here[1]]) - slope * abs(at[there[1]]) for at in (best, position))
        if (
            steeper_before * steeper_after <= 0
            and gain(found, cost, found.costs[0], len(objective.names), 1).chance > 0.05
        ):
            yield Swap((first, second), (x, y), position)
