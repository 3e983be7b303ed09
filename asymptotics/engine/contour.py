"""A symbol that stands for an inverse Laplace transform, evaluated on Talbot's contour."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import sympy as sp
from mpmath import mp

from asymptotics.engine.evaluation import Definition, Evaluator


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
        count, time = 2 * int(0.75 * mp.dps), known(self.time)
        with mp.extradps(count // 5):
            # Contours of different sizes never meet, so a divided difference is never 0/0.
            axes = [
                self._axis(known, frequency, self.carried[place], _nodes(count + 2 * place, time))
                for place, frequency in enumerate(self.frequencies)
            ]
            for axis in axes[1:]:
                axis += [({key: mp.conj(x) for key, x in values.items()}, mp.conj(weight)) for values, weight in axis]
            total = mp.fsum(
                mp.fprod(weight for _, weight in nodes)
                * known.given({key: value for values, _ in nodes for key, value in values.items()})(self.expr)
                for nodes in product(*axes)
            )
        return 2 * mp.re(total)

    def _axis(
        self, known: Evaluator, frequency: sp.Symbol, carried: sp.Tuple, nodes: list[tuple[Any, Any]]
    ) -> list[tuple[dict[sp.Symbol, Any], Any]]:
        walker, axis = Evaluator(known.values, known.definitions), []
        for point, weight in [(abs(nodes[0][0]), None), *nodes]:
            here = walker.given({frequency: point})
            axis.append(({frequency: point} | {item: here(item) for item in carried}, weight))
        return axis[1:]
