"""`invert`: from an expansion at low frequency to one at late time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.algebra import rational
from asymptotics.engine.evaluation.contour import Inverse
from asymptotics.engine.laplace.singularities import require_decay
from asymptotics.engine.laplace.transforms import time_coefficient
from asymptotics.engine.regimes.branching import Answer, answer, in_every_regime, read_given, read_terms
from asymptotics.engine.regimes.regions import LOG, Region, allowed, restrict
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Order, Series, SeriesTerm
from asymptotics.engine.sums.expander import SumExpander

SLOWNESS = Limit(sp.Symbol("1/frequency", positive=True))  # every frequency is divided by it


def in_time(series: Series, frequencies: Sequence[sp.Symbol], expander: Expander) -> Series:
    """Invert, term by term, a series in SLOWNESS whose coefficients are homogeneous in the frequencies."""
    shift = Order(sp.Integer(-len(frequencies)))
    terms = [
        SeriesTerm(rational(power + shift.power), time_coefficient(coefficient.xreplace({LOG: sp.S.Zero}), frequencies))
        for power, coefficient in series.terms
    ]
    return expander.collect(terms, [error.times(shift) for error in series.errors])


def invert(transform: Any, frequency: Any = "p", *, time: Any = "u", terms: int = 2, given: Any = None) -> Result:
    """The late-time expansion of the function whose Laplace transform is `transform`, with p = iω.

    With a pair of frequencies, it is that of C(u, u) from C(p, p'). `transform` is a formula, or a result that is an
    expansion in small p. Whole powers p⁰, p¹, … leave no trace. The method needs p = 0 to be the rightmost
    singularity, and refuses a transform for which it cannot show that.

    >>> invert("1/(p q (sqrt(p) + sqrt(q)))", ("p", "q")).expr.factor()
    -2*sqrt(u)*(-2 + sqrt(2))/sqrt(pi)
    """
    named = list(frequency) if isinstance(frequency, list | tuple) else [frequency]
    frequencies = [parsing.variable(item, "a frequency") for item in named]
    limit, terms = Limit(parsing.variable(time, "time")), read_terms(terms)
    if not 1 <= len(frequencies) <= 2 or len({*frequencies, limit.variable}) != len(frequencies) + 1:
        raise ValueError("give one or two frequencies, and a time, all with different names")
    conditions = read_given(given, (*frequencies, limit.variable))
    if isinstance(transform, Result):
        if transform.limit is None or transform.limit != Limit(frequencies[0], -1):
            raise ValueError(f"the result must be an expansion in small {frequencies[0]}")
        source, conditions = transform, (*transform.given, *conditions)
    else:
        exact = parsing.formula(transform)
        source = Result.exact(exact, reference=exact, own_symbols=parsing.own_symbols(transform, *named, time))
    if not all(case.value.has(frequencies[0]) or case.remainder.has(frequencies[0]) for case in source.cases):
        raise ValueError(f"the transform does not depend on {frequencies[0]}; name its frequency")
    if any(case.value.has(limit.variable) for case in source.cases):
        raise ValueError(f"the transform already holds {limit.variable}; give time another name")
    slowed = {item: item / SLOWNESS.variable for item in frequencies}

    def compute(value: sp.Expr, remainder: sp.Expr, region: Region) -> Answer:
        value, remainder = region.resolve(value), region.resolve(remainder)
        require_decay(
            region.resolve(source.reference) if isinstance(source.reference, sp.Expr) else value, frequencies, region
        )
        bounds = sp.Add.make_args(remainder) if remainder != 0 else ()
        dropped = Series((), tuple(Limit(frequencies[0], -1).order(bound) for bound in bounds))

        def late(deeper: Expander) -> Series:
            return in_time(deeper.add(deeper.expand(value.xreplace(slowed)), dropped), frequencies, deeper)

        return answer(limit, SumExpander(SLOWNESS, region, terms).deepen(late))

    allowed(conditions)
    cases = [
        found
        for case in source.cases
        if (pieces := restrict([case.region], conditions))
        for found in in_every_regime(lambda region, case=case: compute(case.value, case.remainder, region), pieces)  # type: ignore[misc]
    ]
    if not cases:
        raise ValueError("the conditions leave none of the regimes of the transform")
    inverse = sp.Dummy("f", positive=True)
    result = Result(tuple(cases), conditions, limit=limit, own_symbols=source.own_symbols, where=source.where)
    if not isinstance(source.reference, sp.Expr):
        return result
    definition = Inverse(inverse, source.reference, sp.Tuple(*frequencies), limit.variable)
    return replace(result, where=(*source.where, definition), reference=inverse)
