"""The series of a formula, built up from those of its parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.quantity import Quantity
from asymptotics.engine.regimes.regions import LOG
from asymptotics.engine.series import functions
from asymptotics.engine.series.arithmetic import SPARE_TERMS, Arithmetic
from asymptotics.engine.series.terms import (
    ZERO,
    BigO,
    Cancelled,
    Limit,
    Order,
    Scaled,
    Series,
    is_periodic,
)

Known = Mapping[sp.Expr, Series]
_LOG_LIMIT = Limit(sp.Dummy("L", positive=True))


def as_exponential(power: sp.Pow) -> sp.Expr:
    """base^exponent through exp. An even exponent, as in (1 − ηλ)^(2s), counts steps, and allows a negative base."""
    if is_even(power.exp):
        return sp.exp(power.exp / 2 * sp.log(power.base**2), evaluate=False)
    return sp.exp(power.exp * sp.log(power.base), evaluate=False)


def is_even(exponent: sp.Expr) -> bool:
    count, steps = exponent.as_coeff_Mul()
    return bool(count.is_even and steps.is_Symbol)


@dataclass(frozen=True)
class Expander(Arithmetic):
    """Expands formulas in one limit and one region. A formula must be resolved in that region."""

    def expand(self, expr: sp.Expr, known: Known | None = None) -> Series:
        """The series of `expr`, given those of the symbols in `known`."""
        return self.in_powers(self.scaled(expr, known or {}))

    def scaled(self, expr: sp.Expr, known: Known) -> Scaled:
        """The same, with an exponential factor kept apart."""
        if expr in known:
            return Scaled(known[expr])
        if isinstance(expr, BigO):
            series, exponent = self.scaled(expr.args[0], known)
            return Scaled(Series((), series.size), exponent)
        moving = {self.limit.variable, *known}
        if not expr.free_symbols & moving and not expr.has(BigO):
            return Scaled(Series.of(normal(expr)))
        if expr == self.limit.variable:
            return Scaled(Series.of(sp.S.One, sp.Integer(self.limit.direction)))
        if expr.is_Add:
            return self.add_scaled(self.scaled(term, known) for term in expr.args)
        if expr.is_Mul:
            constant, rest = expr.as_independent(*moving, BigO, as_Add=False)
            parts = [self.scaled(factor, known) for factor in sp.Mul.make_args(rest)]
            return reduce(self.multiply_scaled, parts, Scaled(Series.of(normal(constant))))
        if expr.is_Pow and expr.exp.free_symbols & moving:
            return self.scaled(as_exponential(expr), known)
        if expr.is_Pow:
            series, exponent = self.scaled(expr.base, known)
            return Scaled(self.power(series, expr.exp), self.times(exponent, expr.exp))
        return self._call(expr, known)

    def _with_remainder(self, series: Series) -> sp.Expr:
        return self.limit.expr(series) + (BigO(self.limit.bound(series.errors)) if series.errors else 0)

    def _call(self, expr: sp.Expr, known: Known) -> Scaled:
        if isinstance(expr, sp.exp):
            return self.exp(self.expand(expr.exp, known))
        if isinstance(expr, sp.log):
            series, exponent = self.scaled(expr.args[0], known)
            return Scaled(self.add(exponent, self.log(series)))
        if isinstance(expr, sp.Min | sp.Max | sp.Abs):
            return self.scaled(self._chosen(expr, known), known)
        if isinstance(expr, Quantity):
            written = {name: self._with_remainder(series) for name, series in known.items()}
            return Scaled(expr.xreplace(written).series(self))
        if is_periodic(expr):
            variable, log = self.limit.variable, self.limit.direction * LOG
            if not (wave := sp.expand_log(expr).xreplace({sp.log(variable): log})).free_symbols & {variable, *known}:
                return Scaled(Series.of(wave))
        moving = [place for place, item in enumerate(expr.args) if item.free_symbols & {self.limit.variable, *known}]
        if len(moving) == 1 and (expr.func is sp.zeta or functions.ARGUMENT.get(expr.func) == moving[0]):
            return self._special(expr, moving[0], known)
        raise Unsupported(f"{expr} has no expansion in powers and logarithms of {self.limit.variable} here")

    def _chosen(self, expr: sp.Expr, known: Known) -> sp.Expr:
        """The argument of a minimum, a maximum or an absolute value that prevails in the limit."""
        best, *rivals = (expr.args[0], -expr.args[0]) if isinstance(expr, sp.Abs) else expr.args
        better = -1 if isinstance(expr, sp.Min) else 1
        for rival in rivals:
            gap = self.scaled(rival - best, known).series
            if gap != ZERO and self.sign(gap.lead.coefficient) == better:
                best = rival
        return best

    def _special(self, call: sp.Function, place: int, known: Known) -> Scaled:
        def at(argument: sp.Expr) -> sp.Expr:
            return call.func(*call.args[:place], argument, *call.args[place + 1 :], evaluate=False)

        x = call.args[place]
        series, exponent = self.scaled(x, known)
        if self.compare(exponent, ZERO) < 0 or not self._grows(Scaled(series, exponent)):
            argument = self.in_powers(Scaled(series, exponent))
            centre = dict(argument.terms).get(sp.S.Zero, sp.S.Zero)
            if not all(map(self.vanishes, argument.errors)):
                raise Cancelled(f"the limit of the argument of {call.func} is lost in a cancellation")
            if centre.has(LOG):
                raise Unsupported(f"the argument of {call} changes as a logarithm, and gives no series in powers")
            rewritten = functions.at_singularity(call, x, centre, self.keep + 1, self.region)
            if rewritten is None:
                return Scaled(self._taylor_about(at, centre, argument))
        elif self.sign(series.lead.coefficient) > 0:
            rewritten = functions.at_infinity(call, x, self.keep + 1)
        elif call.func in functions.ODD + functions.EVEN:
            rewritten = -at(-x) if call.func in functions.ODD else at(-x)
        else:
            rewritten = 2 - at(-x) if call.func is sp.erfc else None
        if rewritten is None:
            raise Unsupported(f"{call} has poles without end as its argument grows, and so no expansion")
        return self.scaled(rewritten, known)

    def _grows(self, scaled: Scaled) -> bool:
        if scaled.exponent.terms or not scaled.series.terms:
            return bool(scaled.exponent.terms)
        power, logs, _ = scaled.series.lead.order
        return (self.region.sign(power) or self.region.sign(logs)) > 0

    def _taylor_about(self, function: Callable[[sp.Expr], sp.Expr], centre: sp.Expr, argument: Series) -> Series:
        x = sp.Dummy()

        def coefficient(order: int) -> sp.Expr:
            value = function(x).diff(x, order).xreplace({x: centre})
            if value.has(sp.zoo, sp.nan, sp.Derivative):
                raise Unsupported(f"{function(x).func} is not analytic at {centre}, the limit of its argument")
            return value / sp.factorial(order)

        return self.taylor(coefficient, Series(tuple(t for t in argument.terms if t.power != 0), argument.errors))

    def sign(self, coefficient: sp.Expr) -> int:
        if not coefficient.has(LOG) or coefficient.is_rational_function(LOG):
            return self.region.sign(coefficient)
        bounded = {wave: BigO(1) for wave in coefficient.atoms(sp.Sum) if is_periodic(wave)}
        in_log = replace(self, limit=_LOG_LIMIT)
        expr = coefficient.xreplace(bounded).xreplace({LOG: _LOG_LIMIT.variable})
        return self.region.sign(in_log.leading(expr).series.lead.coefficient)

    def leading(self, expr: sp.Expr, known: Known | None = None, least: int = 1) -> Scaled:
        """The series of `expr` as far as its first term, with none of the branching that a sharp remainder costs."""
        for keep in range(least, SPARE_TERMS):
            try:
                found = replace(self, keep=keep).scaled(expr, known or {})
            except Cancelled:
                continue
            if found.series.terms or found.series.finished:
                return found
        return replace(self, keep=SPARE_TERMS).scaled(expr, known or {})

    def deepen_scaled(self, compute: Callable[[Self], Scaled]) -> Scaled:
        """`deepen`, for a series with an exponential factor."""
        attempts: list[Scaled] = []

        def series(deeper: Self) -> Series:
            attempts.append(compute(deeper))
            return attempts[-1].series

        return Scaled(self.deepen(series), attempts[-1].exponent)

    def compose(self, outer: Series, large: Series) -> Series:
        """Put the series `large` in the place of the large variable of `outer`."""
        known = {LOG: self.log(large)} if any(term.coefficient.has(LOG) for term in outer.terms) else {}
        parts = [self.multiply(self.expand(c, known), self.power(large, power)) for power, c in outer.terms]
        size = large.lead.order
        errors = [
            error
            if error.power == -sp.oo
            else Order(*(rational(error.power * part) for part in size)).times(error._replace(power=sp.S.Zero))
            for error in outer.errors
        ]
        return self.add(*parts, Series((), tuple(errors)))
