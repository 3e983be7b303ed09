"""`expand`: the expansion of any formula in a large or small variable."""

from collections.abc import Mapping
from dataclasses import replace

from asymptotics.engine import parsing
from asymptotics.engine.deadline import bounded
from asymptotics.engine.parsing import Conditions, Formula, Name
from asymptotics.engine.regimes.branching import read_given, read_limit, read_terms
from asymptotics.engine.results.result import FEWER_REGIMES, Result, expanded, standing_for


@bounded(FEWER_REGIMES)
def expand(
    formula: Formula,
    *,
    large: Name | None = None,
    small: Name | None = None,
    terms: int = 2,
    given: Conditions = None,
    where: Mapping[Name, Formula] | None = None,
) -> Result:
    """Expand a formula to `terms` distinct powers of the large or small variable, in every regime that `given` allows.

    The formula may hold powers, logarithms, the known functions, sums, integrals and results. `where` says what some
    of its symbols stand for, as in {"N": "P^q", "kappa": root}; those may be written in one another.

    >>> expand("sqrt(x^2 + x) - x", large="x")
    sqrt(x^2 + x) - x = 1/2 - 1/(8*x) + O(x^(-2))
    as x -> oo
    """
    whole, limit, terms, where = parsing.formula(formula), read_limit(large, small), read_terms(terms), where or {}
    values = {parsing.variable(key, "a key of where"): parsing.formula(standing_for(x)) for key, x in where.items()}
    for item in values:
        if not any(item in part.free_symbols for part in (whole, *values.values())):
            raise ValueError(f"the formula has no {item}; check the names in where")
    for _ in values:
        whole = whole.xreplace(values)
    if circular := whole.free_symbols & values.keys():
        raise ValueError(f"where defines {circular.pop()} through itself; give the new symbol another name")
    if limit.variable not in whole.free_symbols:
        raise ValueError(f"the formula does not depend on {limit.variable}; check the names")
    carried = read_given(None, (), formula, *where.values())
    conditions = (
        *read_given(given, (limit.variable, *values)),
        *(item for item in carried if not item[0].has(limit.variable, *values)),
    )
    result = expanded(whole, limit=limit, terms=terms, given=tuple(dict.fromkeys(conditions)))
    return replace(result, own_symbols=parsing.own_symbols(formula, large, small, *where.values()))
