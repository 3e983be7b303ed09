"""Join the pieces of parameter space that have the same answer, and describe each union by a few conditions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from random import Random

import sympy as sp

from asymptotics.engine.algebra import same
from asymptotics.engine.evaluation.compiling import OPAQUE
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regimes.regions import Region, explore, restrict
from asymptotics.engine.series import Limit

_ALL_SIGNS = frozenset({-1, 0, 1})
_RELATIONS = {(-1,): sp.Lt, (-1, 0): sp.Le, (0,): sp.Eq, (0, 1): sp.Ge, (1,): sp.Gt, (-1, 1): sp.Ne}


@dataclass(frozen=True)
class Case:
    """The answer in one piece of parameter space. If none was found there, `obstacle` says why."""

    region: Region
    value: sp.Basic
    remainder: sp.Expr = sp.S.Zero
    details: sp.Tuple = sp.Tuple()  # noqa: RUF009 (a sympy tuple is immutable)
    obstacle: str = ""

    def mapped(self, change: Callable[[sp.Basic], sp.Basic]) -> "Case":
        parts = (self.value, self.remainder, self.details)
        value, remainder, details = (self.region.resolve(change(part)) for part in parts)
        return replace(self, value=value, remainder=remainder, details=details)


@dataclass(frozen=True)
class Union:
    cases: tuple[Case, ...]  # the first is the most general, and speaks for the others
    conditions: tuple[Condition, ...]
    remainder: sp.Expr


def relation(condition: Condition) -> sp.Basic:
    """The condition as people write it: a < b + 1."""
    expr, signs = condition
    linear = [item for item in expr.free_symbols if expr.diff(item).is_number]
    if linear:
        first = min(linear, key=lambda item: (abs(expr.diff(item)) != 1, item.name))
        slope = expr.diff(first)
        sides, signs = (first, sp.expand(first - expr / slope)), frozenset(sign * sp.sign(slope) for sign in signs)
    else:
        gains = sp.Add(*(term for term in sp.Add.make_args(expr) if not term.could_extract_minus_sign()))
        sides = (gains, gains - expr)
    return _RELATIONS[tuple(sorted(signs))](*sides)


def merge(cases: Sequence[Case], whole: Sequence[Region], limit: Limit | None) -> list[Union]:
    """`whole` is what the user's conditions allow; the conditions returned take it for granted."""
    groups: list[list[Case]] = []
    for case in sorted(cases, key=lambda case: len(case.region.pinned)):
        home = next((group for group in groups if _reads_the_same(group[0], case, limit)), None)
        if home is None:
            groups.append([case])
        else:
            home.append(case)
    unions = [union for group in groups for union in _unite(group, whole, limit)]
    return sorted(unions, key=lambda union: min(map(cases.index, union.cases)))


def _reads_the_same(general: Case, case: Case, limit: Limit | None) -> bool:
    """The same formula, with its terms in the same order."""
    there = case.region.resolve(sp.Tuple(general.value, *general.details))
    if not same(there, sp.Tuple(case.value, *case.details)):
        on_its_edge = limit is not None and len(case.region.pinned) > len(general.region.pinned) and not case.details
        if not (on_its_edge and _same_numbers(there[0], case.value)):
            return False
    powers = {limit.order(term).power for term in sp.Add.make_args(general.value)} - {-sp.oo} if limit else set()
    return all(general.region.known_sign(x - y) == case.region.known_sign(x - y) for x, y in combinations(powers, 2))


def _same_numbers(first: sp.Basic, second: sp.Basic) -> bool:
    """On a boundary a constant can take another form. Formulas that agree to 25 digits at a random point are one."""
    if first.free_symbols != second.free_symbols or sp.Tuple(first, second).has(sp.nan, sp.zoo, *OPAQUE):
        return False
    point = {item: sp.Float(Random(item.name).uniform(2, 3), 40) for item in first.free_symbols}
    ratio = (first.xreplace(point) / second.xreplace(point)).evalf(40)
    return bool(ratio.is_Float and abs(ratio - 1) < 1e-25)


def _unite(group: list[Case], whole: Sequence[Region], limit: Limit | None) -> list[Union]:
    if union := _union(group, whole, limit):
        return [union]
    # Grow one part for as long as it stays describable; boundaries go first, since they join their two sides.
    part, waiting = group[:1], group[:0:-1]
    while found := next((case for case in waiting if _union([*part, case], whole, limit)), None):
        part.append(found)
        waiting.remove(found)
    return _unite(part, whole, limit) + _unite(waiting[::-1], whole, limit)


def _union(cases: list[Case], whole: Sequence[Region], limit: Limit | None) -> Union | None:
    remainder = _common_remainder(cases, limit)
    if remainder is None:
        return None
    regions = [case.region for case in cases]
    boundaries = dict.fromkeys(boundary for region in regions for boundary, _ in region.decisions)
    hull = [(item, frozenset().union(*(region.signs(item) for region in regions))) for item in boundaries]
    hull = [condition for condition in hull if condition[1] != _ALL_SIGNS]
    if len(cases) > 1 and not _covered(restrict(whole, hull), regions):
        return None
    return Union(tuple(cases), essential(hull, whole), remainder)


def essential(conditions: Iterable[Condition], whole: Sequence[Region]) -> tuple[Condition, ...]:
    """Drop each condition that follows from the others, the most intricate first."""
    kept = list(dict.fromkeys(conditions))
    for condition in sorted(kept, key=lambda item: (item[1] == {0}, -sp.count_ops(item[0]), -kept.index(item))):
        others = [item for item in kept if item != condition]
        if not restrict(whole, [(condition[0], _ALL_SIGNS - condition[1]), *others]):
            kept = others
    return tuple(kept)


def _covered(pieces: list[Region], cover: list[Region]) -> bool:
    def inside(piece: Region) -> bool:
        possible = [
            region for region in cover if all(piece.known_sign(item) in (None, sign) for item, sign in region.decisions)
        ]
        return any(map(piece.within, possible))

    return all(found for _, found in explore(inside, pieces))


def _common_remainder(cases: list[Case], limit: Limit | None) -> sp.Expr | None:
    """One bound for all the cases, or None if it would swamp a term of the answer in one of them."""
    if all(same(case.region.resolve(cases[0].remainder), case.remainder) for case in cases):
        return cases[0].remainder
    if limit is None:
        return None

    def covers(bound: sp.Expr, term: sp.Expr, region: Region) -> bool:
        return limit.order(region.resolve(bound)).covers(limit.order(region.resolve(term)), region)

    bounds: list[sp.Expr] = []
    for case in cases:
        terms = sp.Add.make_args(case.remainder) if case.remainder != 0 else ()
        bounds += [term for term in terms if not any(covers(bound, term, case.region) for bound in bounds)]
    for bound in bounds[::-1]:
        others = [other for other in bounds if other != bound]
        if all(any(covers(other, bound, case.region) for other in others) for case in cases):
            bounds = others
    for case in cases:
        for bound in bounds:
            if any(not covers(term, bound, case.region) or covers(bound, term, case.region)
                   for term in sp.Add.make_args(case.value)):  # fmt: skip
                return None
    return sp.Add(*bounds)
