"""A sum of power laws with its constraints, read as a geometric programme, and its numerical minimum."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, summands
from asymptotics.engine.errors import Contradictory, Unsupported
from asymptotics.engine.evaluation.evaluator import Definition, Evaluator
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.minima.circuits import Monomial, impose, minimise
from asymptotics.engine.regimes.regions import EVERYWHERE, Region

MAX_LAWS, MAX_VARIABLES = 12, 4


def _law(term: sp.Expr, variables: Sequence[sp.Symbol], large: sp.Symbol) -> Monomial:
    rest, powers = term, []
    for item in (large, *variables):
        if (found := monomial(rest, item)) is None or found[1].free_symbols & {large, *variables}:
            raise Unsupported(f"{term} is not a product of powers of {', '.join(map(str, (*variables, large)))}")
        rest = found[0]
        powers.append(found[1])
    return Monomial(rest, powers[0], tuple(powers[1:]))


@dataclass(frozen=True)
class Programme:
    """The laws of a sum and the variables themselves, after the constraints have eliminated what they can."""

    laws: list[Monomial]
    variables: list[Monomial]

    @classmethod
    def of(
        cls, total: sp.Expr, units: Sequence[sp.Expr], over: Sequence[sp.Symbol], large: sp.Symbol, region: Region
    ) -> "Programme":
        terms = summands(region.resolve(total), {*over, large})
        if len(terms) > MAX_LAWS or len(over) > MAX_VARIABLES:
            raise Unsupported(f"the limits are {MAX_LAWS} terms and {MAX_VARIABLES} variables")
        rules = [_law(region.resolve(unit), over, large) for unit in units]
        laws = [_law(term, over, large) for term in (*terms, *over)]
        for place, rule in enumerate(rules):
            (left,) = impose(rules[:place], [rule], region)
            if left.constant and (left.power != 0 or normal(left.coefficient) != 1):
                raise Contradictory("the constraints cannot all hold as the large variable grows")
        laws = impose(rules, laws, region)
        like: dict[tuple[sp.Expr, tuple[sp.Expr, ...]], sp.Expr] = defaultdict(lambda: sp.S.Zero)
        for law in laws[: len(terms)]:
            like[law.power, law.slopes] += law.coefficient
        if any(region.sign(coefficient) <= 0 for coefficient in like.values()):
            raise Unsupported("every term must be positive: a difference of power laws has no minimum by balance")
        return cls([Monomial(coefficient, *shape) for shape, coefficient in like.items()], laws[len(terms) :])

    def level(self, settled: list[Monomial], region: Region) -> sp.Expr:
        """The order, at the minimum, of the part that the variables can change."""
        moving = [new.power for old, new in zip(self.laws, settled, strict=True) if not old.constant]
        return region.largest(moving or [law.power for law in settled])


@dataclass(frozen=True)
class Minimum(Definition):
    """The minimum of `expr` over `over`, subject to units = 1; with `leading`, the constant at `Programme.level`."""

    units: sp.Tuple
    over: sp.Tuple
    large: sp.Expr
    leading: bool

    @property
    def inputs(self) -> set[sp.Symbol]:
        return sp.Tuple(self.expr, self.units).free_symbols - set(self.over)

    @property
    def equation(self) -> sp.Basic:
        least = sp.Function("min")(self.expr, *self.over)
        return sp.Eq(self.symbol, sp.Function("leading_coefficient")(least) if self.leading else least, evaluate=False)

    def compute(self, known: Evaluator) -> Any:
        """Newton's method on the convex log of the sum, followed from a small value of the large variable."""
        exact = {item: value for item, value in known.values.items() if isinstance(value, sp.Basic)}
        large = self.large if self.large.is_Symbol else sp.Dummy()
        exact.pop(large, None)
        programme = Programme.of(self.expr.xreplace(exact), self.units.xreplace(exact), self.over, large, EVERYWHERE)
        laws = programme.laws
        if self.leading:
            settled = minimise(laws, [], [], EVERYWHERE)[0]
            level = programme.level(settled, EVERYWHERE)
            laws = [law for law, new in zip(laws, settled, strict=True) if new.power == level]
        slopes = sp.Matrix([law.slopes for law in laws])
        # Independent directions only; the zero column keeps the matrix whole when every term is constant.
        columns = sp.Matrix.hstack(*slopes.columnspace(), sp.zeros(len(laws), 1))
        basis = mp.matrix([list(map(known, row)) for row in columns.tolist()])
        end = mp.zero if self.leading else mp.log(known(self.large))
        point = mp.zeros(basis.cols, 1)
        with mp.extradps(mp.dps):
            for log in mp.linspace(0, end, 2 + int(mp.log(2 + abs(end), 1.5))):
                offsets = mp.matrix([mp.log(known(law.coefficient)) + known(law.power) * log for law in laws])
                point = _descend(offsets, basis, point)
            return mp.fsum(map(mp.exp, offsets + basis * point))


def _descend(offsets: Any, basis: Any, point: Any) -> Any:
    def log_sum(at: Any) -> Any:
        return mp.log(mp.fsum(map(mp.exp, offsets + basis * at)))

    for _ in range(400):
        height = log_sum(point)
        shares = (offsets + basis * point).apply(lambda x, height=height: mp.exp(x - height))
        gradient = basis.T * shares
        curvature = basis.T * mp.diag(shares) * basis - gradient * gradient.T
        # The damping bounds the step where one term hides the others and the curvature vanishes.
        step = mp.lu_solve(curvature + (mp.norm(gradient) / 20 + mp.sqrt(mp.eps)) * mp.eye(basis.cols), gradient)
        if (gradient.T * step)[0] < mp.eps**0.6:
            return point
        while log_sum(point - step) > height:
            step /= 2
        point = point - step
    raise ArithmeticError("the numerical minimum did not converge")
