"""Numbers from formulas, at any precision, working out the symbols that stand for sums, roots and transforms."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import sympy as sp

from asymptotics.engine.evaluation.compiling import compiled
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.evaluation.totals import total_value
from asymptotics.engine.quantity import Quantity

ROUGH_DIGITS = 8
LARGEST_LOG = 2048
NEAR = 1e-3  # in the logarithm of a root
BRACKETS = (1 / 2, 1e-2, NEAR / 10)
SINGULAR = "the general formula is singular at these values; put them into the input, and work it out again"


@dataclass(frozen=True)
class Definition:
    """symbol = expr."""

    symbol: sp.Symbol
    expr: sp.Expr

    @property
    def inputs(self) -> set[sp.Symbol]:
        return self.expr.free_symbols

    @property
    def equation(self) -> sp.Basic:
        return sp.Eq(self.symbol, self.expr, evaluate=False)

    def compute(self, known: "Evaluator") -> Any:
        return known(self.expr)

    def substituted(self, values: Mapping[sp.Symbol, sp.Expr]) -> Self:
        formulas = {name: item for name, item in vars(self).items() if isinstance(item, sp.Basic)}
        return replace(self, **{name: item.xreplace(values) for name, item in formulas.items()})


@dataclass(frozen=True)
class Root(Definition):
    """The positive value of the symbol at which `expr` changes sign. The search spreads out from 1.

    If `expr` has other roots, `guide` changes sign at the right one alone, and serves for real values.
    """

    guide: sp.Expr | None = None

    @property
    def equation(self) -> sp.Basic:
        gains = sp.Add(*(term for term in sp.Add.make_args(self.expr) if not term.could_extract_minus_sign()))
        return sp.Eq(gains, gains - self.expr, evaluate=False)

    def compute(self, known: "Evaluator") -> Any:
        if (start := known.hints.get(self.symbol)) is None:
            start = _located(self, tuple(known.definitions), known.values_behind(self.symbol))
        real = self.guide is not None and not any(isinstance(value, mp.mpc) for value in known.values.values())
        known.hints[self.symbol] = found = self._polish(self._in_log(self.guide if real else self.expr, known), start)
        return mp.exp(found)

    def _in_log(self, expr: sp.Expr, known: "Evaluator") -> Callable[[Any], Any]:
        return lambda log: known.given({self.symbol: mp.exp(log)})(expr)

    def locate(self, known: "Evaluator") -> Any:
        """The logarithm of the root."""
        residual = self._in_log(self.expr if self.guide is None else self.guide, known)
        try:
            origin, sides, sign = mp.zero, [1, -1], mp.sign(residual(mp.zero))
        except ZeroDivisionError:  # as x/log x does: the pole at 1 would pass for a root
            origin, sides, sign = mp.one, [1], mp.sign(residual(mp.one))
        if mp.im(sign):
            raise ValueError(f"{self.symbol} is worked out for real values only; give its value")
        reach = mp.one
        while sign and reach < LARGEST_LOG:
            for step in (side * reach for side in sides):
                if mp.sign(residual(origin + step)) != sign:
                    return self._between(residual, origin + (step / 2 if reach > 1 else 0), origin + step, sign)
            reach *= 2
        if sign:
            raise ValueError(f"no positive {self.symbol} solves {self.expr} = 0 for these values")
        return origin

    def _between(self, residual: Callable[[Any], Any], inner: Any, outer: Any, sign: Any) -> Any:
        """Bisection, until the secant method can take over. A steep residual needs a narrow bracket for that."""
        for width in BRACKETS:
            while abs(outer - inner) > width:
                middle = (inner + outer) / 2
                inner, outer = (middle, outer) if mp.sign(residual(middle)) == sign else (inner, middle)
            with suppress(ArithmeticError):
                found = self._polish(residual, (inner + outer) / 2, steps=12)
                if abs(found - inner) <= 2 * width and residual(found - NEAR) * residual(found + NEAR) <= 0:
                    return found
        return (inner + outer) / 2

    def _polish(self, residual: Callable[[Any], Any], start: Any, steps: int = 60) -> Any:
        """The secant method, stopped by its step: `findroot` would accept any point of a tiny function."""
        last, here = start + mp.mpf(10) ** (-mp.dps // 3), start
        before = residual(last)
        for _ in range(steps):
            now = residual(here)
            step = now * (here - last) / (now - before) if now != before else 0
            last, before, here = here, now, here - step / max(1, abs(step))
            if abs(step) < mp.mpf(10) ** (-0.7 * mp.dps):
                return here
        raise ArithmeticError(f"the search for {self.symbol} did not converge; give its value")


@lru_cache(maxsize=256)
def _located(root: Root, definitions: tuple[Definition, ...], values: frozenset[tuple[sp.Symbol, Any]]) -> Any:
    with mp.workdps(ROUGH_DIGITS):
        return root.locate(Evaluator(dict(values), definitions))


@dataclass
class Evaluator:
    """Evaluates at the working precision. `hints` carries roots from one evaluation to a nearby one."""

    values: Mapping[sp.Symbol, Any]
    definitions: Iterable[Definition] = ()
    hints: dict[sp.Symbol, Any] = field(default_factory=dict)
    found: dict[sp.Basic, Any] = field(default_factory=dict)

    def given(self, more: Mapping[sp.Symbol, Any]) -> "Evaluator":
        return Evaluator({**self.values, **more}, self.definitions, self.hints)

    def values_behind(self, symbol: sp.Symbol) -> frozenset[tuple[sp.Symbol, Any]]:
        """The given values on which a defined symbol depends."""
        inputs = {item.symbol: item.inputs for item in reversed(list(self.definitions))}
        inputs |= {key: getattr(value, "free_symbols", set()) for key, value in self.values.items()}
        found = {symbol}
        while more := set().union(*(inputs.get(item, ()) for item in found)) - found:
            found |= more
        return frozenset((key, value) for key, value in self.values.items() if key in found)

    def move(self, variable: sp.Symbol, value: Any) -> Self:
        """Change one value in place. What does not depend on it is not worked out again."""
        moving = {variable} | {
            key for key, item in self.values.items() if isinstance(item, sp.Basic) and item.has(variable)
        }
        while more := {item.symbol for item in self.definitions if item.inputs & moving} - moving:
            moving |= more
        self.found = {expr: found for expr, found in self.found.items() if not expr.free_symbols & moving}
        self.hints = {}
        self.values = {**self.values, variable: value}
        return self

    def __call__(self, expr: sp.Expr) -> Any:
        if expr not in self.found:
            self.found[expr] = self._compute(expr)
        return self.found[expr]

    def _compute(self, expr: sp.Expr) -> Any:
        if expr in self.values:
            value = self.values[expr]
            return self(value) if isinstance(value, sp.Basic) else mp.mpmathify(value)
        if expr.is_Rational:
            return mp.mpf(expr.p) / expr.q
        if expr.is_Symbol:
            for definition in self.definitions:
                if definition.symbol == expr:
                    return definition.compute(self)
            raise ValueError(f"give a value for {expr}")
        if isinstance(expr, sp.Sum | sp.Integral):
            return total_value(_written_out(expr, tuple(self.definitions)), self, self.given)
        if isinstance(expr, Quantity):
            return expr.number(self)
        function, arguments = compiled(expr)
        return mp.mpmathify(function(*map(self, arguments)))


@lru_cache(maxsize=1024)
def _written_out(total: sp.Sum | sp.Integral, definitions: tuple[Definition, ...]) -> sp.Expr:
    """A sum without the symbols that are defined through its index, such as an eigenvalue."""
    indices, term = set(total.variables), total.function
    formulas = {item.symbol: item.expr for item in reversed(definitions) if type(item) is Definition}
    per_mode = set(indices)
    while more := {name for name, expr in formulas.items() if expr.free_symbols & per_mode} - per_mode:
        per_mode |= more
    while inner := term.free_symbols & per_mode - indices:
        term = term.xreplace({name: formulas[name] for name in inner})
    return total if term == total.function else total.func(term, *total.limits)


def measured(expr: sp.Expr, known: Evaluator, digits: int) -> tuple[Any, Any]:
    """The value of `expr`, and its error as the change from a lower precision."""
    results = []
    for precision in (digits, digits + 5):
        with mp.workdps(precision):
            try:
                results.append(known.given({})(expr))
            except (ZeroDivisionError, ValueError) as error:
                if isinstance(error, ValueError) and "pole" not in str(error):  # mpmath's word for it
                    raise
                raise ValueError(SINGULAR) from None
    return results[1], max(abs(results[1] - results[0]), abs(results[1]) * mp.mpf(10) ** -(digits + 3))


def accurate(expr: sp.Expr, known: Evaluator) -> Any:
    """The value of `expr` to 13 digits, at whatever precision that takes."""
    for digits in (16, 32, 64):
        value, error = measured(expr, known, digits)
        if error <= 1e-13 * abs(value) or mp.isinf(value):
            return value
    raise ArithmeticError(f"cancellation leaves no 13 digits of the value, about {mp.nstr(value, 3)}, at 64 digits")
