"""`invert`: from an expansion at low frequency to one at late time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.algebra import rational
from asymptotics.engine.deadline import bounded
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.contour import Inverse
from asymptotics.engine.laplace.singularities import require_decay
from asymptotics.engine.laplace.transforms import time_coefficient
from asymptotics.engine.parsing import Condition, Conditions, Formula, Name
from asymptotics.engine.regimes.branching import Answer, answer, in_every_regime, read_given, read_terms
from asymptotics.engine.regimes.regions import LOG, Region, allowed, restrict
from asymptotics.engine.results.problem import Problem
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Order, Series, SeriesTerm
from asymptotics.engine.series.settling import settled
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


def _in_slowness(value: sp.Expr, frequencies: Sequence[sp.Symbol], expander: Expander) -> Series:
    """A single frequency is expanded in itself, which keeps it out of the constants that have no closed form."""
    if len(frequencies) > 1:
        return expander.expand(value.xreplace({item: item / SLOWNESS.variable for item in frequencies}))
    low = Limit(frequencies[0], -1)
    series = replace(expander, limit=low).expand(value)
    return replace(series, terms=tuple(SeriesTerm(term.power, low.term(term)) for term in series.terms))


def _inverted(source: Result, frequencies: sp.Tuple, limit: Limit, terms: int, given: tuple[Condition, ...]) -> Result:
    def compute(value: sp.Expr, remainder: sp.Expr, region: Region) -> Answer:
        expander = SumExpander(SLOWNESS, region, terms)
        value, remainder = settled(value, frequencies, expander), region.resolve(remainder)
        exact = settled(source.reference, frequencies, expander) if isinstance(source.reference, sp.Expr) else value
        require_decay(exact, frequencies, region)
        bounds = sp.Add.make_args(remainder) if remainder != 0 else ()
        dropped = Series((), tuple(Limit(frequencies[0], -1).order(bound) for bound in bounds))

        def late(deeper: Expander) -> Series:
            return in_time(deeper.add(_in_slowness(value, frequencies, deeper), dropped), frequencies, deeper)

        return answer(limit, expander.deepen(late))

    allowed(given)
    cases = [
        found
        for case in source.cases
        if (pieces := restrict([case.region], given))
        for found in in_every_regime(partial(compute, case.value, case.remainder), pieces)
    ]
    if not cases:
        raise ValueError("the conditions leave none of the regimes of the transform")
    result = Result(tuple(cases), given, limit=limit, where=source.where, assumes=source.assumes)
    if not isinstance(source.reference, sp.Expr):
        return result
    inverse = sp.Dummy("f", positive=True)
    definition = Inverse(inverse, source.reference, frequencies, limit.variable)
    problem = None if source.where else Problem(_solve, (source.reference, frequencies), terms)
    return replace(result, where=(*source.where, definition), reference=inverse, problem=problem)


def _solve(
    transform: sp.Expr, frequencies: sp.Tuple, *, limit: Limit, terms: int, given: tuple[Condition, ...]
) -> Result:
    if limit.direction < 0 or transform.has(limit.variable):
        raise Unsupported(f"a transform is inverted at late {limit.variable} only, with its parameters held fixed")
    return _inverted(Result.exact(transform, reference=transform), frequencies, limit, terms, given)


def _require_real(transform: sp.Expr, frequencies: Sequence[sp.Symbol]) -> None:
    """Refuse a formula in iω, whether i is sympy's or a symbol that only ever multiplies the frequency."""
    turned = {item: item / sp.I for item in frequencies}
    units = (item for item in transform.free_symbols - set(frequencies) if item.name in ("i", "I", "j"))
    if transform.has(sp.I) or any(not transform.xreplace({**turned, unit: sp.I}).has(sp.I) for unit in units):
        raise ValueError("the transform is written with the imaginary unit; write it in p = iω, as in 1/(p (1 + p))")


@bounded("ask for fewer terms, or give values or conditions")
def invert(
    transform: Formula,
    frequency: Name | Sequence[Name] = "p",
    *,
    time: Name = "u",
    terms: int = 2,
    given: Conditions = None,
) -> Result:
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
    conditions = read_given(given, (*frequencies, limit.variable), transform)
    if isinstance(transform, Result):
        if transform.limit != Limit(frequencies[0], -1):
            raise ValueError(f"the result must be an expansion in small {frequencies[0]}")
        source = transform
    else:
        exact = parsing.formula(transform)
        source = Result.exact(exact, reference=exact, own_symbols=parsing.own_symbols(transform, *named, time))
    if not all(case.value.has(frequencies[0]) or case.remainder.has(frequencies[0]) for case in source.cases):
        raise ValueError(f"the transform does not depend on {frequencies[0]}; name its frequency")
    if any(case.value.has(limit.variable) for case in source.cases):
        raise ValueError(f"the transform already holds {limit.variable}; give time another name")
    if isinstance(source.reference, sp.Expr):
        _require_real(source.reference, frequencies)
    return replace(_inverted(source, sp.Tuple(*frequencies), limit, terms, conditions), own_symbols=source.own_symbols)
