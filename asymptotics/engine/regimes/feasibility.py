"""Whether some point makes each of a set of polynomials positive. The answer is exact."""

import math
from functools import lru_cache
from itertools import combinations, pairwise, product
from random import Random

import sympy as sp

TRIALS = 500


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
    symbols = tuple(sorted(set().union(*(item.free_symbols for item in polynomials)), key=str))
    polynomials |= {item for item in symbols if item.is_positive}
    rows = [_row(item, symbols) for item in polynomials]
    if not _eliminate({row for row in rows if row}):
        return False
    if all(rows) or frozenset.intersection(*map(_trial_points, polynomials)):
        return True
    return any(all(item.xreplace(point) > 0 for item in polynomials) for point in _samples(polynomials, symbols))


@lru_cache(maxsize=64)
def _trial_values(name: str) -> list[float]:
    draw = Random(name)
    return [draw.lognormvariate(0.4, 1) for _ in range(TRIALS)]


@lru_cache(maxsize=65536)
def _trial_points(polynomial: sp.Expr) -> frozenset[int]:
    """The fixed trial points at which the polynomial is clearly positive. One in common spares a decomposition."""
    poly = polynomial.as_poly(*polynomial.free_symbols)
    terms = [(float(size), powers) for powers, size in poly.terms()]
    points = zip(*(_trial_values(item.name) for item in poly.gens), strict=True)
    values = ([size * math.prod(map(pow, point, powers)) for size, powers in terms] for point in points)
    return frozenset(place for place, parts in enumerate(values) if sum(parts) > 1e-9 * sum(map(abs, parts)))


@lru_cache(maxsize=65536)
def _row(polynomial: sp.Expr, symbols: tuple[sp.Symbol, ...]) -> tuple[int, ...] | None:
    poly = sp.Poly(polynomial, *symbols).clear_denoms()[1]
    return tuple(int(poly.coeff_monomial(item)) for item in (*symbols, 1)) if poly.is_linear else None


def _eliminate(rows: set[tuple[int, ...]]) -> bool:
    """Fourier–Motzkin elimination for strict linear inequalities; a row ends with its constant."""
    while rows and len(next(iter(rows))) > 1:
        above, below = [row for row in rows if row[0] > 0], [row for row in rows if row[0] < 0]
        rows = {row[1:] for row in rows if row[0] == 0} | {
            tuple(x * -low[0] + y * high[0] for x, y in zip(high[1:], low[1:], strict=True))
            for high, low in product(above, below)
        }
    return all(row[0] > 0 for row in rows)


def _samples(polynomials: frozenset[sp.Expr], symbols: tuple[sp.Symbol, ...]) -> list[dict[sp.Symbol, sp.Rational]]:
    """A rational point in every open cell of a cylindrical decomposition."""
    if not symbols:
        return [{}]
    last, *others = symbols
    factors = {base for item in polynomials if item.free_symbols for base, _ in sp.factor_list(item)[1]}
    moving = [item for item in factors if item.has(last)]
    shadow = factors - set(moving)
    shadow |= {sp.LC(item, last) for item in moving} | {sp.discriminant(item, last) for item in moving}
    shadow |= {sp.resultant(first, second, last) for first, second in combinations(moving, 2)}
    return [
        point | {last: value}
        for point in _samples(frozenset(shadow), tuple(others))
        for value in _between_roots([sp.Poly(item.xreplace(point), last) for item in moving])
        if value > 0 or not last.is_positive
    ]


def _between_roots(polynomials: list[sp.Poly]) -> list[sp.Rational]:
    width = sp.S.One
    while True:
        roots = sorted(interval for interval, _ in sp.intervals(polynomials, eps=width))
        if all(left[1] < right[0] for left, right in pairwise(roots)):
            break
        width /= 64
    if not roots:
        return [sp.S.One]
    return [roots[0][0] - 1, *((left[1] + right[0]) / 2 for left, right in pairwise(roots)), roots[-1][1] + 1]
