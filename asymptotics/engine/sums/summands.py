"""Take a summand apart into pieces of the form weight · k^-decay (log k)^logs · f(scale · k^-steepness)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, rational, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.sums import mellin
from asymptotics.engine.sums.table import looked_up


class Untabled(Unsupported):
    """The table has no Mellin transform of a factor, so a more general method has to serve."""


@dataclass(frozen=True)
class Piece:
    weight: sp.Expr
    decay: sp.Expr
    logs: int
    kernel: mellin.Kernel | None = None  # None: f = 1
    scale: sp.Expr = sp.S.One
    steepness: sp.Expr = sp.S.One


@dataclass(frozen=True)
class Splitter:
    index: sp.Symbol
    variable: sp.Symbol
    region: Region

    def pieces(self, summand: sp.Expr) -> list[Piece]:
        terms = summands(self._standard(summand), {self.index})
        return [piece for term in terms if term != 0 for piece in self._pieces(term)]

    def _top_out(self, base: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
        """c, e and the bracket, for a sum of powers of k written as c·k^e·(1 + falling powers)."""
        like = defaultdict(list)
        for term in summands(base, {self.index}):
            if (found := monomial(term, self.index)) is None:
                return None
            like[found[1]].append(found[0])
        top = self.region.largest(like)
        lead = sp.Add(*like[top])
        rest = (normal(sp.Add(*parts) / lead) * self.index ** rational(power - top) for power, parts in like.items())
        return lead, top, sp.Add(*rest)

    def _standard(self, expr: sp.Expr) -> sp.Expr:
        """Bring every bracket under a power or a logarithm to the form 1 + x."""
        if not expr.has(self.index) or expr.is_Atom:
            return expr
        if expr.is_Add or expr.is_Mul:
            return expr.func(*map(self._standard, expr.args))
        if isinstance(expr, sp.log) and (split := self._top_out(expr.args[0])):
            if self.region.sign(split[0]) < 0:
                raise Untabled(f"the argument of {expr} changes sign")
            return sp.expand_log(sp.log(split[0])) + split[1] * sp.log(self.index) + sp.log(split[2])
        if not expr.is_Pow:
            return expr
        if expr.exp.has(self.index):
            raise Untabled(f"{self.index} is in the exponent of {expr}")
        if not (expr.exp.is_Integer and expr.exp > 0) and (split := self._top_out(expr.base)):
            lead, power, bracket = split
            return self.region.power(lead, expr.exp) * self.index ** rational(power * expr.exp) * bracket**expr.exp
        return self._standard(expr.base) ** expr.exp

    def _pieces(self, term: sp.Expr) -> Iterator[Piece]:
        weight, decay, logs, others = sp.S.One, sp.S.Zero, 0, []
        for factor in sp.Mul.make_args(term):
            base, power = factor.as_base_exp()
            if found := monomial(factor, self.index):
                weight, decay = weight * found[0], decay - found[1]
            elif base == sp.log(self.index) and power.is_Integer and power > 0:
                logs += int(power)
            else:
                others.append(factor)
        if decay.has(self.variable):
            raise Untabled(f"{self.variable} is in an exponent of {self.index}")
        plain = Piece(weight, rational(decay), logs)
        if not others:
            yield plain
        else:
            yield from self._binomials(plain, others) or self._classic(plain, others) or self._tabled(plain, others)

    def _argument(self, expr: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
        """(scale, steepness) if `expr` is scale·k^-steepness with a positive scale."""
        found = monomial(expr, self.index)
        return (found[0], -found[1]) if found and self.region.sign(found[0]) > 0 else None

    def _binomials(self, plain: Piece, factors: list[sp.Expr]) -> list[Piece]:
        powers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        slopes = set()
        for base, power in (factor.as_base_exp() for factor in factors):
            if not base.is_Add or (found := self._argument(base - 1)) is None:
                return []
            powers[found[0]] -= power
            slopes.add(found[1])
        if len(slopes) > 1 or (len(powers) > 1 and not all(power.is_Integer for power in powers.values())):
            return []
        return [
            replace(
                plain, weight=plain.weight * share, kernel=mellin.binomial(power), scale=scale, steepness=min(slopes)
            )
            for share, scale, power in self._partial_fractions(powers)
        ]

    def _partial_fractions(self, powers: dict[sp.Expr, sp.Expr]) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr]]:
        """Π (1 + y t)^-n as a sum of share · (1 + y t)^-m, from the Taylor series about each pole."""
        if len(powers) == 1:
            yield sp.S.One, *next(iter(powers.items()))
            return
        offset = sp.Dummy()
        for scale, power in powers.items():
            rest = sp.S.One
            for other in powers.keys() - {scale}:
                ratio = normal(other / scale)
                if not ratio.has(self.variable) and self.region.known_sign(ratio - 1) is None:
                    self.region.sign(ratio - 1)  # equal scales are a regime of their own
                rest *= (1 - ratio + ratio * offset) ** -powers[other]
            for j in range(power):
                yield normal(rest.diff(offset, j).subs(offset, 0)) / sp.factorial(j), scale, sp.Integer(power - j)

    def _classic(self, plain: Piece, factors: list[sp.Expr]) -> list[Piece]:
        found, kernel = None, mellin.LOGARITHM
        if len(factors) == 1 and isinstance(factors[0], sp.log):
            found = self._argument(factors[0].args[0] - 1)
        elif all(isinstance(factor, sp.exp) for factor in factors):
            constant, argument = sp.Add(*summands(sp.Add(*(f.exp for f in factors)), {self.index})).as_independent(
                self.index, as_Add=True
            )
            plain = replace(plain, weight=plain.weight * sp.exp(constant))
            found, kernel = self._argument(-argument), mellin.DECAY
            if found and self.region.sign(found[1]) < 0:
                found, kernel = (1 / found[0], -found[1]), mellin.CUTOFF
        return [replace(plain, kernel=kernel, scale=found[0], steepness=found[1])] if found else []

    def _tabled(self, plain: Piece, factors: list[sp.Expr]) -> list[Piece]:
        found = looked_up(factors, self.index, self.region)
        if found is None:
            raise Untabled(f"the Mellin transform of {sp.Mul(*factors)} has no closed form here")
        transform, scale, steepness = found
        if self.region.sign(steepness) < 0:
            transform, scale, steepness = transform.subs(mellin.S, -mellin.S), 1 / scale, -steepness
        return [
            replace(plain, kernel=mellin.Kernel(part), scale=scale, steepness=steepness)
            for part in sp.Add.make_args(transform)
        ]
