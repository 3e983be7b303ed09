"""One sum or integral: bring it to a form that a method takes, and choose the method."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, summands
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.series import BigO, Expander, Limit, Series
from asymptotics.engine.series.formulas import Known, as_exponential, is_even
from asymptotics.engine.series.ranges import Along, ChangesSign, fresh
from asymptotics.engine.series.scales import LogarithmicScale, parts_along
from asymptotics.engine.series.terms import NEGLIGIBLE, ZERO, Scaled
from asymptotics.engine.sums.finite_parts import require_convergence
from asymptotics.engine.sums.geometric import Geometric, in_exponential
from asymptotics.engine.sums.matching import Layer, Matching
from asymptotics.engine.sums.textbook import Textbook

FEW_TERMS = 12  # a sum of so many is written out, and so many first terms may be set apart


def _is_total(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Sum | sp.Integral)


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
    def of(cls, total: sp.Sum | sp.Integral, expander: Expander, known: Known) -> "Total":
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

    def standard(self) -> tuple[sp.Expr, "Total"]:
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

    def _unshifted(self) -> "Total":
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

    def scaled(self) -> Scaled:
        if self.kind is sp.Sum and (count := self.high - self.low).is_Integer and count < FEW_TERMS:
            return self.expander.scaled(self._first(int(count) + 1), self.known)
        if _is_total(self.function) or any(map(_is_total, parts_along(self.function, self.index))):
            return self._nested()
        outside, total = self.standard()
        if outside != 1:
            return self.expander.multiply_scaled(self.expander.scaled(outside, self.known), total.scaled())
        if (series := total._through_one_scale() or total._by_poles()) is not None:
            return Scaled(series)
        if (apart := total._at_kink()) is not None:
            return self.expander.scaled(apart, self.known)
        return total._by_scales()

    def _nested(self) -> Scaled:
        """One total inside another, which must come apart into a product."""

        def separated(inner: sp.Expr) -> sp.Expr:
            total = Total.of(inner, self.expander, self.known)
            weight, rest = sp.separatevars(total.function).as_independent(total.index, as_Add=False)
            return weight * replace(total, function=rest).expr

        apart = self.function.replace(_is_total, separated)
        outside, inside = apart.as_independent(self.index, as_Add=False)
        if any(map(_is_total, parts_along(inside, self.index))):
            raise Unsupported("a sum or an integral inside another is expanded only if the two come apart as a product")
        return self.expander.multiply_scaled(
            self.expander.scaled(outside, self.known), replace(self, function=inside).scaled()
        )

    def _first(self, count: int) -> sp.Expr:
        terms = sp.Add(*(self.function.subs(self.index, self.low + step) for step in range(count)))
        if terms.has(sp.zoo, sp.nan):
            raise Divergent(f"one of the first terms of the sum, from {self.index} = {self.low}, is infinite")
        return terms

    def _by_poles(self) -> Series | None:
        if self.expr.free_symbols & set(self.known) or self.function.has(BigO):
            return None
        try:
            textbook = Textbook.of(self.expr, self.expander)
        except Unsupported:
            return None
        return textbook.series()

    def _through_one_scale(self) -> Series | None:
        """A total that moves only with a κ(X) that is no power of X: expand in κ, and put the series of κ in."""
        name, expander = fresh(self.expr), self.expander
        ends = [end for end in (self.low, self.high) if end.has(sp.log) and self.moves(end)]
        for scale in sorted({*self._moving_parts(self.function), *ends}, key=sp.default_sort_key):
            if scale not in self.known and not scale.has(BigO) and monomial(scale, expander.limit.variable):
                continue
            if not self.moves(inner := self.expr.subs(scale, name)):
                series = expander.expand(scale, self.known)
                heading = expander.region.sign(series.lead.power)
                if heading and expander.sign(series.lead.coefficient) > 0:
                    outer = replace(expander, limit=Limit(name, heading)).expand(inner)
                    return expander.compose(outer, expander.power(series, sp.Integer(heading)))
        return None

    def _moving_parts(self, expr: sp.Basic) -> Iterator[sp.Expr]:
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
            yield from self._moving_parts(item)

    def _at_kink(self) -> sp.Expr | None:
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

    def _by_scales(self) -> Scaled:
        expander = self.expander
        leads = {name: expander.limit.term(series.lead) for name, series in self.known.items() if series.terms}
        own = {self.index: fresh(self.expr)} if self.index.is_Dummy else {}
        require_convergence(self.expr.xreplace(own).xreplace(leads), expander)
        try:
            series = self._matched()
        except (Layer, ChangesSign) as obstacle:
            for attempt in self._reformulations():
                try:
                    return attempt()
                except Unsupported:
                    continue
            if isinstance(obstacle, Layer):
                raise
            cause = f"at some scale x of {self.index}, {obstacle}".removesuffix(" as x runs")
            raise Unsupported(f"the summand may have a pole or a kink inside its range: {cause}") from None
        if series == NEGLIGIBLE and self.low != 0:
            try:
                return self._from_end(self.low, 1)
            except Unsupported:
                pass
        return Scaled(series)

    def _matched(self) -> Series:
        if self.kind is sp.Sum and not self.moves(self.low) and self.expander.region.sign(self.low) <= 0:
            raise Layer(f"a sum must start above 0, or at most {FEW_TERMS} terms before, and this starts at {self.low}")
        name, discrete = fresh(self.expr), self.kind is sp.Sum
        function = self.function.xreplace({self.index: name})
        try:
            return Matching(function, name, self.low, self.high, discrete, self.expander, self.known).series()
        except LogarithmicScale:
            function = in_exponential(function, name, self.expander.limit.variable)
            if self.moves(self.low) or not function.xreplace({sp.log(name): self.index}).is_polynomial(self.index):
                raise
        if self.high != sp.oo:
            raise Unsupported("an exponential spectrum is summed to infinity only; drop the upper end, or fix it")
        method = Geometric if discrete else Matching
        return method(function, name, sp.exp(self.low), sp.oo, discrete, self.expander, self.known).series()

    def _reformulations(self) -> Iterator[Callable[[], Scaled]]:
        """Set the first terms of a sum apart, or count from an end."""
        if self.kind is sp.Sum:
            yield from (
                partial(self._without_first, count) for count in range(1, FEW_TERMS) if not self.moves(self.low)
            )
        else:
            ends = ((self.low, 1), (self.high, -1))
            yield from (partial(self._from_end, end, inward) for end, inward in ends if end not in (0, sp.oo))
        if self.high != sp.oo:
            yield self._from_both_ends

    def _from_both_ends(self) -> Scaled:
        """As a convolution needs: the upper half of the range is counted downwards."""
        step, middle = 1 if self.kind is sp.Sum else 0, (self.low + self.high) / 2
        mirrored = self.function.xreplace({self.index: self.high + step - self.index})
        upper = replace(self, function=mirrored, low=sp.Integer(step), high=self.high - middle)
        return Scaled(self.expander.add(replace(self, high=middle)._matched(), upper._matched()))

    def _without_first(self, count: int) -> Scaled:
        rest = replace(self, low=self.low + count)._matched()
        return self.expander.add_scaled([self.expander.scaled(self._first(count), self.known), Scaled(rest)])

    def _from_end(self, end: sp.Expr, inward: int) -> Scaled:
        """Count from an end, and take out the value of an exponential there."""
        index, outside, inside = self.index, sp.S.One, sp.S.One
        for factor in sp.Mul.make_args(self.function):
            moved = factor.xreplace({index: end + inward * index})
            if isinstance(factor, sp.exp) and (first := factor.exp.subs(index, end)).is_finite is not False:
                outside, moved = (
                    outside * sp.exp(first),
                    sp.exp(sp.expand_mul(sp.expand_multinomial(moved.exp - first))),
                )
            inside *= moved
        total = replace(self, function=inside, low=sp.S.Zero, high=self.high - self.low)
        rest = total._without_first(1) if self.kind is sp.Sum else Scaled(total._matched())
        return self.expander.multiply_scaled(self.expander.scaled(outside, self.known), rest)
