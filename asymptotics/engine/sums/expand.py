"""`expand_sum`: the expansion of a sum over modes in a large or small parameter."""

from itertools import count, islice
from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.algebra import summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.branching import Answer, answer, in_every_regime, read_given, read_limit, read_terms
from asymptotics.engine.regimes.regions import Region, allowed
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Limit
from asymptotics.engine.sums.mellin import CUTOFF
from asymptotics.engine.sums.residues import SumExpander
from asymptotics.engine.sums.summands import Splitter


def _without_exponential(total: sp.Sum, variable: sp.Symbol) -> tuple[sp.Expr, sp.Sum]:
    """Take out a factor such as exp(−γr), which no series in r can hold."""
    index, outside, inside = total.variables[0], sp.S.One, sp.S.One
    for factor in sp.Mul.make_args(sp.factor_terms(total.function) if total.function.is_Add else total.function):
        if isinstance(factor, sp.exp):
            constant, moving = sp.Add(*summands(factor.exp, {index})).as_independent(index, as_Add=True)
            if constant.has(variable):
                outside, factor = outside * sp.exp(constant), sp.exp(moving)
        inside *= factor
    return (sp.S.One, total) if outside == 1 else (outside, sp.Sum(inside, *total.limits))


def _first_summands(total: sp.Sum, limit: Limit, region: Region, terms: int) -> Answer:
    """With exp(−r k^b) in every piece, each term of the sum swamps the next."""
    index = total.variables[0]
    pieces = Splitter(index, limit.variable, region).pieces(total.function)
    shapes = {(piece.kernel, piece.scale, piece.steepness) for piece in pieces}
    if len(shapes) > 1 or pieces[0].kernel != CUTOFF or any(piece.weight.has(sp.exp) for piece in pieces):
        raise Unsupported("the sum is smaller than every power, and has more than one exponential; expand each apart")
    first = list(islice((term for k in count(1) if (term := total.function.subs(index, k)) != 0), terms + 1))
    return sp.Add(*first[:terms]), sp.factor_terms(first[terms]).as_independent(limit.variable, as_Add=False)[1]


def sum_expansion(total: sp.Sum, limit: Limit, region: Region, terms: int) -> Answer:
    total, expander = region.resolve(total), SumExpander(limit, region, terms)
    outside, inner = _without_exponential(total, limit.variable)
    if outside != 1 and not all(_unbounded(item.exp, expander) for item in outside.atoms(sp.exp)):
        outside, inner = sp.S.One, total
    series = expander.deepen(lambda deeper: deeper.expand(inner))
    if not (series.errors and series.finished):
        value, remainder = answer(limit, series)
    elif series.terms:
        value, remainder = limit.expr(series), expander.beyond_all_orders(inner)
    else:
        value, remainder = _first_summands(inner, limit, region, terms)
    return tuple(sp.Add(*(outside * term for term in sp.Add.make_args(part))) for part in (value, remainder))


def _unbounded(exponent: sp.Expr, expander: SumExpander) -> bool:
    return expander.region.sign(expander.expand(exponent).lead.power) > 0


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
