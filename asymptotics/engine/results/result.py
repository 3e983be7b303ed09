"""A derived formula: its regimes, conditions and remainder, and what can be done with it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.algebra import same
from asymptotics.engine.errors import Contradictory
from asymptotics.engine.evaluation.evaluator import SINGULAR, Definition, Evaluator, accurate
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regimes.merging import Case, Union, merge, relation
from asymptotics.engine.regimes.regions import EVERYWHERE, Region, allowed, restrict
from asymptotics.engine.results import rendering
from asymptotics.engine.results.checking import Check, Checker, Reference, read_reference
from asymptotics.engine.results.problem import Problem
from asymptotics.engine.results.rendering import Regime
from asymptotics.engine.series import Limit

Values = dict[sp.Symbol, sp.Expr]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """lhs = expr + O(remainder) in each regime. `where` defines the symbols that stand for sums and roots."""

    cases: tuple[Case, ...]
    given: tuple[Condition, ...] = ()
    lhs: sp.Expr | None = None
    limit: Limit | None = None
    where: tuple[Definition, ...] = ()
    reference: sp.Expr | Reference | None = None
    id: str = ""
    title: str = ""
    equation: str = ""
    identity: bool = False  # pure algebra, which also holds at zero, infinite and complex values
    leading: bool = False  # the leading order alone, with no claim about the remainder
    notation: Mapping[str, str] = field(default_factory=dict)
    own_symbols: Mapping[sp.Symbol, sp.Symbol] = field(default_factory=dict)
    fixed: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    problem: Problem | None = None  # what `subs` works out again when a fixed symbol is tied to the limit
    assumes: tuple[sp.Expr, ...] = ()  # ratios that have to be large, such as u/r²

    def __post_init__(self) -> None:
        object.__setattr__(self, "cases", tuple(case for case in self.cases if not case.obstacle))

    @classmethod
    def exact(cls, value: sp.Basic, **fields: Any) -> Self:
        return cls((Case(EVERYWHERE, value),), **fields)

    @cached_property
    def regimes(self) -> tuple[Regime, ...]:
        """One entry for each form that the answer takes, within the conditions `when`."""
        return tuple(map(self._regime, merge(self.cases, allowed(self.given), self.limit)))

    def _regime(self, union: Union) -> Regime:
        when = sp.And(*map(relation, union.conditions))
        terms = rendering.ordered_terms(union.cases[0].value, self.limit, union.cases[0].region)
        own = tuple(term.xreplace(self.own_symbols) for term in terms)
        is_exponent = self.lhs is None and self.limit is None and isinstance(terms[0], sp.Expr)
        own = (sp.factor(sp.Add(*own)),) if is_exponent else own
        remainder = None if self.leading else union.remainder.xreplace(self.own_symbols)
        return Regime(when.xreplace(self.own_symbols), own, remainder, self.notation, is_exponent)

    @property
    def expr(self) -> sp.Basic:
        """The formula; a Piecewise if there are several regimes."""
        return self._piecewise([regime.expr for regime in self.regimes])

    @property
    def remainder(self) -> sp.Expr | None:
        """The order of what `expr` leaves out: zero if it is exact, and None if it claims the leading order alone."""
        return self._piecewise([regime.remainder for regime in self.regimes])

    def _piecewise(self, values: list[sp.Basic]) -> sp.Basic:
        if len(set(values)) == 1:
            return values[0]
        return sp.Piecewise(*((value, regime.when) for value, regime in zip(values, self.regimes, strict=True)))

    @property
    def when(self) -> sp.Basic:
        """The conditions under which the result holds, besides that every symbol is positive."""
        regions = [case.region for case in self.cases]
        unions = merge([Case(region, sp.S.One) for region in regions], [EVERYWHERE], None)
        return sp.Or(*(sp.And(*map(relation, union.conditions)) for union in unions)).xreplace(self.own_symbols)

    @property
    def definitions(self) -> tuple[sp.Basic, ...]:
        """The equations that define the auxiliary symbols of the formula."""
        return tuple(item.equation for item in self._needed(case.value for case in self.cases))

    def _needed(self, exprs: Iterable[sp.Basic]) -> list[Definition]:
        symbols, needed = set().union(*(expr.free_symbols for expr in exprs)), list[Definition]()
        while more := [item for item in self.where if item.symbol in symbols and item not in needed]:
            needed += more
            symbols = symbols.union(*(item.expr.free_symbols | item.inputs for item in more))
        return needed

    @cached_property
    def symbols(self) -> dict[str, sp.Symbol]:
        parts = [*(item for item, _ in self.given), *(item.symbol for item in self.where), *self.fixed]
        parts += [name for item in self.where for name in item.inputs] + ([self.limit.variable] if self.limit else [])
        for case in self.cases:
            parts += [case.value, case.remainder, *(item for item, _ in case.region.decisions)]
        parts += [item for item in (self.lhs, self.reference) if isinstance(item, sp.Basic)]
        return {item.name: item for part in parts for item in part.free_symbols}

    def _read(self, values: Mapping[Any, Any] | None, named: Mapping[str, Any]) -> Values:
        read = {}
        for key, raw in {**(values or {}), **named}.items():
            name = parsing.spelled(str(key))
            target = self.symbols.get(name) or parsing.symbol(name)
            if self.identity and (isinstance(raw, complex) or raw == math.inf):
                value = sp.oo if raw == math.inf else parsing.exact(raw.real) + sp.I * parsing.exact(raw.imag)
            else:
                value = parsing.formula(raw)
            free = name in self.symbols and target not in self.fixed
            if free and not self.identity and target.is_positive and value.is_positive is False:
                raise ValueError(f"this result holds for positive {name}, got {raw}; derive it again with that value")
            if self.fixed.get(target, value) != value:
                raise ValueError(f"{name} is already {self.fixed[target]} in this result, so it cannot be {raw}")
            read[target] = value
        return read

    def _cases_at(self, values: Values) -> list[tuple[Case, Region]]:
        """Each case that allows these values, with what is left of its region."""
        found = [
            (case, piece)
            for case in self.cases
            for piece in restrict(
                [EVERYWHERE], [(item.xreplace(values), signs) for item, signs in case.region.conditions]
            )
        ]
        if not found:
            listed = ", ".join(f"{key} = {value}" for key, value in values.items())
            raise Contradictory(f"{listed} is outside the conditions of this result: {rendering.words(self.when)}")
        return found

    def subs(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Self:
        """Put numbers or formulas in the place of symbols, and keep the regimes that allow them."""
        read = self._read(values, named)
        if unknown := [item.name for item in read if item.name not in self.symbols]:
            raise ValueError(f"this result has no {unknown[0]}; its symbols are {', '.join(sorted(self.symbols))}")
        short = {key: value.evalf(30) if _unwieldy(value) else value for key, value in read.items()}

        def put(expr: Any) -> Any:
            return (
                expr.xreplace(read if not _exact_roots(expr, read) else short) if isinstance(expr, sp.Basic) else expr
            )

        cases = [replace(case, region=piece).mapped(put) for case, piece in self._cases_at(read)]
        if any(case.value.has(sp.nan, sp.zoo) for case in cases):
            raise ValueError(SINGULAR)
        given = [(item.xreplace(read), signs) for item, signs in self.given]
        limit = self.limit
        if limit and limit.variable in read:
            limit = replace(limit, variable=read[limit.variable]) if read[limit.variable].is_Symbol else None
        return replace(
            self,
            cases=tuple(cases),
            given=tuple(given),
            limit=limit,
            lhs=put(self.lhs) if self.lhs not in read else self.lhs,
            where=tuple(item.substituted(read) for item in self.where if item.symbol not in read),
            reference=put(self.reference),
            fixed={key: value.xreplace(read) for key, value in self.fixed.items()} | read,
        )

    def _case(self, values: Values) -> Case:
        found = self._cases_at(values)
        if any(not same(piece.resolve(found[0][0].value), piece.resolve(case.value)) for case, piece in found):
            free = {
                item.name for _, piece in found for boundary, _ in piece.decisions for item in boundary.free_symbols
            }
            raise ValueError(f"the regime depends on {', '.join(sorted(free))}; give a value for each")
        return found[0][0]

    def regime_at(self, values: Mapping[Any, Any]) -> Regime:
        """The regime that holds at these values, with its symbols left in."""
        found = self._case(self._read(values, {}))
        return self._regime(Union((found,), (), found.remainder))

    def evaluate(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Any:
        """The formula as a number, good to 13 digits. Sums and roots are worked out unless you give their values.

        Lists of values are broadcast, and give an array.
        """
        named = {str(key): value for key, value in {**(values or {}), **named}.items()}
        if any(np.ndim(value) for value in named.values()):
            columns = np.broadcast_arrays(*named.values())
            rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
            return np.reshape([self.evaluate(dict(zip(named, row, strict=True))) for row in rows], columns[0].shape)
        read = self._read(None, named)
        formula = self._case(read).value
        if formula in (sp.true, sp.false):
            return bool(formula)
        if not isinstance(formula, sp.Expr):
            raise ValueError("this step is an equation, and has no value")
        known = Evaluator(read, self.where)

        def number(expr: sp.Expr) -> complex | float:
            value = accurate(expr, known)
            return complex(value) if mp.im(value) else float(mp.re(value))

        return [list(map(number, row)) for row in formula.tolist()] if formula.is_Matrix else number(formula)

    def estimate(self, values: Mapping[Any, Any]) -> float:
        """A quick value, to about six digits and with no test of them, for searches and plots."""
        read = self._read(values, {})
        with mp.workdps(9):
            return float(Evaluator(read, self.where)(self._case(read).value))

    def check(self, values: Mapping[Any, Any] | None = None, /, *, against: Any = None, **named: Any) -> Check:
        """Compare with an independent evaluation, and say whether discrepancy/remainder stays bounded.

        Give a value for each parameter. The points at which to compare are chosen, unless you list them as the
        value of the limit variable. `against` replaces the built-in reference: a number, a formula, or a function of
        the limit variable. A float is trusted to nine digits.
        """
        named, limit = {str(key): value for key, value in {**(values or {}), **named}.items()}, self.limit
        at = named.pop(limit.variable.name, None) if limit else None
        read = self._read(None, named)
        case = self._case(read)
        reference = self.reference if against is None else read_reference(against, limit)
        if reference is None or not isinstance(case.value, sp.Expr) or case.value.is_Matrix:
            raise ValueError("this result has nothing built in to be compared with; give a number as against=")
        if limit is None and case.remainder != 0:
            raise ValueError("a remainder is judged along its limit; check before you substitute for that variable")
        ratios = {item: read.get(item, 2) * limit.variable for item in limit.along} if limit else {}
        checker = Checker(case.value, reference, {**self.fixed, **read, **ratios}, self.where)
        if limit is None:
            return checker.exactly({})
        if self.leading:
            return checker.to_leading_order(limit, at)
        if case.remainder == 0:
            return checker.exactly(
                {limit.variable: parsing.formula(at if isinstance(at, Real) else 10**limit.direction)}
            )
        return checker.along(limit, case.remainder, at)

    def latex(self, symbols: Mapping[Any, str] | None = None) -> str:
        """LaTeX for math mode. `symbols` maps names to your own LaTeX, as in {"P": "n"}."""
        return rendering.statement_latex(self, rendering.renamed(self.notation, symbols))

    def __str__(self) -> str:
        statement = rendering.statement_text(self)
        if not self.id:
            return statement
        heading = f"{self.id}: {self.title}" + (f" [{self.equation}]" if self.equation else "")
        return "\n    ".join([heading, *statement.splitlines()])

    __repr__ = __str__

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex()}$"


def _unwieldy(value: sp.Expr) -> bool:
    return value.is_Rational and value.q > 100


def _exact_roots(expr: sp.Basic, values: Values) -> bool:
    """Whether sympy would take exact roots of numbers, which can hang on a long decimal."""
    return any(
        power.exp.free_symbols & set(values) and power.base.free_symbols <= set(values) for power in expr.atoms(sp.Pow)
    )
