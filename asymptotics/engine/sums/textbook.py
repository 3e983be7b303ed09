"""The expansion of Σ_k k^-p (log k)^m f(y k^-b) in its scale y.

The sum is the inverse Mellin transform of f*(s) y^-s ζ(p − bs). Each pole of f* gives a zeta value, and the pole of
ζ gives the integral over k. With p shifted by a small η, the m-th Laurent coefficient in η of each term accounts at
once for (log k)^m, for colliding poles, and for pieces that diverge alone but not together.
"""

from dataclasses import dataclass
from itertools import count, islice

import sympy as sp

from asymptotics.engine.algebra import monomial, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.series import SPARE_TERMS, Expander, Limit, Order, Series, SeriesTerm
from asymptotics.engine.series.functions import log_zeta
from asymptotics.engine.series.ranges import Along
from asymptotics.engine.sums.finite_parts import over_all_scales, require_convergence
from asymptotics.engine.sums.mellin import CUTOFF, Kernel, Poles, S
from asymptotics.engine.sums.summands import Piece, Splitter, Untabled


@dataclass(frozen=True)
class Textbook:
    """A sum from a fixed start to ∞, whose pieces have transforms with listed poles. `of` raises Untabled otherwise."""

    total: sp.Sum
    expander: Expander
    pieces: list[Piece]

    @classmethod
    def of(cls, total: sp.Expr, expander: Expander) -> "Textbook":
        index, start, stop = total.limits[0]
        variable = expander.limit.variable
        if not isinstance(total, sp.Sum) or stop != sp.oo or start.has(variable) or not start.is_positive:
            raise Untabled("the sum does not run from a fixed start to infinity")
        found = cls(total, expander, Splitter(index, variable, Along.eventually(expander)).pieces(total.function))
        for piece in found.pieces:
            if piece.kernel is not None:
                scale = monomial(piece.scale, variable)
                if not (piece.kernel.left or piece.kernel.right) or not scale or expander.region.sign(scale[1]) == 0:
                    raise Untabled(f"the scale {piece.scale} is no power of {variable}, or its poles are not listed")
        return found

    @property
    def region(self) -> Region:
        return self.expander.region

    @property
    def limit(self) -> Limit:
        return self.expander.limit

    def series(self) -> Series:
        expander = self.expander
        if any(self.region.known_sign(_tail_power(piece) + 1) != -1 for piece in self.pieces):
            require_convergence(self.total, expander)
        parts = (expander.multiply(expander.expand(piece.weight), self._piece(piece)) for piece in self.pieces)
        return expander.add(*parts)

    def _zeta(self, z: sp.Expr, logs: int) -> sp.Expr:
        self.region.sign(z - 1)  # the pole is a regime of its own
        return log_zeta(rational(z), logs, self.total.limits[0][1])

    def _scale(self, piece: Piece) -> SeriesTerm:
        constant, power = monomial(piece.scale, self.limit.variable) or (piece.scale, 0)
        return SeriesTerm(self.limit.direction * power, constant)

    def _piece(self, piece: Piece) -> Series:
        kernel, steepness = piece.kernel, piece.steepness
        if kernel is None:
            return Series.of(self._zeta(piece.decay, piece.logs))
        power, constant = self._scale(piece)
        side, log_scale = self.region.sign(power), sp.expand_log(sp.log(constant)) + power * LOG
        poles, later = kernel.poles(side, self.expander.keep, self.region)
        terms = []
        for pole in poles:
            total = sum(
                value * sp.binomial(i, j) * steepness**j * (-log_scale) ** (i - j)
                * self._zeta(piece.decay - steepness * pole, piece.logs + j)
                for i, value in kernel.local(side, pole).items()
                for j in range(i + 1)
            )  # fmt: skip
            terms.append(SeriesTerm(-power * pole, total * self.region.power(constant, -pole)))
        if self.total.limits[0][1] == 1 and all(_trivial_zeros(piece, kernel, side, family) for family in later):
            later = []
        errors = [Order(rational(-power * start), _logs(kernel, side, start)) for start, _ in later]
        centre = rational((piece.decay - 1) / steepness)
        if side > 0 and all(self.region.sign(centre - start) <= 0 for start, _ in later):
            integral = over_all_scales(kernel, centre, steepness, piece.logs, log_scale, self.region)
            terms.append(SeriesTerm(-power * centre, integral * self.region.power(constant, -centre)))
        return self.expander.collect(terms, errors or [Order(-sp.oo)])

    def beyond_all_orders(self) -> sp.Expr:
        """A bound on what is left of a sum whose series ends."""
        bounds = {self._saddle_bound(piece, piece.kernel) for piece in self.pieces if piece.kernel}
        faint = any(piece.weight.has(sp.exp) and piece.weight.has(self.limit.variable) for piece in self.pieces)
        return self.limit.bound([Order(-sp.oo)]) if faint else sp.Add(*bounds)

    def first_summands(self, terms: int) -> tuple[sp.Expr, sp.Expr]:
        """With exp(−r k^b) in every piece, each term of the sum swamps the next."""
        shapes = {(piece.kernel, piece.scale, piece.steepness) for piece in self.pieces}
        if len(shapes) > 1 or self.pieces[0].kernel != CUTOFF or any(item.weight.has(sp.exp) for item in self.pieces):
            raise Unsupported(
                "the sum is smaller than every power, and has more than one exponential; expand each apart"
            )
        index, start, _ = self.total.limits[0]
        summands = (self.total.function.subs(index, start + step) for step in count())
        first = list(islice((term for term in summands if term != 0), terms + 1))
        return sp.Add(*first[:terms]), sp.factor_terms(first[terms]).as_independent(self.limit.variable, as_Add=False)[
            1
        ]

    def _saddle_bound(self, piece: Piece, kernel: Kernel) -> sp.Expr:
        """By Stirling, the Mellin integrand is (s/e)^(As) (B e^(iπκ)/y)^s, whose saddle point gives the rate.

        Half of that rate is claimed, which absorbs the powers of y in front.
        """
        unknown, b = self.limit.bound([Order(-sp.oo)]), piece.steepness
        if self.region.sign(self._scale(piece).power) < 0:
            return sp.exp(-1 / (2 * piece.scale)) if kernel == CUTOFF else unknown
        growth, size, turn = b, (b / (2 * sp.pi)) ** b, -b / 2
        for base, times in (factor.as_base_exp() for factor in sp.Mul.make_args(kernel.transform) if factor.has(S)):
            if not isinstance(base, sp.gamma) or not (slope := base.args[0].diff(S)).is_number:
                return unknown
            growth, size = growth + times * slope, size * abs(slope) ** (times * slope)
            turn += times * max(-slope, 0)
        if any(self.region.known_sign(growth + 2 * side * turn) != 1 for side in (-1, 1)):
            return unknown
        rate = growth * sp.cos(sp.pi * rational(turn / growth)) * size ** (-1 / growth)
        return sp.exp(-rate * piece.scale ** (1 / growth) / 2)


def _logs(kernel: Kernel, side: int, pole: sp.Expr) -> sp.Expr:
    return sp.Integer(max(kernel.local(side, pole), default=0))


def _trivial_zeros(piece: Piece, kernel: Kernel, side: int, family: Poles) -> bool:
    """Whether every pole of the family lands on a zero of ζ, at −2, −4, …"""
    first = rational(piece.decay - piece.steepness * family.start) / 2
    stride = rational(side * piece.steepness * family.step) / 2
    return bool(
        piece.logs == 0
        and first.is_Integer and first < 0 and stride.is_Integer and stride >= 0
        and not any(_logs(kernel, side, family.start + side * j * family.step) for j in range(SPARE_TERMS))
    )  # fmt: skip


def _tail_power(piece: Piece) -> sp.Expr:
    """The power of k with which a piece ends."""
    if piece.kernel is None:
        return -piece.decay
    return piece.steepness * piece.kernel.left[0].start - piece.decay if piece.kernel.left else -sp.oo
