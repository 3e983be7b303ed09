"""A result as a number, and whether that number is near what the result stands for."""

from typing import Any

import sympy as sp

from asymptotics.engine.deadline import within
from asymptotics.engine.evaluation.evaluator import Evaluator, accurate
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.results.lookup import case_at
from asymptotics.engine.results.rendering import words
from asymptotics.engine.results.statement import Statement, Values

ROUGH_DIGITS = 8
COMPARISON_SECONDS = 1.0
CLOSE = 0.1  # a remainder has no constant, so one that looks large is forgiven if the exact value is this close


def value_at(result: Statement, point: Values) -> Any:
    formula = case_at(result, point).value
    if formula in (sp.true, sp.false):
        return bool(formula)
    if not isinstance(formula, sp.Expr):
        raise ValueError("this step is an equation, and has no value")
    known = Evaluator(point, result.where)

    def number(expr: sp.Expr) -> complex | float:
        value = accurate(expr, known)
        return complex(value) if mp.im(value) else float(mp.re(value))

    return [list(map(number, row)) for row in formula.tolist()] if formula.is_Matrix else number(formula)


def doubt_at(result: Statement, point: Values, compare: bool) -> str | None:
    """Why the value at this point should not be trusted. With `compare`, the exact value is always consulted."""
    if result.origin:
        before, put = result.origin
        return doubt_at(before, point | {key: value.xreplace(point) for key, value in put.items()}, compare)
    case = case_at(result, point)
    if result.limit is None and not result.assumes:
        return None
    known = Evaluator(point, result.where)

    def rough(expr: sp.Expr) -> Any:
        """None if a symbol that the terms do without has no value, or if it is slow."""
        try:
            with mp.workdps(ROUGH_DIGITS):
                return within(COMPARISON_SECONDS, lambda: known(expr), "")
        except (ValueError, ArithmeticError):
            return None

    for ratio in result.assumes:
        if (size := rough(ratio)) is not None and abs(size) <= 1:
            return f"this result needs {words(ratio)} >> 1, and here that is {mp.nstr(size, 2)}"
    if result.assumes or (case.remainder == 0 and not result.leading) or not (value := rough(case.value)):
        return None
    remainder = abs(rough(case.remainder) or 0)
    looks_large = remainder >= abs(value)
    # A derived law's reference may cost as much as a solver does.
    if (compare or looks_large) and result.problem and isinstance(result.reference, sp.Expr):
        exact = rough(result.reference)
        if exact is not None:
            if abs(exact - value) < (CLOSE if looks_large else 1) * min(abs(exact), abs(value)):
                return None
            sizes = f"the terms give {mp.nstr(value, 3)}, and the exact value is {mp.nstr(exact, 3)}"
            return f"the remainder is as large as the value here: {sizes}"
    if looks_large:
        sizes = f"{mp.nstr(remainder, 2)} against {mp.nstr(value, 2)}"
        return f"the remainder O({words(case.remainder)}) is as large as the value here: {sizes}"
    return None
