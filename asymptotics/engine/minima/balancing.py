"""`balance`: the minimum of a sum of power laws, and where it lies, as another variable grows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.deadline import bounded
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Definition, Root
from asymptotics.engine.minima.circuits import minimise
from asymptotics.engine.minima.numerical import Minimum
from asymptotics.engine.minima.programme import Minimisation, Programme
from asymptotics.engine.minima.stationary import OneVariable
from asymptotics.engine.parsing import Condition, Conditions, Formula, Name
from asymptotics.engine.regimes.branching import Answer, answer, in_every_regime, read_given
from asymptotics.engine.regimes.merging import Case, Union
from asymptotics.engine.regimes.regions import Region, allowed
from asymptotics.engine.results import rendering
from asymptotics.engine.results.presenting import in_decimals, wants_decimals
from asymptotics.engine.results.problem import Problem
from asymptotics.engine.results.rendering import Regime
from asymptotics.engine.results.result import Result
from asymptotics.engine.roots.implicit import named_roots
from asymptotics.engine.series import Expander, Limit, Order, SeriesTerm
from asymptotics.engine.tidying import tidy

OPEN_CONSTANT = parsing.symbol("const")
LEAST = sp.Symbol("minimum")
_NOTATION = {"minimum": r"\min", "const": r"\mathrm{const}"}


@dataclass(frozen=True, repr=False)
class Phase(Regime):
    """A regime of a minimum, which goes as C^value where each variable goes as C^exponents[name].

    `optimum` gives each variable with its constant, where that has a closed form.
    """

    value: sp.Expr = sp.S.Zero
    exponents: Mapping[str, sp.Expr] = field(default_factory=dict)
    optimum: Mapping[str, sp.Expr] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Result):
    """`expr` is the minimum. A constant that has no closed form is written `const`, and is found numerically."""

    variables: tuple[sp.Symbol, ...] = ()

    def _regime(self, union: Union) -> Phase:
        value, exponents, places = union.cases[0].details.xreplace(self.own_symbols)
        names = [item.name for item in self.variables]
        return Phase(
            **vars(super()._regime(union)),
            value=sp.factor(value),
            exponents=dict(zip(names, map(sp.factor, exponents), strict=True)),
            optimum={
                name: tidy(place[0]) * place[1] for name, place in zip(names, places, strict=True) if place[0] != 0
            },
        )

    @property
    def phases(self) -> list[Phase]:
        return [regime for regime in self.regimes if isinstance(regime, Phase)]

    def argmin(self, variable: Name) -> Result:
        """One variable at the minimum, to leading order."""
        sought = parsing.variable(variable, "the variable")
        if sought not in self.variables:
            raise ValueError(f"the minimum is over {', '.join(map(str, self.variables))}, not {sought}")
        index, constant = self.variables.index(sought), parsing.symbol(f"c_{sought}")
        places = [case.details[2][index] for case in self.cases]
        cases = [
            replace(case, value=(coefficient or constant) * scale, remainder=sp.S.Zero, details=sp.Tuple())
            for case, (coefficient, scale) in zip(self.cases, places, strict=True)
        ]
        star = sp.Symbol(f"{sought}_star")
        problem = self.problem and Problem(_solve_for_place, (sought, *self.problem.formulas))
        shared = {name: getattr(self, name) for name in ("own_symbols", "fixed", "assumes", "unsolved")}
        return Result(tuple(cases), self.given, star, self.limit, self.where, leading=True, problem=problem, **shared)

    def _phase(self, case: Case) -> list[tuple[sp.Symbol | None, sp.Basic]]:
        assert self.limit is not None
        sizes = (sp.Pow(self.limit.variable, power, evaluate=False) for power in case.details[1])
        return list(zip(self.variables, sizes, strict=True))

    def latex(self, symbols: Mapping[Any, str] | None = None) -> str:
        rows = [self.argmin(item).latex(symbols) for item in self.variables] + [super().latex(symbols)]
        return r"\begin{gathered} " + r" \\ ".join(rows) + r" \end{gathered}"

    def __str__(self) -> str:
        lines = []
        for phase in self.phases:
            lines.append("always:" if phase.when == sp.true else f"if {rendering.words(phase.when)}:")
            lines += [f"    {self._place(phase, name)}" for name in phase.exponents]
            lines.append(f"    minimum = {phase}")
        return "\n".join([*lines, *map(repr, self.open)])

    __repr__ = __str__

    def _place(self, phase: Phase, name: str) -> str:
        exponent = phase.exponents[name]
        scale = f"{name} ~ {rendering.words(self.limit.variable**exponent) if self.limit else exponent}"
        if (place := phase.optimum.get(name)) is None:
            return scale
        return f"{scale},   {name} ≈ {rendering.words(in_decimals(place) if wants_decimals([place]) else place)}"


def _details(value: sp.Expr, places: Sequence[SeriesTerm], limit: Limit) -> sp.Tuple:
    """The exponent of the minimum, those of the variables, and each variable as a constant and a power."""
    optimum = [sp.Tuple(limit.term(place._replace(power=sp.S.Zero)), limit.power(place.power)) for place in places]
    return sp.Tuple(value, sp.Tuple(*(place.power for place in places)), sp.Tuple(*optimum))


def _by_circuits(objective: Minimisation, limit: Limit, region: Region) -> Answer:
    programme = Programme.of(objective, limit.variable, region)
    laws, places = minimise(programme.laws, programme.variables, list(objective.over), region, programme.equalities)
    level, like = programme.level(laws, region), defaultdict(list)
    for law in laws:
        if law.constraint is None:
            like[law.power].append(law.coefficient)
    kept = [power for power in like if region.sign(power - level) >= 0]
    value = sum((OPEN_CONSTANT if None in like[power] else sp.Add(*like[power])) * limit.power(power) for power in kept)
    smaller = Expander(limit, region, 0).collect([], [Order(power) for power in like if power not in kept])
    leads = [SeriesTerm(law.power, law.coefficient or sp.S.Zero) for law in places]
    return value, limit.bound(smaller.errors), _details(region.largest(kept), leads, limit)


def _by_slope(curve: OneVariable, limit: Limit, region: Region) -> Answer:
    least, places = curve.minimum(limit, region)
    return *answer(limit, least), _details(least.lead.power, [place.lead for place in places], limit)


def _solve(*formulas: sp.Basic, limit: Limit, terms: int = 1, given: tuple[Condition, ...]) -> Optimum:
    objective = Minimisation(*formulas)
    if limit.direction < 0:
        raise Unsupported(f"a minimum is followed as a variable grows, and {limit.variable} is small; use its inverse")
    where: tuple[Definition, ...]
    try:
        cases = in_every_regime(lambda region: _by_circuits(objective, limit, region), allowed(given))
        where = tuple(Minimum(name, *objective, limit.variable, name != LEAST) for name in (LEAST, OPEN_CONSTANT))
    except Unsupported:
        if (curve := OneVariable.of(objective)) is None:
            raise
        cases = in_every_regime(lambda region: _by_slope(curve, limit, region), allowed(given))
        cases, constants = named_roots(cases, curve.variable, sp.Tuple(*objective).free_symbols)
        where = (Definition(LEAST, curve.total), Root(curve.variable, curve.slope), *constants)
    problem, variables = Problem(_solve, formulas), tuple(objective.over)
    return Optimum(cases, given, LEAST, limit, where, LEAST, notation=_NOTATION, problem=problem, variables=variables)


def _solve_for_place(variable: sp.Symbol, *formulas: sp.Basic, **settings: Any) -> Result:
    return _solve(*formulas, **settings).argmin(variable)


def _objective(total: sp.Expr, constraints: list[Condition], over: list[sp.Symbol]) -> Minimisation:
    """A strict bound counts as one that may be reached."""
    if any(signs == {-1, 1} for _, signs in constraints):
        raise ValueError("subject_to takes equations and inequalities, and '!=' is neither")
    equations = [expr for expr, signs in constraints if signs == {0}]
    bounds = [-expr if 1 in signs else expr for expr, signs in constraints if signs != {0}]
    if idle := [expr for expr in bounds if not expr.has(*over)]:
        raise ValueError(f"the bound on {idle[0]} holds no variable; put inequalities on the parameters in given")
    return Minimisation(total, sp.Tuple(*equations), sp.Tuple(*bounds), sp.Tuple(*over))


@bounded("give values or conditions, so that there are fewer regimes")
def balance(
    formula: Formula,
    over: Name | Sequence[Name],
    *,
    large: Name,
    subject_to: Conditions = None,
    given: Conditions = None,
) -> Optimum:
    """Minimise a sum of power laws over one variable or a list of them, as `large` grows.

    `subject_to` holds equations, such as "C = N s + c P", and bounds, such as "eta < 1". In one variable the formula
    may also hold logarithms, exponentials and sums over modes. Each regime has `exponents`, `value` (the exponent of
    the minimum) and, where they have a closed form, the constants in `optimum`.

    >>> balance("1/N + 1/s", ["N", "s"], subject_to="C = N s", large="C").regimes[0].exponents
    {'N': 1/2, 's': 1/2}
    """
    total, limit = parsing.formula(formula), Limit(parsing.variable(large, "large"))
    named = list(over) if isinstance(over, list | tuple) else [over]
    variables = list(dict.fromkeys(parsing.variable(item, "over") for item in named))
    if limit.variable in variables or not variables:
        raise ValueError(f"minimise over at least one variable other than {limit.variable}")
    if total.has(OPEN_CONSTANT):
        raise ValueError(f"the name {OPEN_CONSTANT} is kept for the answer; give that symbol another")
    objective = _objective(total, parsing.conditions(subject_to), variables)
    for item in (*variables, limit.variable):
        if not sp.Tuple(total, objective.equations, objective.bounds).has(item):
            raise ValueError(f"neither the formula nor the constraints hold {item}; check the names")
    if misplaced := [item for item in variables if any(expr.has(item) for expr, _ in parsing.conditions(given))]:
        raise ValueError(
            f"conditions are on the parameters, and {misplaced[0]} is not one; put its bound in subject_to"
        )
    result = _solve(*objective, limit=limit, given=read_given(given, (*variables, limit.variable), formula))
    return replace(result, own_symbols=parsing.own_symbols(formula, *named, large, subject_to))
