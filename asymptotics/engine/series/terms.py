"""A series: terms in powers and logarithms of a large X, and the order of what they leave out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from asymptotics.engine.algebra import monomial, rational, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG, Region

HARMONIC = sp.Dummy("n", positive=True, integer=True)  # a sum over it is periodic in log X, and so of order one


class BigO(sp.Function):
    """In a formula, an unknown term that is at most of the size of its argument."""

    nargs = 1


class Order(NamedTuple):
    """The size X^power (log X)^logs (log log X)^loglogs. A power of −∞ means smaller than every power."""

    power: sp.Expr
    logs: sp.Expr = sp.S.Zero
    loglogs: sp.Expr = sp.S.Zero

    def times(self, other: "Order") -> "Order":
        if -sp.oo in (self.power, other.power):
            return Order(-sp.oo)
        return Order(rational(self.power + other.power), self.logs + other.logs, self.loglogs + other.loglogs)

    def covers(self, other: "Order", region: Region) -> bool:
        """Whether `other` is O(self) throughout the region."""
        if -sp.oo in (self.power, other.power):
            return other.power == -sp.oo
        for own, theirs in zip(self, other, strict=True):
            if (gap := region.known_sign(own - theirs)) != 0:
                return gap == 1
        return True


class SeriesTerm(NamedTuple):
    """coefficient · X^power. The coefficient may hold LOG, so that all the logarithms of one power are one term."""

    power: sp.Expr
    coefficient: sp.Expr

    @property
    def order(self) -> Order:
        return Order(self.power, *log_degrees(self.coefficient))


def is_periodic(expr: sp.Expr) -> bool:
    return isinstance(expr, sp.Sum) and expr.variables == [HARMONIC]


def log_degrees(expr: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The powers of log X and of log log X with which a coefficient grows."""
    if not expr.has(LOG) or is_periodic(expr):
        return sp.S.Zero, sp.S.Zero
    if isinstance(expr, sp.log):
        return sp.S.Zero, sp.S.One
    if expr.is_Pow:
        logs, loglogs = log_degrees(expr.base)
        return logs * expr.exp, loglogs * expr.exp
    if not (expr.is_Add or expr.is_Mul):
        return sp.S.One, sp.S.Zero
    parts = [log_degrees(item) for item in expr.args]
    if expr.is_Mul:
        return sp.Add(*(logs for logs, _ in parts)), sp.Add(*(loglogs for _, loglogs in parts))
    top = sp.Max(*(logs for logs, _ in parts))
    return top, sp.Max(*(loglogs for logs, loglogs in parts if not (top - logs).is_positive))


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


ZERO = Series()
ONE = Series.of(sp.S.One)
NEGLIGIBLE = Series((), (Order(-sp.oo),))


class Scaled(NamedTuple):
    """series · exp(exponent), where the exponent is exact and each of its terms grows."""

    series: Series
    exponent: Series = ZERO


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

    def power(self, exponent: sp.Expr) -> sp.Expr:
        """X^exponent."""
        return self.variable ** rational(self.direction * exponent)

    def term(self, term: SeriesTerm) -> sp.Expr:
        return term.coefficient.xreplace({LOG: self.direction * sp.log(self.variable)}) * self.power(term.power)

    def expr(self, series: Series) -> sp.Expr:
        """A series in 1/log X is written out term by term, and a polynomial in log X as one coefficient."""
        terms = [
            SeriesTerm(power, part)
            for power, whole in series.terms
            for part in (summands(whole, {LOG}) if whole.has(sp.log(LOG)) else [whole])
        ]
        return sp.Add(*map(self.term, terms))

    def bound(self, orders: Iterable[Order]) -> sp.Expr:
        log = sp.log(self.variable**self.direction)
        return sp.Add(
            *(
                sp.exp(-(sp.log(self.variable) ** 2))
                if power == -sp.oo
                else self.power(power) * log**logs * sp.log(log) ** loglogs
                for power, logs, loglogs in orders
            )
        )

    def order(self, term: sp.Expr) -> Order:
        """The inverse of `term` and `bound`, for one summand."""
        logs = {sp.log(self.variable): self.direction * LOG, sp.log(1 / self.variable): -self.direction * LOG}
        found = monomial(term.xreplace(logs), self.variable)
        return SeriesTerm(rational(self.direction * found[1]), found[0]).order if found else Order(-sp.oo)
