"""Signs of formulas in a second variable, which runs over a range: the index of a sum, or an unknown."""

from dataclasses import dataclass, field, fields, replace
from functools import lru_cache

import sympy as sp

from asymptotics.engine.algebra import factors
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.series.formulas import Expander
from asymptotics.engine.series.terms import Limit

MAX_DERIVATIVES = 2
# Constants bind variables of their own, which no substitution for a running one can reach.
_RUNNING, _BOUND = ([sp.Dummy(name, positive=True) for name in "xyzvwtqjlm"] for _ in range(2))
_POSITIVE = (sp.exp, sp.cosh, sp.erfc)
_SIGN_OF_ARGUMENT = (sp.tanh, sp.atan, sp.sinh, sp.asinh, sp.erf)
_POSITIVE_WITH_ARGUMENT = (sp.gamma, sp.besselk, sp.besseli, sp.expint, sp.uppergamma, sp.lowergamma)


class ChangesSign(Unsupported):
    """A formula is not shown to keep one sign over a range."""


def fresh(expr: sp.Basic) -> sp.Symbol:
    """A running variable that `expr` does not use. It is the same at every call, so that the caches serve."""
    return _unused(_RUNNING, expr.atoms(sp.Symbol))


def bound(expr: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, sp.Symbol]:
    """`expr` in a variable for a constant to bind, and that variable. Equal integrals get the same one, and cancel."""
    name = _unused(_BOUND, expr.atoms(sp.Symbol) - {variable})
    return expr.xreplace({variable: name}), name


def _unused(family: list[sp.Symbol], used: set[sp.Symbol]) -> sp.Symbol:
    taken = {item.name for item in used}
    return next((item for item in family if item.name not in taken), sp.Dummy(positive=True))


@dataclass(frozen=True)
class End:
    """An end of a range: 0, ∞ or a point between. `inward` is 1 at a lower end and −1 at an upper one."""

    place: sp.Expr
    inward: int

    def approach(self, expr: sp.Expr, variable: sp.Symbol, outer: Expander) -> tuple[sp.Expr, Expander]:
        """A formula and an expander whose limit is this end. At a finite end, the variable is the distance from it."""
        if self.place == sp.oo:
            return expr, replace(outer, limit=Limit(variable))
        moved = expr.xreplace({variable: self.place + self.inward * variable})
        return moved, replace(outer, limit=Limit(variable, -1))

    def sign(self, expr: sp.Expr, variable: sp.Symbol, outer: Expander) -> int:
        """The sign of `expr` just inside the end."""
        moved, near = self.approach(expr, variable, outer)
        return near.sign(near.leading(moved).series.lead.coefficient)


ORIGIN, INFINITY = End(sp.S.Zero, 1), End(sp.oo, -1)


@dataclass(frozen=True)
class Along(Region):
    """A region in which `variable` also runs between two ends. It is never cut along that variable."""

    outer: Expander = field(kw_only=True)
    variable: sp.Symbol = field(kw_only=True)
    ends: tuple[End, End] = field(kw_only=True)

    @classmethod
    def of(cls, outer: Expander, variable: sp.Symbol, ends: tuple[End, End] = (ORIGIN, INFINITY)) -> "Along":
        cuts = {item.name: getattr(outer.region, item.name) for item in fields(Region)}
        return cls(**cuts, outer=replace(outer, keep=1), variable=variable, ends=ends)

    @classmethod
    def eventually(cls, outer: Expander) -> "Along":
        """The region in which the variable of a limit is a parameter, close to that limit."""
        end = INFINITY if outer.limit.direction > 0 else ORIGIN
        return cls.of(outer, outer.limit.variable, (end, end))

    def sign(self, expr: sp.Expr) -> int:
        return _sign(self, expr, MAX_DERIVATIVES) if expr.has(self.variable) else self.outer.region.sign(expr)


@lru_cache(maxsize=16384)
def _sign(along: Along, expr: sp.Expr, derivatives: int) -> int:
    if along.variable not in expr.free_symbols:
        return along.outer.region.sign(expr)
    if expr.is_positive:
        return 1
    constant, parts = factors(along.resolve(expr))
    signs = (_factor_sign(along, part, derivatives) ** abs(count) for part, count in parts)
    return int(sp.sign(constant) * sp.Mul(*signs))


def _factor_sign(along: Along, part: sp.Expr, derivatives: int) -> int:
    def sign(expr: sp.Expr) -> int:
        return _sign(along, expr, derivatives)

    if along.variable not in part.free_symbols or part.is_positive:
        return sign(part)
    if part.has(LOG) and part.is_polynomial(LOG):
        return sign(sp.LC(part, LOG))
    if along.ends[0] == along.ends[1]:
        return along.ends[0].sign(part, along.variable, along.outer)
    if part.is_Mul:
        return int(sp.Mul(*map(sign, part.args)))
    if isinstance(part, _POSITIVE) or (part.is_Pow and sign(part.base) > 0):
        return 1
    if isinstance(part, _POSITIVE_WITH_ARGUMENT) and sign(part.args[-1]) > 0:
        return 1
    if isinstance(part, (sp.log, *_SIGN_OF_ARGUMENT)):
        return sign(part.args[0] - 1 if isinstance(part, sp.log) else part.args[0])
    if isinstance(part, sp.Sum | sp.Integral) and len(part.limits) == 1:
        index, low, high = part.limits[0]
        inner = Along.of(replace(along.outer, region=along), index, (End(low, 1), End(high, -1)))
        return inner.sign(part.function)
    if part.is_Add and len(signs := {along.known_sign(term) for term in part.args}) == 1 and None not in signs:
        return sign(part.args[0])
    return _between_ends(along, part, derivatives)


def _between_ends(along: Along, part: sp.Expr, derivatives: int) -> int:
    """A formula keeps the sign that it has at both ends if it is monotonic, or is a polynomial with no root there."""
    low, high = (end.sign(part, along.variable, along.outer) for end in along.ends)
    if low == high:
        places = [end.place for end in along.ends]
        if part.is_polynomial() and part.free_symbols == {along.variable} and all(x.is_comparable for x in places):
            polynomial = sp.Poly(part, along.variable)
            if polynomial.domain.is_ZZ and not any(places[0] < x < places[1] for x in polynomial.real_roots()):
                return low
        elif derivatives:
            try:
                _sign(along, part.diff(along.variable), derivatives - 1)
                return low
            except ChangesSign:
                pass
    shown = part.xreplace({along.variable: sp.Symbol(along.variable.name)})
    raise ChangesSign(f"{shown} {'may change' if low == high else 'changes'} sign as {along.variable.name} runs")
