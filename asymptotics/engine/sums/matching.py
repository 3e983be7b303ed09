"""Any sum or integral, expanded scale by scale.

At each scale k ~ X^θ at which the summand changes its form, expand it in X, and take the finite part of the integral of
each coefficient; at k ~ 1, that of the sum. What diverges towards a neighbouring scale is counted there, so the finite
parts add up to the whole. A term in 1/k between two scales is the exception, and gives a logarithm. An end that moves
adds the terms of Euler and Maclaurin.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import sympy as sp

from asymptotics.engine.algebra import normal, summands
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.regimes.regions import LOG
from asymptotics.engine.series import Expander, Order, Series, SeriesTerm
from asymptotics.engine.series.formulas import Known
from asymptotics.engine.series.ranges import INFINITY, ORIGIN, End
from asymptotics.engine.series.scales import Stage, Sweep, brackets, parts_along
from asymptotics.engine.series.terms import NEGLIGIBLE, ONE, ZERO
from asymptotics.engine.sums.finite_parts import FiniteParts


class Layer(Unsupported):
    """The expansion of the summand fails close to an end of its range."""


class Edge(NamedTuple):
    """An end of the range, at end.place·X^scale + offset. At 0 and at ∞ there is no scale."""

    end: End
    scale: sp.Expr | None = None
    offset: Series = ZERO


@dataclass(frozen=True)
class Matching:
    """The series of Σ or ∫ `function` over `variable`, from `low` to `high`. It must be known to converge."""

    function: sp.Expr
    variable: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    discrete: bool
    expander: Expander
    known: Known

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep(self.function, self.variable, replace(self.expander, keep=1), tuple(self.known.items()))

    @cached_property
    def parts(self) -> FiniteParts:
        return FiniteParts(self.variable, self.expander)

    def edge(self, place: sp.Expr, inward: int) -> Edge:
        if place in (0, sp.oo):
            return Edge(End(place, inward))
        series, region = self.expander.expand(place, self.known), self.expander.region
        scale, size = series.lead
        if size.has(LOG) or region.sign(size) <= 0:
            raise Unsupported(f"the end {place} must be 0, or go as a positive multiple of a power")
        offset = Series(series.terms[1:], series.errors)
        if self.discrete and region.sign(scale) <= 0 and (scale != 0 or offset != ZERO):
            raise Unsupported(f"an end of a sum must be fixed or grow, and {place} does neither")
        return Edge(End(size, inward), scale, offset)

    def stages(self, low: Edge, high: Edge) -> list[Stage]:
        """The scales of the summand between the ends, from the lowest."""
        sweep, region = self.sweep, self.expander.region
        first = None if low.scale is None else Stage(low.scale, (low.end, INFINITY))
        last = None if high.scale is None else Stage(high.scale, (ORIGIN, high.end))
        if first and last:
            order = region.sign(last.scale - first.scale)
            if order < 0 or (order == 0 and region.known_sign(high.end.place - low.end.place) == -1):
                raise Divergent(f"the range from {self.low} to {self.high} runs backwards in this limit")
            if order == 0:
                return [Stage(first.scale, (low.end, high.end))]
        if first:
            return [first, *sweep.walk(first, 1, last)]
        start = last or Stage(sp.S.Zero)
        return [*reversed(list(sweep.walk(start, -1))), start, *(() if last else sweep.walk(start, 1))]

    def series(self) -> Series:
        edges = self.edge(self.low, 1), self.edge(self.high, -1)
        stages = self.stages(*edges)
        local = [self._local(stage) for stage in stages]
        # A term that is left out may collide with one of the next scale.
        spare = Order(sp.S.Zero, self._logs_in_function + 1 if len(stages) > 1 else sp.S.Zero)
        errors = [
            x.times(spare).times(Order(stage.scale)) for stage, y in zip(stages, local, strict=True) for x in y.errors
        ]
        if self.discrete and len(stages) > 1 and self.sweep.contests(stages[0]):
            errors += NEGLIGIBLE.errors  # a sum is not quite its integral
        pending: dict[sp.Expr, list[tuple[Order, Callable[[], sp.Expr]]]] = defaultdict(list)
        for stage, following, series in zip(stages, [*stages[1:], None], local, strict=True):
            for term in series.terms:
                size = term.order.times(spare).times(Order(stage.scale))
                pending[size.power].append((size, partial(self._share, term.coefficient, stage, following)))
        for edge, stage, series in ((edges[0], stages[0], local[0]), (edges[1], stages[-1], local[-1])):
            correction = self._end_terms(edge, stage, series)
            errors += correction.errors
            for term in correction.terms:
                pending[term.power].append((term.order, partial(sp.S, term.coefficient)))
        return self._largest_first(pending, errors)

    def _largest_first(
        self, pending: dict[sp.Expr, list[tuple[Order, Callable[[], sp.Expr]]]], errors: list[Order]
    ) -> Series:
        """Only the terms that are kept are worked out, as the others could collide in ways without end."""
        region, kept = self.expander.region, list[SeriesTerm]()
        while pending and len(kept) < self.expander.keep:
            top = region.largest(pending)
            if any(error.power != -sp.oo and region.sign(top - error.power) <= 0 for error in errors):
                break
            if (coefficient := normal(sp.Add(*(work() for _, work in pending.pop(top))))) != 0:
                kept.append(SeriesTerm(top, coefficient))
        return self.expander.collect(kept, [*errors, *(size for rest in pending.values() for size, _ in rest)])

    @property
    def _logs_in_function(self) -> sp.Expr:
        """A bound on the power of log k in the summand, at any scale."""
        singular = (sp.log, sp.besselk, sp.expint, sp.uppergamma, sp.asinh, sp.loggamma, sp.polygamma)
        powers = (part.as_base_exp() for part in parts_along(self.function, self.variable))
        return sp.Add(*(abs(power) for base, power in powers if isinstance(base, singular)))

    def _local(self, stage: Stage) -> Series:
        """The summand at one stage, once it is shown to be smooth there, right up to the ends."""
        for end in stage.ends:
            if end not in (ORIGIN, INFINITY) and self.sweep.crossings(stage, end):
                raise Layer(f"the summand changes abruptly at an end of its range, {self.low} to {self.high}")
        inside = self.sweep.inside(stage, self.expander.keep)
        series = inside.expand(self.sweep.at(self.function, stage), self.known)
        for part in parts_along(self.function, self.variable):
            if isinstance(part, sp.sin | sp.cos | sp.besselj):
                self._require_slow(part, stage, inside)
            if isinstance(part, sp.Min | sp.Max | sp.Abs) and self.discrete and stage.scale != 0:
                for bracket in brackets(part, self.variable):
                    inside.sign(inside.leading(self.sweep.at(bracket, stage), self.known).series.lead.coefficient)
            if isinstance(part, sp.tan):
                raise Unsupported(f"unsupported summand: {part} may have poles in the range")
            pole = part.is_Pow and not part.exp.is_positive
            if pole or (
                series.terms and (isinstance(part, sp.log | sp.gamma) or (part.is_Pow and not part.exp.is_Integer))
            ):
                self._require_one_sign(part, stage, inside)
        return series

    def _require_slow(self, wave: sp.Expr, stage: Stage, inside: Expander) -> None:
        """A fast oscillation is harmless only where an exponential damps it."""
        phase = inside.leading(self.sweep.at(wave.args[-1], stage), self.known).series
        waving = (term for term in summands(self.function, {self.variable}) if term.has(wave))
        if all(inside.region.sign(size.power) <= 0 for size in phase.size):
            return
        if any(inside.expand(self.sweep.at(term, stage), self.known) != NEGLIGIBLE for term in waving):
            raise Unsupported("unsupported summand: it oscillates ever faster, so powers miss part of it")

    def _require_one_sign(self, part: sp.Expr, stage: Stage, inside: Expander) -> None:
        bracket = inside.leading(self.sweep.at(part.args[0], stage), self.known).series
        if bracket.terms and inside.sign(bracket.lead.coefficient) < 0 and not (part.is_Pow and part.exp.is_Integer):
            raise Unsupported(f"{part} is not real and finite over the whole range")

    def _share(self, coefficient: sp.Expr, stage: Stage, following: Stage | None) -> sp.Expr:
        """What one coefficient of one stage gives: its finite part, and the logarithm up to the next stage."""
        weight, function = coefficient.as_independent(self.variable, as_Add=False)
        if function.has(LOG):
            if not function.is_polynomial(LOG):
                raise Unsupported("a logarithm moves the scale at which the summand changes, which must be a power")
            powers = sp.collect(sp.expand_mul(function), LOG, evaluate=False)
            return weight * sp.Add(*(log * self._share(normal(part), stage, following) for log, part in powers.items()))
        total = sp.S.Zero
        if following is not None:
            span = (following.scale - stage.scale) * LOG
            for power, logs, size in self.parts.divergent(function, INFINITY):
                total += size * span ** (logs + 1) / (logs + 1) if power == -1 else 0
        return weight * (total + self.finite_part(function, stage))

    def finite_part(self, function: sp.Expr, stage: Stage) -> sp.Expr:
        low, high = (end.place for end in stage.ends)
        if self.discrete and stage.scale == 0:
            return self.parts.sum(function, low, high)
        return self.parts.integral(function, low, high) if low != high else sp.S.Zero

    def _end_terms(self, edge: Edge, stage: Stage, local: Series) -> Series:
        """Σ_j B_j(offset)/j! f^(j−1) at an end, with Bernoulli's polynomials for a sum and powers for an integral."""
        if (self.discrete and stage.scale == 0) or (edge.offset == ZERO and not self.discrete) or edge.scale is None:
            return ZERO
        expander, offset, parts = self.expander, sp.Dummy(), []
        for j in range(1, expander.keep + 3):
            weight = sp.bernoulli(j, offset + (1 if edge.end.inward < 0 else 0)) if self.discrete else offset**j
            share = expander.expand(-edge.end.inward * weight / sp.factorial(j), {offset: edge.offset})
            values = [SeriesTerm(power, c.subs(self.variable, edge.end.place)) for power, c in local.terms]
            if any(term.coefficient.has(sp.zoo, sp.nan) for term in values):
                raise Layer(f"the summand is singular at an end of its range, {self.low} to {self.high}")
            parts.append(expander.multiply(share, expander.collect(values, local.errors)))
            slopes = [SeriesTerm(power - stage.scale, c.diff(self.variable)) for power, c in local.terms]
            local = expander.collect(slopes, [error.times(Order(-stage.scale)) for error in local.errors])
        reaches = (*edge.offset.size, *(ONE.size if self.discrete else ()))
        left_out = [
            size.times(Order(*((expander.keep + 3) * part for part in reach)))
            for reach in reaches
            for size in local.size
        ]
        return expander.add(*parts, Series((), tuple(left_out)))
