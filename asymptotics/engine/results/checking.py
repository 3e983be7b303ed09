"""Whether an expansion keeps its promise: the discrepancy over the claimed remainder stays bounded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.deadline import ONE_AT_A_TIME, bounded
from asymptotics.engine.errors import Divergent
from asymptotics.engine.evaluation.evaluator import Definition, Evaluator, measured
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.series import Limit, Order

DIGITS = 36
FLOAT_ACCURACY = 1e-10
# From one point to the next log X doubles, so even a missing logarithm would double the ratio.
GROWTH_ALLOWED = 1.5
FAR_OFF = 0.5  # as a share of the terms
STEEP = 6  # an exponent that no missing term is likely to have
POINTS = 4
LARGEST_LOG = 300

# Given every value by name, a reference returns a number, or a number and its error.
Reference = Callable[[dict[str, float]], Any]


@dataclass(frozen=True)
class Check:
    """`passed` is None when rounding hides the answer. `ratios` are discrepancy over remainder at the points `at`."""

    passed: bool | None
    message: str
    at: tuple[float, ...] = ()
    ratios: tuple[float, ...] = ()

    def __bool__(self) -> bool:
        return self.passed is True

    def __repr__(self) -> str:
        return f"{'undecided' if self.passed is None else 'passed' if self.passed else 'FAILED'}: {self.message}"


class Comparison(NamedTuple):
    value: Any
    reference: Any
    gap: Any
    noise: Any  # a gap below this may be rounding


@dataclass(frozen=True)
class Checker:
    formula: sp.Expr
    reference: sp.Expr | Reference
    values: Mapping[sp.Symbol, sp.Expr]
    where: tuple[Definition, ...]

    def run(self, limit: Limit | None, remainder: sp.Expr | None, at: Any) -> Check:
        """The remainder is None for a leading order. Time spent in a reference that is a function is not limited."""
        if not isinstance(self.reference, sp.Expr):
            with ONE_AT_A_TIME:
                return self._run(limit, remainder, at)
        try:
            return bounded("list points that are nearer, as in r=[1e2, 1e4, 1e8]")(self._run)(limit, remainder, at)
        except Divergent as error:
            return Check(False, str(error))

    def _run(self, limit: Limit | None, remainder: sp.Expr | None, at: Any) -> Check:
        if limit is None:
            return self.exactly({})
        if remainder is None:
            return self.to_leading_order(limit, at)
        if remainder == 0:
            return self.exactly({limit.variable: parsing.formula(at if isinstance(at, Real) else 10**limit.direction)})
        return self.along(limit, remainder, at)

    def _compare(self, point: Mapping[sp.Symbol, Any]) -> Comparison:
        known = Evaluator({**self.values, **point}, self.where)
        if isinstance(self.reference, sp.Expr):
            (value, own), (reference, error) = (
                measured(item, known, DIGITS) for item in (self.formula, self.reference)
            )
        else:
            exact = {key: sp.sympify(x) for key, x in known.values.items()}
            put = {key.name: x.xreplace(exact) for key, x in exact.items()}
            numbers = {name: float(x) for name, x in put.items() if x.is_comparable}
            found = self.reference(numbers)
            reference, error = found if isinstance(found, tuple) else (found, FLOAT_ACCURACY * abs(found))
            value, own = measured(self.formula, known, 16)
        with mp.workdps(2 * DIGITS):
            return Comparison(value, mp.mpmathify(reference), abs(value - reference), 10 * (own + error))

    def exactly(self, point: Mapping[sp.Symbol, Any]) -> Check:
        value, reference, gap, noise = self._compare(point)
        hidden = gap <= noise and noise > 1e-4 * max(abs(value), abs(reference))
        return Check(None if hidden else bool(gap <= noise), f"{mp.nstr(value, 12)} against {mp.nstr(reference, 12)}")

    def along(self, limit: Limit, remainder: sp.Expr, at: Any) -> Check:
        rough = Evaluator(self.values, self.where)

        def size(expr: sp.Expr, x: Any) -> Any:
            return abs(rough.move(limit.variable, x)(expr))

        if at is None:
            # Go as far as the remainder stays above rounding, and halve log X on the way back.
            smallest, log = 1e-28 if isinstance(self.reference, sp.Expr) else 1e-6, mp.mpf(LARGEST_LOG)
            whole = self.formula if self.formula != 0 else sp.S.One
            while log > 1 and size(remainder, x := mp.exp(limit.direction * log)) < smallest * size(whole, x):
                log *= 0.9
            points = [mp.exp(limit.direction * log / 2**step) for step in reversed(range(POINTS))]
        else:
            points = _listed(limit, at)
        rows = [self._compare({limit.variable: x}) for x in points]
        sizes = [size(remainder, x) for x in points]
        if (outweighed := self._outweighed(limit, points, rows, sizes)) is not None:
            return outweighed
        if remainder == limit.bound([Order(-sp.oo)]) and _steepens(points, rows):
            ratios = [row.gap / abs(row.reference or 1) for row in rows]
            return _report("the relative discrepancy falls faster than any power", True, limit, points, ratios)
        verdict = _judge(limit, points, rows, sizes)
        if at is None and verdict.passed is False and rows[-1].gap ** 2 > 10 * abs(rows[-1].reference) * rows[-1].noise:
            # A term beyond all orders can outgrow a steep remainder for a while; a missing power goes on growing.
            points.append(points[-1] ** 2)
            rows.append(self._compare({limit.variable: points[-1]}))
            verdict = _judge(limit, points, rows, [size(remainder, x) for x in points])
        return verdict

    def _outweighed(
        self, limit: Limit, at: Sequence[Any], rows: Sequence[Comparison], sizes: Sequence[Any]
    ) -> Check | None:
        """Anything stays within a remainder that is as large as the terms, so that is no test."""
        if self.formula == 0:
            return None
        shares = [size / abs(row.value) if row.value else mp.inf for size, row in zip(sizes, rows, strict=True)]
        if shares[-1] >= max(shares[:-1]):
            return _report("the remainder outweighs the terms; remainder/terms is", False, limit, at, shares)
        ratios = [row.gap / abs(row.value) if row.value else mp.inf for row in rows]
        if shares[-1] >= FAR_OFF and ratios[-1] >= FAR_OFF:
            return _report("the limit is not reached; discrepancy/terms is", None, limit, at, ratios)
        return None

    def to_leading_order(self, limit: Limit, at: Any) -> Check:
        """With no remainder to go by, the relative discrepancy has to fall."""
        points = _listed(limit, 1e6**limit.direction if at is None else at)
        rows = [self._compare({limit.variable: x}) for x in points]
        ratios = [float(row.gap / abs(row.reference)) for row in rows]
        falls = rows[-1].gap <= rows[-1].noise or ratios[-1] * GROWTH_ALLOWED < ratios[-2]
        return _report(
            f"the relative discrepancy {'falls' if falls else 'does not fall'}", falls, limit, points, ratios
        )


def read_reference(against: Any, limit: Limit | None) -> sp.Expr | Reference:
    if isinstance(against, str | sp.Expr):
        return parsing.formula(against)
    if not callable(against):
        return lambda _: _scalar(against)
    if limit is None:
        raise ValueError("this result has no limit variable for a function to take; pass a number as against=")
    return lambda values: _scalar(against(values[limit.variable.name]))


def _scalar(found: Any) -> Any:
    """A number, from a number or an array of one."""
    try:
        value = mp.mpmathify(found.item() if hasattr(found, "item") else found)
    except (TypeError, ValueError):
        raise ValueError(f"against must give one number, got {found!r}") from None
    if not mp.isfinite(value):
        raise ValueError(f"against must give a finite number, got {found!r}")
    return value


def _listed(limit: Limit, at: Any) -> list[Any]:
    """One value is the middle of a range, since boundedness cannot be seen at a single point."""
    points = [mp.mpf(float(x)) for x in ([at] if isinstance(at, Real) else at)]
    if not points or not all(0 < x < mp.inf and x**limit.direction > 1 for x in points):
        raise ValueError(f"{limit.variable} must be {'above 1' if limit.direction > 0 else 'between 0 and 1'}")
    points = [mp.sqrt(points[0]), points[0], points[0] ** 2] if len(points) == 1 else points
    return sorted(points, reverse=limit.direction < 0)


def _steepens(at: Sequence[Any], rows: Sequence[Comparison]) -> bool:
    """Whether the discrepancy's exponent keeps growing, which that of a missing power does not."""
    seen = [(abs(mp.log(x)), mp.log(row.gap)) for x, row in zip(at, rows, strict=True) if row.gap > row.noise]
    slopes = [(high - low) / (far - near) for (near, high), (far, low) in pairwise(seen)]
    return len(slopes) > 1 and slopes[-1] > GROWTH_ALLOWED * max(slopes[:-1]) > 0 and slopes[-1] > STEEP


