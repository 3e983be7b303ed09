"""What the engine's entry points share: reading a limit, and running a computation in every regime."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.errors import Divergent, OutOfTime, Unsupported
from asymptotics.engine.regimes.merging import Case, essential, relation
from asymptotics.engine.regimes.regions import Region, explore
from asymptotics.engine.results.rendering import words
from asymptotics.engine.series import MAX_TERMS, Limit, Series

Answer = tuple[sp.Basic, ...]  # a value, then its remainder and details if it has them


def read_limit(large: Any, small: Any) -> Limit:
    if (large is None) == (small is None):
        raise ValueError("name one variable, as large or as small")
    return Limit(parsing.variable(large, "large")) if small is None else Limit(parsing.variable(small, "small"), -1)


def read_terms(terms: Any) -> int:
    if not isinstance(terms, Integral) or not 1 <= int(terms) <= MAX_TERMS:
        raise ValueError(f"terms must be a whole number from 1 to {MAX_TERMS}, got {terms!r}")
    return int(terms)


def read_given(given: Any, moving: Iterable[sp.Symbol], *sources: Any) -> tuple[parsing.Condition, ...]:
    """The user's conditions, with those of the `sources` that are results."""
    carried = [
        item for source in sources if isinstance(source, parsing.Symbolic) for item in getattr(source, "given", ())
    ]
    conditions = (*parsing.conditions(given), *carried)
    for item in moving:
        if any(expr.has(item) for expr, _ in conditions):
            raise ValueError(f"conditions are on the parameters, and {item} is not one; leave it out")
    return conditions


def answer(limit: Limit, series: Series) -> Answer:
    return limit.expr(series), limit.bound(series.errors)


def in_every_regime(
    compute: Callable[[Region], Answer],
    regions: list[Region],
    wanted: Callable[[Region], bool] = bool,
    partly: bool = False,
) -> tuple[Case, ...]:
    """The answer in each piece of `regions`. Pieces in which it diverges are left out, unless all of them do.

    A boundary on which it cannot be found stays open, as a case with an obstacle, so long as another piece is solved.
    With `partly`, any piece may stay open.
    """

    def attempt(region: Region) -> Case | Divergent:
        try:
            if region.curves:
                raise Unsupported("this curve is linear in no parameter; give values for them")
            return Case(region, *compute(region))
        except Divergent as error:
            return error
        except OutOfTime:
            raise
        except (Unsupported, ZeroDivisionError) as error:
            cause = str(error) if isinstance(error, Unsupported) else "the formula divides by zero"
            if partly or region.pinned or region.curves:
                return Case(region, sp.nan, obstacle=cause)
            raise _refusal(region, regions, cause) from None

    outcomes = [found for _, found in explore(attempt, regions, wanted)]
    cases = tuple(found for found in outcomes if isinstance(found, Case))
    if not cases:
        raise next(found for found in outcomes if isinstance(found, Divergent))
    if all(case.obstacle for case in cases):
        raise _refusal(cases[0].region, regions, cases[0].obstacle)
    return cases


def _refusal(region: Region, whole: list[Region], cause: str) -> Unsupported:
    decided = essential(region.conditions, whole)
    return Unsupported(f"where {words(sp.And(*map(relation, decided)))}: {cause}" if decided else cause)
