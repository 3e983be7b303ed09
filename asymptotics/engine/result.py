"""A derived formula: its regimes, conditions and remainder, and what can be done with it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import sympy as sp
from mpmath import mp

from asymptotics.engine import checking, parsing, rendering
from asymptotics.engine.errors import Contradictory
from asymptotics.engine.evaluation import Definition, Evaluator, accurate, measured
from asymptotics.engine.merging import Case, Union, essential, merge, relation
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regions import Region, allowed, restrict
from asymptotics.engine.rendering import Regime
from asymptotics.engine.series import Limit

Values = dict[sp.Symbol, sp.Expr]
# Given every value by name, a reference returns a number, or a number and its error.
Reference = Callable[[dict[str, float]], Any]
FLOAT_ACCURACY = 1e-10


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

    @classmethod
    def exact(cls, value: sp.Basic, **fields: Any) -> Self:
        return cls((Case(Region(), value),), **fields)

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
        remainder = union.remainder.xreplace(self.own_symbols)
        return Regime(when.xreplace(self.own_symbols), own, remainder, self.notation, is_exponent)

    @property
    def expr(self) -> sp.Basic:
        """The formula; a Piecewise if there are several regimes."""
        return self._piecewise([regime.expr for regime in self.regimes])

    @property
    def remainder(self) -> sp.Expr:
        """The order of what `expr` leaves out; zero if it is exact."""
        return self._piecewise([regime.remainder for regime in self.regimes])

    def _piecewise(self, values: list[sp.Basic]) -> sp.Basic:
        if len(set(values)) == 1:
            return values[0]
        return sp.Piecewise(*((value, regime.when) for value, regime in zip(values, self.regimes, strict=True)))

    @property
    def assumed(self) -> sp.Basic:
        """The conditions that every regime takes for granted."""
        return sp.And(*map(relation, essential(self.given, [Region()]))).xreplace(self.own_symbols)

    @property
    def when(self) -> sp.Basic:
        """The conditions under which the result holds, besides that every symbol is positive."""
        regions = [case.region for case in self.cases]
        unions = merge([Case(region, sp.S.One) for region in regions], [Region()], None)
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
            if not self.identity and target.is_positive and value.is_positive is False:
                raise ValueError(f"this result holds for positive {name}, got {raw}; derive it again with that value")
            if self.fixed.get(target, value) != value:
                raise ValueError(f"{name} is already {self.fixed[target]} in this result, so it cannot be {raw}")
            read[target] = value
        return read

    def _cases_at(self, values: Values) -> list[Case]:
        """The cases that allow these values, with their regions narrowed; their formulas are not yet touched."""
        cases = [
            replace(case, region=piece)
            for case in self.cases
            for piece in restrict(
                [Region()], [(item.xreplace(values), frozenset({sign})) for item, sign in case.region.decisions]
            )
        ]
        if not cases:
            listed = ", ".join(f"{key} = {value}" for key, value in values.items())
            raise Contradictory(f"{listed} is outside the conditions of this result: {rendering.words(self.when)}")
        return cases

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

        cases = [case.mapped(put) for case in self._cases_at(read)]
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
        first, *others = self._cases_at(values)
        if any(other.value != first.value for other in others):
            free = {item.name for case in others for pair in case.region.decisions for item in pair[0].free_symbols}
            raise ValueError(f"the regime depends on {', '.join(sorted(free))}; give a value for each")
        return first

    def evaluate(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Any:
        """The formula as a number, good to 13 digits. Sums and roots are worked out unless you give their values."""
        read = self._read(values, named)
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

    def check(self, values: Mapping[Any, Any] | None = None, /, *, against: Any = None, **named: Any) -> checking.Check:
        """Compare with an independent evaluation, and say whether discrepancy/remainder stays bounded.

        Give a value for each parameter. The points at which to compare are chosen, unless you list them as the
        value of the limit variable. `against` replaces the built-in reference: a number, a formula, or a function of
        the limit variable. A float is trusted to ten digits.
        """
        named = {str(key): value for key, value in {**(values or {}), **named}.items()}
        at = named.pop(self.limit.variable.name, None) if self.limit else None
        read = self._read(None, named)
        case = self._case(read)
        formula, reference = case.value, self._reference(against)

        def row(point: Values) -> tuple[checking.Estimate, checking.Estimate]:
            known = Evaluator(read | point, self.where)
            digits = checking.DIGITS if isinstance(reference, sp.Expr) else 16
            if isinstance(reference, sp.Expr):
                return measured(formula, known, digits), measured(reference, known, digits)
            found = reference({key.name: float(value) for key, value in {**self.fixed, **read, **point}.items()
                               if not isinstance(value, sp.Basic) or value.is_extended_real and value.is_number})  # fmt: skip
            value, error = found if isinstance(found, tuple) else (found, FLOAT_ACCURACY * abs(found))
            return measured(formula, known, digits), (mp.mpmathify(value), error)

        if self.limit is None:
            if case.remainder != 0:
                raise ValueError("a remainder is judged along its limit; check before you substitute for that variable")
            return checking.compare(*row({}))
        variable = self.limit.variable
        read |= {item: read.get(item, 2) * variable for item in self.limit.along}
        rough = Evaluator(read, self.where)

        def size(expr: sp.Expr, x: Any) -> Any:
            return abs(rough.move(variable, x)(expr))

        if case.remainder == 0:
            return checking.compare(*row({variable: parsing.formula(at or 10**self.limit.direction)}))
        if at is None:
            smallest = 1e-28 if isinstance(reference, sp.Expr) else 1e-6
            scale = formula if formula != 0 else sp.S.One
            points = checking.choose_points(self.limit, lambda x: size(case.remainder, x) / size(scale, x), smallest)
        else:
            points = self._listed(at)
        rows = [(*row({variable: x}), size(case.remainder, x)) for x in points]
        if (
            at is None
            and checking.judge(self.limit, points, rows).passed is False
            and checking.resolvable_further(*rows[-1][:2])
        ):
            # A term beyond all orders can outgrow a steep remainder for a while.
            points.append(points[-1] ** 2)
            rows.append((*row({variable: points[-1]}), size(case.remainder, points[-1])))
        return checking.judge(self.limit, points, rows)

    def _listed(self, at: Any) -> list[Any]:
        """One value is the middle of a range, since boundedness cannot be seen at a single point."""
        assert self.limit is not None
        direction = self.limit.direction
        points = [mp.mpf(float(x)) for x in ([at] if isinstance(at, Real) else at)]
        if not points or not all(0 < x < mp.inf and x**direction > 1 for x in points):
            raise ValueError(f"{self.limit.variable} must be {'above 1' if direction > 0 else 'between 0 and 1'}")
        points = [mp.sqrt(points[0]), points[0], points[0] ** 2] if len(points) == 1 else points
        return sorted(points, reverse=direction < 0)

    def _reference(self, against: Any) -> sp.Expr | Reference:
        if against is None:
            if self.reference is None:
                raise ValueError("this result has no built-in reference; pass a number or a function as against=")
            return self.reference
        if isinstance(against, str | sp.Expr):
            return parsing.formula(against)
        if not callable(against):
            return lambda _: complex(against) if complex(against).imag else complex(against).real
        if self.limit is None:
            raise ValueError("this result has no limit variable; pass a number as against=")
        name = self.limit.variable.name
        return lambda values: against(values[name])

    def latex(self, symbols: Mapping[Any, str] | None = None) -> str:
        """LaTeX for math mode. `symbols` maps names to your own LaTeX, as in {"P": "n"}."""
        return rendering.statement_latex(self, rendering.renamed(self.notation, symbols))

    def __str__(self) -> str:
        return rendering.statement_text(self)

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
