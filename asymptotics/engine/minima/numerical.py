"""The minimum of a geometric programme as a number, by Newton's method. It shares no step with the circuits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from asymptotics.engine.evaluation.evaluator import Definition, Evaluator
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.minima.circuits import Monomial, minimise
from asymptotics.engine.minima.programme import Minimisation, Programme
from asymptotics.engine.regimes.regions import EVERYWHERE

STIFFENINGS = 10  # each multiplies the penalty on a broken constraint by ten, and divides the error by the penalty


class _Local(NamedTuple):
    value: Any
    gradient: Any
    curvature: Any


@dataclass(frozen=True)
class Minimum(Definition):
    """The minimum of `expr` over `over`, under the constraints; with `leading`, the constant at `Programme.level`."""

    equations: sp.Tuple
    bounds: sp.Tuple
    over: sp.Tuple
    large: sp.Expr
    leading: bool

    @property
    def inputs(self) -> set[sp.Symbol]:
        return sp.Tuple(self.expr, self.equations, self.bounds).free_symbols - set(self.over)

    @property
    def equation(self) -> sp.Basic:
        least = sp.Function("min")(self.expr, *self.over)
        return sp.Eq(self.symbol, sp.Function("leading_coefficient")(least) if self.leading else least, evaluate=False)

    def compute(self, known: Evaluator) -> Any:
        exact = {item: value for item, value in known.values.items() if isinstance(value, sp.Basic)}
        large = self.large if self.large.is_Symbol else sp.Dummy()
        exact.pop(large, None)
        fixed = {item: value for item, value in exact.items() if item not in self.over}
        objective = Minimisation(*sp.Tuple(self.expr, self.equations, self.bounds, self.over).xreplace(fixed))
        programme = Programme.of(objective, large, EVERYWHERE)
        laws = programme.laws
        if self.leading:
            settled = minimise(laws, [], [], EVERYWHERE)[0]
            level = programme.level(settled, EVERYWHERE)
            pairs = zip(laws, settled, strict=True)
            laws = [law for law, new in pairs if new.power == (level if new.constraint is None else 0)]
        with mp.extradps(mp.dps):
            return _minimum(laws, known, mp.zero if self.leading else mp.log(known(self.large)))


def _minimum(laws: list[Monomial], known: Evaluator, end: Any) -> Any:
    """In logarithms the problem is convex. It is followed from X = 1 to log X = `end`, with Lagrange's multipliers."""
    fixed = [law for law in laws if law.constant and law.constraint is None]
    total = mp.fsum(known(law.coefficient) * mp.exp(known(law.power) * end) for law in fixed)
    laws = [law for law in laws if law not in fixed]
    if not any(law.constraint is None for law in laws):
        return total
    directions = sp.Matrix.hstack(*sp.Matrix([law.slopes for law in laws]).columnspace()).tolist()
    numbers = [None, *sorted({law.constraint for law in laws if law.constraint is not None})]
    groups = [[place for place, law in enumerate(laws) if law.constraint == number] for number in numbers]
    bases = [mp.matrix([list(map(known, directions[place])) for place in group]) for group in groups]
    point, multipliers = mp.zeros(len(directions[0]), 1), [mp.zero] * (len(groups) - 1)
    path = [(log, 10) for log in mp.linspace(0, end, 2 + int(mp.log(2 + abs(end), 1.5)))]
    path += [(end, 10**step) for step in range(2, STIFFENINGS + 2) if multipliers]
    for log, penalty in path:
        offsets = [mp.log(known(law.coefficient)) + known(law.power) * log for law in laws]
        sums = [
            partial(_log_sum, mp.matrix([offsets[place] for place in group]), basis)
            for group, basis in zip(groups, bases, strict=True)
        ]
        point = _descend(partial(_penalised, sums, multipliers, penalty), point)
        height, *excesses = (function(point).value for function in sums)
        multipliers = [max(0, old + penalty * excess) for old, excess in zip(multipliers, excesses, strict=True)]
    return total + mp.exp(height + mp.fdot(multipliers, excesses))


def _log_sum(offsets: Any, basis: Any, point: Any) -> _Local:
    terms = (offsets + basis * point).apply(mp.exp)
    total = mp.fsum(terms)
    gradient = basis.T * terms / total
    return _Local(mp.log(total), gradient, basis.T * mp.diag(terms / total) * basis - gradient * gradient.T)


def _penalised(sums: Sequence[Callable[[Any], _Local]], multipliers: list[Any], penalty: int, point: Any) -> _Local:
    """The augmented Lagrangian."""
    value, gradient, curvature = sums[0](point)
    for function, multiplier in zip(sums[1:], multipliers, strict=True):
        excess = function(point)
        if (force := multiplier + penalty * excess.value) > 0:
            value, gradient = value + force**2 / (2 * penalty), gradient + force * excess.gradient
            curvature = curvature + force * excess.curvature + penalty * excess.gradient * excess.gradient.T
    return _Local(value, gradient, curvature)


def _descend(function: Callable[[Any], _Local], point: Any) -> Any:
    here = function(point)
    for _ in range(400):
        # The damping bounds the step where one term hides the others and the curvature vanishes.
        damping = (mp.norm(here.gradient) / 20 + mp.sqrt(mp.eps)) * mp.eye(len(point))
        step = mp.lu_solve(here.curvature + damping, here.gradient)
        if (here.gradient.T * step)[0] < mp.eps**0.6:
            return point
        while (there := function(point - step)).value > here.value:
            step /= 2
        point, here = point - step, there
    raise ArithmeticError("the numerical minimum did not converge")
