"""`expand_sum`: the expansion of a sum over modes in a large or small parameter."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.deadline import bounded
from asymptotics.engine.parsing import Condition, Conditions, Formula, Name
from asymptotics.engine.regimes.branching import in_every_regime, read_given, read_limit, read_terms
from asymptotics.engine.regimes.regions import allowed
from asymptotics.engine.results.problem import Problem
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Limit
from asymptotics.engine.sums.expander import expansion


def _solve(total: sp.Expr, *, limit: Limit, terms: int, given: tuple[Condition, ...]) -> Result:
    cases = in_every_regime(lambda region: expansion(total, limit, region, terms), allowed(given))
    return Result(cases, given, total, limit, reference=total, problem=Problem(_solve, (total,), terms))


@bounded("ask for fewer terms, or give values or conditions")
def expand_sum(
    summand: Formula,
    over: Name = "k",
    *,
    large: Name | None = None,
    small: Name | None = None,
    terms: int = 2,
    given: Conditions = None,
) -> Result:
    """Expand Σ summand, with `over` running from 1 to ∞, to `terms` distinct powers of the large or small variable.

    There is one regime for each ordering of the powers that `given` allows, and none for parameters at which the sum
    diverges. For other ends, and for integrals, write sum(term, k, 1, M) or integral(term, k, 1, oo) in `expand`.

    >>> expand_sum("1/(1 + k^2/r)", large="r")
    sum(1/(k^2/r + 1), k) = pi*sqrt(r)/2 - 1/2 + O(exp(-pi*sqrt(r)))
    as r -> oo
    """
    term, index = parsing.formula(summand), parsing.variable(over, "the index of the sum")
    limit, terms = read_limit(large, small), read_terms(terms)
    if index == limit.variable:
        raise ValueError(f"{index} cannot be both the index of the sum and the variable of the expansion")
    for item in (index, limit.variable):
        if not term.has(item):
            raise ValueError(f"the summand does not depend on {item}; check the names")
    conditions = read_given(given, (index, limit.variable), summand)
    result = _solve(sp.Sum(term, (index, 1, sp.oo)), limit=limit, terms=terms, given=conditions)
    return replace(result, own_symbols=parsing.own_symbols(summand, over, large, small))
