"""What a result says: its regimes, conditions and remainder, and where it came from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import sympy as sp

from asymptotics.engine.deadline import bounded
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regimes.merging import Case, Union, merge, relation
from asymptotics.engine.regimes.regions import EVERYWHERE, allowed
from asymptotics.engine.results import rendering
from asymptotics.engine.results.checking import Reference
from asymptotics.engine.results.problem import Problem
from asymptotics.engine.results.rendering import OpenBoundary, Regime
from asymptotics.engine.series import Limit

Values = dict[sp.Symbol, sp.Expr]


class Origin(NamedTuple):
    """A result as it was before `values` took its limit variable away."""

    result: Any
    values: Values


@dataclass(frozen=True, eq=False, repr=False)
class Statement:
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
    unsolved: tuple[Case, ...] = ()
    origin: Origin | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "unsolved", (*self.unsolved, *(case for case in self.cases if case.obstacle)))
        object.__setattr__(self, "cases", tuple(case for case in self.cases if not case.obstacle))

    @classmethod
    def exact(cls, value: sp.Basic, **fields: Any) -> Self:
        return cls((Case(EVERYWHERE, value),), **fields)

    @cached_property
    @bounded("give more conditions, so that there are fewer regimes to describe")
    def regimes(self) -> tuple[Regime, ...]:
        """One entry for each form that the answer takes, within the conditions `when`."""
        return tuple(map(self._regime, self._unions))

    @cached_property
    def _unions(self) -> list[Union]:
        return merge(self.cases, allowed(self.given), self.limit)

    def _regime(self, union: Union) -> Regime:
        when = sp.And(*map(relation, union.conditions))
        terms = rendering.ordered_terms(union.cases[0].value, self.limit, union.cases[0].region)
        own = tuple(term.xreplace(self.own_symbols) for term in terms)
        is_exponent = self.lhs is None and self.limit is None and isinstance(terms[0], sp.Expr)
        own = (sp.factor(sp.Add(*own)),) if is_exponent else own
        remainder = None if self.leading else union.remainder.xreplace(self.own_symbols)
        return Regime(when.xreplace(self.own_symbols), own, remainder, self.notation, is_exponent)

    def _phase(self, case: Case) -> list[tuple[sp.Symbol | None, sp.Basic]]:
        """What names a regime in a phase diagram: quantities, each with its order of magnitude."""
        if self.limit is None:
            return [(None, case.value)]
        lead = rendering.ordered_terms(case.value, self.limit, case.region)[0]
        order = self.limit.order(lead)
        size = lead.as_independent(self.limit.variable)[1] if order.power == -sp.oo else self.limit.bound([order])
        return [(self.lhs if isinstance(self.lhs, sp.Symbol) else None, size)]

    @cached_property
    def open(self) -> tuple[OpenBoundary, ...]:
        """The boundaries between regimes, or whole regimes, in which no answer was found, each with the reason."""
        pieces = defaultdict(list)
        for case in self.unsolved:
            pieces[case.obstacle].append(Case(case.region, sp.S.One))
        return tuple(
            OpenBoundary(sp.And(*map(relation, union.conditions)), reason)
            for reason, cases in pieces.items()
            for union in merge(cases, allowed(self.given), None)
        )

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
        return tuple(item.equation for item in needed(self.where, (case.value for case in self.cases)))

    @cached_property
    def symbols(self) -> dict[str, sp.Symbol]:
        parts = [*(item for item, _ in self.given), *(item.symbol for item in self.where), *self.fixed, *self.assumes]
        parts += [name for item in self.where for name in item.inputs] + ([self.limit.variable] if self.limit else [])
        parts += formulas_of(self.cases)
        parts += [item for item in (self.lhs, self.reference) if isinstance(item, sp.Basic)]
        return {item.name: item for part in parts for item in part.free_symbols}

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


def formulas_of(cases: Iterable[Case]) -> list[sp.Basic]:
    """The values, remainders and boundaries of some cases."""
    return [
        part for case in cases for part in (case.value, case.remainder, *(item for item, _ in case.region.decisions))
    ]


def needed(where: Iterable[Definition], exprs: Iterable[sp.Basic]) -> list[Definition]:
    """The definitions on which some formulas rest."""
    symbols, found = set().union(*(expr.free_symbols for expr in exprs)), list[Definition]()
    while more := [item for item in where if item.symbol in symbols and item not in found]:
        found += more
        symbols = symbols.union(*(item.expr.free_symbols | item.inputs for item in more))
    return found
