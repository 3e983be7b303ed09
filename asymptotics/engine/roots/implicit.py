"""`solve_implicit`: the expansion of a scale that an equation defines."""

from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.algebra import summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Root
from asymptotics.engine.regimes.branching import answer, in_every_regime, read_given, read_limit, read_terms
from asymptotics.engine.regimes.regions import Region, allowed
from asymptotics.engine.results.result import Result
from asymptotics.engine.roots.dominant import Implicit
from asymptotics.engine.series import Limit, Series
from asymptotics.engine.sums.expander import SumExpander


def _without_poles(residual: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
    """A root may approach a pole, where no balance of powers would find it."""
    for power in residual.xreplace(dict.fromkeys(residual.atoms(sp.Sum), sp.Dummy())).atoms(sp.Pow):
        signs = {term.could_extract_minus_sign() for term in sp.Add.make_args(power.base)}
        if power.base.has(unknown) and len(signs) > 1 and power.exp.is_Integer and power.exp < 0:
            residual = sp.Add(*(term / power for term in summands(residual, {unknown})))
    return residual


def root_series(residual: sp.Expr, unknown: sp.Symbol, limit: Limit, region: Region, terms: int) -> Series:
    problem = Implicit(region.resolve(residual), unknown, limit, region)
    balance = problem.only_balance()
    if balance.heading == 0:
        roots = problem.finite_roots(balance.equation)
        if len(roots) != 1:
            raise Unsupported(f"{unknown} tends to a root of {balance.equation} = 0, which has no single closed form")
        balance = problem.at_root(balance, roots[0])
    return SumExpander(limit, region, terms).deepen(lambda deeper: problem.solve(balance, deeper))


def solve_implicit(
    equation: Any, unknown: Any, *, large: Any = None, small: Any = None, terms: int = 2, given: Any = None
) -> Result:
    """Expand the positive root `unknown` of an equation, found by dominant balance, to `terms` powers.

    Each term of the equation is a function of the large or small variable times a function of the unknown, which
    may be a sum over modes, written sum(term, k).

    >>> solve_implicit("P = sum(1/(1 + k^2/x), k)", "x", large="P", terms=3).expr.factor()
    (2*P + 1)**2/pi**2
    """
    residual, sought = parsing.equation(equation), parsing.variable(unknown, "the unknown")
    limit, terms = read_limit(large, small), read_terms(terms)
    if sought == limit.variable or not {sought, limit.variable} <= residual.free_symbols:
        raise ValueError(f"the equation must hold two distinct symbols, {sought} and {limit.variable}; check the names")
    residual = _without_poles(residual, sought)
    conditions = read_given(given, (sought, limit.variable))
    cases = in_every_regime(
        lambda region: answer(limit, root_series(residual, sought, limit, region, terms)), allowed(conditions)
    )
    own = parsing.own_symbols(equation, unknown, large, small)
    return Result(cases, conditions, sought, limit, (Root(sought, residual),), sought, own_symbols=own)
