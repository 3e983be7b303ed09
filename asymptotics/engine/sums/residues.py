"""The expansion of Σ_k k^-p (log k)^m f(y k^-b) in its scale y.

The sum is the inverse Mellin transform of f*(s) y^-s ζ(p − bs). Each pole of f* gives a zeta value, and the pole of
ζ gives the integral over k. With p shifted by a small η, the m-th Laurent coefficient in η of each term accounts at
once for (log k)^m, for colliding poles, and for pieces that diverge alone but not together.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy as sp

from asymptotics.engine.algebra import monomial, rational
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.series import SPARE_TERMS, Expander, Limit, Order, Series, SeriesTerm
from asymptotics.engine.sums.laurent import derivative, log_zeta
from asymptotics.engine.sums.mellin import CUTOFF, Kernel, Poles, S
from asymptotics.engine.sums.summands import Piece, Splitter


@dataclass(frozen=True)
class SumExpander(Expander):
    """Series arithmetic that also expands sums over k = 1…∞."""

    def expand(self, expr: sp.Expr, known: Mapping[sp.Expr, Series] | None = None) -> Series:
        if not isinstance(expr, sp.Sum):
            return super().expand(expr, known)
        if expr.free_symbols & set(known or ()) or [item[1:] for item in expr.limits] != [(1, sp.oo)]:
            raise Unsupported(f"{expr} is not a single sum over k = 1…∞ in {self.limit.variable} alone")
        index = expr.variables[0]
        pieces = Splitter(index, self.limit.variable, self.region).pieces(expr.function)
        _require_convergence(pieces, index, self.region)
        return self.add(*(self.multiply(self.expand(piece.weight), self._piece(piece)) for piece in pieces))

    def _zeta(self, z: sp.Expr, logs: int) -> sp.Expr:
        self.region.sign(z - 1)  # the pole is a regime of its own
        return log_zeta(rational(z), logs)

    def _scale(self, piece: Piece) -> SeriesTerm:
        found = monomial(piece.scale, self.limit.variable)
        if found is None or self.region.sign(found[1]) == 0:
            raise Unsupported(
                f"unsupported summand: the scale of f, {piece.scale}, has to be a power of {self.limit.variable}"
                f"; write a second scale as a multiple, such as c {self.limit.variable}"
            )
        return SeriesTerm(self.limit.direction * found[1], found[0])

    def _piece(self, piece: Piece) -> Series:
        kernel, steepness = piece.kernel, piece.steepness
        if kernel is None:
            return Series.of(self._zeta(piece.decay, piece.logs))
        power, constant = self._scale(piece)
        side, log_scale = self.region.sign(power), sp.expand_log(sp.log(constant)) + power * LOG
        poles, later = kernel.poles(side, self.keep, self.region)
        terms = []
        for pole in poles:
            total = sum(
                value * sp.binomial(i, j) * steepness**j * (-log_scale) ** (i - j)
                * self._zeta(piece.decay - steepness * pole, piece.logs + j)
                for i, value in kernel.local(side, pole).items()
                for j in range(i + 1)
            )  # fmt: skip
            terms.append(SeriesTerm(-power * pole, total * self.region.power(constant, -pole)))
        if all(_trivial_zeros(piece, kernel, side, family) for family in later):
            later = []
        errors = [Order(rational(-power * start), _logs(kernel, side, start)) for start, _ in later]
        centre = rational((piece.decay - 1) / steepness)
        if side > 0 and all(self.region.sign(centre - start) <= 0 for start, _ in later):
            integral = self._integral(kernel, centre, steepness, piece.logs, log_scale)
            terms.append(SeriesTerm(-power * centre, integral * self.region.power(constant, -centre)))
        return self.collect(terms, errors or [Order(-sp.oo)])

    def _integral(self, kernel: Kernel, centre: sp.Expr, steepness: sp.Expr, logs: int, log_scale: sp.Expr) -> sp.Expr:
        for side in (-1, 1):  # asking on which side of each pole the centre lies pins any collision
            count = 1
            while len(poles := kernel.poles(side, count, self.region)[0]) == count:
                if side * self.region.sign(centre - poles[-1]) <= 0:
                    break
                count += 1
        shifted = kernel.transform.subs(S, centre + S / steepness) * sp.exp(-S * log_scale / steepness)
        return derivative(shifted, S, logs) / steepness

    def beyond_all_orders(self, total: sp.Sum) -> sp.Expr:
        """A bound on what is left of a sum whose series ends."""
        pieces = Splitter(total.variables[0], self.limit.variable, self.region).pieces(total.function)
        bounds = {self._saddle_bound(piece, piece.kernel) for piece in pieces if piece.kernel}
        faint = any(piece.weight.has(sp.exp) and piece.weight.has(self.limit.variable) for piece in pieces)
        return self.limit.bound([Order(-sp.oo)]) if faint else sp.Add(*bounds)

    def _saddle_bound(self, piece: Piece, kernel: Kernel) -> sp.Expr:
        """By Stirling, the Mellin integrand is (s/e)^(As) (B e^(iπκ)/y)^s, whose saddle point gives the rate.

        Half of that rate is claimed, which absorbs the powers of y in front.
        """
        unknown, b = self.limit.bound([Order(-sp.oo)]), piece.steepness
        if self.region.sign(self._scale(piece).power) < 0:
            return sp.exp(-1 / (2 * piece.scale)) if kernel == CUTOFF else unknown
        growth, size, turn = b, (b / (2 * sp.pi)) ** b, -b / 2
        for base, count in (factor.as_base_exp() for factor in sp.Mul.make_args(kernel.transform) if factor.has(S)):
            if not isinstance(base, sp.gamma) or not (slope := base.args[0].diff(S)).is_number:
                return unknown
            growth, size = growth + count * slope, size * abs(slope) ** (count * slope)
            turn += count * max(-slope, 0)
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


def _far_tail(piece: Piece, tail: Expander) -> Series:
    """The summand at large k. Here LOG is log k."""
    weight = piece.weight * LOG**piece.logs
    if piece.kernel is None:
        return Series.of(weight, -piece.decay)
    poles, later = piece.kernel.poles(-1, tail.keep, tail.region)
    inverse_log = piece.steepness * LOG - sp.log(piece.scale)
    terms = [
        SeriesTerm(piece.steepness * pole - piece.decay, weight * value * piece.scale**-pole * inverse_log**i)
        for pole in poles
        for i, value in piece.kernel.local(-1, pole).items()
    ]
    return tail.collect(terms, [Order(rational(piece.steepness * start - piece.decay)) for start, _ in later])


def _require_convergence(pieces: list[Piece], index: sp.Symbol, region: Region) -> None:
    for keep in range(1, 2 * SPARE_TERMS):
        tail = Expander(Limit(index), region, keep)
        parts = [_far_tail(piece, tail) for piece in pieces]
        if all(region.known_sign(order.power + 1) == -1 for part in parts for order in part.size):
            return
        total = replace(tail, keep=1).add(*parts)
        if all(region.sign(order.power + 1) < 0 for order in total.size):
            return
        if total.terms:
            raise Divergent(
                f"the sum diverges: at large {index} its terms go as {index}^({total.lead.power}), "
                f"and they must fall faster than 1/{index}"
            )
    raise Unsupported(f"too many terms cancel at large {index} to tell whether the sum converges; simplify the summand")
