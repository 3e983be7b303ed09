"""One process with its algebra, and the registry of the steps that are derived from it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import sympy as sp

from asymptotics.engine.algebra import rational
from asymptotics.engine.errors import Contradictory, Divergent, Unsupported
from asymptotics.engine.evaluation.evaluator import Definition, Root
from asymptotics.engine.parsing import Condition, symbol
from asymptotics.engine.regimes.branching import Answer, answer, in_every_regime
from asymptotics.engine.regimes.merging import Case
from asymptotics.engine.regimes.regions import Region, Undecided, allowed, restrict
from asymptotics.engine.results.rendering import words
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Limit, Series
from asymptotics.theory.closure import Closure, over_modes
from asymptotics.theory.fractional import late_integrals
from asymptotics.theory.process import Process, parameters
from asymptotics.theory.spectral import Spectral
from asymptotics.theory.stability import powers_of_rate, stable_where
from asymptotics.theory.symbols import MODEL, NOTATION, N, P, a, b, k, lam, p, r
from asymptotics.theory.threshold import Threshold

# What the engine raises when it declines. Any other error in a step is a fault, and is not caught.
REFUSALS = (Unsupported, Divergent, Contradictory)
Algebra = TypeVar("Algebra")
Derive = Callable[[Any], Result]  # of a Setting, or of the subclass that a process has


@dataclass(frozen=True)
class Step:
    id: str
    title: str  # formulas stand between backticks, and what a process can change between braces
    equation: str
    derive: Derive


class Steps(list[Step]):
    """The steps of one section, in the order of the argument."""

    def add(self, id: str, title: str, equation: str = "") -> Callable[[Derive], Derive]:
        def register(derive: Derive) -> Derive:
            self.append(Step(id, title, equation, derive))
            return derive

        return register

    def exponent(self, id: str, title: str, law: str, equation: str = "") -> None:
        """A claim: the power of the limit variable in the leading term of another step."""
        self.add(id, title, equation)(lambda setting: power_of(setting[law]))


class Obstacle(Unsupported):
    """What stops a step in every regime alike."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class Unavailable(Obstacle):
    """A step that cannot be done for this process. `cause` is the first reason in the chain of steps."""

    def __init__(self, id: str, cause: str) -> None:
        super().__init__(f"cannot derive '{id}': {cause}")
        self.cause = cause


