"""A sum of power laws with its constraints, read as a geometric programme."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, summands
from asymptotics.engine.errors import Contradictory, Unsupported
from asymptotics.engine.minima.circuits import Monomial, impose
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.series.settling import with_minima_chosen

MAX_LAWS, MAX_VARIABLES = 12, 4


class Minimisation(NamedTuple):
    """Minimise `total` over the variables `over`, where each of `equations` is 0 and each of `bounds` is at most 0."""

    total: sp.Expr
    equations: sp.Tuple
    bounds: sp.Tuple
    over: sp.Tuple


class _Bracket(NamedTuple):
    """A variable of its own for a sum or a maximum (`side` 1), or a minimum (−1), which bounds keep beyond it."""

    name: sp.Symbol
    side: int
    bounds: list[sp.Expr]
    expr: sp.Expr


def _lifted(expr: sp.Expr, over: Sequence[sp.Symbol], brackets: list[_Bracket]) -> sp.Expr:
    """`expr` with a name for each min, max and power of a sum. They are added to `brackets`."""
    if expr.is_Atom or not expr.has(*over):
        return expr
    if expr.is_Add or expr.is_Mul:
        return expr.func(*(_lifted(item, over, brackets) for item in expr.args))
    base, power = expr.as_base_exp()
    if not (base.is_Add or isinstance(base, sp.Min | sp.Max)) or (base.is_Add and power.is_Integer and power > 0):
        return _lifted(base, over, brackets) ** power if expr.is_Pow else expr
    if not (name := next((item.name for item in brackets if item.expr == base), None)):
        name, side = sp.Dummy("bracket", positive=True), -1 if isinstance(base, sp.Min) else 1
        parts = [_lifted(item, over, brackets) for item in ([base] if base.is_Add else base.args)]
        brackets.append(_Bracket(name, side, [side * (part - name) for part in parts], base))
    return name**power


def _law(term: sp.Expr, variables: Sequence[sp.Symbol], large: sp.Symbol, constraint: int | None = None) -> Monomial:
    rest, powers = term, []
    for item in (large, *variables):
        if (found := monomial(rest, item)) is None or found[1].free_symbols & {large, *variables}:
            names = ", ".join(str(item) for item in (*variables, large) if not item.is_Dummy)
            raise Unsupported(f"{term} is not a product of powers of {names}")
        rest = found[0]
        powers.append(found[1])
    return Monomial(rest, powers[0], tuple(powers[1:]), constraint)


def _shares(
    constraint: sp.Expr, variables: Sequence[sp.Symbol], large: sp.Symbol, region: Region, either_way: bool
) -> list[sp.Expr]:
    """Terms whose sum is at most 1 where `constraint` is at most 0, or is 1 where it is 0."""
    sides: dict[int, list[sp.Expr]] = defaultdict(list)
    like: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in summands(constraint, {*variables, large}):
        size, shape = term.as_independent(*variables, large, as_Add=False)
        like[shape] += size
    for shape, size in like.items():
        sides[region.sign(_law(size * shape, variables, large).coefficient)].append(size * shape)
    whole, parts = (sides[1], sides[-1]) if either_way and len(sides[-1]) > 1 else (sides[-1], sides[1])
    if not whole or (either_way and not parts):
        raise Contradictory(f"no positive values meet the constraint on {constraint}")
    if len(whole) > 1:
        raise Unsupported(f"a constraint must keep a sum of products of powers within one such product: {constraint}")
    return [-part / whole[0] for part in parts]


@dataclass(frozen=True)
class Programme:
    """The laws of a sum and of its constraints, and the variables, after the equations have eliminated what they can.

    An equation with a sum in it cannot eliminate, so it is a constraint whose number is in `equalities`.
    """

    laws: list[Monomial]
    variables: list[Monomial]
    equalities: range

    @classmethod
    def of(cls, objective: Minimisation, large: sp.Symbol, region: Region) -> "Programme":
        whole = sp.Tuple(*objective)
        parameters = whole.free_symbols - {*objective.over, large}
        total, equations, bounds, over = region.resolve(with_minima_chosen(whole, parameters, region))
        brackets: list[_Bracket] = []
        total, *bounds = (_lifted(item, over, brackets) for item in (total, *bounds))
        variables = [*over, *(item.name for item in brackets)]
        terms = summands(total, {*variables, large})
        if len(terms) > MAX_LAWS or len(over) > MAX_VARIABLES:
            raise Unsupported(f"the limits are {MAX_LAWS} terms and {MAX_VARIABLES} variables")
        equal = [_shares(item, variables, large, region, either_way=True) for item in equations]
        budgets = [shares for shares in equal if len(shares) > 1]
        bounds += [bound for item in brackets for bound in item.bounds]
        groups = [*budgets, *(_shares(item, variables, large, region, either_way=False) for item in bounds)]
        laws = [_law(term, variables, large) for term in terms]
        laws += [_law(term, variables, large, number) for number, group in enumerate(groups) for term in group]
        _require_pressure(brackets, laws, len(groups), region)
        rules = [_law(shares[0], variables, large) for shares in equal if len(shares) == 1]
        for place, rule in enumerate(rules):
            (left,) = impose(rules[:place], [rule], region)
            if left.constant and (left.power != 0 or normal(left.coefficient) != 1):
                raise Contradictory("the constraints cannot all hold as the large variable grows")
        places = impose(rules, [_law(item, variables, large) for item in over], region)
        return cls(_collected(impose(rules, laws, region), region), places, range(len(budgets)))

    def level(self, settled: list[Monomial], region: Region) -> sp.Expr:
        """The order, at the minimum, of the part that the variables can change."""
        pairs = [(old, new) for old, new in zip(self.laws, settled, strict=True) if old.constraint is None]
        return region.largest([new.power for old, new in pairs if not old.constant] or [new.power for _, new in pairs])


def _collected(laws: list[Monomial], region: Region) -> list[Monomial]:
    like: dict[tuple[sp.Expr, tuple[sp.Expr, ...], int | None], sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for law in laws:
        like[law.power, law.slopes, law.constraint] += law.coefficient
    if any(region.sign(coefficient) <= 0 for coefficient in like.values()):
        raise Unsupported("every term must be positive: a difference of power laws has no minimum by balance")
    return [Monomial(coefficient, *shape) for shape, coefficient in like.items()]


def _require_pressure(brackets: list[_Bracket], laws: list[Monomial], constraints: int, region: Region) -> None:
    """A bracket equals its name only if every other law presses the name against the bracket's own bounds."""
    start = constraints - sum(len(item.bounds) for item in brackets)
    for place, bracket in enumerate(brackets):
        own = range(start, start := start + len(bracket.bounds))
        slopes = (law.slopes[place - len(brackets)] for law in laws if law.constraint not in own)
        if any(bracket.side * region.sign(slope) < 0 for slope in slopes):
            need = "a negative" if bracket.side < 0 else "a positive"
            raise Unsupported(f"{bracket.expr} needs {need} power, or the sum may have several minima")
