"""The positive roots of an equation that holds no large variable."""

from collections import defaultdict
from typing import Any, NoReturn

import sympy as sp

from asymptotics.engine.algebra import factors, monomial, normal, rational, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Evaluator, Root
from asymptotics.engine.quantity import Quantity
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.roots.crossings import refuse_several_roots
from asymptotics.engine.series import Expander
from asymptotics.engine.series.ranges import INFINITY, ORIGIN, bound, fresh


class PositiveRoot(Quantity):
    """The positive root of a function, given as a Lambda, that changes sign between 0 and ∞."""

    is_positive = True

    @classmethod
    def of(cls, function: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
        function, name = bound(function, unknown)
        return cls(sp.Lambda(name, function))

    def definition(self, name: sp.Symbol) -> Root:
        return Root(name, self.args[0](name))

    def series(self, expander: Expander) -> NoReturn:
        raise Unsupported(f"a constant with no closed form changes with {expander.limit.variable}")

    def number(self, known: Evaluator) -> Any:
        root = self.definition(fresh(self))
        return Evaluator(known.values, (*known.definitions, root))(root.symbol)

    def _eval_evalf(self, precision: int) -> None:
        return None


def positive_roots(function: sp.Expr, unknown: sp.Symbol, expander: Expander) -> list[sp.Expr]:
    """Each root, as often as it is repeated. One that has no closed form is a PositiveRoot."""
    parts = [(part, count) for part, count in factors(function)[1] if count > 0 and unknown in part.free_symbols]
    return [root for part, count in parts for root in _of_factor(part, unknown, expander) * count]


def _of_factor(factor: sp.Expr, unknown: sp.Symbol, expander: Expander) -> list[sp.Expr]:
    if factor.is_positive:
        return []
    if factor.is_Pow:
        return _of_factor(factor.base, unknown, expander)
    region, sizes = expander.region, _by_power(factor, unknown)
    if sizes is not None:
        sizes = {power: size for power, size in sizes.items() if region.sign(size)}
        if len({region.sign(size) for size in sizes.values()}) < 2:
            return []
        if (roots := _in_radicals(sizes, region)) is not None:
            return roots
        if factor.is_polynomial(unknown) and (polynomial := sp.Poly(factor, unknown)).domain.is_ZZ:
            return [PositiveRoot.of(factor, unknown)] * polynomial.count_roots(0)
    refuse_several_roots(factor, unknown, expander)
    if ORIGIN.sign(factor, unknown, expander) == INFINITY.sign(factor, unknown, expander):
        return []
    return [_isolated(factor, unknown, region) or PositiveRoot.of(factor, unknown)]


def _by_power(factor: sp.Expr, unknown: sp.Symbol) -> dict[sp.Expr, sp.Expr] | None:
    sizes: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in summands(factor, {unknown}):
        if (found := monomial(term, unknown)) is None:
            return None
        sizes[found[1]] += found[0]
    return sizes


def _in_radicals(sizes: dict[sp.Expr, sp.Expr], region: Region) -> list[sp.Expr] | None:
    """The roots of two powers, or of three that make a quadratic. Their signs are known to differ."""
    if len(sizes) == 2:
        (one, first), (other, second) = sizes.items()
        return [region.power(normal(-second / first), rational(1 / (one - other)))] if region.sign(one - other) else []
    middle = next((power for power in sizes if rational(3 * power - sum(sizes)) == 0), None)
    if len(sizes) != 3 or middle is None:
        return None
    low, high = sorted(sizes.keys() - {middle}, key=lambda power: region.sign(power - middle))
    side = region.sign(sizes[high])
    a, b, c = (side * sizes[power] for power in (high, middle, low))
    if region.sign(c) > 0 and region.sign(b**2 - 4 * a * c) < 0:
        return []
    branches = [1, -1] if region.sign(c) > 0 else [1]
    radical = sp.sqrt(sp.factor(b**2 - 4 * a * c))
    return [((branch * radical - b) / (2 * a)) ** rational(1 / (high - middle)) for branch in branches]


def _isolated(factor: sp.Expr, unknown: sp.Symbol, region: Region) -> sp.Expr | None:
    """The root of a formula in which the unknown stands once, such as exp(x) − 2."""
    if factor.count(unknown) != 1 or factor.has(sp.Sum, sp.Integral, Quantity):
        return None
    try:
        roots = sp.solve(factor, unknown, simplify=False)
    except NotImplementedError:
        return None
    positive = [root for root in roots if not root.has(sp.I) and region.known_sign(root) == 1]
    return positive[0] if len(positive) == 1 else None
