"""Values for a result's symbols, and the regime in which they lie."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.algebra import same
from asymptotics.engine.errors import Contradictory, Unsupported
from asymptotics.engine.evaluation.evaluator import Evaluator, accurate
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regimes.merging import Case
from asymptotics.engine.regimes.regions import EVERYWHERE, Region, restrict
from asymptotics.engine.results.rendering import words
from asymptotics.engine.results.statement import Statement, Values, needed


class OnOpenBoundary(Unsupported):
    """The values lie where no answer was found."""


class NotPositive(ValueError):
    """The result took a symbol to be positive, and its value is not."""


def by_name(values: Mapping[Any, Any] | None, named: Mapping[str, Any]) -> dict[str, Any]:
    return {parsing.spelled(str(key)): value for key, value in {**(values or {}), **named}.items()}


def read_values(result: Statement, named: Mapping[str, Any]) -> Values:
    read = {}
    for name, raw in named.items():
        target = result.symbols.get(name) or parsing.symbol(name)
        if result.identity and (isinstance(raw, complex) or raw == math.inf):
            value = sp.oo if raw == math.inf else parsing.exact(raw.real) + sp.I * parsing.exact(raw.imag)
        else:
            value = parsing.formula(raw)
        if result.fixed.get(target, value) != value:
            raise ValueError(f"{name} is already {result.fixed[target]} in this result, so it cannot be {raw}")
        read[target] = value
    return read


def read_point(result: Statement, named: Mapping[str, Any]) -> Values:
    values = read_values(result, named)
    require_positive(result, values)
    return values


def require_positive(result: Statement, values: Values) -> None:
    for item, value in values.items():
        free = item.name in result.symbols and item not in result.fixed
        if free and not result.identity and item.is_positive and value.is_positive is False:
            raise NotPositive(f"this result holds for positive {item}, got {value}; derive it again with that value")


def _at(result: Statement, boundary: sp.Expr, values: Values) -> sp.Expr:
    """A boundary at these values. One that is written in defined symbols is worked out, once all their inputs are."""
    boundary = boundary.xreplace(values)
    behind = needed([item for item in result.where if item.symbol not in values], [boundary])
    inputs = boundary.free_symbols.union(*(item.inputs for item in behind)) - {item.symbol for item in behind}
    if not behind or not all(item in values and values[item].is_number for item in inputs):
        return boundary
    known = Evaluator(values, result.where)
    return boundary.xreplace({item: parsing.exact(float(accurate(item, known))) for item in boundary.free_symbols})


def pieces_at(
    result: Statement, cases: Iterable[Case], values: Values, also: Iterable[Condition] = ()
) -> list[tuple[Case, Region]]:
    """Each case that allows these values, with what is left of its region."""
    return [
        (case, piece)
        for case in cases
        for piece in restrict(
            [EVERYWHERE], [*((_at(result, item, values), signs) for item, signs in case.region.conditions), *also]
        )
    ]


def cases_at(result: Statement, values: Values, also: Iterable[Condition] = ()) -> list[tuple[Case, Region]]:
    if found := pieces_at(result, result.cases, values, also):
        return found
    listed = ", ".join(f"{key} = {words(value)}" for key, value in values.items())
    for case, _ in pieces_at(result, result.unsolved, values, also):
        raise OnOpenBoundary(f"{listed} is where the result was left open: {case.obstacle}")
    raise Contradictory(f"{listed} is outside the conditions of this result: {words(result.when)}")


def case_at(result: Statement, values: Values) -> Case:
    found = cases_at(result, values)
    if any(not same(piece.resolve(found[0][0].value), piece.resolve(case.value)) for case, piece in found):
        free = {item.name for _, piece in found for boundary, _ in piece.decisions for item in boundary.free_symbols}
        raise ValueError(f"the regime depends on {', '.join(sorted(free))}; give a value for each")
    return found[0][0]
