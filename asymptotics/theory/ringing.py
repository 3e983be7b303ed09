"""Whether the first modes overshoot so far that the loss rises, long before the finite size is felt.

No expansion at late time sees this, so the curve Σ λ_k w_k² f_k(u)² is worked out. f_k is the share of mode k that is
left, and has the transform 1/(p (1 + λ_k Θ)).
"""

import math

import numpy as np
import sympy as sp

from asymptotics.engine.errors import Unsupported
from asymptotics.theory.stability import FREQUENCIES, Propagator, numerical, powers_of_rate
from asymptotics.theory.symbols import k, p

MODES = np.concatenate([np.arange(1.0, 60), np.geomspace(60, 1e9, 60)])
TIMES = np.linspace(0.2, 40, 200)  # in units of the time that mode 1 takes to move
# Euler's inversion (Abate and Whitt) keeps to a vertical line, so it misses no oscillation.
DAMPING, TERMS, AVERAGED = 20.0, 80, 12
SMALLEST_RISE = 1e-7


def loss_rings(propagator: sp.Expr, eigenvalue: sp.Expr, target: sp.Expr) -> bool:
    powers = powers_of_rate(propagator)
    if powers is not None and all((power - 1).is_nonpositive for power in powers):
        return False  # with no inertia each mode relaxes as a mixture of exponentials
    if unknown := sp.Tuple(propagator, eigenvalue, target).free_symbols - {p, k}:
        names = " and ".join(sorted(map(str, unknown)))
        raise Unsupported(f"whether the first modes make the loss ring depends on {names}; give each a value")
    theta = numerical(propagator)
    eigenvalues, power = (sp.lambdify(k, law, ["numpy", "scipy"])(MODES) for law in (eigenvalue, target))
    moving = FREQUENCIES[eigenvalues.max() * np.abs(theta(FREQUENCIES)) > 1].max()
    loss, rough = (
        _left(theta, eigenvalues, TIMES / moving, terms) ** 2 @ (power * np.gradient(MODES))
        for terms in (TERMS, TERMS // 2)
    )
    # A delay leaves kinks, near which the error changes sign; so it is summed over the neighbouring times.
    error = np.convolve(np.abs(loss - rough), np.ones(9), "same") + SMALLEST_RISE * loss
    return bool(np.any(loss - error > np.minimum.accumulate(loss + error)))


def _left(theta: Propagator, eigenvalues: np.ndarray, times: np.ndarray, terms: int) -> np.ndarray:
    """f at each time (rows) and eigenvalue (columns)."""
    binomial = np.array([math.comb(AVERAGED, j) for j in range(AVERAGED + 1)]) / 2**AVERAGED
    weights = np.concatenate([[0.5], np.ones(terms - 1), np.cumsum(binomial)[::-1]])
    n = np.arange(weights.size)
    points = (DAMPING / 2 + 1j * np.pi * n) / times[:, None]
    transform = (1 / (points[..., None] * (1 + theta(points)[..., None] * eigenvalues))).real
    return math.exp(DAMPING / 2) / times[:, None] * np.einsum("n,tnk->tk", weights * (-1.0) ** n, transform)
