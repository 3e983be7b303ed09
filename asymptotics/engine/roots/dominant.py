"""Dominant balance: which terms of an equation can cancel in the limit, and the root that follows from them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import sympy as sp

from asymptotics.engine.algebra import normal, rational, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.series import Cancelled, Expander, Limit, Series, SeriesTerm
from asymptotics.engine.sums.expander import SumExpander


@dataclass(frozen=True)
class Balance:
    """The unknown grows (`heading` 1), vanishes (−1) or tends to a root of `equation` (0).

    Unless it is finite, `scale` is the leading term of unknown^heading. `weight` is the leading term of
    unknown·∂/∂unknown of the residual, or just its power of the limit variable while the root is not known.
    """

    heading: int
    scale: SeriesTerm
    weight: SeriesTerm
    equation: sp.Expr = sp.S.Zero


@dataclass(frozen=True)
class Implicit:
    """The equation residual = 0, whose terms are each a function of the limit variable times one of the unknown."""

    residual: sp.Expr
    unknown: sp.Symbol
    limit: Limit
    region: Region

    def _parts(self) -> dict[sp.Expr, sp.Expr]:
        parts: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        variable = self.limit.variable
        for term in summands(self.residual, {self.unknown, variable}):
            inner, outer = sp.expand_power_base(term, deep=False).as_independent(variable, as_Add=False)
            if outer.has(self.unknown):
                raise Unsupported(f"{outer} is not a function of {variable} times a function of {self.unknown}")
            parts[outer] += inner
        return parts

    def _leading(self, expr: sp.Expr, limit: Limit) -> Series:
        return SumExpander(limit, self.region, 1).deepen(lambda deeper: deeper.expand(expr))

    def _layers(self) -> dict[sp.Expr, sp.Expr]:
        """For each power of the limit variable, the function of the unknown that multiplies it."""
        layers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
        for outer, inner in self._parts().items():
            for power, coefficient in self._leading(outer, self.limit).terms:
                layers[power] += coefficient * inner
        return layers

    def balances(self) -> list[Balance]:
        """Every way in which a positive unknown can solve the equation in the limit."""
        layers = self._layers()
        ends = {
            heading: {
                power: self._leading(inner, Limit(self.unknown, heading)).terms for power, inner in layers.items()
            }
            for heading in (1, -1)
        }
        if not all(terms for leads in ends.values() for terms in leads.values()):
            raise Unsupported(f"a term is exponentially small in {self.unknown}, so a root may grow as a logarithm")
        found = [
            balance
            for heading, leads in ends.items()
            for balance in self._extreme(heading, {power: terms[0] for power, terms in leads.items()})
        ]
        top = self.region.largest(layers)
        signs = {self.region.sign(term.coefficient) for leads in ends.values() for term in leads[top]}
        solvable = layers[top].has(self.unknown) and not layers[top].has(sp.Sum)
        if len(signs) == 2 or (solvable and self.finite_roots(layers[top])):
            found.append(Balance(0, SeriesTerm(sp.S.Zero, self.unknown), SeriesTerm(top, sp.S.One), layers[top]))
        return found

    def finite_roots(self, equation: sp.Expr) -> list[sp.Expr]:
        if not equation.is_rational_function(self.unknown):
            inner = sp.Add.make_args(equation)
            if len(inner) != 2 or equation.has(sp.Sum):
                return []
        try:
            roots = sp.solve(equation, self.unknown, cubics=False, quartics=False, simplify=False)
        except NotImplementedError:
            return []
        return [
            root
            for root in roots
            if root.is_real is not False and not root.has(sp.RootOf) and self.region.sign(root) > 0
        ]

    def _extreme(self, heading: int, leads: dict[sp.Expr, SeriesTerm]) -> Iterator[Balance]:
        """The edges of the Newton polygon: two terms of opposite sign that are as large as any."""
        seen = set()
        for (first, one), (second, other) in combinations(leads.items(), 2):
            if self.region.sign(one.coefficient) == self.region.sign(other.coefficient):
                continue
            if self.region.sign(one.power - other.power) * self.region.sign(second - first) <= 0:
                continue
            rate = rational((second - first) / (one.power - other.power))
            top = rational(first + rate * one.power)
            gaps = {power: self.region.sign(power + rate * lead.power - top) for power, lead in leads.items()}
            if 1 in gaps.values() or rate in seen:
                continue
            seen.add(rate)
            tied = [leads[power] for power, gap in gaps.items() if gap == 0]
            if any(term.coefficient.has(LOG) for term in tied):
                raise Unsupported("a logarithm enters the leading balance, so the root needs iterated logarithms")
            if len(tied) == 2:
                roots = [self.region.power(-other.coefficient / one.coefficient, 1 / (one.power - other.power))]
            elif not (roots := self.finite_roots(sp.Add(*(c * self.unknown**power for power, c in tied)))):
                raise Unsupported(f"{len(tied)} terms balance at once, and their root has no closed form")
            for root in roots:
                weight = sum(heading * power * c * self.region.power(root, power) for power, c in tied)
                yield Balance(heading, SeriesTerm(rate, root), SeriesTerm(top, normal(weight)))

    def at_root(self, balance: Balance, root: sp.Expr) -> Balance:
        """A finite balance, once the root of its equation has a name or a value."""
        slope = normal((self.unknown * balance.equation.diff(self.unknown)).subs(self.unknown, root))
        return replace(balance, scale=SeriesTerm(sp.S.Zero, root), weight=SeriesTerm(balance.weight.power, slope))

    def solve(self, balance: Balance, expander: Expander) -> Series:
        """The series of the unknown. Each residual, over the slope of the dominant terms, gives the next term."""
        heading, (size, slope) = sp.Integer(balance.heading or 1), balance.weight
        if slope == 0:
            raise Unsupported(f"the leading root for {self.unknown} is a multiple root")
        lead = expander.power(Series((balance.scale,)), heading).lead
        terms = [lead]
        while True:
            left = self._residual_at(Series(tuple(terms)), balance.heading, expander)
            if left.terms and self.region.sign(left.lead.power - size) >= 0:
                raise Unsupported("terms of equal order cancel in the equation; collect them first")
            step = expander.multiply(left, Series.of(-lead.coefficient / slope, lead.power - size))
            if not step.terms or len(terms) == expander.keep:
                return Series(tuple(terms), step.size)
            terms.append(step.lead)

    def _residual_at(self, guess: Series, heading: int, expander: Expander) -> Series:
        parts = []
        for outer, inner in self._parts().items():
            if heading == 0:
                value = expander.expand(inner, {self.unknown: guess})
            else:
                own = replace(expander, limit=Limit(self.unknown, heading)).expand(inner)
                value = expander.compose(own, expander.power(guess, sp.Integer(heading)))
            parts.append(expander.multiply(expander.expand(outer), value))
        return expander.add(*parts)

    def only_balance(self) -> Balance:
        try:
            found = self.balances()
        except Cancelled:
            raise Unsupported("the terms of the equation cancel identically; simplify it first") from None
        if len(found) != 1:
            raise Unsupported(
                f"the equation has {len(found) or 'no'} dominant balances with {self.unknown} positive, and needs one"
            )
        return found[0]
