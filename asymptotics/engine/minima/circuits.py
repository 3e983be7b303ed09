"""Minimise a sum of power laws in the limit, through the dual of its geometric programme.

In logarithms the sum is a maximum of linear functions. Its minimum is set by a circuit: a smallest set of terms
whose gradients cancel with positive weights. The circuit of the highest order wins, and gives each of its terms a
fixed share of the minimum. That fixes some directions; smaller terms then settle the others in the same way.

A constraint says that some terms add up to at most 1. They enter circuits as well, with weights that are Lagrange's
multipliers. Once a constraint is spent, its other terms cost that multiplier, and so join the sum.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from asymptotics.engine.algebra import merged, rational
from asymptotics.engine.errors import Contradictory, Divergent, Unsupported
from asymptotics.engine.regimes.regions import Region


@dataclass(frozen=True)
class Monomial:
    """coefficient · X^power · Π variable_j^slopes[j]. A coefficient of None has no closed form.

    It is a term of the sum, or of the constraint whose number it has.
    """

    coefficient: sp.Expr | None
    power: sp.Expr
    slopes: tuple[sp.Expr, ...]
    constraint: int | None = None

    @property
    def constant(self) -> bool:
        return not any(self.slopes)

    def using(self, unit: "Monomial", region: Region) -> "Monomial":
        """Eliminate one variable by the equation unit = 1."""
        pivot = next(j for j, slope in enumerate(unit.slopes) if slope != 0)
        times = rational(-self.slopes[pivot] / unit.slopes[pivot])
        if times == 0:
            return self
        known = self.coefficient is not None and unit.coefficient is not None
        return Monomial(
            merged(self.coefficient * region.power(unit.coefficient, times)) if known else None,
            rational(self.power + times * unit.power),
            tuple(rational(own + times * other) for own, other in zip(self.slopes, unit.slopes, strict=True)),
            self.constraint,
        )


@dataclass(frozen=True)
class Circuit:
    """The weights of the terms of the sum add up to one. If it has none, the circuit is not `paying`."""

    weights: dict[int, sp.Expr]
    power: sp.Expr
    paying: bool


@lru_cache(maxsize=4096)
def _dependence(slopes: tuple[tuple[sp.Expr, ...], ...]) -> tuple[sp.Expr, ...] | None:
    """The weights under which these gradients cancel, if they are unique up to scale."""
    null = DomainMatrix.from_Matrix(sp.Matrix(slopes).T).to_field().nullspace().to_Matrix()
    return tuple(map(rational, null.row(0))) if null.rows == 1 else None


def _circuits(laws: list[Monomial], region: Region) -> list[Circuit]:
    moving = [index for index, law in enumerate(laws) if not law.constant]
    dimension = sum(any(laws[index].slopes[j] for index in moving) for j in range(len(laws[0].slopes)))
    found = []
    for members in (group for size in range(2, dimension + 2) for group in combinations(moving, size)):
        weights = _dependence(tuple(laws[index].slopes for index in members))
        if weights is None or 0 in weights or {1, -1} <= set(map(region.known_sign, weights)):
            continue
        if all(region.sign(weight) == region.sign(weights[0]) for weight in weights):
            shares = dict(zip(members, weights, strict=True))
            paid = [weight for index, weight in shares.items() if laws[index].constraint is None]
            shares = {index: rational(weight / sum(paid or weights)) for index, weight in shares.items()}
            power = rational(sum(share * laws[index].power for index, share in shares.items()))
            found.append(Circuit(shares, power, bool(paid)))
    return found


def _highest(circuits: list[Circuit], region: Region) -> list[Circuit]:
    """The simplex method. Only neighbours are compared, and they tie on true boundaries alone."""

    def adjacent(first: Circuit, second: Circuit) -> bool:
        members = first.weights.keys() | second.weights.keys()
        return sum(item.weights.keys() <= members for item in circuits) == 2

    paying = [item for item in circuits if item.paying]
    best = paying[0]
    while True:
        rivals = [item for item in paying if adjacent(item, best)]
        rivals.sort(key=lambda item: region.known_sign(item.power - best.power) != 1)
        better = next((item for item in rivals if region.sign(item.power - best.power) > 0), None)
        if better is None:
            return [item for item in paying if item.power == best.power]
        best = better


def impose(units: list[Monomial], laws: list[Monomial], region: Region) -> list[Monomial]:
    """Eliminate a variable for each independent equation unit = 1."""
    laws = [*units, *laws]
    for _ in units:
        unit = laws.pop(0)
        if not unit.constant:
            region.sign(next(slope for slope in unit.slopes if slope != 0))  # a pivot that vanishes is a regime
            laws = [law.using(unit, region) for law in laws]
    return laws


def _require_room(laws: list[Monomial], circuits: list[Circuit], region: Region) -> None:
    """The constraints must leave some point. A constant term of one is a circuit by itself."""
    fixed = [index for index, law in enumerate(laws) if law.constant and law.constraint is not None]
    alone = [Circuit({index: sp.S.One}, laws[index].power, False) for index in fixed]
    for circuit in (item for item in (*alone, *circuits) if not item.paying):
        excess = region.sign(circuit.power)
        if excess == 0 and (product := _dual_value(laws, circuit, region)) is not None:
            excess = region.sign(sp.expand_log(sp.log(product))) if product != 0 else -1
        if excess > 0:
            error = Divergent if region.decisions else Contradictory
            raise error("the constraints cannot all hold as the large variable grows")


def _multiplier(laws: list[Monomial], circuit: Circuit, constraint: int | None) -> sp.Expr:
    """The weight of one constraint in a circuit, or that of the sum."""
    return rational(sp.Add(*(size for index, size in circuit.weights.items() if laws[index].constraint == constraint)))


def _dual_value(laws: list[Monomial], circuit: Circuit, region: Region) -> sp.Expr | None:
    if any(laws[index].coefficient is None for index in circuit.weights):
        return None
    parts = (
        region.power(laws[index].coefficient * _multiplier(laws, circuit, laws[index].constraint) / share, share)
        for index, share in circuit.weights.items()
    )
    return merged(sp.Mul(*parts))


def _shared(laws: list[Monomial], circuits: list[Circuit], tight: list[int]) -> bool:
    """Whether a part of some tight constraint is taken by another of its terms, so that the shares do not follow."""
    held = {index for item in circuits if not item.paying and item.power == 0 for index in item.weights}
    held |= {index for index, law in enumerate(laws) if law.constant and law.power == 0 and law.coefficient != 0}
    spent = {laws[index].constraint for index in tight} - {None}
    return any(laws[index].constraint in spent for index in held - set(tight))


def _surely_spent(laws: list[Monomial], highest: list[Circuit]) -> set[int | None]:
    """The constraints that bind whichever of the tied circuits prevail: those that some term of the sum needs."""
    paying = {index for item in highest for index in item.weights if laws[index].constraint is None}
    needs = (
        set.intersection(*({laws[i].constraint for i in item.weights} for item in highest if index in item.weights))
        for index in paying
    )
    return set().union(*needs) - {None}


def minimise(
    laws: list[Monomial],
    variables: list[Monomial],
    names: list[sp.Symbol],
    region: Region,
    equalities: Collection[int] = (),
) -> tuple[list[Monomial], list[Monomial]]:
    """Each law and each variable at the minimum, as constant laws. The constraints in `equalities` must be spent."""
    unspent = set[int | None](equalities)
    _require_room(laws, _circuits(laws, region) if any(law.constraint is not None for law in laws) else [], region)
    while not all(law.constant for law in laws if law.constraint is None):
        circuits = _circuits(laws, region)
        if not any(item.paying for item in circuits):
            moving = [str(name) for j, name in enumerate(names) if any(law.slopes[j] for law in laws)]
            raise Divergent(
                f"there is no minimum: the sum keeps falling as {' or '.join(moving)} goes to 0 or to infinity"
            )
        highest = _highest(circuits, region)
        unspent -= _surely_spent(laws, highest)
        laws, variables = _settle(laws, variables, circuits, highest, region)
    if unspent:
        raise Unsupported("the minimum need not use up a constraint that is a sum; write that one as an inequality")
    if loose := [name for name, law in zip(names, variables, strict=False) if not law.constant]:
        raise Unsupported(f"the sum does not determine {loose[0]}; add a term or a constraint that does")
    return laws, variables


def _settle(
    laws: list[Monomial], variables: list[Monomial], circuits: list[Circuit], highest: list[Circuit], region: Region
) -> tuple[list[Monomial], list[Monomial]]:
    """Fix the directions that the highest circuits fix."""
    best, tight = highest[0], sorted({index for circuit in highest for index in circuit.weights})
    first = next(index for index in tight if laws[index].constraint is None)
    total = _dual_value(laws, best, region) if len(highest) == 1 and not _shared(laws, circuits, tight) else None

    def price(law: Monomial) -> sp.Expr:
        """The law's coefficient, times the share of the minimum that a unit of its constraint costs."""
        return law.coefficient * _multiplier(laws, best, law.constraint)

    units = []
    for index in tight:
        law, paid = laws[index], laws[index].constraint is None
        size = total and price(law) / (best.weights[index] * (total if paid else 1))
        units.append(Monomial(size, rational(law.power - best.power) if paid else law.power, law.slopes))
    settled = impose(units, [*laws, *variables], region)
    touched, spent = {laws[index].constraint for index in tight} - {None}, _surely_spent(laws, highest)
    for index, law in enumerate(settled[: len(laws)]):
        if index in tight and law.constraint is None and total:  # the shares add up to the total, which is simpler
            settled[index] = replace(law, coefficient=total if index == first else sp.S.Zero)
        elif index not in tight and law.constraint in touched:
            if law.constraint not in spent and not law.constant:
                raise Unsupported("whether a constraint binds depends on the constants, and it decides an exponent")
            cost = None if total is None or law.coefficient is None else merged(price(law) * total)
            settled[index] = Monomial(cost, rational(law.power + best.power), law.slopes)
    return settled[: len(laws)], settled[len(laws) :]
