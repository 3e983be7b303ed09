"""The two processes of SGD. This is the only place where their equations are written."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.results.printing import Latex
from asymptotics.engine.results.rendering import words
from asymptotics.theory import symbols as sy
from asymptotics.theory.process import Process, gradient_flow, parameters
from asymptotics.theory.sgd.operators import Equations, SameBatch, as_operator, linear_terms, matrix
from asymptotics.theory.sgd.symbols import NOTATION, RESERVED, L_train, xi
from asymptotics.theory.symbols import FIELDS, NOISES

_COVARIANCE = sp.Function("cov")


def _require_own_names(formula: sp.Basic, taken: frozenset[str]) -> None:
    names = {item.name for item in formula.free_symbols}
    if clock := names & sy.TIMES:
        raise Unsupported(f"{min(clock)} is read as time, and a coefficient that depends on time is not derived")
    if clash := names & taken:
        raise ValueError(f"{min(clash)} has a meaning in the derivation; give your parameter another name")


@dataclass(frozen=True, repr=False)
class SGDProcess(ABC):
    """A process of SGD. `flow` is the gradient flow with the same spectrum."""

    flow: Process

    @abstractmethod
    def add(self, field: str, term: parsing.Formula) -> Self:
        """Add a term to the right side of a field's equation."""

    @abstractmethod
    def replace(self, **parts: Any) -> Self:
        """Change equations, covariances, `eigenvalue`, `target` or `shared`."""

    @property
    @abstractmethod
    def statement(self) -> sp.Basic:
        """The equations and the covariances."""

    def __repr__(self) -> str:
        return words(self.statement)

    def _repr_latex_(self) -> str:
        return f"${Latex(NOTATION).doprint(self.statement)}$"


@dataclass(frozen=True, repr=False)
class Resampled(SGDProcess):
    """SGD at a small rate with a fresh batch at each step: the five equations of `flow`, and one more noise.

    That noise, xi, is white in time. It shakes the labels so that the gradient of mode k has the variance
    λ_k·cov(xi), and cov(xi) is η/B times the train loss at that moment.
    """

    strength: sp.Expr

    def add(self, field: str, term: parsing.Formula) -> Self:
        """Add a term to the right side of a field's equation. Weight decay is add("v0", "-gamma*(v0 - w)")."""
        return self._changed(self.flow.add(field, term), self.strength)

    def replace(self, **parts: Any) -> Self:
        """Change any part of gradient flow, or the noise: xi=0 removes it, and xi="2 eta L_train/B" doubles it."""
        strength = parsing.formula(parts.pop("xi", self.strength))
        if strength.has(parsing.symbol("L_test")):
            raise Unsupported("the noise of SGD can only follow L_train, the loss on the examples that it draws")
        return self._changed(self.flow.replace(**parts), strength)

    def _changed(self, flow: Process, strength: sp.Expr) -> Self:
        _require_own_names(sp.Tuple(flow.statement, flow.eigenvalue, flow.target), RESERVED)
        _require_own_names(strength, (sy.RESERVED | RESERVED) - {sy.eta.name, sy.B.name, L_train.name})
        return replace(self, flow=flow, strength=strength)

    @property
    def statement(self) -> sp.Tuple:
        return sp.Tuple(*self.flow.statement, sp.Eq(_COVARIANCE(xi), self.strength, evaluate=False))


