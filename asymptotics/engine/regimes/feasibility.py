"""Whether some point makes each of a set of polynomials positive. The answer is exact.

Exponents are mostly linear in each parameter, as in l(a − 1) − b, so Fourier and Motzkin's elimination does nearly all
of the work. The set is open, so a slope that vanishes somewhere never has to be looked at there.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations, pairwise, product
from random import Random

import sympy as sp
from sympy.polys.rings import PolyElement, PolyRing
from sympy.polys.rootisolation import dup_isolate_real_roots_list

TRIALS = 500
Polynomials = frozenset[PolyElement]


def feasible(polynomials: frozenset[sp.Expr]) -> bool:
    """Symbols that are declared positive are held positive."""
    groups: list[tuple[set[sp.Symbol], set[sp.Expr]]] = []
    for polynomial in polynomials:
        symbols, members = set(polynomial.free_symbols), {polynomial}
        for group in [group for group in groups if group[0] & symbols]:
            groups.remove(group)
            symbols, members = symbols | group[0], members | group[1]
        groups.append((symbols, members))
    return all(_connected(frozenset(members)) for _, members in groups)


@lru_cache(maxsize=65536)
def _connected(polynomials: frozenset[sp.Expr]) -> bool:
    symbols = tuple(sorted(set().union(*(item.free_symbols for item in polynomials)), key=sp.default_sort_key))
    polynomials |= {item for item in symbols if item.is_positive}
    elements = frozenset(_element(item, symbols) for item in polynomials)
    return bool(frozenset.intersection(*map(_trial_points, elements))) or _solvable(elements)


@lru_cache(maxsize=65536)
def _element(polynomial: sp.Expr, symbols: tuple[sp.Symbol, ...]) -> PolyElement:
    return _ring(symbols)(polynomial)


@lru_cache(maxsize=256)
def _ring(symbols: tuple[sp.Symbol, ...]) -> PolyRing:
    return PolyRing(symbols, sp.ZZ)


@lru_cache(maxsize=64)
def _trial_values(name: str) -> list[float]:
    draw = Random(name)
    return [draw.lognormvariate(0.4, 1) for _ in range(TRIALS)]


@lru_cache(maxsize=65536)
def _trial_points(polynomial: PolyElement) -> frozenset[int]:
    """The fixed trial points at which the polynomial is clearly positive. One in common spares the elimination."""
    points = zip(*(_trial_values(item.name) for item in polynomial.ring.symbols), strict=True)
    terms = [(float(size), powers) for powers, size in polynomial.items()]
    values = ([size * math.prod(map(pow, point, powers)) for size, powers in terms] for point in points)
    return frozenset(place for place, parts in enumerate(values) if sum(parts) > 1e-9 * sum(map(abs, parts)))


def _reduced(polynomials: Iterable[PolyElement]) -> Polynomials:
    return frozenset(item.quo_ground(item.content()) if item else item for item in polynomials)


@lru_cache(maxsize=65536)
def _solvable(polynomials: Polynomials) -> bool:
    if any((item.is_ground and item.LC <= 0) or -item in polynomials for item in polynomials):
        return False
    polynomials = frozenset(item for item in polynomials if not item.is_ground)
    if not polynomials:
        return True
    ring = next(iter(polynomials)).ring
    degrees = dict(zip(ring.gens, map(max, zip(*(item.degrees() for item in polynomials), strict=True)), strict=True))
    if linear := [variable for variable, degree in degrees.items() if degree == 1]:
        return _eliminate(polynomials, min(linear, key=lambda variable: _cost(polynomials, variable)))
    # The linear ones alone may leave nothing, and they often say what sign a factor of another has.
    simple = frozenset(item for item in polynomials if item.is_linear)
    if not _solvable(simple):
        return False
    if (simpler := _reduced(_without_known_factors(item, simple) for item in polynomials)) != polynomials:
        return _solvable(simpler)
    variables = tuple(variable for variable, degree in degrees.items() if degree)
    points = _samples(polynomials, variables)
    return any(all(_at(item, point).LC > 0 for item in polynomials) for point in points)


def _cost(polynomials: Polynomials, variable: PolyElement) -> tuple[int, int]:
    slopes = [slope for item in polynomials if (slope := item.diff(variable))]
    return sum(not slope.is_ground for slope in slopes), len(slopes)


def _eliminate(polynomials: Polynomials, variable: PolyElement) -> bool:
    """There is room for `variable` wherever each of its lower bounds is below each of its upper bounds."""
    others = frozenset(item for item in polynomials if not item.diff(variable))
    if not _solvable(others):
        return False
    bounds: dict[int, list[PolyElement]] = {1: [], -1: []}
    for item in polynomials - others:
        slope = item.diff(variable)
        sides = [side for side in (1, -1) if _solvable(others | _reduced([side * slope]))]
        if len(sides) == 2:
            return any(_solvable(polynomials | _reduced([side * slope])) for side in sides)
        bounds[sides[0]].append(item)
    pairs = product(bounds[1], bounds[-1])
    return _solvable(others | _reduced(high * low.diff(variable) - low * high.diff(variable) for low, high in pairs))


@lru_cache(maxsize=65536)
def _factored(polynomial: PolyElement) -> tuple[int, list[tuple[PolyElement, int]]]:
    return polynomial.factor_list()


def _without_known_factors(polynomial: PolyElement, linear: Polynomials) -> PolyElement:
    if polynomial.is_linear:
        return polynomial
    constant, factors = _factored(polynomial)
    kept = polynomial.ring(constant)
    for factor, count in factors:
        sides = [side for side in (1, -1) if not factor.is_linear or _solvable(linear | {side * factor})]
        kept *= (factor if len(sides) == 2 else sides[0]) ** count
    return kept


def _at(polynomial: PolyElement, point: dict[PolyElement, sp.Rational]) -> PolyElement:
    """A positive multiple of the polynomial, with rational values for some variables."""
    for variable, value in point.items():
        top, place = polynomial.degree(variable), polynomial.ring.index(variable)
        total = polynomial.ring.zero
        for powers, size in polynomial.items():
            weight = size * value.numerator ** powers[place] * value.denominator ** (top - powers[place])
            total += polynomial.ring({(*powers[:place], 0, *powers[place + 1 :]): weight})
        polynomial = total
    return polynomial


def _samples(polynomials: Polynomials, variables: tuple[PolyElement, ...]) -> list[dict[PolyElement, sp.Rational]]:
    """A rational point in every open cell of a cylindrical decomposition."""
    if not variables:
        return [{}]
    last, *others = variables
    factors = {base for item in polynomials if not item.is_ground for base, _ in _factored(item)[1]}
    moving = [item for item in factors if item.degree(last)]
    shadow = factors - set(moving)
    if others:
        shadow |= {item.coeff_wrt(last, item.degree(last)) for item in moving}
        shadow |= {_resultant(item, item.diff(last), last) for item in moving if item.degree(last) > 1}
        shadow |= {_resultant(first, second, last) for first, second in combinations(moving, 2)}
    return [
        point | {last: value}
        for point in _samples(frozenset(shadow), tuple(others))
        for value in _between_roots([_at(item, point) for item in moving], last)
        if value > 0 or not last.as_expr().is_positive
    ]


@lru_cache(maxsize=65536)
def _resultant(first: PolyElement, second: PolyElement, variable: PolyElement) -> PolyElement:
    return first.ring(sp.resultant(first.as_expr(), second.as_expr(), variable.as_expr()))


def _between_roots(polynomials: list[PolyElement], variable: PolyElement) -> list[sp.Rational]:
    dense = [
        [item.coeff_wrt(variable, power).LC for power in range(item.degree(variable), -1, -1)]
        for item in polynomials
        if not item.is_ground
    ]
    width = sp.QQ(1)
    while True:
        roots = sorted(found[0] for found in dup_isolate_real_roots_list(dense, sp.ZZ, eps=width))
        if all(left[1] < right[0] for left, right in pairwise(roots)):
            break
        width /= 64
    if not roots:
        return [sp.QQ(1)]
    return [roots[0][0] - 1, *((left[1] + right[0]) / 2 for left, right in pairwise(roots)), roots[-1][1] + 1]
