"""Linear dynamics with the residual r(x, u) of one curvature in closed form, which owes nothing to a contour."""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath
import numpy as np

from numerics.problem.linear import LinearDynamics


@dataclass(frozen=True)
class Case:
    dynamics: LinearDynamics
    residual: Callable

    def table(self, x, times):
        return np.array([[self.residual(one, time) for one in x] for time in times], float)


def rational(numerator, denominator):
    """By partial fractions."""

    def residual(x, time):
        closed = np.polyadd(denominator, x * np.array(numerator))
        roots = np.roots(closed).astype(complex)
        residues = np.polyval(denominator, roots) / (roots * np.polyval(np.polyder(closed), roots))
        return (denominator[-1] / closed[-1] + residues @ np.exp(roots * time)).real

    return Case(LinearDynamics(lambda p: np.polyval(numerator, p) / np.polyval(denominator, p)), residual)


def inertia(mass, decay=0.0):
    return rational([1.0], [mass, 1, decay])


def delay(lag):
    """By the method of steps."""

    def residual(x, time):
        with mpmath.workdps(30 + int(x * time)):
            waits = (mpmath.mpf(time) - n * mpmath.mpf(lag) for n in range(int(time / lag) + 1))
            return float(sum((-x * wait) ** n / mpmath.factorial(n) for n, wait in enumerate(waits)))

    return Case(LinearDynamics(lambda p: np.exp(-lag * p) / p), residual)


def fractional(order):
    """The Mittag-Leffler series."""

    def residual(x, time):
        size = x ** (1 / order) * time
        with mpmath.workdps(30 + int(size)):
            alpha = mpmath.mpf(order)
            z = -x * mpmath.mpf(time) ** alpha
            return float(sum(z**n * mpmath.rgamma(alpha * n + 1) for n in range(int((40 + 4 * size) / order))))

    return Case(LinearDynamics(lambda p: p**-order), residual)


def resonance(strength, damping):
    """Θ = 1/p + strength/(p² + damping·p + 1)."""
    return rational([1, damping + strength, 1], [1, damping, 1, 0])