@dataclass(frozen=True, eq=False)
class Setting:
    """`noise` is 0 or a symbol. Only the regimes that hold `point`, a few parameters' values, are worked out."""

    process: Process
    noise: sp.Expr
    steps: dict[str, Step]
    point: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    _done: dict[str, Result | Unavailable] = field(default_factory=dict, init=False)

    def __getitem__(self, id: str) -> Result:
        if id not in self._done:
            try:
                self._done[id] = self._labelled(self.steps[id], self.steps[id].derive(self))
            except Obstacle as error:
                self._done[id] = Unavailable(id, error.cause)
            except REFUSALS as error:
                self._done[id] = Unavailable(id, str(error))
            except Undecided as fork:
                self._done[id] = Unavailable(id, f"it depends on the sign of {fork.boundary}; give values")
        if isinstance(found := self._done[id], Unavailable):
            raise found
        return found

    def _labelled(self, step: Step, result: Result) -> Result:
        lhs = result.lhs
        if lhs is not None:
            names = {lhs} if lhs.is_Symbol else lhs.free_symbols & {symbol("L")}
            lhs = lhs.xreplace({name: self.label(name.name) for name in names})
        return replace(result, id=step.id, title=self.title(step.id).replace("`", ""), equation=step.equation, lhs=lhs)

    @property
    def taken(self) -> set[sp.Symbol]:
        """The user's symbols, with those whose values have gone into the equations."""
        return parameters(self.process) | set(self.point)

    def label(self, name: str) -> sp.Symbol:
        """The symbol that names a result. It gives way to a parameter of the user's."""
        return symbol(f"{name}_law") if symbol(name) in self.taken else symbol(name)

    def title(self, id: str) -> str:
        """A step's title, in the terms of this process."""
        parts = {
            "{width}": lambda: self.threshold.width,
            "{clock}": lambda: symbol("u") ** self.threshold.order,
            "{noise}": lambda: replace(self, noise=symbol("sigma")).closure.floor,
            "{c}": lambda: self.label("c"),
        }
        title = self.steps[id].title
        for mark, part in parts.items():
            title = title.replace(mark, words(part())) if mark in title else title
        return title

    @cached_property
    def closure(self) -> Closure:
        return _shared(Closure(self.process, self.noise))

    @cached_property
    def spectral(self) -> Spectral:
        return _shared(Spectral(self.process))

    @cached_property
    def threshold(self) -> Threshold:
        return _shared(Threshold(self.closure, self.spectral))

    @cached_property
    def given(self) -> tuple[Condition, ...]:
        """What the closure needs: sums that converge."""
        either = self.noise.is_Symbol and not self.noise.is_positive
        return (*self.spectral.conditions, *([(self.noise, frozenset({0, 1}))] if either else []))

    @cached_property
    def stable(self) -> tuple[Condition, ...]:
        """What a law needs besides: a stable loop, which stays the same as the sizes grow."""
        theta, process = self.closure.propagator, self.process
        laws = sp.Tuple(process.eigenvalue, process.target)
        if moving := ((theta.free_symbols - {p}) | (laws.free_symbols - {k})) & (MODEL - {a, b}):
            raise Unsupported(f"Θ or the spectrum depends on {min(map(str, moving))}, and the limits hold both fixed")
        stable = stable_where(theta.xreplace(self.point), process.eigenvalue.xreplace(self.point))
        # An order left as a symbol is a fractional one: at 1 the power-law memory vanishes, and the laws change form.
        orders = [power for power in powers_of_rate(theta) or () if not power.is_number]
        return (*stable, *((order - 1, frozenset({-1, 1})) for order in orders))

    def where(self, capacity: sp.Expr | None = None) -> tuple[Definition, ...]:
        """The auxiliary symbols at the threshold, or with r set by another capacity."""
        cutoff = over_modes(lam * r**2 / (1 + lam * r**2)) - (self.threshold.capacity if capacity is None else capacity)
        at_threshold = (item.substituted({N: self.threshold.width}) for item in self.closure.definitions)
        order = sp.S.One if self.threshold.damped else self.threshold.order
        integrals = () if order == 1 else late_integrals(order)
        return (*self.spectral.definitions, Root(r, cutoff), *at_threshold, *integrals)

    def wanted(self, region: Region) -> bool:
        """Whether the region can hold `point`."""
        values = ((boundary.xreplace(self.point), sign) for boundary, sign in region.decisions)
        return all(sp.sign(value) == sign for value, sign in values if value.is_number)

    def result(self, compute: Callable[[Region], Answer], also: Iterable[Condition] = (), **fields: Any) -> Result:
        """Run `compute` in every regime. An identity holds whether or not the process is stable."""
        given = (*self.given, *also)
        # Stability is no standing assumption, so each regime shows it among its conditions.
        regions = restrict(allowed(given), () if fields.get("identity") else self.stable)
        met: list[Obstacle] = []

        def noting(region: Region) -> Answer:
            try:
                return compute(region)
            except Obstacle as obstacle:
                met.append(obstacle)
                raise

        try:
            cases = in_every_regime(noting, list(filter(self.wanted, regions)), self.wanted)
        except Unsupported as refusal:  # the engine would blame the regime that it was in
            raise (met[0] if met else refusal) from None
        return Result(cases, given, notation=NOTATION, **fields)

    def formula(self, value: sp.Basic, remainder: sp.Expr = sp.S.Zero, **fields: Any) -> Result:
        """A result that reads the same in every regime."""
        return self.result(lambda region: (region.resolve(value), remainder), **fields)

    def value_in(self, id: str, region: Region) -> sp.Expr:
        """The value of an earlier step, within `region`."""
        for case in self[id].cases:
            if region.within(case.region):
                return region.resolve(case.value)
        raise Divergent(f"'{id}' does not hold for these values")

    def in_data(self, expr: sp.Expr, region: Region) -> Series:
        """The leading term in P of a formula in the spectral sums, at the threshold."""
        return self.spectral.at_large_size(expr, self.threshold.capacity, P, region)

    def data_law(self, lhs: sp.Expr, exact: sp.Expr) -> Result:
        limit = Limit(P)
        return self.result(
            lambda region: answer(limit, self.in_data(exact, region)),
            lhs=lhs,
            limit=limit,
            where=self.where(),
            reference=exact,
        )


@lru_cache(maxsize=64)
def _shared(algebra: Algebra) -> Algebra:
    """The first equal object, with what it has worked out: the algebra does not depend on a setting's point."""
    return algebra


def leading_power(case: Case, limit: Limit) -> sp.Expr:
    """The power of the limit variable in the largest term."""
    if case.value == 0:
        raise Unsupported("the quantity vanishes to the order that was computed, so it has no exponent")
    powers = {limit.order(term).power for term in sp.Add.make_args(case.value)}
    return rational(limit.direction * case.region.largest(powers))


def power_of(law: Result) -> Result:
    assert law.limit is not None
    cases = tuple(Case(case.region, leading_power(case, law.limit)) for case in law.cases)
    return Result(cases, law.given, notation=law.notation)
