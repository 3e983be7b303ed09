"""The phase of a formula while the frequency p ranges over the right half-plane. What has a phase is not zero."""

from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from asymptotics.engine.algebra import summands
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.series import Limit
from asymptotics.engine.series.ranges import Along, End
from asymptotics.engine.sums.expander import SumExpander


class Sector(NamedTuple):
    """`sign` times a number whose phase lies between `low` and `high` times that of p, which is at most π/2."""

    sign: int
    low: sp.Expr = sp.S.Zero
    high: sp.Expr = sp.S.Zero


@dataclass(frozen=True)
class Sectors:
    frequency: sp.Symbol
    region: Region

    def of(self, expr: sp.Expr) -> Sector | None:
        """None if no sector can be shown."""
        if self.frequency not in expr.free_symbols:
            return Sector(sign) if (sign := self.region.sign(expr)) else None
        if expr == self.frequency:
            return Sector(1, sp.S.One, sp.S.One)
        if expr.is_Add or expr.is_Mul:
            parts = [part for item in expr.args if (part := self.of(item)) is not None]
            if len(parts) < len(expr.args):
                return None
            signs, lows, highs = zip(*parts, strict=True)
            return Sector(int(sp.Mul(*signs)), sum(lows), sum(highs)) if expr.is_Mul else self._hull(parts)
        if isinstance(expr, sp.Sum | sp.Integral):
            found = self._inside(expr).of(expr.function)
            return found and self._hull([found])
        if expr.is_Pow and not expr.exp.has(self.frequency) and (base := self.of(expr.base)):
            return self._power(base, expr.exp)
        if isinstance(expr, sp.log) and (excess := self.of(expr.args[0] - 1)) and excess.sign > 0:
            return self._hull([excess, Sector(1)])  # log(1 + z) has a phase between 0 and that of z
        if isinstance(expr, sp.tanh | sp.atan) and self.on_the_right(expr.args[0], strictly=True):
            argument = self.of(expr.args[0]) or Sector(1)
            reach = self.region.largest([argument.high, -argument.low])
            return Sector(1, -reach, reach)
        return None

    def _power(self, base: Sector, exponent: sp.Expr) -> Sector | None:
        if not exponent.is_Integer and not (base.sign > 0 and self._within(base, 2, strictly=True)):
            return None
        low, high = base.low * exponent, base.high * exponent
        sign = base.sign ** abs(int(exponent)) if exponent.is_Integer else 1
        return Sector(sign, low, high) if self.region.sign(exponent) > 0 else Sector(sign, high, low)

    def _hull(self, parts: list[Sector]) -> Sector | None:
        """Terms of one sign whose phases span less than π cannot cancel."""
        low, high = -self.region.largest(-part.low for part in parts), self.region.largest(part.high for part in parts)
        agree = len({part.sign for part in parts}) == 1
        return Sector(parts[0].sign, low, high) if agree and self.region.sign(high - low - 2) < 0 else None

    def _within(self, sector: Sector, reach: int, strictly: bool) -> bool:
        return all(self.region.sign(reach - edge) >= (1 if strictly else 0) for edge in (sector.high, -sector.low))

    def _inside(self, total: sp.Expr) -> "Sectors":
        index, low, high = total.limits[0]
        outer = SumExpander(Limit(self.frequency), self.region, 1)
        return Sectors(self.frequency, Along.of(outer, index, (End(low, 1), End(high, -1))))

    def on_the_right(self, expr: sp.Expr, strictly: bool = False) -> bool:
        """Whether the real part is never negative or, if `strictly`, is always positive."""
        sector = self.of(expr)
        return sector is not None and sector.sign > 0 and self._within(sector, 1, strictly)

    def constant_prevails(self, bracket: sp.Expr) -> bool:
        """Whether the constant outweighs all terms that could oppose it, as in a Volterra equation's 1 − K(p)."""
        constant, rest = sp.Add(*summands(bracket, {self.frequency})).as_independent(self.frequency, as_Add=True)
        side = self.region.sign(constant)
        opposing = [term for term in sp.Add.make_args(rest) if not self.on_the_right(side * term)]
        if not side or not all(map(self._largest_at_zero, opposing)):
            return False
        peaks = [term.xreplace({self.frequency: 0}) for term in opposing]
        margin = self.region.sign(side * constant - sp.Add(*(self.region.sign(peak) * peak for peak in peaks)))
        return margin > 0 or (margin == 0 and not rest.has(sp.exp))  # only a delay comes back to its peak

    def _largest_at_zero(self, expr: sp.Expr) -> bool:
        """Whether the modulus is nowhere larger than at p = 0."""
        if self.frequency not in expr.free_symbols:
            return self.region.sign(expr) != 0
        if expr.is_Mul:
            return all(map(self._largest_at_zero, expr.args))
        if isinstance(expr, sp.Sum | sp.Integral):
            return self._inside(expr)._largest_at_zero(expr.function)
        if isinstance(expr, sp.exp):
            return self.on_the_right(-expr.exp) and expr.exp.subs(self.frequency, 0) == 0
        if not expr.is_Pow or expr.exp.has(self.frequency) or self.region.sign(expr.exp) > 0:
            return False
        constant, rest = expr.base.as_independent(self.frequency, as_Add=True)
        return self.region.sign(constant) > 0 and self.on_the_right(rest) and rest.subs(self.frequency, 0) == 0