def _judge(limit: Limit, at: Sequence[Any], rows: Sequence[Comparison], remainders: Sequence[Any]) -> Check:
    ratios = [row.gap / size for row, size in zip(rows, remainders, strict=True)]
    earlier = [ratio for ratio, row in zip(ratios[:-1], rows, strict=False) if row.gap > row.noise]
    # The remainder has a unit constant, so with nothing else seen, to stay below it is to be bounded.
    if max(ratios[-1], rows[-1].noise / remainders[-1]) <= (GROWTH_ALLOWED * max(earlier) if earlier else 1):
        passed, words = True, "stays bounded"
    elif earlier and rows[-1].gap > rows[-1].noise:
        passed, words = False, "grows"
    elif len(earlier) > 2 and earlier[-1] <= GROWTH_ALLOWED * max(earlier[:-1]):
        passed, words = True, "stays bounded for as long as it stands above rounding"
    else:
        passed, words = None, "is lost in rounding"
    return _report(f"discrepancy/remainder {words}", passed, limit, at, ratios)


def _report(words: str, passed: bool | None, limit: Limit, at: Sequence[Any], ratios: Sequence[Any]) -> Check:
    at, ratios = tuple(map(float, at)), tuple(map(float, ratios))
    listed = ", ".join(f"{ratio:.3g} at {limit.variable} = {x:.2g}" for x, ratio in zip(at, ratios, strict=True))
    return Check(passed, f"{words} ({listed})", at, ratios)
