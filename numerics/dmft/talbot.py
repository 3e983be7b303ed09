"""A contour of Talbot's kind, to invert a Laplace transform whose singularities lie around the negative real axis.

It has points p in the upper half plane, in order of distance from the real axis, and weights w such that
f(t) ≈ 2 Re Σ w exp(pt) F(p) for a real f.
"""

import math

import numpy as np

from numerics.validation import Complexes

# The hyperbola's asymptotes lie this share of the way from the imaginary axis to the nearest singularity.
OPENING = 0.57


def hyperbola(
    first: float, last: float, digits: float = 15, clearance: float = math.pi / 2
) -> tuple[Complexes, Complexes]:
    """The contour p = μ(1 + sin(iθ − α)), for every time from `first` to `last`; a decade takes 2.4 points a digit.

    Weideman and Trefethen's three error terms are each set to 10^-digits. μ is a third of their optimum, which costs
    a few points and keeps exp(pt), and so the rounding error, small. The singularities lie at least the angle
    `clearance` past the imaginary axis; halving it doubles the points.

    >>> p, w = hyperbola(1, 10)
    >>> print(f"{2 * np.sum(w * np.exp(3 * p) / (p + 1)).real:.12f} {math.exp(-3):.12f}")
    0.049787068368 0.049787068368
    """
    decay, opening = digits * math.log(10), OPENING * clearance
    step = 2 * math.pi * (clearance - opening) / decay
    mu = 0.3 * decay / last
    reach = math.acosh((1 + decay / (mu * first)) / math.sin(opening))
    angle = 1j * step * (np.arange(math.ceil(reach / step)) + 0.5) - opening
    return mu * (1 + np.sin(angle)), np.asarray(mu * step / (2 * math.pi) * np.cos(angle), complex)
