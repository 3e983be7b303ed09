"""A function f(x), known through its Mellin transform ∫ x^(s−1) f(x) dx and the poles of that transform."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp

from asymptotics.engine.algebra import rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.sums.laurent import laurent

S = sp.Dummy("s")
X = sp.Dummy("x", positive=True)
SEARCH_SECONDS = 5
_ENTIRE = (sp.uppergamma, sp.sin, sp.cos, sp.exp)
_ZERO, _ONE = sp.S.Zero, sp.S.One


class Poles(NamedTuple):
    """start, start + step, … away from the strip of convergence. A step of zero means one pole."""

    start: sp.Expr
    step: sp.Expr


@dataclass(frozen=True)
class Kernel:
    """Poles on the right (side 1) give f at large x, and those on the left (side −1) at small x."""

    transform: sp.Expr
    left: tuple[Poles, ...]
    right: tuple[Poles, ...]

    def poles(self, side: int, count: int, region: Region) -> tuple[list[sp.Expr], list[Poles]]:
        """The nearest `count` poles on one side, and what is left of each family."""
        families, found = list(self.right if side > 0 else self.left), list[sp.Expr]()
        while families and len(found) < count:
            found.append(rational(-side * region.largest(rational(-side * item.start) for item in families)))
            families = [
                Poles(rational(start + side * step), step) if start == found[-1] else Poles(start, step)
                for start, step in families
                if step != 0 or start != found[-1]
            ]
        return found, families

    def local(self, side: int, pole: sp.Expr) -> dict[int, sp.Expr]:
        """The c_i of the terms c_i x^-pole (−log x)^i that this pole gives to f."""
        return {i: -side * value / sp.factorial(i) for i, value in _principal_part(self.transform, pole).items()}


@lru_cache(maxsize=4096)
def _principal_part(transform: sp.Expr, pole: sp.Expr) -> dict[int, sp.Expr]:
    return {-1 - j: value for j, value in laurent(transform.subs(S, pole + S), S, -1).items()}


def binomial(power: sp.Expr) -> Kernel:
    """(1 + x)^-power."""
    return Kernel(sp.gamma(S) * sp.gamma(power - S) / sp.gamma(power), (Poles(_ZERO, _ONE),), (Poles(power, _ONE),))


DECAY = Kernel(sp.gamma(S), (Poles(_ZERO, _ONE),), ())  # exp(−x)
CUTOFF = Kernel(sp.gamma(-S), (), (Poles(_ZERO, _ONE),))  # exp(−1/x)
LOGARITHM = Kernel(-sp.gamma(S) * sp.gamma(-S), (Poles(-_ONE, _ONE),), (Poles(_ZERO, _ONE),))  # log(1 + x)


class _OutOfTime(BaseException):
    """Not an Exception, which sympy's search would catch and carry on."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """A profile hook works in any thread and on any system, unlike an alarm signal."""
    end, previous = time.process_time() + seconds, sys.getprofile()
    calls = 0

    def watch(frame: Any, event: str, _: Any) -> None:
        nonlocal calls
        calls += 1
        # An exception raised while a generator closes would be dropped, and the hook with it.
        if calls > 5000 and event == "call" and frame.f_code.co_name == "__new__":
            calls = 0
            if time.process_time() > end:
                raise _OutOfTime

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(previous)


