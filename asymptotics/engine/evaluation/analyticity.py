"""A numerical test that a transform has no singularity in Re p > 0, which Talbot's contour takes for granted.

In z = log p the half-plane is a strip. By Cauchy's theorem, F times a Gaussian in z has the same integral along two
lines of the strip unless a singularity lies between them. For mirror-image lines the two are complex conjugates, so
the integral has to be real. Gaussians at several centres cover the frequencies from 10⁻⁶ to 10⁶.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from asymptotics.engine.evaluation.precision import mp

ANGLE = 1.35  # of the lines; a nearer approach to the imaginary axis would need a finer step
STEP, REACH = 0.08, 24
CENTRES, WIDTH = range(-14, 15, 2), 1.5
VISIBLE = 1e-7


def is_singular_on_the_right(transform: Callable[[Any], Any]) -> bool:
    z = np.arange(-REACH, REACH, STEP) + 1j * ANGLE
    with mp.workdps(30), np.errstate(all="ignore"):
        values = np.array([complex(transform(mp.exp(mp.mpc(point)))) for point in z])
        for centre in CENTRES:
            terms = values * np.exp(-(((z - centre) / WIDTH) ** 2))
            residue = abs(terms.sum().imag)
            error = abs(terms.sum() - 2 * terms[::2].sum()) + (abs(terms[0]) + abs(terms[-1])) / STEP
            if residue > 10 * error + VISIBLE * abs(terms).sum():
                return True
    return False
