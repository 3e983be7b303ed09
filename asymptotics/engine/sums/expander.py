"""The expansion of any formula, with sums and integrals in it."""

from dataclasses import dataclass

import sympy as sp

from asymptotics.engine.errors import Unsupported
from asymptotics.engine.quantity import Quantity
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.series import Expander, Limit
from asymptotics.engine.series.formulas import Known
from asymptotics.engine.series.settling import settled
from asymptotics.engine.series.terms import NEGLIGIBLE, Scaled, is_periodic
from asymptotics.engine.sums.methods import Expandable
from asymptotics.engine.sums.textbook import Textbook


@dataclass(frozen=True)
class SumExpander(Expander):
    """An expander that also takes sums and integrals."""

    def scaled(self, expr: sp.Expr, known: Known) -> Scaled:
        if isinstance(expr, sp.Sum | sp.Integral) and expr not in known and not is_periodic(expr):
            total = Expandable.of(expr, self, known)
            if total.moves(expr):
                return total.scaled()
        return super().scaled(expr, known)


def expansion(
    expr: sp.Expr, limit: Limit, region: Region, terms: int, known: Known | None = None
) -> tuple[sp.Expr, sp.Expr]:
    """The first `terms` terms of a formula, and the order of the rest. An exponential factor multiplies both."""
    expander = SumExpander(limit, region, terms, sharp=not expr.has(Quantity))
    expr = settled(expr, [limit.variable, *(known or ())], expander)
    expr = _constants_summed(expr, expander, known or {})
    scaled = expander.deepen_scaled(lambda deeper: deeper.scaled(expr, known or {}))
    single = isinstance(expr, sp.Sum | sp.Integral) and len(expr.limits) == 1
    if single and not known and scaled.series.errors and scaled.series.finished:
        return _ended(Expandable.of(expr, expander, {}), scaled)
    return written(scaled, limit)


def _constants_summed(expr: sp.Expr, expander: Expander, known: Known) -> sp.Expr:
    """Each of the user's totals that does not move, in closed form if it has one, and only where it converges."""
    if not expr.has(sp.Sum, sp.Integral) or isinstance(expr, Quantity):
        return expr
    if not isinstance(expr, sp.Sum | sp.Integral):
        return expr.func(*(_constants_summed(item, expander, known) for item in expr.args))
    total = Expandable.of(expr, expander, known)
    if total.moves(expr) or total.index.is_Dummy:
        return expr
    try:
        value = expander.limit.expr(total.scaled().series)
    except Unsupported:
        return expr
    return expr if value.has(sp.Sum, sp.Integral) else value


def written(scaled: Scaled, limit: Limit) -> tuple[sp.Expr, sp.Expr]:
    factor = sp.exp(limit.expr(scaled.exponent))
    return _each_times(limit.expr(scaled.series), factor), _each_times(limit.bound(scaled.series.errors), factor)


def _each_times(expr: sp.Expr, factor: sp.Expr) -> sp.Expr:
    return sp.Add(*(factor * term for term in sp.Add.make_args(expr)))


def _ended(total: Expandable, scaled: Scaled) -> tuple[sp.Expr, sp.Expr]:
    """A total whose series ends. If it is a textbook sum, the size of what is left is known."""
    expander = total.expander
    outside, inner = total.standard()
    value, remainder = written(scaled, expander.limit)
    try:
        textbook = Textbook.of(inner.expr, expander)
    except Unsupported:
        if scaled == Scaled(NEGLIGIBLE):
            raise Unsupported(
                f"the total is smaller than every power of {expander.limit.variable}, "
                "and peaks inside its range, which needs a saddle point"
            ) from None
        return value, remainder
    if scaled.series.terms:
        return value, _each_times(textbook.beyond_all_orders(), outside)
    value, remainder = textbook.first_summands(expander.keep)
    return _each_times(value, outside), remainder * outside
