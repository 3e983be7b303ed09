"""One sum or integral, and the forms into which it can be brought."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, summands
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.series import BigO, Expander
from asymptotics.engine.series.formulas import Known, as_exponential, is_even
from asymptotics.engine.series.ranges import Along
from asymptotics.engine.series.scales import parts_along
from asymptotics.engine.series.terms import ZERO


def _kink(call: sp.Expr, index: sp.Symbol, expander: Expander) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """Where two powers of the index make a min, max or abs change sides, and what it is before and after."""
    if not isinstance(call, sp.Min | sp.Max | sp.Abs) or len(call.args) > 2:
        return None
    first, second = (call.args[0], -call.args[0]) if isinstance(call, sp.Abs) else call.args
    gap = summands(first - second, {index})
    ratio = monomial(-gap[0] / gap[1], index) if len(gap) == 2 else None
    region = Along.eventually(expander)
    if ratio is None or region.sign(ratio[1]) == 0 or region.sign(ratio[0]) < 0:
        return None
    first_ends_larger = region.sign(ratio[1]) * region.sign(gap[0].subs(index, 1)) > 0
    sides = (first, second) if first_ends_larger == isinstance(call, sp.Min) else (second, first)
    return ratio[0] ** (-1 / ratio[1]), *sides


@dataclass(frozen=True)
class Total:
    """Σ or ∫ (`kind`) of `function` over `index`, from `low` to `high`."""

    kind: type[sp.Sum | sp.Integral]
    function: sp.Expr
    index: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    expander: Expander
    known: Known

    @classmethod
    def of(cls, total: sp.Sum | sp.Integral, expander: Expander, known: Known) -> Self:
        *inner, (index, low, high) = total.limits
        function = total.func(total.function, *inner) if inner else total.function
        return cls(total.func, function, index, low, high, expander, known)

    @property
    def expr(self) -> sp.Expr:
        return self.kind(self.function, (self.index, self.low, self.high))

    @property
    def moving(self) -> set[sp.Symbol]:
        return {self.expander.limit.variable, *self.known}

    def moves(self, expr: sp.Expr) -> bool:
        return bool(expr.free_symbols & self.moving) or expr.has(BigO)

    def standard(self) -> tuple[sp.Expr, Self]:
        """A factor that is free of the index, and the rest, with no shift of the index and no moving exponent."""
        function = self.function.replace(self._has_moving_exponent, self._through_exp)
        outside, inside = sp.S.One, sp.S.One
        for factor in sp.Mul.make_args(sp.factor_terms(function) if function.is_Add else function):
            if isinstance(factor, sp.exp):
                constant, rest = sp.Add(*summands(factor.exp, {self.index})).as_independent(self.index, as_Add=True)
                if self.moves(constant):
                    outside, factor = outside * sp.exp(constant), sp.exp(rest)
            if (
                self.index not in factor.free_symbols
                and self.moves(factor)
                and not monomial(factor, self.expander.limit.variable)
            ):
                outside, factor = outside * factor, sp.S.One
            inside *= factor
        return outside, replace(self, function=inside if outside != 1 else function)._unshifted()

    def _has_moving_exponent(self, part: sp.Basic) -> bool:
        return bool(part.is_Pow and part.has(self.index) and (part.exp.has(self.index) or self.moves(part.exp)))

    def _through_exp(self, power: sp.Pow) -> sp.Expr:
        region, first = self.expander.region, power.base.subs(self.index, self.low)
        fixed = not self.moves(first) and first.is_finite is not False
        if not power.base.has(self.index):
            if fixed and region.sign(first) <= 0:
                raise Unsupported(f"unsupported summand: {power} alternates; add the even and odd terms in pairs")
            return sp.exp(power.exp * sp.log(power.base))
        if fixed and region.sign(first + (1 if is_even(power.exp) else 0)) < 0:
            raise Divergent(f"{power} grows without bound, or is not real, at {self.index} = {self.low}")
        if fixed and self._grows(power.exp * region.sign(first**2 - 1)):
            raise Divergent(f"{power} grows without bound at {self.index} = {self.low}")
        return as_exponential(power)

    def _grows(self, expr: sp.Expr) -> bool:
        series = self.expander.leading(expr, self.known).series if not expr.has(self.index) else ZERO
        return bool(series.terms) and all(self.expander.sign(part) > 0 for part in series.lead)

    def _unshifted(self) -> Self:
        """If the index comes only as k + c, count from that."""
        index = self.index
        for bracket in (part for part in parts_along(self.function, index) if part.is_Add):
            slope = bracket.diff(index)
            if slope.has(index) or self.moves(shift := normal(bracket.subs(index, 0) / slope)):
                continue
            marker = sp.Dummy(positive=True)
            function = self.function.xreplace({bracket: slope * marker})
            if not function.has(index) and self.expander.region.known_sign(self.low + shift) == 1:
                ends = {"low": self.low + shift, "high": self.high + shift}
                return replace(self, function=function.xreplace({marker: index}), **ends)
        return self

    def first_terms(self, count: int) -> sp.Expr:
        terms = sp.Add(*(self.function.subs(self.index, self.low + step) for step in range(count)))
        if terms.has(sp.zoo, sp.nan):
            raise Divergent(f"one of the first terms of the sum, from {self.index} = {self.low}, is infinite")
        return terms

    def moving_parts(self, expr: sp.Basic) -> Iterator[sp.Expr]:
        """The largest parts of a formula that move, and are free of the index."""
        if not self.moves(expr):
            return
        if not expr.has(self.index):
            yield from (expr, expr.base) if expr.is_Pow else (expr,)
            return
        if expr.is_Add or expr.is_Mul:
            free = [item for item in expr.args if not item.has(self.index) and self.moves(item)]
            yield from [expr.func(*free)] if len(free) > 1 else ()
        for item in expr.args:
            yield from self.moving_parts(item)

    def at_kink(self) -> sp.Expr | None:
        """A total with min(A, B) in it, as two that meet where A = B. A sum misses that point by up to one step."""
        index, step = self.index, 1 if self.kind is sp.Sum else 0
        for call in parts_along(self.function, index):
            found = _kink(call, index, self.expander)
            if found is None or not self._contains(found[0]):
                continue
            kink, before, after = found[0], *(self.function.xreplace({call: item}) for item in found[1:])
            halves = ((before, self.low, kink), (after, kink + step, self.high))
            total = sp.Add(*(self.kind(part, (index, low, high)) for part, low, high in halves if part != 0))
            return total + (BigO((before - after).diff(index).subs(index, kink)) if step else 0)
        return None

    def _contains(self, place: sp.Expr) -> bool:
        margins = [place - self.low, *([self.high - place] if self.high != sp.oo else [])]
        leads = (self.expander.leading(margin, self.known).series for margin in margins)
        return self.moves(place) and all(x.terms and self.expander.sign(x.lead.coefficient) > 0 for x in leads)
