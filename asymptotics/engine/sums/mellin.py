"""A function f(x), known through its Mellin transform ∫ x^(s−1) f(x) dx and the poles of that transform."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from asymptotics.engine.algebra import rational
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.sums.laurent import laurent

S = sp.Dummy("s")
_ZERO, _ONE = sp.S.Zero, sp.S.One


class Poles(NamedTuple):
    """start, start + step, … away from the strip of convergence. A step of zero means one pole."""

    start: sp.Expr
    step: sp.Expr


@dataclass(frozen=True)
class Kernel:
    """Poles on the right (side 1) give f at large x, and those on the left (side −1) at small x.

    A kernel that lists no poles serves for integrals alone.
    """

    transform: sp.Expr
    left: tuple[Poles, ...] = ()
    right: tuple[Poles, ...] = ()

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
