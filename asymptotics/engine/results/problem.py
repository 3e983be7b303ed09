"""The question that a result answers, kept so that it can be asked again with other values or in another limit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import sympy as sp


@dataclass(frozen=True)
class Problem:
    """`solve(*formulas, limit=…, terms=…, given=…)` returns the result. Substitutions reach `formulas` alone."""

    solve: Callable[..., Any]
    formulas: tuple[sp.Basic, ...]
    terms: int = 1

    def substituted(self, values: Mapping[sp.Symbol, sp.Expr]) -> Self:
        return replace(self, formulas=tuple(item.xreplace(values) for item in self.formulas))
