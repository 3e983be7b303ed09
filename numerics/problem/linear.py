"""Full-batch training by any linear rule, which is given as a function of the frequency."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numerics.validation import Complexes, Floats

# Where a propagator is tried out when it is first given.
PROBES = np.array([1e-6, 1e-3, 1, 1e3]) * (0.83 + 0.41j)
CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16)


@dataclass(frozen=True)
class LinearDynamics:
    """w(p) = Θ(p) g(p) in Laplace transforms, from rest at w = 0, where g is minus the gradient on the training set.

    `propagator` is Θ. It takes an array of complex p, and is analytic but for poles and a cut along the negative axis,
    as formulas in `np.exp`, `np.sqrt` and powers of p are. `at` is the time u, and may be `math.inf`.

    ============================  ======================
    gradient flow, with decay γ   1/(p + γ)
    inertia m                     1/(p + m p²)
    gradients averaged over τ     1/(p (1 + τ p))
    gradients delayed by τ        exp(−τ p)/p
    a derivative of order α       p^−α
    ============================  ======================
    """

    propagator: Callable[[Complexes], ArrayLike]

    def __post_init__(self) -> None:
        if not callable(self.propagator):
            raise ValueError(f"propagator must be a function such as lambda p: 1 / p, got {self.propagator!r}")
        try:
            around = theta(self, np.outer(PROBES, 1 + 1e-4 * CIRCLE))
        except (TypeError, ValueError, AttributeError) as error:
            raise ValueError(
                "propagator must take an array of complex p and return one number for each, as np.exp does and "
                f"math.exp does not; it failed with: {error}"
            ) from error
        around = around[np.isfinite(around).all(axis=1)]
        if not around.any():
            raise ValueError("propagator is zero or not finite at every p that was tried; gradient flow is 1 / p")
        by_p, by_conjugate = np.abs(around @ CIRCLE.conj()), np.abs(around @ CIRCLE)
        if np.any(by_conjugate > 1e-3 * by_p + 1e-8 * np.abs(around[:, 0])):
            raise ValueError("propagator must be an analytic function of p; write it without abs, real or conj")
        upper, lower = theta(self, [PROBES, PROBES.conj()])
        if not np.allclose(upper, lower.conj(), rtol=1e-9, atol=0, equal_nan=True):
            raise ValueError("propagator must have real coefficients; if it is written in ω, put p for iω")
        fast, faster = np.abs(theta(self, [1e18j, 1e24j]))
        if faster > 0.99 * fast:
            raise ValueError("propagator must tend to 0 at large p, or the weights would jump; gradient flow is 1 / p")


def theta(dynamics: LinearDynamics, p: ArrayLike) -> Complexes:
    """Θ(p). It may be inf or nan where the user's formula overflows."""
    points = np.array(p, dtype=complex)
    with np.errstate(all="ignore"):
        values = np.asarray(dynamics.propagator(points.ravel()), dtype=complex)
    return np.broadcast_to(values, points.size).reshape(points.shape)


def inverse_theta(dynamics: LinearDynamics, p: ArrayLike) -> Complexes:
    """ε = 1/Θ(p), which takes the place of gradient flow's p + γ."""
    with np.errstate(all="ignore"):
        return 1 / theta(dynamics, p)


def causal_theta(dynamics: LinearDynamics, p: np.ndarray) -> Complexes:
    """Θ on a line Re p = c > 0. So far to the right that exp(τp) overflows, a delayed gradient has not arrived."""
    values = theta(dynamics, p)
    if np.isfinite(values).all():
        return values
    nearer = np.abs(theta(dynamics, p.real.min() * np.geomspace(1, 1e-100, 2000)))
    if nearer[np.isfinite(nearer)][:1].sum() > 1e-200:
        raise ValueError(f"propagator is not finite at p = {p[~np.isfinite(values)][0]:.3g}; rewrite it so that it is")
    return np.zeros_like(values)


def require_no_cut(dynamics: LinearDynamics) -> None:
    """Refuse a jump in Θ away from the negative axis, by closing in on the sharpest bend along each of many arcs."""
    radii = np.pi * np.logspace(-9, 12, 64)[:, None]  # not round numbers, where poles tend to lie
    angles = np.tile(np.linspace(0, 0.97 * np.pi, 64), (radii.size, 1))
    arcs, judged = np.arange(radii.size), np.ones(radii.size, bool)
    for _ in range(6):
        values = theta(dynamics, radii * np.exp(1j * angles))
        with np.errstate(all="ignore"):
            judged &= (np.isfinite(values) & (np.abs(values) > 1e-250)).all(axis=1)
            bends = np.abs(np.diff(values, 2) / values[:, 1:-1])
        sharpest = bends.argmax(axis=1)
        angles = np.linspace(angles[arcs, sharpest], angles[arcs, sharpest + 2], 64, axis=1)
    if (jumps := judged & (bends.max(axis=1) > 1e-4)).any():
        place = (radii * np.exp(1j * angles))[jumps][0, 0]
        raise ValueError(
            f"propagator jumps at p = {place:.3g}, but may be cut only along the negative axis; take the root of each "
            "factor apart, as in sqrt(p) * sqrt(p + 1), and write p**1.5 for sqrt(p**3)"
        )


def final_decay(dynamics: LinearDynamics) -> float:
    """1/Θ(0): the weight decay of the gradient flow that ends at the same weights."""
    levels = inverse_theta(dynamics, np.geomspace(1e-20, 1e-300, 29)).real
    if not 0 < levels[0] < np.inf:
        raise ValueError(
            f"the final loss needs a positive propagator at small p, but it is {theta(dynamics, 1e-20).real:g} at "
            "p = 1e-20; if that is rounding, as in 1 - exp(-p), write it with np.expm1"
        )
    levels = levels[(levels > 1e-300) & (levels < np.inf)]
    if levels.size < 4:
        return 0.0
    earlier, limit = _limit(levels[-4:-1]), _limit(levels[-3:])
    if abs(limit) <= 1e-6 * levels[-1]:
        return 0.0
    if not abs(limit - earlier) <= 1e-12 * limit:
        raise ValueError("the propagator nears its value at p = 0 too slowly to find it; ask for finite times")
    return limit


def _limit(levels: Floats) -> float:
    """Aitken's extrapolation, which is exact for a constant plus a power of p."""
    first, second = np.diff(levels)
    return float(levels[-1] if first == second else levels[-1] - second * (second / (second - first)))
