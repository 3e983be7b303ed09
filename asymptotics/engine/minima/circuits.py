"""Minimise a sum of power laws in the limit, through the dual of its geometric programme.

In logarithms the sum is a maximum of linear functions. Its minimum is set by a circuit: a smallest set of terms
whose gradients cancel with positive weights. The circuit of the highest order wins, and gives each of its terms a
fixed share of the minimum. That fixes some directions; smaller terms then settle the others in the same way.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import sympy as sp
from sympy.polys.matrices import DomainMatrix

from asymptotics.engine.algebra import merged, rational
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.regimes.regions import Region


@dataclass(frozen=True)
class Monomial:
    """coefficient · X^power · Π variable_j^slopes[j]. A coefficient of None has no closed form."""

    coefficient: sp.Expr | None
    power: sp.Expr
    slopes: tuple[sp.Expr, ...]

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
        )


@dataclass(frozen=True)
class Circuit:
    weights: dict[int, sp.Expr]  # they add up to one
    power: sp.Expr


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
            shares = {index: rational(weight / sum(weights)) for index, weight in zip(members, weights, strict=True)}
            found.append(Circuit(shares, rational(sum(share * laws[index].power for index, share in shares.items()))))
    return found


def _highest(circuits: list[Circuit], region: Region) -> list[Circuit]:
    """The simplex method. Only neighbours are compared, and they tie on true boundaries alone."""

    def adjacent(first: Circuit, second: Circuit) -> bool:
        members = first.weights.keys() | second.weights.keys()
        return sum(item.weights.keys() <= members for item in circuits) == 2

    best = circuits[0]
    while True:
        rivals = [item for item in circuits if adjacent(item, best)]
        rivals.sort(key=lambda item: region.known_sign(item.power - best.power) != 1)
        better = next((item for item in rivals if region.sign(item.power - best.power) > 0), None)
        if better is None:
            return [item for item in circuits if item.power == best.power]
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


def minimise(
    laws: list[Monomial], variables: list[Monomial], names: list[sp.Symbol], region: Region
) -> tuple[list[Monomial], list[Monomial]]:
    """Each law and each variable at the minimum, as constant laws."""
    while not all(law.constant for law in laws):
        circuits = _circuits(laws, region)
        if not circuits:
            moving = [str(name) for j, name in enumerate(names) if any(law.slopes[j] for law in laws)]
            raise Divergent(
                f"there is no minimum: the sum keeps falling as {' or '.join(moving)} goes to 0 or to infinity"
            )
        highest = _highest(circuits, region)
        shares, level = highest[0].weights, highest[0].power
        tight = sorted({index for circuit in highest for index in circuit.weights})
        total = None
        if len(highest) == 1 and all(laws[index].coefficient is not None for index in tight):
            parts = (region.power(laws[index].coefficient / share, share) for index, share in shares.items())
            total = merged(sp.Mul(*parts))
        units = [
            Monomial(
                total and laws[i].coefficient / (shares[i] * total), rational(laws[i].power - level), laws[i].slopes
            )
            for i in tight
        ]
        settled = impose(units, [*laws, *variables], region)
        laws, variables = settled[: len(laws)], settled[len(laws) :]
        for index in tight if total else ():  # the shares add up to the total, which is simpler than any of them
            laws[index] = replace(laws[index], coefficient=total if index == tight[0] else sp.S.Zero)
    if loose := [name for name, law in zip(names, variables, strict=True) if not law.constant]:
        raise Unsupported(f"the sum does not determine {loose[0]}; add a term or a constraint that does")
    return laws, variables
