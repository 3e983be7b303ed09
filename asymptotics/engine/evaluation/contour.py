"""A symbol that stands for an inverse Laplace transform, evaluated on Talbot's contour."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import sympy as sp

from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.evaluation.analyticity import is_singular_on_the_right
from asymptotics.engine.evaluation.compiling import OPAQUE, compiled
from asymptotics.engine.evaluation.evaluator import Definition, Evaluator
from asymptotics.engine.evaluation.precision import mp


def _nodes(count: int, time: Any) -> list[tuple[Any, Any]]:
    """The upper half of Weideman's contour, from the real axis outwards, with the weights of the midpoint rule."""
    nodes = []
    for j in range(count // 2):
        angle = mp.pi * (2 * j + 1) / count
        cotangent = mp.cot(0.6407 * angle)
        point = 0.5017 * angle * cotangent - 0.6122 + 0.2645j * angle
        tangent = 0.5017 * (cotangent - 0.6407 * angle * (1 + cotangent**2)) + 0.2645j
        nodes.append((count * point / time, mp.exp(count * point) * tangent / (1j * time)))
    return nodes


@dataclass(frozen=True)
class Inverse(Definition):
    """The inverse of `expr` in each of `frequencies`, at equal times. Its singularities lie on the negative axis.

    `carried` holds, for each frequency, the auxiliary symbols that depend on it alone. A root among them is followed
    along the contour from the real axis, so that it stays on the causal branch.
    """

    frequencies: sp.Tuple
    time: sp.Expr
    carried: sp.Tuple = sp.Tuple((), ())  # noqa: RUF009 (a sympy tuple is immutable)

    @property
    def inputs(self) -> set[sp.Symbol]:
        return (self.expr.free_symbols - set(self.frequencies)) | self.time.free_symbols

    @property
    def equation(self) -> sp.Basic:
        return sp.Eq(self.symbol, sp.Function("InverseLaplace")(self.expr), evaluate=False)

    def compute(self, known: Evaluator) -> Any:
        held = frozenset(item for item in known.values.items() if item[0] in self.expr.free_symbols)
        if _grows(self, held):
            raise Divergent("the transform is singular in Re p > 0, so its inverse grows exponentially")
        count, time = 2 * int(0.85 * mp.dps), known(self.time)
        sides = [{frequency, *self.carried[place]} for place, frequency in enumerate(self.frequencies)]
        joint, parts = _separated(self.expr, tuple(map(frozenset, sides)))
        function, inputs = compiled(joint)
        with mp.extradps(count // 3):
            # Contours of different sizes never meet, so a divided difference is never 0/0.
            axes = [
                _axis(known, frequency, parts[place], _nodes(count + 2 * place, time))
                for place, frequency in enumerate(self.frequencies)
            ]
            for axis in axes[1:]:
                axis += [({key: mp.conj(x) for key, x in values.items()}, mp.conj(weight)) for values, weight in axis]
            total = mp.zero
            for nodes in product(*axes):
                values = {key: value for found, _ in nodes for key, value in found.items()}
                total += mp.fprod(weight for _, weight in nodes) * function(*(values[item] for item in inputs))
        return 2 * mp.re(total)


@lru_cache(maxsize=64)
def _grows(inverse: Inverse, values: frozenset[tuple[sp.Symbol, Any]]) -> bool:
    """Only a closed form in one frequency is tested: the test takes 600 values of the transform."""
    frequency, *others = inverse.frequencies
    if others or inverse.expr.has(*OPAQUE) or not inverse.expr.free_symbols <= {frequency, *dict(values)}:
        return False
    known = Evaluator(dict(values))
    return is_singular_on_the_right(lambda p: known.given({frequency: p})(inverse.expr))


@lru_cache(maxsize=64)
def _separated(
    expr: sp.Expr, sides: tuple[frozenset[sp.Symbol], ...]
) -> tuple[sp.Expr, list[dict[sp.Expr, sp.Symbol]]]:
    """Name each part that depends on one frequency at most, so that it is worked out once a node, not once a pair."""
    parts: list[dict[sp.Expr, sp.Symbol]] = [{} for _ in sides]

    def named(part: sp.Expr) -> sp.Expr:
        touched = [place for place, side in enumerate(sides) if part.free_symbols & side]
        if part.is_Integer:
            return part
        if len(touched) < 2:
            return parts[min(touched, default=0)].setdefault(part, sp.Dummy())
        if isinstance(part, sp.Sum):
            raise Unsupported("a sum over modes at each pair of frequencies is too costly to invert numerically")
        if part.is_Add or part.is_Mul:
            first, rest = part.as_independent(*sides[1], as_Add=part.is_Add)
            second, mixed = rest.as_independent(*sides[0], as_Add=part.is_Add)
            return part.func(named(first), named(second), *map(named, part.func.make_args(mixed)))
        return part.func(*map(named, part.args))

    return named(expr), parts


def _axis(
    known: Evaluator, frequency: sp.Symbol, parts: dict[sp.Expr, sp.Symbol], nodes: list[tuple[Any, Any]]
) -> list[tuple[dict[sp.Symbol, Any], Any]]:
    walker, axis = Evaluator(known.values, known.definitions), []
    for point, weight in [(abs(nodes[0][0]), None), *nodes]:
        here = walker.given({frequency: point})
        axis.append(({name: here(part) for part, name in parts.items()}, weight))
    return axis[1:]
