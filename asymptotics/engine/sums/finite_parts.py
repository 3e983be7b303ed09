"""Hadamard's finite part of an integral or a sum: its value once the powers that diverge at an open end are dropped.

It is in closed form where the table has one. Otherwise it is an integral or a sum that converges, left to be evaluated.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import sympy as sp
from sympy.integrals.rationaltools import ratint

from asymptotics.engine.algebra import factors, monomial, normal, rational, summands
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.series import Expander
from asymptotics.engine.series.functions import log_zeta
from asymptotics.engine.series.ranges import INFINITY, ORIGIN, Along, End, bound
from asymptotics.engine.series.terms import ZERO
from asymptotics.engine.sums.laurent import derivative
from asymptotics.engine.sums.mellin import Kernel, S
from asymptotics.engine.sums.summands import Piece, Splitter, Untabled

DEPTHS = (1, 2, 3, 4, 6, 9, 14, 21, 32)
MAX_DIVERGENCE = 60  # poles of one Gamma function that lie between a transform's strip and the point that is wanted
_POWER = sp.Dummy("p")


def require_convergence(total: sp.Expr, expander: Expander) -> None:
    """At fixed X, the terms must fall faster than 1/k at infinity, and an integrand must be integrable at its ends."""
    index, low, high = total.limits[0]
    kind = "sum" if isinstance(total, sp.Sum) else "integral"
    outer = replace(expander, region=Along.eventually(expander))
    for end in (End(high, -1), End(low, 1)):
        if kind == "sum" and end != INFINITY:
            continue
        moved, near = end.approach(total.function, index, outer)
        series, exponent = near.leading(moved)
        where = f"at large {index}" if end == INFINITY else f"at {index} = {end.place}"
        if near.compare(exponent, ZERO) > 0:
            raise Divergent(f"the {kind} diverges: its terms grow exponentially {where}")
        for power, logs, _ in series.size if exponent == ZERO else ():
            excess = -1 if power == -sp.oo else outer.region.sign(power + near.limit.direction)
            if excess < 0 and power.has(expander.limit.variable):
                margin = expander.leading(power + near.limit.direction).series
                if expander.vanishes(margin.lead.order):
                    raise Unsupported(
                        f"the {kind} only just converges {where} in this limit, so no power of {index} leads"
                    )
            if excess >= 0 and (not series.terms or (excess == 0 and outer.region.sign(logs + 1) < 0)):
                raise Unsupported(f"the {kind} converges {where} only by oscillation or by a logarithm, if at all")
            if excess >= 0:
                law = f"{index}^({rational(near.limit.direction * power)})" if end in (ORIGIN, INFINITY) else "a pole"
                need = f", and they must fall faster than 1/{index}" if end == INFINITY else ", which has no integral"
                raise Divergent(f"the {kind} diverges: {where} its terms go as {law}{need}")


def over_all_scales(
    kernel: Kernel, centre: sp.Expr, steepness: sp.Expr, logs: int, log_scale: sp.Expr, region: Region
) -> sp.Expr:
    """y^centre times the finite part of ∫ t^-p (log t)^logs f(y t^-b) dt from 0 to ∞, where centre = (p − 1)/b."""
    for factor in sp.Mul.make_args(kernel.transform):  # asking for these signs pins any collision with a pole
        base, power = factor.as_base_exp()
        if isinstance(base, sp.gamma) and base.has(S):
            argument = base.args[0].subs(S, centre)
            next((j for j in range(MAX_DIVERGENCE) if region.sign(argument + j) >= 0), None)
        elif isinstance(base, sp.zeta) and base.has(S):
            region.sign(base.args[0].subs(S, centre) - 1)
        elif power.is_negative and base.has(S):
            region.sign(base.subs(S, centre))
    shifted = kernel.transform.subs(S, centre + S / steepness) * sp.exp(-S * log_scale / steepness)
    return derivative(shifted, S, logs) / steepness


def geometric_sum(rate: sp.Expr, degree: int, start: sp.Expr) -> sp.Expr:
    """Σ k^degree exp(rate·k) from k = start, continued analytically."""
    if rate == 0:
        return log_zeta(sp.Integer(-degree), 0, start)
    return (sp.exp(_POWER * start) / (1 - sp.exp(_POWER))).diff(_POWER, degree).subs(_POWER, rate)


@dataclass(frozen=True)
class FiniteParts:
    """Finite parts of functions of `variable`, which do not hold the variable of the limit or its logarithm."""

    variable: sp.Symbol
    outer: Expander

    @property
    def region(self) -> Region:
        return self.outer.region

    def divergent(self, function: sp.Expr, end: End) -> list[tuple[sp.Expr, int, sp.Expr]]:
        """The power p, the power m of the logarithm and the c of each term c t^p (log t)^m with no integral there."""
        moved, near = end.approach(function, self.variable, self.outer)
        direction = near.limit.direction

        def diverges(power: sp.Expr) -> bool:
            return power != -sp.oo and self.region.sign(power + direction) >= 0

        for keep in DEPTHS:
            series = near.in_powers(near.leading(moved, least=keep))
            if not all(diverges(term.power) for term in series.terms) or not any(
                diverges(x.power) for x in series.errors
            ):
                break
        else:
            raise Unsupported(f"{function} oscillates, or diverges too fast, for its end to be taken off")
        terms = [term for term in series.terms if diverges(term.power)]
        if not all(term.coefficient.is_polynomial(LOG) for term in terms):
            raise Unsupported("a logarithm of the index may be raised to a positive whole power only")
        return [
            (rational(direction * power), logs, direction**logs * size)
            for power, coefficient in terms
            for (logs,), size in sp.Poly(coefficient, LOG).terms()
        ]

    def formula(self, terms: list[tuple[sp.Expr, int, sp.Expr]]) -> sp.Expr:
        return sp.Add(*(size * self.variable**power * sp.log(self.variable) ** logs for power, logs, size in terms))

    def unevaluated(self, kind: type[sp.Expr], function: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        function, name = bound(function, self.variable)
        return kind(function, (name, low, high))

    def pieces(self, function: sp.Expr) -> list[Piece]:
        """`function` as pieces with known transforms, or Untabled."""
        splitter = Splitter(self.variable, self.outer.limit.variable, self.region)
        try:
            return splitter.pieces(self._bracketed(function))
        except Untabled:
            roots = [item for item in function.atoms(sp.Pow) if item.base.is_Add and item.exp == sp.S.Half]
            if len(roots) != 1:
                raise
            return splitter.pieces(self._bracketed(sp.radsimp(function)))

    def _bracketed(self, function: sp.Expr) -> sp.Expr:
        """`function` factored, but not so far as to split 1 + t³."""
        constant, parts = factors(function)
        powers = defaultdict(list)
        for part, count in parts:
            base, power = (part**count).as_base_exp()
            if base.is_Add and base.has(self.variable) and not (power.is_Integer and power > 0):
                powers[power].append(base)
            else:
                constant *= part**count
        for power, bases in powers.items():
            joined = sp.expand(sp.Mul(*bases))
            split = len(joined.args) == 2 or any(len(base.args) > 2 for base in bases)
            constant *= joined**power if split else sp.Mul(*(base**power for base in bases))
        return constant

    def integral(self, function: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        try:
            pieces = self.pieces(function)
            if (low, high) == (0, sp.oo) or not any(piece.kernel for piece in pieces):
                value = sp.Add(*(self._piece(piece, low, high) for piece in pieces))
                if not value.has(sp.meijerg, sp.Subs):
                    return value
        except Unsupported:  # no closed form, so the integral itself will do
            pass
        weight, function = sp.factor_terms(self._bracketed(function)).as_independent(self.variable, as_Add=False)
        return weight * self._subtracted(function, low, high)

    def _piece(self, piece: Piece, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        if piece.kernel is None:
            return piece.weight * self._of_power(-piece.decay, piece.logs, low, high)
        centre, log_scale = rational((piece.decay - 1) / piece.steepness), sp.expand_log(sp.log(piece.scale))
        value = over_all_scales(piece.kernel, centre, piece.steepness, piece.logs, log_scale, self.region)
        return piece.weight * value * self.region.power(piece.scale, -centre)

    def _of_power(self, power: sp.Expr, logs: int, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        def primitive(place: sp.Expr) -> sp.Expr:
            if place in (0, sp.oo):
                return sp.S.Zero
            if self.region.sign(power + 1) == 0:
                return sp.log(place) ** (logs + 1) / (logs + 1)
            parts = (sp.ff(logs, j) * sp.log(place) ** (logs - j) / (-power - 1) ** j for j in range(logs + 1))
            return self.region.power(place, power + 1) * sp.Add(*parts) / (power + 1)

        return primitive(high) - primitive(low)

    def _subtracted(self, function: sp.Expr, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        if (primitive := self._primitive(function)) is not None:
            return self._constant_at(primitive, End(high, -1)) - self._constant_at(primitive, End(low, 1))
        open_ends = [end for end in (End(low, 1), End(high, -1)) if end in (ORIGIN, INFINITY)]
        terms = [term for end in open_ends for term in self.divergent(function, end)]
        if len(open_ends) == 2 and any(power == -1 for power, _, _ in terms):  # 1/t has no integral at either end
            return self._subtracted(function, low, sp.S.One) + self._subtracted(function, sp.S.One, high)
        taken = sp.Add(*(size * self._of_power(power, logs, low, high) for power, logs, size in terms))
        return taken + self.unevaluated(sp.Integral, function - self.formula(terms), low, high)

    def _primitive(self, function: sp.Expr) -> sp.Expr | None:
        """Of a rational function with numbers for coefficients, if logarithms and arctangents give it."""
        if function.free_symbols != {self.variable} or not function.is_rational_function():
            return None
        if function.atoms(sp.NumberSymbol, sp.Function) or any(
            not item.exp.is_Integer for item in function.atoms(sp.Pow)
        ):
            return None
        brackets = [base for base, _ in sp.factor_list(sp.denom(function))[1]]
        if all(base.is_positive and sp.degree(base) <= 2 for base in brackets):
            return ratint(function, self.variable)
        return None

    def _constant_at(self, primitive: sp.Expr, end: End) -> sp.Expr:
        if end not in (ORIGIN, INFINITY):
            return primitive.subs(self.variable, end.place)
        moved, near = end.approach(primitive, self.variable, self.outer)
        for keep in DEPTHS:
            series = near.in_powers(near.leading(moved, least=keep))
            if all(map(near.vanishes, series.errors)):
                return dict(series.terms).get(sp.S.Zero, sp.S.Zero).subs(LOG, 0)
        raise Unsupported(f"{primitive} diverges too fast for its end to be taken off")

    def sum(self, function: sp.Expr, start: sp.Expr, stop: sp.Expr) -> sp.Expr:
        weight, function = sp.factor_terms(self._bracketed(function)).as_independent(self.variable, as_Add=False)
        if stop != sp.oo:
            return weight * (self.unevaluated(sp.Sum, function, start, stop) if function != 1 else stop - start + 1)
        tail = self.divergent(function, INFINITY)  # this also pins the poles of the zeta functions below
        simple = sp.apart(function, self.variable) if function.is_rational_function() else function
        closed = [self._closed_sum(term, start) for term in summands(simple, {self.variable})]
        if None not in closed:
            return weight * sp.Add(*closed)
        taken = sp.Add(*(size * log_zeta(-power, logs, start) for power, logs, size in tail))
        return weight * (taken + self.unevaluated(sp.Sum, function - self.formula(tail), start, stop))

    def _closed_sum(self, term: sp.Expr, start: sp.Expr) -> sp.Expr | None:
        k = self.variable
        term, logs = term.as_coeff_exponent(sp.log(k)) if term.has(sp.log(k)) else (term, sp.S.Zero)
        if (found := monomial(term, k)) and logs.is_Integer and logs >= 0:
            self.region.sign(found[1] + 1)
            return found[0] * log_zeta(-found[1], int(logs), start)
        weight, rest = term.as_independent(k, as_Add=False)
        base, power = rest.as_base_exp()
        if logs == 0 and base.is_Add and not power.has(k) and not (slope := base.diff(k)).has(k):
            self.region.sign(power + 1)
            return weight * self.region.power(slope, power) * log_zeta(-power, 0, normal(base.subs(k, start) / slope))
        rate = normal(sp.Add(*(factor.exp for factor in sp.Mul.make_args(rest) if isinstance(factor, sp.exp))) / k)
        found = monomial(rest.replace(sp.exp, lambda _: sp.S.One), k) if logs == 0 and not rate.has(k) else None
        plain = all(isinstance(item, sp.exp) or monomial(item, k) for item in sp.Mul.make_args(rest))
        if plain and found and found[1].is_Integer and found[1] >= 0:
            return weight * geometric_sum(rate, int(found[1]), start)
        return None