@lru_cache(maxsize=256)
def _search(function: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    s = sp.Dummy("s")
    try:
        with _time_limit(SEARCH_SECONDS):
            found = sp.mellin_transform(function, X, s)
    except (_OutOfTime, NotImplementedError, ValueError):
        found = None
    if not isinstance(found, tuple) or found[2] not in (True, sp.true):
        raise Unsupported(f"unsupported summand: sympy finds no Mellin transform of {_named(function)}")
    return found[0].subs(s, S), *found[1]


def _named(function: sp.Expr) -> str:
    return f"f(x) = {function.xreplace({X: sp.Symbol('x')})}"


def searched(function: sp.Expr, region: Region) -> Kernel:
    """Any other f(X), if sympy finds its transform and the poles of that can be listed."""
    transform, lower, upper = _search(function)
    transform = sp.Mul(*map(_as_gammas, sp.Mul.make_args(transform)))
    # The contour may be moved past the poles only if the transform falls exponentially up the strip.
    sample = dict.fromkeys(transform.free_symbols - {S}, sp.Rational(11, 7))
    near, far = (abs(transform.subs(sample | {S: sp.Rational(1, 7) + height * sp.I}).evalf()) for height in (40, 80))
    if not far < 1e-6 * near:
        raise Unsupported(f"unsupported summand: {_named(function)} oscillates or has a kink, so poles miss part of it")
    # sympy's strip is not always right, so a split of the poles counts only if it reproduces f at both ends.
    stated = lower if lower.is_finite else sp.Min(upper, 0) - 1
    for edge in (stated, *(sp.Rational(j, 2) - sp.Rational(1, 100) for j in (0, 1, -1, 2, -2))):
        kernel = _split_at(edge, transform, function, region)
        if all(_reproduces(kernel, function, side, region) for side in (-1, 1)):
            return kernel
    raise Unsupported(f"unsupported summand: sympy's Mellin transform does not reproduce {_named(function)}")


def _split_at(edge: sp.Expr, transform: sp.Expr, function: sp.Expr, region: Region) -> Kernel:
    sides: dict[int, list[Poles]] = {-1: [], 1: []}
    for factor in sp.Mul.make_args(transform):
        for start, step in _poles_of(factor, function):
            heading = region.sign(step)
            while (side := 1 if region.sign(start - edge) > 0 else -1) == -heading:
                sides[side].append(Poles(start, _ZERO))
                start = rational(start + step)
            sides[side].append(Poles(start, heading * step))
    return Kernel(transform, tuple(sides[-1]), tuple(sides[1]))


def _reproduces(kernel: Kernel, function: sp.Expr, side: int, region: Region) -> bool:
    """Whether the nearest poles on one side give f far out on that side."""
    x, poles = sp.Integer(10) ** (12 * side), kernel.poles(side, 4, region)[0]
    series = sum(c * x**-pole * (-sp.log(x)) ** i for pole in poles for i, c in kernel.local(side, pole).items())
    sample = dict.fromkeys(function.free_symbols - {X}, sp.Rational(11, 7))
    exact, found = (sp.S(item).subs(sample).evalf(30, subs={X: x}) for item in (function, series))
    return bool(abs(exact - found) <= 1e-3 * abs(exact) + (0 if found else 1e-60))


def _as_gammas(factor: sp.Expr) -> sp.Expr:
    base, power = factor.as_base_exp()
    if not (isinstance(base, sp.sin | sp.cos) and power.is_negative):
        return factor
    turns = sp.expand(base.args[0] / sp.pi) + (sp.S.Half if isinstance(base, sp.cos) else 0)
    return (sp.pi / (sp.gamma(turns) * sp.gamma(1 - turns))) ** power


def _poles_of(factor: sp.Expr, function: sp.Expr) -> list[Poles]:
    """Here the step has a sign: the way in which the poles go on."""
    base, power = factor.as_base_exp()
    if not base.has(S):
        return []
    if isinstance(base, sp.gamma) and power.is_Integer:
        slope = base.args[0].diff(S)
        return [Poles(rational(-base.args[0].subs(S, 0) / slope), -1 / slope)] if power > 0 else []
    if base.is_polynomial(S) and sp.degree(base, S) == 1 and power.is_Integer:
        return [Poles(rational(-base.subs(S, 0) / base.diff(S)), _ZERO)] if power < 0 else []
    entire = all(isinstance(item, _ENTIRE) for item in base.atoms(sp.Function)) and not sp.denom(base.together()).has(S)
    if entire and power.is_positive:
        return []
    raise Unsupported(f"unsupported summand: the poles of the Mellin transform of {_named(function)} cannot be listed")
