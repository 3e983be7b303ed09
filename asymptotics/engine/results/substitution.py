"""The two ways to put values into a result: into its formulas, or into its problem, which is then solved again.

The first is right only while every other symbol stays fixed as the limit is taken. `tied` says which do not.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

import sympy as sp

from asymptotics.engine.errors import Contradictory, Unsupported
from asymptotics.engine.evaluation.evaluator import SINGULAR
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regimes.regions import EVERYWHERE, Region, allowed, explore
from asymptotics.engine.results.lookup import cases_at, pieces_at
from asymptotics.engine.results.problem import Problem
from asymptotics.engine.results.rendering import words
from asymptotics.engine.results.statement import Origin, Statement, Values, formulas_of, needed
from asymptotics.engine.series import Limit
from asymptotics.engine.sums.expander import SumExpander

AnyResult = TypeVar("AnyResult", bound=Statement)


class Singular(ValueError):
    """The general formula divides by zero at these values."""


def parameters(result: Statement) -> tuple[sp.Symbol, ...]:
    """The symbols on which the exact value depends, whether or not the terms show them."""
    parts = [*formulas_of((*result.cases, *result.unsolved)), *result.assumes]
    parts += [result.reference] if isinstance(result.reference, sp.Basic) else []
    parts += [result.limit.variable, *result.limit.along] if result.limit else []
    behind = result.where if result.problem else needed(result.where, parts)
    found = set().union(*(part.free_symbols for part in parts), *(item.inputs for item in behind))
    return tuple(sorted(found - {item.symbol for item in result.where}, key=sp.default_sort_key))


def tied(result: Statement, values: Values, moving: set[sp.Symbol]) -> list[sp.Symbol]:
    """The symbols that would now change with `moving`, though the result held them, or their ratio to it, fixed."""
    assert result.limit is not None
    variable, along = result.limit.variable, result.limit.along
    held = {item: values.get(item, item) for item in (*parameters(result), *values) if item not in (variable, *along)}
    held |= {
        item: values[item] / values.get(variable, variable)
        for item in along
        if item in values and values[item].free_symbols & moving
    }
    return [item for item, value in held.items() if value.free_symbols & moving]


def require_no_capture(result: Statement, values: Values) -> None:
    """A new symbol must not take the name of an index, an unknown or a variable of a minimum."""
    if result.problem:
        taken = sp.Tuple(*result.problem.formulas).atoms(sp.Symbol) - set(parameters(result))
    else:
        totals = sp.Tuple(*(item.expr for item in result.where)).atoms(sp.Sum, sp.Integral)
        taken = {index for total in totals for index in total.variables}
    for key, value in values.items():
        if clash := value.free_symbols & taken:
            raise ValueError(f"{clash.pop()} is used up inside this result, so {key} cannot hold it; take another name")


def refusal(result: Statement, ties: Iterable[sp.Symbol]) -> Unsupported:
    assert result.limit is not None
    end = "grows" if result.limit.direction > 0 else "vanishes"
    needs = "".join(f", and needs {words(ratio)} >> 1" for ratio in result.assumes)
    return Unsupported(
        f"{result.id or 'this result'} holds {', '.join(map(words, ties))} fixed as {words(result.limit.variable)} "
        f"{end}{needs}; it says nothing about a joint limit, so give numbers, or expand the exact formula"
    )


def eventual_sign(expr: sp.Expr, limit: Limit | None, region: Region) -> int:
    """The sign of `expr` once the limit is near enough."""
    if limit is None or not expr.has(limit.variable):
        return region.sign(expr)
    series = SumExpander(limit, region, 1).deepen(lambda deeper: deeper.expand(region.resolve(expr)))
    return region.sign(series.lead.coefficient) if series.terms or series.errors else 0


def _eventually(condition: Condition, limit: Limit, others: list[Condition]) -> list[Condition]:
    """A condition that holds the limit variable, as conditions on the parameters."""
    expr, signs = condition
    pieces = explore(lambda region: eventual_sign(expr, limit, region) in signs, allowed(others))
    met = [region for region, holds in pieces if holds]
    if not met:
        raise Contradictory(f"in this limit {words(expr)} has a sign that the result's conditions exclude")
    if 1 < len(met) < len(pieces):
        raise Unsupported(f"the sign of {words(expr)} in this limit depends on the parameters; give values for them")
    return [] if len(met) == len(pieces) else met[0].conditions


def _positivity(result: Statement, values: Values) -> list[Condition]:
    """Every symbol is positive, so a formula in its place has to be, if that can be told."""
    found = []
    for item, value in values.items():
        if item.is_positive and not result.identity and value.is_positive is None:
            try:
                EVERYWHERE.where(value, {1})
            except Unsupported:
                continue
            found.append((value, frozenset({1})))
    return found


def can_solve_again(result: Statement, values: Values, limit: Limit) -> bool:
    """The time of an inverse transform is in none of its formulas, so that limit can only be renamed."""
    if result.problem is None or result.limit is None:
        return False
    variable = result.limit.variable
    renamed = replace(result.limit, variable=values.get(variable, variable)) == limit
    return renamed or sp.Tuple(*result.problem.formulas).has(variable)


@lru_cache(maxsize=256)
def _solved(problem: Problem, limit: Limit, given: tuple[Condition, ...]) -> Any:
    return problem.solve(*problem.formulas, limit=limit, terms=problem.terms, given=given)


def solved_again(result: AnyResult, values: Values, limit: Limit, terms: int | None = None) -> AnyResult:
    assert result.problem is not None
    conditions = [(item.xreplace(values), signs) for item, signs in result.given]
    conditions += [(value, frozenset({1})) for value in values.values() if _may_turn_negative(value, limit)]
    conditions += [item for item in _positivity(result, values) if not item[0].has(limit.variable)]
    given = [item for item in conditions if not item[0].has(limit.variable)]
    for condition in conditions:
        given += _eventually(condition, limit, given) if condition[0].has(limit.variable) else []
    problem = replace(result.problem.substituted(values), terms=terms or result.problem.terms)
    again = _solved(problem, limit, tuple(dict.fromkeys(given)))
    return replace(
        again,
        notation={**again.notation, **result.notation},
        own_symbols=result.own_symbols,
        fixed=_fixed_after(result, values),
    )


def _may_turn_negative(value: sp.Expr, limit: Limit) -> bool:
    return value.has(limit.variable) and value.is_positive is None


def _fixed_after(result: Statement, values: Values) -> Values:
    """After P = 2P there is a new P, which is free."""
    free = set().union(*(value.free_symbols for value in values.values()))
    fixed = {key: value.xreplace(values) for key, value in result.fixed.items()} | values
    return {key: value for key, value in fixed.items() if key not in free}


def put_in(result: AnyResult, values: Values) -> AnyResult:
    """The same formulas with these values, in the regimes that allow them. The limit survives a renaming only."""
    short = {key: value.evalf(30) if _unwieldy(value) else value for key, value in values.items()}

    def put(expr: Any) -> Any:
        if not isinstance(expr, sp.Basic):
            return expr
        return expr.xreplace(short if _exact_roots(expr, values) else values)

    limit, moving = result.limit, set()
    if limit:
        variable, *along = (values.get(item, item) for item in (limit.variable, *limit.along))
        moving = variable.free_symbols
        kept = tuple(item for item in along if item.is_Symbol and item != variable)
        limit = replace(limit, variable=variable, along=kept) if variable.is_Symbol else None
    also = [item for item in _positivity(result, values) if not item[0].free_symbols & moving]
    cases = [replace(case, region=piece).mapped(put) for case, piece in cases_at(result, values, also)]
    if any(case.value.has(sp.nan, sp.zoo) for case in cases):
        raise Singular(SINGULAR)
    fixed, lost = _fixed_after(result, values), result.limit is not None and limit is None
    # A reference that is a function learns the values from `fixed`.
    blind = callable(result.reference) and not isinstance(result.reference, sp.Basic) and values.keys() - fixed.keys()
    return replace(
        result,
        cases=tuple(cases),
        unsolved=tuple(replace(case, region=piece) for case, piece in pieces_at(result, result.unsolved, values, also)),
        given=(*((item.xreplace(values), signs) for item, signs in result.given), *also),
        limit=limit,
        lhs=result.lhs if result.lhs in values else put(result.lhs),
        where=tuple(item.substituted(values) for item in result.where if item.symbol not in values),
        reference=None if blind else put(result.reference),
        fixed=fixed,
        problem=result.problem.substituted(values) if result.problem and not lost else None,
        assumes=tuple(map(put, result.assumes)),
        origin=Origin(result, values) if lost else None,
    )


def _unwieldy(value: sp.Expr) -> bool:
    return value.is_Rational and value.q > 100


def _exact_roots(expr: sp.Basic, values: Values) -> bool:
    """Whether sympy would take exact roots of numbers, which can hang on a long decimal."""
    return any(
        power.exp.free_symbols & set(values) and power.base.free_symbols <= set(values) for power in expr.atoms(sp.Pow)
    )
