"""Sums, products, powers, logarithms and exponentials of series."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Self

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.series.terms import (
    NEGLIGIBLE,
    ONE,
    ZERO,
    Cancelled,
    Limit,
    Order,
    Scaled,
    Series,
    SeriesTerm,
    log_degrees,
)

MAX_TERMS = 40
SPARE_TERMS = 8
CONSTANT = Order(sp.S.Zero)


@dataclass(frozen=True)
class Arithmetic:
    """Series arithmetic within one region, keeping `keep` terms of every intermediate result.

    A `sharp` remainder is the first term that is left out. It costs the regimes of one more order.
    """

    limit: Limit
    region: Region
    keep: int
    sharp: bool = field(default=True, kw_only=True, compare=False)

    def deepen(self, compute: Callable[[Self], Series]) -> Series:
        """`keep` terms of what `compute` gives, with a sharp remainder, however many cancel on the way."""
        previous, wanted = None, self.keep + 1 if self.sharp else self.keep
        for depth in range(wanted, 2 * self.keep + SPARE_TERMS):
            try:
                series = compute(replace(self, keep=depth))
            except Cancelled:
                continue
            if len(series.terms) >= wanted or series.finished or (series.terms and series == previous):
                return series.first(self.keep)
            symbolic = any(error.power.free_symbols for error in series.errors)
            if symbolic and len(series.terms) == self.keep < depth - 1:  # sharpness alone is not worth more regimes
                return series
            previous = series
        return compute(replace(self, keep=2 * self.keep + SPARE_TERMS)).first(self.keep)

    def collect(self, terms: Iterable[SeriesTerm], errors: Iterable[Order] = ()) -> Series:
        """Add like powers, put the first `keep` in order, and pass the others to the remainder."""
        like = defaultdict(list)
        for power, coefficient in terms:
            like[rational(power)].append(coefficient)
        errors = self._pruned(errors)
        kept: list[SeriesTerm] = []
        while like and len(kept) < self.keep:
            top = self.region.largest(like)
            if any(error.power != -sp.oo and self.region.sign(top - error.power) < 0 for error in errors):
                break
            tied = [error for error in errors if error.power == top]
            if tied and not self._exceeds(SeriesTerm(top, sp.Add(*like[top])), tied):
                break
            term = SeriesTerm(top, normal(sp.Add(*like.pop(top))))
            if term.coefficient != 0 and self._exceeds(term, tied):
                kept.append(term)
        rest = [SeriesTerm(power, total).order for power, parts in like.items() if (total := sp.Add(*parts)) != 0]
        return Series(tuple(kept), self._pruned([*errors, *rest]))

    def _exceeds(self, term: SeriesTerm, errors: list[Order]) -> bool:
        """Whether the logarithms of a term lift it above errors of its own power."""
        return all(term.order.covers(error, self.region) and term.order != error for error in errors)

    def _pruned(self, orders: Iterable[Order]) -> tuple[Order, ...]:
        kept: list[Order] = []
        for order in orders:
            if not any(other.covers(order, self.region) for other in kept):
                kept = [other for other in kept if not order.covers(other, self.region)] + [order]
        return tuple(kept)

    def add(self, *parts: Series) -> Series:
        return self.collect(
            [term for part in parts for term in part.terms], [error for part in parts for error in part.errors]
        )

    def multiply(self, first: Series, second: Series) -> Series:
        if len(first.terms) == len(second.terms) == 1 and not first.errors + second.errors:  # nothing can cancel
            return Series.of(first.lead.coefficient * second.lead.coefficient, first.lead.power + second.lead.power)
        terms = [
            SeriesTerm(x.power + y.power, x.coefficient * y.coefficient) for x in first.terms for y in second.terms
        ]
        pairs = ((first, second), (second, first))
        return self.collect(terms, [error.times(size) for x, y in pairs for error in x.errors for size in y.size])

    def taylor(self, coefficient: Callable[[int], sp.Expr], small: Series) -> Series:
        """Σ coefficient(j)·small^j."""
        parts, power = [Series.of(coefficient(0))], small
        if not small.terms:
            return self.add(*parts, small)
        for j in range(1, self.keep + 1):
            parts.append(self.multiply(Series.of(coefficient(j)), power))
            power = self.multiply(power, small) if j < self.keep else power
        return self.add(*parts, Series((), tuple(x.times(y) for x in power.size for y in small.size)))

    def _relative(self, series: Series) -> Series:
        """series/lead − 1."""
        lead = series.lead
        return self.multiply(Series(series.terms[1:], series.errors), Series.of(1 / lead.coefficient, -lead.power))

    def sign(self, coefficient: sp.Expr) -> int:
        """The sign of a coefficient, once log X is large."""
        return self.region.sign(coefficient)

    def power(self, series: Series, exponent: sp.Expr) -> Series:
        if exponent.is_Integer and 0 <= exponent <= 8:
            return reduce(self.multiply, [series] * int(exponent), ONE)
        if series in (ZERO, NEGLIGIBLE) and self.region.sign(exponent) > 0:
            return series
        power, coefficient = series.lead
        if not exponent.is_Integer and self.sign(coefficient) < 0:
            raise Unsupported(f"a bracket goes as {self.limit.term(series.lead)}, so its power {exponent} is not real")
        if coefficient.has(LOG) and not coefficient.is_rational_function(LOG):
            scale = Series.of(coefficient**exponent, power * exponent)
        else:
            scale = Series.of(self.region.power(coefficient, exponent), power * exponent)
        binomial = self.taylor(lambda j: sp.ff(exponent, j) / sp.factorial(j), self._relative(series))
        return self.multiply(scale, binomial)

    def log(self, series: Series) -> Series:
        power, coefficient = series.lead
        if self.sign(coefficient) <= 0:
            raise Unsupported(f"the logarithm of {self.limit.term(series.lead)}, which is negative, is not real")
        if coefficient.has(LOG) and log_degrees(coefficient)[0] == 0:
            raise Unsupported("logarithms are expanded up to log log, and this needs one more")
        constant = sp.expand_log(sp.log(sp.factor_terms(coefficient))) + power * LOG
        return self.taylor(lambda j: sp.Rational((-1) ** (j + 1), j) if j else constant, self._relative(series))

    def vanishes(self, order: Order) -> bool:
        if order.power == -sp.oo:
            return True
        return next((sign for part in order if (sign := self.region.sign(part))), 0) < 0

    def exp(self, series: Series) -> Scaled:
        growing = tuple(term for term in series.terms if self._outgrows_log(term.order))
        if not all(map(self.vanishes, series.errors)):
            if growing and self.sign(growing[0].coefficient) < 0:  # half of the decay pays for all that is unknown
                return Scaled(Series((), (CONSTANT,)), Series.of(growing[0].coefficient / 2, growing[0].power))
            raise Cancelled("an exponent is not known up to terms that vanish, so its exponential has no leading term")
        rest = series.terms[len(growing) :]
        small = Series(tuple(term for term in rest if term.power != 0), series.errors)
        scale = self._exp_of_logs(dict(rest).get(sp.S.Zero, sp.S.Zero))
        return Scaled(self.multiply(scale, self.taylor(lambda j: 1 / sp.factorial(j), small)), Series(growing))

    def _outgrows_log(self, order: Order) -> bool:
        return (self.region.sign(order.power) or self.region.sign(order.logs - 1)) > 0

    def _exp_of_logs(self, exponent: sp.Expr) -> Series:
        """exp(c + p·LOG + q·log LOG), as one term."""
        if not exponent.has(LOG):
            return Series.of(sp.exp(exponent))
        exponent = sp.expand(exponent)
        power, logs = exponent.coeff(LOG), exponent.coeff(sp.log(LOG))
        constant = normal(exponent - power * LOG - logs * sp.log(LOG))
        if sp.Tuple(power, logs, constant).has(LOG):
            shown = self.limit.term(SeriesTerm(sp.S.Zero, exponent))
            raise Unsupported(f"exp({shown}) is not a product of powers and logarithms of {self.limit.variable}")
        return Series.of(sp.exp(constant) * LOG**logs, power)

    def exact_sum(self, *exponents: Series) -> Series:
        return replace(self, keep=MAX_TERMS).add(*exponents)

    def times(self, series: Series, factor: sp.Expr) -> Series:
        """An exact series times a constant, with none of its terms dropped."""
        return Series(tuple(SeriesTerm(power, normal(factor * coefficient)) for power, coefficient in series.terms))

    def compare(self, first: Series, second: Series) -> int:
        """The sign of the difference of two exponents."""
        if first == second:
            return 0
        gap = self.exact_sum(first, self.times(second, -sp.S.One))
        return self.sign(gap.lead.coefficient) if gap.terms else 0

    def add_scaled(self, parts: Iterable[Scaled]) -> Scaled:
        """Beside the largest exponential, the others are smaller than every power."""
        parts = [part for part in parts if part.series != ZERO]
        if not parts:
            return Scaled(ZERO)
        top = reduce(lambda x, y: y if self.compare(y, x) > 0 else x, (part.exponent for part in parts))
        smaller = [part for part in parts if self.compare(part.exponent, top) < 0]
        total = self.add(*(part.series for part in parts if part not in smaller))
        if not smaller:
            return Scaled(total, top)
        return self.add_scaled(smaller) if total == ZERO else Scaled(self.add(total, NEGLIGIBLE), top)

    def multiply_scaled(self, first: Scaled, second: Scaled) -> Scaled:
        exponent = self.exact_sum(first.exponent, second.exponent) if second.exponent.terms else first.exponent
        return Scaled(self.multiply(first.series, second.series), exponent)

    def in_powers(self, scaled: Scaled) -> Series:
        """The same as a plain series, which an exponential that grows does not have."""
        if not scaled.exponent.terms or scaled.series == ZERO:
            return scaled.series
        if self.sign(scaled.exponent.lead.coefficient) < 0:
            return NEGLIGIBLE
        growth = self.limit.expr(scaled.exponent)
        raise Unsupported(f"exp({growth}) grows faster than every power of {self.limit.variable}")
