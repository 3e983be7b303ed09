"""The expansion of any formula, with the results in it."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import sympy as sp

from asymptotics.engine.algebra import monomial, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Definition, Evaluator
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regimes.branching import Answer, in_every_regime
from asymptotics.engine.regimes.regions import EVERYWHERE, Region, Undecided, allowed
from asymptotics.engine.results.quantities import ResultCall
from asymptotics.engine.results.rendering import words
from asymptotics.engine.series import Limit
from asymptotics.engine.sums.expander import expansion


def expanded_fields(formula: sp.Expr, limit: Limit | None, terms: int, given: tuple[Condition, ...]) -> dict[str, Any]:
    """The fields of the result. With no limit, the formula holds exact results alone."""
    calls = sorted(formula.atoms(ResultCall), key=sp.default_sort_key)
    leading = any(call.source.leading for call in calls)
    where = _joined([item for call in calls for item in call.definitions], formula)
    answer = partial(_answer, formula, limit, 1 if leading else terms)
    return {
        "cases": in_every_regime(answer, allowed(given), partly=True),
        "given": given,
        "lhs": None if calls and all(call.source.lhs is None for call in calls) else formula,
        "limit": limit,
        "where": where,
        "reference": None if leading else formula,
        "leading": leading,
        "notation": {name: written for call in calls for name, written in call.source.notation.items()},
        "assumes": tuple(dict.fromkeys(item.xreplace(call.values) for call in calls for item in call.source.assumes)),
    }


def _joined(definitions: Iterable[Definition], formula: sp.Expr) -> tuple[Definition, ...]:
    found: dict[sp.Symbol, Definition] = {}
    for item in definitions:
        if found.setdefault(item.symbol, item) != item or item.symbol in formula.free_symbols:
            raise Unsupported(f"{item.symbol} has two meanings in this formula; rename one of them")
    return tuple(found.values())


def _answer(formula: sp.Expr, limit: Limit | None, terms: int, region: Region) -> Answer:
    """Exact results are written out. One that is known to leading order gets a factor that only tends to 1."""
    factors: dict[sp.Expr, sp.Symbol] = {}

    def written_out(call: ResultCall) -> sp.Expr:
        moves = limit is not None and call.has(limit.variable)
        if call.source.limit and not (call.source.leading and moves):
            return call
        value = call.answer(limit, region, 1)[0]
        return value * factors.setdefault(call, sp.Dummy(positive=True)) if call.source.leading else value

    formula = region.resolve(formula).replace(lambda part: isinstance(part, ResultCall), written_out)
    if formula.has(sp.zoo, sp.nan):
        raise ZeroDivisionError
    if not factors:
        return expansion(formula, limit, region, terms) if limit else (_lowest_terms(formula),)
    lost = Unsupported(f"the leading order of {words(next(iter(factors)))} is not enough to give that of this formula")
    try:
        value = expansion(formula, limit, region, terms)[0] if limit else formula
    except Undecided as fork:
        if fork.boundary.has(*factors.values()):
            raise lost from None
        raise
    if not all(_insensitive(value, factor) for factor in factors.values()):
        raise lost
    return (value.xreplace(dict.fromkeys(factors.values(), sp.S.One)),)


def _lowest_terms(value: sp.Expr) -> sp.Expr:
    return rational(value) if value.is_rational_function() else value


def _insensitive(value: sp.Expr, factor: sp.Symbol) -> bool:
    """Whether a small relative change of `factor` is one of `value` too, whatever the other symbols do."""
    if not value.has(factor) or monomial(value, factor):
        return True
    if value.is_Mul:
        return all(_insensitive(part, factor) for part in value.args)
    if value.is_Pow:
        return not value.exp.has(factor) and _insensitive(value.base, factor)
    signs = {term.could_extract_minus_sign() for term in value.args}
    return value.is_Add and len(signs) == 1 and all(_insensitive(term, factor) for term in value.args)


def _bases(expr: sp.Expr) -> set[sp.Symbol]:
    """The symbols that are not merely in exponents."""
    if expr.is_Pow and expr.base.free_symbols:
        return _bases(expr.base)
    if isinstance(expr, ResultCall) and expr.source.limit:
        return _bases(expr.values.get(expr.source.limit.variable, expr.source.limit.variable))
    return expr.free_symbols if expr.is_Atom else expr.free_symbols & set().union(*map(_bases, expr.args))


def movers(image: sp.Expr, held: Iterable[sp.Symbol]) -> set[sp.Symbol]:
    """The symbols that can take a formula to a limit: P in r = c P^b, if c was there before."""
    return _bases(image) - set(held) or _bases(image)


def limit_through(image: sp.Expr, variable: sp.Symbol, direction: int) -> Limit | None:
    """The limit of `variable` in which `image` grows (direction 1) or vanishes (−1)."""
    for call in image.atoms(ResultCall):
        if call.source.limit and call.source.limit.variable == variable:
            return call.source.limit
    if found := monomial(image, variable):
        return Limit(variable, -1 if EVERYWHERE.known_sign(direction * found[1]) == -1 else 1)
    others = dict.fromkeys(image.free_symbols, sp.Rational(11, 7))
    for way in (1, -1):
        try:
            near, far = (Evaluator(others | {variable: mp.mpf(x) ** way})(image) ** direction for x in (1e10, 1e100))
        except (ValueError, ArithmeticError):
            continue
        if not mp.im(far) and abs(far) > 2 * abs(near):
            return Limit(variable, way)
    return None
