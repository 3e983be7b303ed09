"""`balance`: the minimum of a sum of power laws, and where it lies, as another variable grows."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.minima.circuits import minimise
from asymptotics.engine.minima.programme import Minimum, Programme
from asymptotics.engine.regimes.branching import Answer, in_every_regime, read_given
from asymptotics.engine.regimes.merging import Union
from asymptotics.engine.regimes.regions import Region, allowed
from asymptotics.engine.results import rendering
from asymptotics.engine.results.rendering import Regime
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Order
from asymptotics.engine.tidying import tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OPEN_CONSTANT = parsing.symbol("const")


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

    def argmin(self, variable: Any) -> Result:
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
        return Result(tuple(cases), self.given, star, self.limit, own_symbols=self.own_symbols, leading=True)

    def latex(self, symbols: Mapping[Any, str] | None = None) -> str:
        rows = [self.argmin(item).latex(symbols) for item in self.variables] + [super().latex(symbols)]
        return r"\begin{gathered} " + r" \\ ".join(rows) + r" \end{gathered}"

    def __str__(self) -> str:
        lines = []
        for phase in self.phases:
            lines.append("always:" if phase.when == sp.true else f"if {rendering.words(phase.when)}:")
            for name, exponent in phase.exponents.items():
                scale = f"    {name} ~ {rendering.words(self.limit.variable**exponent) if self.limit else exponent}"
                lines.append(
                    scale
                    + (
                        f",   {name} ≈ {rendering.words(_decimal(phase.optimum[name]))}"
                        if name in phase.optimum
                        else ""
                    )
                )
            lines.append(f"    minimum = {replace(phase, terms=tuple(map(_decimal, phase.terms)))}")
        return "\n".join(lines)

    __repr__ = __str__

    def plot(self, ax: "Axes | None" = None, **ranges: tuple[float, float]) -> "Axes":
        """Draw the phases in the plane of the two parameters, over ranges such as a=(1, 6), b=(1, 4)."""
        from asymptotics.engine.minima.phases import phase_diagram

        return phase_diagram(self, self.variables, ax, ranges)


def _decimal(term: sp.Expr) -> sp.Expr:
    """A long exact constant as a decimal, for reading."""
    number, rest = term.as_independent(*term.free_symbols, as_Add=False)
    return number.evalf(6) * rest if number.is_number and len(str(number)) > 24 else term


def _minimum(total: sp.Expr, units: list[sp.Expr], over: list[sp.Symbol], limit: Limit, region: Region) -> Answer:
    programme = Programme.of(total, units, over, limit.variable, region)
    laws, places = minimise(programme.laws, programme.variables, over, region)
    level, like = programme.level(laws, region), defaultdict(list)
    for law in laws:
        like[law.power].append(law.coefficient)
    kept = [power for power in like if region.sign(power - level) >= 0]
    value = sum(
        (OPEN_CONSTANT if None in like[power] else sp.Add(*like[power])) * limit.variable**power for power in kept
    )
    smaller = Expander(limit, region, 0).collect([], [Order(power) for power in like if power not in kept])
    optimum = [sp.Tuple(law.coefficient or 0, limit.variable**law.power) for law in places]
    details = sp.Tuple(region.largest(kept), sp.Tuple(*(law.power for law in places)), sp.Tuple(*optimum))
    return value, limit.bound(smaller.errors), details


def _unit(constraint: sp.Expr) -> sp.Expr:
    sides = sp.Add.make_args(constraint)
    if len(sides) != 2:
        raise Unsupported(f"a constraint must set one product of powers equal to another, got {constraint} = 0")
    return -sides[0] / sides[1]


def balance(formula: Any, over: Any, *, large: Any, subject_to: Any = None, given: Any = None) -> Optimum:
    """Minimise a sum of power laws over one variable or a list of them, as `large` grows.

    `subject_to` holds equations between products of powers, such as "C = N s". Each regime has `exponents`, `value`
    (the exponent of the minimum) and, where they have a closed form, the constants in `optimum`.

    >>> balance("1/N + 1/s", ["N", "s"], subject_to="C = N s", large="C").regimes[0].exponents
    {'N': 1/2, 's': 1/2}
    """
    total, limit = parsing.formula(formula), Limit(parsing.variable(large, "large"))
    named = list(over) if isinstance(over, list | tuple) else [over]
    variables = list(dict.fromkeys(parsing.variable(item, "over") for item in named))
    equations = parsing.conditions(subject_to)
    if any(signs != {0} for _, signs in equations):
        raise ValueError("subject_to takes equations; put inequalities on the parameters in given")
    units = [_unit(equation) for equation, _ in equations]
    if limit.variable in variables or not variables:
        raise ValueError(f"minimise over at least one variable other than {limit.variable}")
    if total.has(OPEN_CONSTANT):
        raise ValueError(f"the name {OPEN_CONSTANT} is kept for the answer; give that symbol another")
    for item in (*variables, limit.variable):
        if not sp.Tuple(total, *units).has(item):
            raise ValueError(f"neither the formula nor the constraints hold {item}; check the names")
    conditions = read_given(given, (*variables, limit.variable))
    cases = in_every_regime(lambda region: _minimum(total, units, variables, limit, region), allowed(conditions))
    least = sp.Symbol("minimum")
    where = tuple(
        Minimum(name, total, sp.Tuple(*units), sp.Tuple(*variables), limit.variable, name == OPEN_CONSTANT)
        for name in (least, OPEN_CONSTANT)
    )
    own = parsing.own_symbols(formula, *named, large, subject_to)
    notation = {"minimum": r"\min", "const": r"\mathrm{const}"}
    return Optimum(
        cases, conditions, least, limit, where, least, notation=notation, own_symbols=own, variables=tuple(variables)
    )
