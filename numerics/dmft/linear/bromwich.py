"""The residual of one eigenvalue x of the Gram matrix: the inverse of 1/(p(1 + xΘ)) along a vertical line in p.

The line lies to the right of every root, so it misses no oscillation. Cutting it off smoothly at a high frequency
only blurs the curve over a short time, which changes nothing where the curve is smooth. A delay puts kinks in it, and
near one the cut-off has to rise.
"""

import math

import numpy as np

from numerics.problem.linear import LinearDynamics, causal_theta
from numerics.validation import Floats

# The trapezoidal rule sees the curve again after PERIOD times the last time, damped by exp(−DAMPING).
PERIOD, DAMPING = 5, 32
# The cut-off is erfc((ω − Ω)/width)/2, which is flat to rounding from FLAT widths away. Its blur, exp(−(width·u)²/4),
# has to vanish at the start of the curve, so width·u is at least SHARPNESS.
FLAT, SHARPNESS = 5.7, 11
# The limit on frequencies × (eigenvalues + times), past which the cut-off is raised no further.
MOST_WORK = 2e7
ENTRIES_AT_ONCE = 2**15
ROUNDING = 1e-13


def residuals(
    dynamics: LinearDynamics, x: Floats, times: Floats, fastest: float, tolerance: float, *, slope: bool = False
) -> tuple[Floats, Floats]:
    """The residuals, or with `slope` u times their derivatives, as times × x; and their errors.

    No root that still matters has a frequency above `fastest`.
    """
    learnt, error = np.empty((2, times.size, x.size))
    triple = np.floor(np.log(times / times.min()) / math.log(3))
    for group in (triple == value for value in np.unique(triple)):
        learnt[group], error[group] = _converged(dynamics, x, times[group], fastest, tolerance, slope)
    return (-learnt if slope else 1 - learnt), error + ROUNDING


def _converged(
    dynamics: LinearDynamics, x: Floats, times: Floats, fastest: float, tolerance: float, slope: bool
) -> tuple[Floats, Floats]:
    """Double the width of the cut-off, which raises it too, for the times that still change."""
    width, period = SHARPNESS / times.min(), PERIOD * times.max()
    best, error = np.zeros((times.size, x.size)), np.full((times.size, x.size), np.inf)
    unsettled, history = np.arange(times.size), np.empty((0, times.size, x.size))
    while unsettled.size:
        cutoff = fastest + FLAT * width
        if len(history) > 1 and cutoff * period / np.pi * (x.size + unsettled.size) > MOST_WORK:
            break
        latest = _blurred(dynamics, x, times[unsettled], period, cutoff, width, slope)
        history = np.concatenate([history[-3:], latest[None]])
        if len(history) > 1:
            best[unsettled], error[unsettled] = _estimate(history)
        still = error[unsettled].max(axis=1) > tolerance
        unsettled, history, width = unsettled[still], history[:, still], 2 * width
    return best, error


def _estimate(history: Floats) -> tuple[Floats, Floats]:
    """The limit of curves whose cut-offs double in width, and its error.

    On a kink the blur adds a series in 1/width, which Richardson's method removes. A small distance d beside the kink
    it would be wrong by d, where its own change is only d² × width; the geometric mean below is of the size of d.
    """
    change = np.abs(history[-1] - history[-2]).max(axis=1, keepdims=True)
    if len(history) < 4:
        return history[-1], 2 * change
    before, extrapolated = (8 * history[2:] - 6 * history[1:-1] + history[:-2]) / 3
    left = np.abs(extrapolated - before).max(axis=1, keepdims=True)
    doubt = left + 2 * np.sqrt(left * change)
    return np.where(doubt < 2 * change, extrapolated, history[-1]), np.minimum(doubt, 2 * change)


def _blurred(
    dynamics: LinearDynamics, x: Floats, times: Floats, period: float, cutoff: float, width: float, slope: bool
) -> Floats:
    """The share that has been learnt, which is the inverse of xΘ/(p(1 + xΘ))."""
    from scipy.special import erfc

    step = 2 * np.pi / period
    count, at_once = math.ceil((cutoff + FLAT * width) / step), ENTRIES_AT_ONCE // (x.size + times.size) + 64
    total = np.zeros((times.size, x.size))
    for start in range(0, count, at_once):
        p = DAMPING / period + 1j * step * (np.arange(start, min(start + at_once, count)) + 0.5)
        theta = causal_theta(dynamics, p)
        weights = erfc((p.imag - cutoff) / width) / period * (theta if slope else theta / p)
        total += ((weights * np.exp(np.outer(times, p))) @ np.reciprocal(1 + np.outer(theta, x))).real
    return total * (np.outer(times, x) if slope else x)
