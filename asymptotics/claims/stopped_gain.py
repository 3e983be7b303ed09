"""The derived gain of an ensemble over one wide model, each stopped at its best time.

The limiting curve is wanted at many times, so its transform is inverted once for all of them, in floating point.
"""

import math
from collections.abc import Callable

import numpy as np
import sympy as sp
from scipy.optimize import brentq, minimize_scalar, newton

from asymptotics.claims.listing import Sizes
from asymptotics.engine.evaluation.contour import Inverse
from asymptotics.engine.evaluation.evaluator import Root
from asymptotics.engine.results.result import Result
from asymptotics.theory.symbols import kappa, p, p_prime, primed, x
from numerics.dmft.talbot import hyperbola
from numerics.validation import Complexes

# log x, from before the onset to where a curve that never turns up has all but reached its floor.
LOGS = np.linspace(-7, 21, 57)
DIGITS = 11


def stopped_gain(curve: Result, sizes: Sizes) -> float:
    def lowest(**shape: float) -> float:
        height = _in_log_time(curve, sizes | shape)
        best = LOGS[np.argmin(list(map(height, LOGS)))]
        bounds = max(best - 0.5, LOGS[0]), min(best + 0.5, LOGS[-1])
        return minimize_scalar(height, bounds=bounds, method="bounded").fun

    return math.log(lowest(nu=sizes["E"] * sizes["nu"], E=1) / lowest(nu=sizes["nu"], E=sizes["E"]))


def _in_log_time(curve: Result, values: Sizes) -> Callable[[float], float]:
    name = curve.regime_at(values).expr
    inverse = next(item for item in curve.where if isinstance(item, Inverse) and item.symbol == name)
    root = next(item for item in curve.where if isinstance(item, Root) and item.symbol == kappa)

    def function(arguments: list[sp.Symbol], formula: sp.Expr) -> Callable[..., np.ndarray]:
        numbers = {item: sp.Float(values[item.name]) for item in formula.free_symbols - set(arguments)}
        return sp.lambdify(arguments, formula.xreplace(numbers), "numpy", dummify=True)

    time = function([x], inverse.time)
    first, last = time(math.exp(LOGS[0])), time(math.exp(LOGS[-1]))
    # Two contours that never meet, since the transform has divided differences.
    (nodes, weights), (others, other_weights) = hyperbola(first, last, DIGITS), hyperbola(first, 3 * last, DIGITS + 1)
    residual, guide = function([kappa, p], root.expr), function([kappa, p], root.guide)
    gains, other_gains = _followed(residual, guide, nodes), _followed(residual, guide, others)
    others, other_weights, other_gains = (np.append(item, item.conj()) for item in (others, other_weights, other_gains))
    transform = function([p, kappa, p_prime, primed(kappa)], inverse.expr)
    grid = transform(nodes[:, None], gains[:, None], others, other_gains)

    def height(log: float) -> float:
        u = time(math.exp(log))
        return 2 * ((weights * np.exp(nodes * u)) @ grid @ (other_weights * np.exp(others * u))).real

    return height


def _followed(residual: Callable[..., np.ndarray], guide: Callable[..., np.ndarray], nodes: Complexes) -> Complexes:
    """κ at each node, followed from the real axis so that it stays on the causal branch."""
    logs = [complex(brentq(lambda log: guide(math.exp(log), abs(nodes[0])), -100, 20, xtol=1e-14))]
    for node in nodes:
        start = logs[-1]
        logs.append(
            newton(
                lambda log, at: residual(np.exp(log), at), start, x1=start - 1e-6j, args=(node,), tol=1e-13, disp=False
            )
        )
    return np.exp(logs[1:])
