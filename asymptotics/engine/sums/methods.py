"""The choice of a method for one sum or integral, and what is tried when an end of its range is in the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from asymptotics.engine.algebra import monomial
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.series import BigO, Limit, Series
from asymptotics.engine.series.ranges import ChangesSign, fresh
from asymptotics.engine.series.scales import LogarithmicScale, parts_along
from asymptotics.engine.series.terms import NEGLIGIBLE, Scaled
from asymptotics.engine.sums.finite_parts import require_convergence
from asymptotics.engine.sums.geometric import Geometric, in_exponential
from asymptotics.engine.sums.matching import Layer, Matching
from asymptotics.engine.sums.textbook import Textbook
from asymptotics.engine.sums.totals import Total

FEW_TERMS = 12  # a sum of so many is written out, and so many first terms may be set apart


def _is_total(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Sum | sp.Integral)


@dataclass(frozen=True)
class Expandable(Total):
    """A total, with its series."""

    def scaled(self) -> Scaled:
        if self.kind is sp.Sum and (count := self.high - self.low).is_Integer and count < FEW_TERMS:
            return self.expander.scaled(self.first_terms(int(count) + 1), self.known)
        if _is_total(self.function) or any(map(_is_total, parts_along(self.function, self.index))):
            return self._nested()
        outside, total = self.standard()
        if outside != 1:
            return self.expander.multiply_scaled(self.expander.scaled(outside, self.known), total.scaled())
        if (series := total._through_one_scale() or total._by_poles()) is not None:
            return Scaled(series)
        if (apart := total.at_kink()) is not None:
            return self.expander.scaled(apart, self.known)
        return total._by_scales()

    def _nested(self) -> Scaled:
        """One total inside another, which must come apart into a product."""

        def separated(inner: sp.Expr) -> sp.Expr:
            total = self.of(inner, self.expander, self.known)
            weight, rest = sp.separatevars(total.function).as_independent(total.index, as_Add=False)
            return weight * replace(total, function=rest).expr

        apart = self.function.replace(_is_total, separated)
        outside, inside = apart.as_independent(self.index, as_Add=False)
        if any(map(_is_total, parts_along(inside, self.index))):
            raise Unsupported("a sum or an integral inside another is expanded only if the two come apart as a product")
        return self.expander.multiply_scaled(
            self.expander.scaled(outside, self.known), replace(self, function=inside).scaled()
        )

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
        for scale in sorted({*self.moving_parts(self.function), *ends}, key=sp.default_sort_key):
            if scale not in self.known and not scale.has(BigO) and monomial(scale, expander.limit.variable):
                continue
            if not self.moves(inner := self.expr.subs(scale, name)):
                series = expander.expand(scale, self.known)
                heading = expander.region.sign(series.lead.power)
                if heading and expander.sign(series.lead.coefficient) > 0:
                    outer = replace(expander, limit=Limit(name, heading)).expand(inner)
                    return expander.compose(outer, expander.power(series, sp.Integer(heading)))
        return None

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
        return self.expander.add_scaled([self.expander.scaled(self.first_terms(count), self.known), Scaled(rest)])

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
