"""The scales X^θ of a second variable at which a formula changes its form.

Put X^θ·t for the variable, and expand at fixed t. As t grows, a later term of some bracket overtakes its first, or the
argument of some function passes through 1. Where that first happens is the next scale. This is Newton's polygon, drawn
for every bracket of the formula.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from asymptotics.engine.algebra import rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG
from asymptotics.engine.series.formulas import Expander
from asymptotics.engine.series.ranges import INFINITY, ORIGIN, Along, End
from asymptotics.engine.series.terms import ZERO, Limit, Order, Series, SeriesTerm

MAX_SCALES = 10
_LOG_X = sp.Dummy("log", positive=True)
_UNIT = SeriesTerm(sp.S.Zero, sp.S.One)


class Stage(NamedTuple):
    """The variable is X^scale times a number between two ends."""

    scale: sp.Expr
    ends: tuple[End, End] = (ORIGIN, INFINITY)


class LogarithmicScale(Unsupported):
    """An exponential in the variable meets a power of X, about log X above (`heading` 1) or below (−1) a stage."""

    def __init__(self, limit: Limit, stage: Stage, heading: int) -> None:
        super().__init__(f"an exponential meets a power of {limit.variable}, at a scale that is not itself a power")
        self.stage, self.heading = stage, heading


class Growth(NamedTuple):
    """How a coefficient behaves towards an end: as `size`, times exp(exponent)."""

    size: Order
    exponent: Series


def brackets(expr: sp.Expr, variable: sp.Symbol) -> set[sp.Expr]:
    """The parts of `expr` that are under a root, a logarithm or a fraction bar, or that a minimum compares."""
    found = set()
    for part in parts_along(expr, variable):
        if isinstance(part, sp.log | sp.Abs):
            found.add(part.args[0])
        elif isinstance(part, sp.Min | sp.Max):
            found |= {x - y for place, x in enumerate(part.args) for y in part.args[:place]}
        elif part.is_Pow and not (part.exp.is_Integer and part.exp > 0):
            found.add(part.base)
    return {item for item in found if variable in item.free_symbols}


def arguments(expr: sp.Expr, variable: sp.Symbol) -> set[sp.Expr]:
    """The arguments of the functions that have a scale of their own, which a logarithm has not."""
    calls = (part for part in parts_along(expr, variable) if part.is_Function and not isinstance(part, sp.log | sp.Abs))
    return {item for call in calls for item in call.args if variable in item.free_symbols}


def parts_along(expr: sp.Expr, variable: sp.Symbol) -> Iterator[sp.Expr]:
    """The parts of `expr` that hold the variable, outside any sum or integral."""
    if variable in expr.free_symbols:
        yield expr
        for item in () if isinstance(expr, sp.Sum | sp.Integral) else expr.args:
            yield from parts_along(item, variable)


@dataclass(frozen=True)
class Sweep:
    """A formula at each scale of `variable`. With `whole`, the formula itself is watched as a bracket is."""

    expr: sp.Expr
    variable: sp.Symbol
    outer: Expander
    known: tuple[tuple[sp.Expr, Series], ...] = ()
    whole: bool = False

    def at(self, expr: sp.Expr, stage: Stage) -> sp.Expr:
        """`expr` with the variable in the units of a stage."""
        return expr.xreplace({self.variable: self.outer.limit.power(stage.scale) * self.variable})

    def inside(self, stage: Stage, keep: int = 1) -> Expander:
        """An expander in X, for all values of the variable at this stage at once."""
        return replace(self.outer, region=Along.of(self.outer, self.variable, stage.ends), keep=keep)

    def walk(self, start: Stage, heading: int, stop: Stage | None = None) -> Iterator[Stage]:
        """The stages above (`heading` 1) or below (−1) `start`, as far as `stop`."""

        def before(first: Stage, second: Stage) -> bool:
            return heading * self.outer.region.sign(second.scale - first.scale) > 0

        for _ in range(MAX_SCALES):
            ahead = self.neighbour(start, heading)
            if stop is not None and (ahead is None or not before(ahead, stop)):
                ahead = stop
            if ahead is None:
                return
            # What was smaller than every power at the last stage shows only from the far side.
            while (behind := self.neighbour(ahead, -heading)) is not None and before(start, behind):
                ahead = behind
            yield (start := ahead)
            if ahead is stop:
                return
        raise Unsupported(f"the formula changes its form at more than {MAX_SCALES} scales; simplify it")

    def neighbour(self, stage: Stage, heading: int) -> Stage | None:
        gaps = self.crossings(stage, INFINITY if heading > 0 else ORIGIN)
        if not gaps:
            return None
        return Stage(rational(stage.scale - heading * self.outer.region.largest(-gap for gap in gaps)))

    @lru_cache(maxsize=4096)  # noqa: B019 (a sweep is a few formulas)
    def crossings(self, stage: Stage, end: End) -> list[sp.Expr]:
        """The powers of X, on the way from a stage towards an end, at which one term overtakes another."""
        found = (self._crossing(larger, smaller, stage, end) for larger, smaller in self.contests(stage))
        return [gap for gap in found if gap is not None]

    @lru_cache(maxsize=4096)  # noqa: B019
    def contests(self, stage: Stage) -> list[tuple[SeriesTerm, SeriesTerm]]:
        """Pairs of terms at this stage, the larger first, whose order matters to the form of the formula."""
        inside, region, pairs = self.inside(stage), self.outer.region, []
        called = arguments(self.expr, self.variable)
        watched = brackets(self.expr, self.variable) | called | ({self.expr} if self.whole else set())
        for part in sorted(watched, key=sp.default_sort_key):
            series, exponent = inside.leading(self.at(part, stage), dict(self.known))
            if exponent != ZERO or not series.terms:
                continue
            lead, later = series.lead, self._later_terms(self.at(part, stage), series.lead, inside)
            pairs += [(lead, term) for term in later]
            if part in called and region.sign(lead.power) > 0:
                pairs.append((lead, _UNIT))
            elif part in called:
                pairs += [(_UNIT, term) for term in (lead, *later) if region.sign(term.power) < 0]
        return pairs

    def _later_terms(self, expr: sp.Expr, lead: SeriesTerm, inside: Expander) -> list[SeriesTerm]:
        """For each summand of `expr`, its first term below `lead`. They need no order among themselves."""
        found = []
        for summand in sp.Add.make_args(expr):
            for keep in (1, 2, 3):
                series, exponent = inside.leading(summand, dict(self.known), keep)
                later = [term for term in series.terms if inside.region.sign(term.power - lead.power) < 0]
                if later or series.finished:
                    break
            found += later[:1] if exponent == ZERO else []
        return found

    def growth(self, coefficient: sp.Expr, end: End) -> Growth:
        outer = self.outer
        if coefficient.has(LOG):  # log X is a large constant here, and LOG is needed for the log of the variable
            outer = replace(outer, region=Along.eventually(replace(outer, limit=Limit(_LOG_X))))
        moved, near = end.approach(coefficient.xreplace({LOG: _LOG_X}), self.variable, outer)
        series, exponent = near.leading(moved)
        return Growth(series.size[0] if series.size else Order(-sp.oo), exponent)

    def _crossing(self, larger: SeriesTerm, smaller: SeriesTerm, stage: Stage, end: End) -> sp.Expr | None:
        held, rival = self.growth(larger.coefficient, end), self.growth(smaller.coefficient, end)
        if rival.size.power == -sp.oo:
            return None
        contest = 1 if held.size.power == -sp.oo else self.outer.compare(rival.exponent, held.exponent)
        if contest > 0:
            raise LogarithmicScale(self.outer.limit, stage, -end.inward)
        gain = rival.size.power - held.size.power
        if contest < 0 or self.outer.region.sign(gain) <= 0:
            return None
        return rational((larger.power - smaller.power) / gain)
