"""A derived formula, and what can be done with it: substitution, arithmetic, numbers, a check and a picture."""

import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.deadline import ONE_AT_A_TIME, bounded
from asymptotics.engine.errors import OutOfTime, Unsupported
from asymptotics.engine.evaluation.evaluator import Evaluator
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.parsing import Condition, Formula
from asymptotics.engine.regimes.merging import Union
from asymptotics.engine.results import lookup, substitution
from asymptotics.engine.results.checking import Check, Checker, read_reference
from asymptotics.engine.results.composing import expanded_fields, limit_through, movers
from asymptotics.engine.results.numbers import doubt_at, value_at
from asymptotics.engine.results.problem import Problem
from asymptotics.engine.results.quantities import ResultCall, as_quantity
from asymptotics.engine.results.rendering import Regime, words
from asymptotics.engine.results.statement import Statement, Values, needed
from asymptotics.engine.series import Limit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEWER_REGIMES = "ask for fewer terms, or give values or conditions for the parameters"
Operation = Callable[[sp.Expr, sp.Expr], sp.Expr]


def _arithmetic(operation: Operation) -> tuple[Callable[["Result", Formula], "Result"], ...]:
    """The methods for a result on the left of an operator, and on its right."""
    return (
        lambda self, other: _combined(operation, self, other),
        lambda self, other: _combined(operation, other, self),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Result(Statement):
    """A formula in each of its regimes, with a remainder: lhs = expr + O(remainder).

    Results add, multiply, divide and take powers, with each other and with formulas. They also go into `subs`, and
    wherever the engine takes a formula. There a result stands for its exact value, which is expanded afresh.
    """

    _op_priority = 20.0  # sympy and numpy leave the arithmetic to this class
    __array_ufunc__ = None
    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv)
    __pow__, __rpow__ = _arithmetic(operator.pow)

    def __neg__(self) -> "Result":
        return _combined(operator.mul, -1, self)

    @cached_property
    def _quantity(self) -> sp.Expr:
        """The exact value, as one function of the symbols."""
        if self.origin:
            return self.origin.result._quantity.xreplace(self.origin.values)
        plain = self.limit is None and not self.leading and len(self.cases) == 1 and self.cases[0].remainder == 0
        value = self.cases[0].value
        if plain and isinstance(value, sp.Expr) and not value.is_Matrix and not needed(self.where, [value]):
            return value
        return as_quantity(self)

    def _sympy_(self) -> sp.Expr:
        """The exact value, written out if it is a formula, such as a sum."""
        if self.origin:
            return self.origin.result._sympy_().xreplace(self.origin.values)
        if self.problem and isinstance(self.reference, sp.Expr) and not needed(self.where, [self.reference]):
            return self.reference
        return self._quantity

    @bounded(FEWER_REGIMES)
    def subs(self, values: Mapping[Any, Formula] | None = None, /, **named: Formula) -> "Result":
        """Put numbers, formulas or results in the place of symbols, and keep the regimes that allow them.

        If that ties a fixed symbol to the limit, as λ = P^-l does, the problem is worked out again, or refused.
        """
        named = lookup.by_name(values, named)
        if unknown := [name for name in named if name not in self.symbols]:
            raise ValueError(f"this result has no {unknown[0]}; its symbols are {', '.join(sorted(self.symbols))}")
        read = lookup.read_values(self, {name: standing_for(value) for name, value in named.items()})
        return self._substituted({key: value for key, value in read.items() if key != value})

    def _substituted(self, values: Values) -> "Result":
        if self.origin:
            before, put = self.origin
            new = {key: value for key, value in values.items() if key.name in before.symbols}
            again = before._substituted(new | {key: value.xreplace(values) for key, value in put.items()})
            return replace(again, fixed={**values, **again.fixed})
        substitution.require_no_capture(self, values)
        sources = [call.source for call in sp.Tuple(*values.values()).atoms(ResultCall)]
        if any(self.limit is None or item.limit is None or item.leading for item in sources):
            return self._with_results(values, sources)
        if self.limit is None:
            lookup.require_positive(self, values)
            return substitution.put_in(self, values)
        image = values.get(self.limit.variable, self.limit.variable)
        moving = movers(image, set(substitution.parameters(self)) - {self.limit.variable})
        limit = limit_through(image, next(iter(moving)), self.limit.direction) if len(moving) == 1 else None
        if not (ties := substitution.tied(self, values, moving)):
            found = self._with_fixed_values(values, self.limit)
            return found if limit is None or image.is_Symbol else self._in_new_limit(found, values, limit)
        if limit is None and self.problem:
            raise Unsupported(f"it is unclear which symbol of {words(image)} moves; use expand(result, where=…)")
        if limit is None or not substitution.can_solve_again(self, values, limit):
            raise substitution.refusal(self, ties)
        return substitution.solved_again(self, values, limit)

    def _with_results(self, values: Values, sources: list[Statement]) -> "Result":
        """As a new formula: the other results bring regimes of their own, or a limit, or no remainder."""
        keeps_its_limit = self.limit is not None and self.limit.variable not in values
        limit = self.limit if keeps_its_limit else _one_limit(sources)
        given = tuple(item for item in self.given if not item[0].has(*values))
        return expanded(self._sympy_().xreplace(values), limit=limit, terms=_terms([self]), given=given)

    def _with_fixed_values(self, values: Values, limit: Limit) -> "Result":
        """Where the formulas do not reach, as at zero or on an open boundary, the problem may still be solved."""
        held = {key: value for key, value in values.items() if key != limit.variable}
        moved = {key: value for key, value in values.items() if key == limit.variable}
        try:
            lookup.require_positive(self, values)
            return substitution.put_in(self, values)
        except (lookup.NotPositive, lookup.OnOpenBoundary, substitution.Singular):
            if not (self.problem and held):
                raise
        again = substitution.solved_again(self, held, limit)
        lookup.require_positive(again, moved)
        return substitution.put_in(again, moved)

    def _in_new_limit(self, plain: "Result", values: Values, limit: Limit) -> "Result":
        """The limit variable has become a formula. `plain` is right as it is, but its terms are not in order."""
        try:
            if substitution.can_solve_again(self, values, limit):
                return substitution.solved_again(self, values, limit)
            found = expanded(self._quantity.xreplace(values), limit=limit, terms=_terms([self]), given=plain.given)
        except OutOfTime:
            raise
        except Unsupported:
            return plain
        if any(case.value == 0 for case in found.cases):
            return plain
        if self.cases[0].details:  # where a minimum lies is not carried along
            return found if sp.Tuple(*values.values()).has(ResultCall) else plain
        new = {name: getattr(found, name) for name in ("cases", "unsolved", "limit", "problem")}
        return replace(plain, origin=None, **new)

    def regime_at(self, values: Mapping[Any, Formula]) -> Regime:
        """The regime that holds at these values, with its symbols left in."""
        found = lookup.case_at(self, lookup.read_point(self, lookup.by_name(values, {})))
        return self._regime(Union((found,), (), found.remainder))

    def evaluate(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Any:
        """The formula as a number, good to 13 digits. Sums and roots are worked out unless you give their values.

        Lists of values are broadcast, and give an array. It warns where the remainder is as large as the value.
        """
        named = lookup.by_name(values, named)
        listed, shape = [named], None
        if any(np.ndim(value) for value in named.values()):
            columns = np.broadcast_arrays(*named.values())
            rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
            listed, shape = [dict(zip(named, row, strict=True)) for row in rows], columns[0].shape
        numbers, doubt = [], None
        for place, row in enumerate(listed):
            numbers.append(self._number(row))
            doubt = doubt or self._doubt(row, compare=place in (0, len(listed) - 1))
        if doubt:
            warnings.warn(doubt, stacklevel=2)
        return numbers[0] if shape is None else np.reshape(numbers, shape)

    @bounded("the sums and roots are too slow at these values")
    def _number(self, named: Mapping[str, Any]) -> Any:
        return value_at(self, lookup.read_point(self, named))

    def _doubt(self, named: Mapping[str, Any], compare: bool) -> str | None:
        with ONE_AT_A_TIME:
            return doubt_at(self, lookup.read_point(self, named), compare)

    def estimate(self, values: Mapping[Any, Formula]) -> float:
        """A quick value, to about six digits and with no test of them, for searches and plots."""
        with ONE_AT_A_TIME, mp.workdps(9):
            point = lookup.read_point(self, lookup.by_name(values, {}))
            return float(Evaluator(point, self.where)(lookup.case_at(self, point).value))

    def check(self, values: Mapping[Any, Any] | None = None, /, *, against: Any = None, **named: Any) -> Check:
        """Compare with an independent evaluation, and say whether discrepancy/remainder stays bounded.

        Give a value for each parameter. The points at which to compare are chosen, unless you list them as the
        value of the limit variable. `against` replaces the built-in reference: a number, a formula, or a function of
        the limit variable. A float is trusted to nine digits.
        """
        named, limit = lookup.by_name(values, named), self.limit
        at = named.pop(limit.variable.name, None) if limit else None
        point = lookup.read_point(self, named)
        if limit and (moving := [item for item, value in point.items() if value.has(limit.variable)]):
            joint = self._substituted({item: point.pop(item) for item in moving})
            return joint.check({**point, limit.variable: at}, against=against)
        case = lookup.case_at(self, point)
        reference = self.reference if against is None else read_reference(against, limit)
        if reference is None or not isinstance(case.value, sp.Expr) or case.value.is_Matrix:
            raise ValueError("this result has nothing built in to be compared with; give a number as against=")
        if limit is None and case.remainder != 0:
            raise ValueError("a remainder is judged along its limit; check before you substitute for that variable")
        ratios = {item: point.get(item, 2) * limit.variable for item in limit.along} if limit else {}
        checker = Checker(case.value, reference, {**self.fixed, **point, **ratios}, self.where)
        return checker.run(limit, None if self.leading else case.remainder, at)

    def plot(self, ax: "Axes | None" = None, **ranges: tuple[float, float]) -> "Axes":
        """Draw the regimes over one or two parameters, in ranges such as a=(1, 6), b=(1, 4)."""
        from asymptotics.engine.results.phases import phase_diagram

        return phase_diagram(self, ax, ranges)


def standing_for(value: Any) -> Any:
    """A result as one function, whose sums cannot be confused with those of the formula that it goes into."""
    return value._quantity if isinstance(value, Result) else value


def expanded(formula: sp.Expr, *, limit: Limit | None, terms: int, given: tuple[Condition, ...]) -> Result:
    problem = Problem(expanded, (formula,), terms) if limit else None
    return Result(**expanded_fields(formula, limit, terms, given), problem=problem)


@bounded(FEWER_REGIMES)
def _combined(operation: Operation, first: Formula, second: Formula) -> Result:
    formula = operation(parsing.formula(first), parsing.formula(second))
    if formula.has(sp.nan, sp.zoo):
        raise ValueError("this is undefined; look for a division by zero")
    results = [item for item in (first, second) if isinstance(item, Result)]
    limit = _one_limit(results)
    given = tuple(dict.fromkeys(condition for item in results for condition in item.given))
    own = parsing.own_symbols(first, second) | {key: x for item in results for key, x in item.own_symbols.items()}
    return replace(expanded(formula, limit=limit, terms=_terms(results), given=given), own_symbols=own)


def _terms(results: list[Result]) -> int:
    """As many as the longest has."""
    return max(
        item.problem.terms if item.problem else max(len(regime.terms) for regime in item.regimes) for item in results
    )


def _one_limit(results: Sequence[Statement]) -> Limit | None:
    limits = {item.limit for item in results if item.limit}
    if len(limits) > 1:
        names = " and ".join(sorted(f"{'large' if x.direction > 0 else 'small'} {x.variable}" for x in limits))
        raise Unsupported(f"these results are expansions in {names}; tie one variable to the other with subs first")
    return next(iter(limits), None)
