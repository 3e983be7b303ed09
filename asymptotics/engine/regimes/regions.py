"""Regions of parameter space, and computations that branch over them.

A computation asks its region for signs. Where the region does not decide one, `explore` cuts the region along that
boundary and starts the computation afresh in each piece, so no exponent is ever compared by guesswork.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import sympy as sp

from asymptotics.engine.algebra import factors, raised, rational
from asymptotics.engine.errors import Contradictory, Unsupported
from asymptotics.engine.evaluation.compiling import OPAQUE
from asymptotics.engine.evaluation.evaluator import Evaluator, measured
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.parsing import Condition
from asymptotics.engine.quantity import Quantity
from asymptotics.engine.regimes.feasibility import feasible

MAX_PIECES = 150
MAX_POLES = 4
LOG = sp.Dummy("log", positive=True)  # the logarithm of the large variable: larger than any parameter
Value = TypeVar("Value")


class Undecided(Exception):
    """This irreducible polynomial takes both signs in the region."""

    def __init__(self, boundary: sp.Expr) -> None:
        self.boundary = boundary


@dataclass(frozen=True)
class Region:
    """The points where each polynomial in `decisions` has its sign.

    An equality is used up by `pinned`, which eliminates one symbol. What is left is the open set on which every
    polynomial in `positive` is positive. An equality that can eliminate no symbol is kept in `curves`.
    """

    decisions: tuple[tuple[sp.Expr, int], ...] = ()
    pinned: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    positive: frozenset[sp.Expr] = frozenset()
    curves: frozenset[sp.Expr] = frozenset()

    @property
    def conditions(self) -> list[Condition]:
        return [(boundary, frozenset({sign})) for boundary, sign in self.decisions]

    def within(self, other: "Region") -> bool:
        """Whether the region lies inside another. It branches until that is so or not."""
        return all(self.sign(boundary) == sign for boundary, sign in other.decisions)

    def resolve(self, expr: sp.Basic) -> sp.Basic:
        """`expr` without the pinned symbols."""
        return expr.xreplace(dict(self.pinned)) if self.pinned else expr

    def sign(self, expr: sp.Expr) -> int:
        return (expr.p > 0) - (expr.p < 0) if expr.is_Rational else _sign(self, expr)

    def known_sign(self, expr: sp.Expr) -> int | None:
        """The sign if it is the same throughout the region. This never branches."""
        try:
            return self.sign(expr)
        except (Undecided, Unsupported):
            return None

    def signs(self, expr: sp.Expr) -> set[int]:
        """Every sign that `expr` takes in the region."""
        return {sign for _, sign in explore(lambda piece: piece.sign(expr), [self])}

    def largest(self, exprs: Iterable[sp.Expr]) -> sp.Expr:
        """The greatest of `exprs`, branching only between those that could be."""
        rivals: list[sp.Expr] = []
        for expr in exprs:
            if not any(self.known_sign(rival - expr) in (0, 1) for rival in rivals):
                rivals = [rival for rival in rivals if self.known_sign(expr - rival) != 1] + [expr]
        best = rivals[0]
        for rival in rivals[1:]:
            best = rival if self.sign(rival - best) > 0 else best
        return best

    def power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        """base^exponent, shared out over factors that are shown to be positive, so that powers can merge later."""
        if exponent.is_Integer:
            return base**exponent
        if self.sign(base) <= 0:
            raise Unsupported(f"({base})^({exponent}) is not a real number; check the signs")
        constant, parts = factors(base)
        primes = abs(constant).factors(limit=100).items()
        result = sp.Mul(*(raised(sp.Integer(prime), count * exponent) for prime, count in primes))
        for part, count in parts:
            inner, power = (self.sign(part) * part).as_base_exp()
            result *= raised(inner, rational(power * count * exponent))
        return result

    def where(self, expr: sp.Expr, signs: Iterable[int]) -> list["Region"]:
        """The pieces of the region in which `expr` has one of these signs."""
        signs = set(signs)
        try:
            return [self] if self.sign(expr) in signs else []
        except Undecided as fork:
            pieces = self.cut(fork.boundary, with_boundary=0 in signs)
        except ZeroDivisionError:
            return []
        return [part for piece in pieces for part in piece.where(expr, signs)]

    def cut(self, boundary: sp.Expr, with_boundary: bool = True) -> list["Region"]:
        below, above = (
            Region((*self.decisions, (boundary, side)), self.pinned, self.positive | {side * boundary}, self.curves)
            for side in (-1, 1)
        )
        return [below, *(self._on(boundary) if with_boundary else ()), above]

    def _on(self, boundary: sp.Expr) -> Iterator["Region"]:
        linear = [item for item in boundary.free_symbols if sp.degree(boundary, item) == 1]
        if not linear and len(boundary.free_symbols) == 1:
            return  # its roots are irrational, and no number that can be typed lands on one
        if not linear:
            yield Region((*self.decisions, (boundary, 0)), self.pinned, self.positive, self.curves | {boundary})
            return
        unknown = min(linear, key=lambda item: (not boundary.coeff(item).is_number, item.name))
        slope, offset = sp.Poly(boundary, unknown).all_coeffs()
        for piece in self.where(slope, {0}):
            yield from piece.where(offset, {0})
        for piece in self.where(slope, {-1, 1}):
            pin = {unknown: rational(-offset / slope)}
            pinned = (*((item, rational(value.xreplace(pin))) for item, value in piece.pinned), *pin.items())
            kept = [*sorted(piece.positive, key=sp.default_sort_key), *([unknown] if unknown.is_positive else [])]
            start = Region((*piece.decisions, (boundary, 0)), pinned, curves=piece.curves)
            yield from restrict([start], [(item, frozenset({1})) for item in kept])


EVERYWHERE = Region()


@lru_cache(maxsize=262144)
def _sign(region: Region, expr: sp.Expr) -> int:
    expr = region.resolve(expr)
    if expr.is_infinite and expr.is_extended_real:
        return int(sp.sign(expr))
    if expr.has(sp.zoo, sp.nan):
        raise ZeroDivisionError(f"a formula is singular where {region.pinned}")
    constant, parts = factors(expr)
    return int(sp.sign(constant) * sp.Mul(*(_factor_sign(region, part) ** abs(count) for part, count in parts)))


def _factor_sign(region: Region, part: sp.Expr) -> int:
    if isinstance(part, sp.Atom | Quantity) and part.is_positive:
        return 1
    if part in region.curves:
        return 0
    if isinstance(part, sp.Sum | sp.Integral):
        # Its variables count as positive parameters. sympy's own value of it is slow, and can be wrong.
        forwards = all(low.is_nonnegative and region.known_sign(high - low) == 1 for _, low, high in part.limits)
        if forwards and (sign := region.known_sign(part.function)) is not None:
            return sign
    if part.is_number and part.has(*OPAQUE):
        value, error = measured(part, Evaluator({}), 16)
        if abs(value) > 100 * error and not mp.im(value):
            return int(mp.sign(value))
    elif part.is_number:
        value = part.evalf(30)
        if value.is_comparable and value.is_real:
            return int(sp.sign(value))
    elif part.has(LOG):
        if part.is_polynomial(LOG):
            return region.sign(sp.LC(part, LOG))
    elif part.is_polynomial() and part.as_poly(*part.free_symbols).domain.is_ZZ:
        sides = [side for side in (-1, 1) if feasible(region.positive | {side * part})]
        if len(sides) == 2:
            raise Undecided(part)
        return sides[0]
    elif part.is_Add and (sign := _sign_by_zetas(region, part)):
        return sign
    elif part.is_Add and len(signs := {region.sign(term) for term in part.args}) == 1:
        return signs.pop()
    elif part.is_Add and len(part.args) == 2 and signs == {-1, 1} and not part.has(sp.log):
        gain, loss = sorted(part.args, key=region.sign, reverse=True)
        if any(not power.exp.is_number for power in part.atoms(sp.Pow, sp.exp)):  # 1 − 2^-b is b log 2 in sign
            return region.sign(sp.expand_log(sp.log(gain) - sp.log(-loss), force=True))
    elif part.is_Mul:
        return int(sp.Mul(*map(region.sign, part.args)))
    elif isinstance(part, sp.exp) or (part.is_Pow and region.sign(part.base) > 0):
        return 1
    elif isinstance(part, sp.log):
        return region.sign(part.args[0] - 1)
    elif isinstance(part, sp.gamma | sp.zeta) and region.sign(part.args[0] - int(isinstance(part, sp.zeta))) > 0:
        return 1
    elif isinstance(part, sp.gamma):
        for pole in range(MAX_POLES):  # Γ changes its sign at each of them
            if region.known_sign(part.args[0] + pole) == -1 and region.known_sign(part.args[0] + pole + 1) == 1:
                return (-1) ** (pole + 1)
    elif isinstance(part, sp.sin):
        turns = rational(part.args[0] / sp.pi)
        if region.known_sign(turns) == region.known_sign(1 - turns) == 1:
            return 1
    raise Unsupported(f"cannot decide the sign of {part}; give values for its parameters")


def _sign_by_zetas(region: Region, total: sp.Add) -> int | None:
    """The sign, if it follows from ζ(s) > 1 for s > 1."""
    calls = (item for item in total.atoms(sp.zeta) if len(item.args) == 1 and region.known_sign(item.args[0] - 1) == 1)
    above_one = {item: 1 + sp.Dummy(positive=True) for item in calls}
    return region.known_sign(total.xreplace(above_one)) if above_one else None


def restrict(regions: Iterable[Region], conditions: Iterable[Condition]) -> list[Region]:
    pieces = list(regions)
    for expr, signs in conditions:
        pieces = [part for piece in pieces for part in piece.where(expr, signs)]
    return pieces


def allowed(given: Iterable[Condition]) -> list[Region]:
    """The pieces of parameter space that meet the user's conditions."""
    pieces = restrict([Region()], given)
    if not pieces:
        raise Contradictory("the conditions contradict each other: no positive values of the symbols meet them all")
    return pieces


def explore(
    compute: Callable[[Region], Value], regions: Iterable[Region], wanted: Callable[[Region], bool] = bool
) -> list[tuple[Region, Value]]:
    """Run `compute` in every `wanted` piece into which its questions cut the regions."""
    waiting, done = list(regions)[::-1], []
    while waiting:
        region = waiting.pop()
        try:
            done.append((region, compute(region)))
        except Undecided as fork:
            waiting += filter(wanted, region.cut(fork.boundary)[::-1])
        if len(done) + len(waiting) > MAX_PIECES:
            raise Unsupported(f"there are over {MAX_PIECES} regimes; ask for fewer terms, or give more conditions")
    return done
