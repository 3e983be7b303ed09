"""Asymptotic series in one variable, with symbolic exponents, logarithms and a remainder that is part of the value."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple, Self

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.tidying import tidy

MAX_TERMS = 40
SPARE_TERMS = 8
_ANALYTIC = (sp.exp, sp.sin, sp.cos, sp.tan, sp.atan, sp.sinh, sp.cosh, sp.tanh, sp.erf, sp.erfc, sp.gamma)


class Order(NamedTuple):
    """The size X^power (log X)^logs. A power of −∞ means smaller than every power."""

    power: sp.Expr
    logs: sp.Expr = sp.S.Zero

    def times(self, other: "Order") -> "Order":
        return Order(rational(self.power + other.power), self.logs + other.logs)

    def covers(self, other: "Order", region: Region) -> bool:
        """Whether `other` is O(self) throughout the region."""
        if -sp.oo in (self.power, other.power):
            return other.power == -sp.oo
        gap = region.known_sign(self.power - other.power)
        return gap == 1 or (gap == 0 and region.known_sign(self.logs - other.logs) in (0, 1))


class SeriesTerm(NamedTuple):
    """coefficient · X^power. The coefficient may hold LOG, so that all the logarithms of one power are one term."""

    power: sp.Expr
    coefficient: sp.Expr

    @property
    def order(self) -> Order:
        return Order(self.power, log_degree(self.coefficient))


def log_degree(expr: sp.Expr) -> sp.Expr:
    if not expr.has(LOG):
        return sp.S.Zero
    if expr.is_Pow:
        return log_degree(expr.base) * expr.exp
    if expr.is_Add or expr.is_Mul:
        return (sp.Max if expr.is_Add else sp.Add)(*map(log_degree, expr.args))
    return sp.S.One


@dataclass(frozen=True)
class Series:
    """Terms, largest first, plus O(errors). Errors that cannot be compared both survive."""

    terms: tuple[SeriesTerm, ...] = ()
    errors: tuple[Order, ...] = ()

    @classmethod
    def of(cls, coefficient: sp.Expr, power: sp.Expr = sp.S.Zero) -> "Series":
        return cls((SeriesTerm(rational(power), coefficient),) if coefficient != 0 else ())

    @property
    def lead(self) -> SeriesTerm:
        if not self.terms:
            raise Cancelled("every term that was computed cancels, so there is no leading term")
        return self.terms[0]

    @property
    def size(self) -> tuple[Order, ...]:
        return (self.lead.order,) if self.terms else self.errors

    @property
    def finished(self) -> bool:
        """Whether no further power can follow."""
        return all(error.power == -sp.oo for error in self.errors)

    def first(self, count: int) -> "Series":
        return Series(self.terms[:count], (self.terms[count].order,)) if len(self.terms) > count else self


class Cancelled(Unsupported):
    """Too few terms were kept to see past a cancellation."""


@dataclass(frozen=True)
class Limit:
    """X = variable^direction → ∞: the direction is 1 for a large variable and −1 for a small one.

    The symbols in `along` keep a fixed ratio to the variable.
    """

    variable: sp.Symbol
    direction: int = 1
    along: tuple[sp.Symbol, ...] = ()

    def term(self, term: SeriesTerm) -> sp.Expr:
        coefficient = term.coefficient.xreplace({LOG: self.direction * sp.log(self.variable)})
        return coefficient * self.variable ** rational(self.direction * term.power)

    def expr(self, series: Series) -> sp.Expr:
        return sp.Add(*map(self.term, series.terms))

    def bound(self, orders: Iterable[Order]) -> sp.Expr:
        large = self.variable**self.direction
        return sp.Add(
            *(
                sp.exp(-(sp.log(self.variable) ** 2))
                if power == -sp.oo
                else self.variable ** rational(self.direction * power) * sp.log(large) ** logs
                for power, logs in orders
            )
        )

    def order(self, term: sp.Expr) -> Order:
        """The inverse of `term` and `bound`, for one summand."""
        logs = {sp.log(self.variable): LOG, sp.log(1 / self.variable): LOG}
        found = monomial(term.xreplace(logs), self.variable)
        return SeriesTerm(rational(self.direction * found[1]), found[0]).order if found else Order(-sp.oo)


@dataclass(frozen=True)
class Expander:
    """Series arithmetic within one region, keeping `keep` terms of every intermediate result."""

    limit: Limit
    region: Region
    keep: int

    def deepen(self, compute: Callable[[Self], Series]) -> Series:
        """`keep` terms of what `compute` gives, with a sharp remainder, however many cancel on the way."""
        for depth in range(self.keep + 1, 2 * self.keep + SPARE_TERMS):
            try:
                series = compute(replace(self, keep=depth))
            except Cancelled:
                continue
            if len(series.terms) > self.keep or series.finished:
                return series.first(self.keep)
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
            if any(error.power != -sp.oo and self.region.sign(top - error.power) <= 0 for error in errors):
                break
            if (coefficient := normal(sp.Add(*like.pop(top)))) != 0:
                kept.append(SeriesTerm(top, coefficient))
        rest = [SeriesTerm(power, total).order for power, parts in like.items() if (total := sp.Add(*parts)) != 0]
        return Series(tuple(kept), self._pruned([*errors, *rest]))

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

    def power(self, series: Series, exponent: sp.Expr) -> Series:
        if exponent.is_Integer and 0 <= exponent <= 8:
            return reduce(self.multiply, [series] * int(exponent), Series.of(sp.S.One))
        lead = series.lead
        scale = Series.of(self.region.power(lead.coefficient, exponent), lead.power * exponent)
        binomial = self.taylor(lambda j: sp.ff(exponent, j) / sp.factorial(j), self._relative(series))
        return self.multiply(scale, binomial)

    def log(self, series: Series) -> Series:
        power, coefficient = series.lead
        if coefficient.has(LOG) or self.region.sign(coefficient) <= 0:
            raise Unsupported("the logarithm of a logarithm, or of a negative term, has no expansion here")
        base, exponent = tidy(coefficient).as_base_exp()
        constant = exponent * sp.log(base) + power * LOG
        return self.taylor(lambda j: sp.Rational((-1) ** (j + 1), j) if j else constant, self._relative(series))

    def _function(self, function: sp.FunctionClass, argument: Series) -> Series:
        if argument.terms and self.region.sign(argument.lead.power) > 0:
            if function is sp.exp and self.region.sign(argument.lead.coefficient) < 0:
                return Series((), (Order(-sp.oo),))
            raise Unsupported(f"{function} of a growing argument has no expansion in powers of {self.limit.variable}")
        centre = dict(argument.terms).get(sp.S.Zero, sp.S.Zero)
        if any(error.power != -sp.oo and self.region.sign(error.power) >= 0 for error in argument.errors):
            raise Cancelled(f"the limit of the argument of {function} is lost in a cancellation")
        if centre.has(LOG) or function(centre).has(sp.zoo):
            raise Unsupported(f"{function} is not analytic at the limit of its argument")
        x = sp.Dummy()
        small = Series(tuple(term for term in argument.terms if term.power != 0), argument.errors)
        return self.taylor(lambda j: function(x).diff(x, j).subs(x, centre) / sp.factorial(j), small)

    def compose(self, outer: Series, large: Series) -> Series:
        """Put the series `large` in the place of the large variable of `outer`."""
        known = {LOG: self.log(large)} if any(term.coefficient.has(LOG) for term in outer.terms) else {}
        parts = [self.multiply(self.expand(c, known), self.power(large, power)) for power, c in outer.terms]
        size = large.lead.order
        errors = [
            Order(power) if power == -sp.oo else Order(rational(power * size.power), logs + power * size.logs)
            for power, logs in outer.errors
        ]
        return self.add(*parts, Series((), tuple(errors)))

    def expand(self, expr: sp.Expr, known: Mapping[sp.Expr, Series] | None = None) -> Series:
        """The series of `expr`, given those of the symbols in `known`. `expr` must be resolved in the region."""
        known = known or {}
        if expr in known:
            return known[expr]
        moving = {self.limit.variable, *known}
        if not expr.free_symbols & moving:
            return Series.of(normal(expr))
        if expr == self.limit.variable:
            return Series.of(sp.S.One, sp.Integer(self.limit.direction))
        if expr.is_Add:
            return self.add(*(self.expand(term, known) for term in expr.args))
        if expr.is_Mul:
            constant, rest = expr.as_independent(*moving, as_Add=False)
            parts = [self.expand(factor, known) for factor in sp.Mul.make_args(rest)]
            return reduce(self.multiply, parts, Series.of(normal(constant)))
        if expr.is_Pow and not expr.exp.free_symbols & moving:
            return self.power(self.expand(expr.base, known), expr.exp)
        if isinstance(expr, sp.log):
            return self.log(self.expand(expr.args[0], known))
        if isinstance(expr, _ANALYTIC):
            return self._function(expr.func, self.expand(expr.args[0], known))
        raise Unsupported(f"{expr} has no expansion in powers and logarithms of {self.limit.variable} here")
