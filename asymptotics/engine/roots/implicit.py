"""`solve_implicit`: the expansion of a scale that an equation defines."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.deadline import bounded
from asymptotics.engine.evaluation.evaluator import Root
from asymptotics.engine.parsing import Condition, Conditions, Formula, Name
from asymptotics.engine.regimes.branching import Answer, in_every_regime, read_given, read_limit, read_terms
from asymptotics.engine.regimes.merging import Case
from asymptotics.engine.regimes.regions import Region, allowed
from asymptotics.engine.results.problem import Problem
from asymptotics.engine.results.result import Result
from asymptotics.engine.roots.dominant import Wave
from asymptotics.engine.roots.finite import PositiveRoot
from asymptotics.engine.roots.solving import scaled_root, without_poles
from asymptotics.engine.series import Limit
from asymptotics.engine.sums.expander import SumExpander, written

_SWING = sp.Dummy(real=True)


def _answer(residual: sp.Expr, unknown: sp.Symbol, limit: Limit, region: Region, terms: int) -> Answer:
    value, remainder = written(scaled_root(residual, unknown, SumExpander(limit, region, terms)), limit)
    waves = value.atoms(Wave)
    calm = dict.fromkeys(waves, sp.S.Zero)
    swings = [
        sp.Abs(value.xreplace({wave: _SWING}).diff(_SWING).subs(_SWING, 0).xreplace(calm)) * wave.args[0]
        for wave in waves
    ]
    return value.xreplace(calm), remainder.xreplace(calm) + sp.Add(*swings)


def named_roots(cases: tuple[Case, ...], stem: sp.Symbol, taken: set[sp.Symbol]) -> tuple[tuple[Case, ...], list[Root]]:
    """Call the constants with no closed form x_0, x_1, …, and define them."""
    roots = dict.fromkeys(
        root for case in cases for root in sorted(sp.Tuple(case.value, case.details).atoms(PositiveRoot), key=str)
    )
    names = (
        name for place in range(len(roots) + len(taken)) if (name := parsing.symbol(f"{stem}_{place}")) not in taken
    )
    named = dict(zip(roots, names, strict=False))
    renamed = (replace(case, value=case.value.xreplace(named), details=case.details.xreplace(named)) for case in cases)
    return tuple(renamed), [root.definition(name) for root, name in named.items()]


def _solve(residual: sp.Expr, unknown: sp.Symbol, *, limit: Limit, terms: int, given: tuple[Condition, ...]) -> Result:
    cleared = without_poles(residual, unknown)
    cases = in_every_regime(lambda region: _answer(cleared, unknown, limit, region, terms), allowed(given))
    cases, constants = named_roots(cases, unknown, residual.free_symbols)
    where, problem = (Root(unknown, cleared), *constants), Problem(_solve, (residual, unknown), terms)
    return Result(cases, given, unknown, limit, where, unknown, problem=problem)


@bounded("ask for fewer terms, or give values or conditions")
def solve_implicit(
    equation: Formula | sp.Eq,
    unknown: Name,
    *,
    large: Name | None = None,
    small: Name | None = None,
    terms: int = 2,
    given: Conditions = None,
) -> Result:
    """Expand the positive root `unknown` of an equation, found by dominant balance, to `terms` powers.

    The equation may hold sums, integrals, logarithms and exponentials. Where the corrections fall only as powers of a
    logarithm, `terms` counts those. A constant with no closed form gets a name, and an entry in `definitions`.

    >>> solve_implicit("P = sum(1/(1 + k^2/x), k)", "x", large="P", terms=3).expr.factor()
    (2*P + 1)**2/pi**2
    """
    residual, sought = parsing.equation(equation), parsing.variable(unknown, "the unknown")
    limit, terms = read_limit(large, small), read_terms(terms)
    if sought == limit.variable or not {sought, limit.variable} <= residual.free_symbols:
        raise ValueError(f"the equation must hold two distinct symbols, {sought} and {limit.variable}; check the names")
    conditions = read_given(given, (sought, limit.variable), equation)
    result = _solve(residual, sought, limit=limit, terms=terms, given=conditions)
    return replace(result, own_symbols=parsing.own_symbols(equation, unknown, large, small))
