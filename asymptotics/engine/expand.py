"""`expand_sum`: the expansion of a sum over modes in a large or small parameter."""

from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.problem import Answer, answer, in_every_regime, read_given, read_limit, read_terms
from asymptotics.engine.regions import Region, allowed
from asymptotics.engine.result import Result
from asymptotics.engine.series import Limit
from asymptotics.engine.sums import SumExpander


def sum_expansion(total: sp.Sum, limit: Limit, region: Region, terms: int) -> Answer:
    total = region.resolve(total)
    expander = SumExpander(limit, region, terms)
    series = expander.deepen(lambda deeper: deeper.expand(total))
    if not (series.errors and series.finished):
        return answer(limit, series)
    if series.terms:
        return limit.expr(series), expander.beyond_all_orders(total)
    # Nothing is as large as a power, so each term of the sum swamps the next.
    first = [term for k in range(1, terms + 3) if (term := total.function.subs(total.variables[0], k)) != 0]
    return sp.Add(*first[:terms]), first[terms].as_independent(limit.variable)[1]


def expand_sum(
    summand: Any, over: Any = "k", *, large: Any = None, small: Any = None, terms: int = 2, given: Any = None
) -> Result:
    """Expand Σ summand, with `over` running from 1 to ∞, to `terms` distinct powers of the large or small variable.

    The summand is a sum of terms k^-p (log k)^m f(r k^-b). There is one regime for each ordering of the powers that
    `given` allows, and none for parameters at which the sum diverges.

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
    conditions = read_given(given, (index, limit.variable))
    total = sp.Sum(term, (index, 1, sp.oo))
    cases = in_every_regime(lambda region: sum_expansion(total, limit, region, terms), allowed(conditions))
    own = parsing.own_symbols(summand, over, large, small)
    return Result(cases, conditions, total, limit, reference=total, own_symbols=own)
