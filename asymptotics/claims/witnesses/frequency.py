"""Witnesses of the claims about low frequencies and spectral sums, at N = P."""

import numpy as np
from scipy.optimize import brentq

from asymptotics.claims.witnesses.lab import Lab, each
from asymptotics.claims.witnesses.witness import Witness, slope


def in_frequency(name: str, lab: Lab) -> Witness:
    size = lab.moderate()
    p = 1 / lab.late(size, np.geomspace(1e4, 1e14, 11))
    return slope(lab.name, "p", p, np.real(getattr(lab.responses(size, p), name)), 0, P=size)


def in_data(name: str, lab: Lab) -> Witness:
    """At one frequency, which is low for every size."""
    sizes = lab.sizes()
    p = float(1 / lab.late(sizes[-1], 1e16))
    return slope(
        lab.name, "P", sizes, each(lambda size: np.real(getattr(lab.responses(size, p), name)).item(), sizes), p=p
    )


def onset(lab: Lab) -> Witness:
    """The time 1/p at which det G has fallen from 1 to 1/2."""

    def time(size: float) -> float:
        def excess(log: float) -> float:
            return np.real(lab.responses(size, np.exp(log)).det_G).item() - 0.5

        return np.exp(-brentq(excess, *-np.log(lab.late(size, [1e8, 1e-4])), xtol=1e-9))

    sizes = lab.sizes()
    return slope(lab.name, "P", sizes, each(time, sizes))