@dataclass(frozen=True, repr=False)
class FixedOrder(SGDProcess):
    """The paper's process (1)–(6). A field is a vector over the steps, and a response or a correlation is a matrix.

    Theta sums over the earlier steps, and D keeps the entries whose two steps use the same batch. w, and a covariance
    that is a plain number, are the same at every step.
    """

    sides: tuple[sp.Expr, ...]  # the right sides for v0…v4
    covariances: tuple[sp.Expr, ...]

    def add(self, field: str, term: parsing.Formula) -> Self:
        """Add a term to the right side of a field's equation. Weight decay is "-eta gamma Theta*(v0 - w)" in v0."""
        names = [item.name for item in FIELDS]
        if field not in names:
            raise ValueError(f"the fields are {', '.join(names)}; got {field!r}")
        sides = list(self.sides)
        sides[names.index(field)] += _with_matrices(term)
        return replace(self, sides=tuple(sides))

    def replace(self, **parts: Any) -> Self:
        """Change equations (v4="v4 = u4 + 2 R3 v2"), covariances (u4="2 C3/N"), `eigenvalue`, `target` or `shared`."""
        sides = tuple(
            _right_side(field, parts.pop(field.name)) if field.name in parts else old
            for field, old in zip(FIELDS, self.sides, strict=True)
        )
        covariances = tuple(
            _with_matrices(parts.pop(noise.name)) if noise.name in parts else old
            for noise, old in zip(NOISES, self.covariances, strict=True)
        )
        return replace(self, flow=self.flow.replace(**parts), sides=sides, covariances=covariances)

    @property
    def rows(self) -> Mapping[sp.Symbol, Mapping[sp.Symbol, sp.Expr]]:
        """For each field, the matrix that multiplies each field and source on its right side."""
        vectors = (sy.w, *NOISES, *FIELDS)
        return {field: linear_terms(side, vectors) for field, side in zip(FIELDS, self.sides, strict=True)}

    @property
    def statement(self) -> Equations:
        rows = zip(map(matrix, FIELDS), self.sides, strict=True)
        noises = zip((_COVARIANCE(matrix(noise)) for noise in NOISES), self.covariances, strict=True)
        return Equations.of({left: as_operator(right, (*NOISES, *FIELDS)) for left, right in (*rows, *noises)})


def sgd_parameters(process: SGDProcess) -> set[sp.Symbol]:
    """eta, B and the user's own symbols, but for those of `flow`. They stay in the results until they get values."""
    names = {item for item in process.statement.free_symbols if item.is_commutative}
    return (names - sy.MODEL - {*FIELDS, *NOISES, L_train, xi} - parameters(process.flow)) | {sy.eta, sy.B}


def _with_matrices(source: parsing.Formula) -> sp.Expr:
    formula = parsing.formula(source, {"D": SameBatch})
    _require_own_names(formula, (sy.RESERVED | RESERVED | {"p", "M", "F", "G", "V", "X"}) - {sy.eta.name, sy.B.name})
    return formula


def _right_side(field: sp.Symbol, equation: Any) -> sp.Expr:
    sides = equation.args if isinstance(equation, sp.Eq) else re.split("==?", str(equation))
    if len(sides) != 2 or _with_matrices(sides[0]) != field:
        raise ValueError(f"expected an equation of the form '{field} = …', got {equation!r}")
    return _with_matrices(sides[1])


def sgd(*, order: str = "resample") -> Resampled | FixedOrder:
    """The process of SGD at rate eta and batch B, with the power laws (22).

    With order="resample" each step draws a fresh batch, and the rate is small. That is gradient flow with one more
    noise, and `derive` gives its scaling laws. With order="fixed" it is the paper's discrete process (1)–(6), and
    `derive` gives Theorem 1 and the closure of appendix B.6.

    >>> sgd().statement[-1]
    Eq(cov(xi), L_train*eta/B)
    """
    if order == "resample":
        return Resampled(gradient_flow(), parsing.formula("eta L_train/B"))
    if order != "fixed":
        raise ValueError(f"order must be 'resample' or 'fixed', got {order!r}; no other order has a symbolic process")
    sides = (
        "w - eta Theta v4",
        "u1 + sigma epsilon + D(R02) v1/B",
        "u2 + lambda R1 v0",
        "u3 + R24 v3/N",
        "u4 + R3 v2",
    )
    covariances = ("C0", "lambda D(C1)/B", "C2", "C3/N", "1")
    return FixedOrder(gradient_flow(), tuple(map(_with_matrices, sides)), tuple(map(_with_matrices, covariances)))
