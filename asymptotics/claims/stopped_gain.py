"""The derived gain of an ensemble over one wide model, each stopped at its best time.

The limiting curve is wanted at many times, so its transform is inverted in floating point, one contour for many.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from scipy.optimize import brentq, minimize_scalar, newton

from asymptotics.claims.listing import Sizes
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.contour import Inverse
from asymptotics.engine.evaluation.evaluator import Root
from asymptotics.engine.results.result import Result
from asymptotics.theory.symbols import kappa, p, p_prime, primed, x
from numerics.dmft.talbot import hyperbola
from numerics.validation import Complexes

# log x, from far before the onset to where a curve that never turns up has settled.
EARLIEST, LATEST = -80, 9
# The span of log x that one contour serves. A wider one would have nodes so slow that κ − κ' is lost in rounding.
WINDOW = 3
DIGITS = 11


def stopped_gain(curve: Result, sizes: Sizes) -> float:
    def lowest(**shape: float) -> float:
        height = _in_log_time(curve, sizes | shape)
        best, step = 0, 1 if height(1) < height(0) else -1
        while EARLIEST < best < LATEST and height(best + step) < height(best):
            best += step
        if best == EARLIEST:
            raise Unsupported("the limiting curve has no minimum after its start")
        return minimize_scalar(height, bounds=(best - 1, min(best + 1, LATEST)), method="bounded").fun

    return math.log(lowest(nu=sizes["E"] * sizes["nu"], E=1) / lowest(nu=sizes["nu"], E=sizes["E"]))


def _in_log_time(curve: Result, values: Sizes) -> Callable[[float], float]:
    name = curve.regime_at(values).expr
    inverse = next(item for item in curve.where if isinstance(item, Inverse) and item.symbol == name)
    root = next(item for item in curve.where if isinstance(item, Root) and item.symbol == kappa)

    def function(arguments: list[sp.Symbol], formula: sp.Expr) -> Callable[..., Any]:
        numbers = {item: sp.Float(values[item.name]) for item in formula.free_symbols - set(arguments)}
        return sp.lambdify(arguments, formula.xreplace(numbers), "numpy", dummify=True)

    time, transform = function([x], inverse.time), function([p, kappa, p_prime, primed(kappa)], inverse.expr)
    residual, guide = function([kappa, p], root.expr), function([kappa, p], root.guide)

    @cache
    def window(index: int) -> Callable[[float], float]:
        first, last = time(math.exp(index * WINDOW)), time(math.exp((index + 1) * WINDOW))
        # Two contours that never meet, since the transform has divided differences.
        (nodes, weights), second = hyperbola(first, last, DIGITS), hyperbola(first, 3 * last, DIGITS + 1)
        upper = (*second, _followed(residual, guide, second[0]))
        others, other_weights, other_gains = (np.append(item, item.conj()) for item in upper)
        grid = transform(nodes[:, None], _followed(residual, guide, nodes)[:, None], others, other_gains)
        return lambda u: 2 * ((weights * np.exp(nodes * u)) @ grid @ (other_weights * np.exp(others * u))).real

    return lambda log: window(math.floor(log / WINDOW))(time(math.exp(log)))


def _followed(residual: Callable[..., Any], guide: Callable[..., Any], nodes: Complexes) -> Complexes:
    """κ at each node, followed from the real axis so that it stays on the causal branch."""
    logs = [complex(brentq(lambda log: guide(math.exp(log), abs(nodes[0])), -100, 20, xtol=1e-14))]
    for node in nodes:
        step = {"x0": logs[-1], "x1": logs[-1] - 1e-6j, "args": (node,), "tol": 1e-12}
        logs.append(newton(lambda log, at: residual(np.exp(log), at), **step))
    return np.exp(logs[1:])
