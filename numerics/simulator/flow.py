"""Training in continuous time on one draw, exactly: θ(u) = φ_u(H) Φᵀy/P, with H = ΦᵀΦ/P.

For gradient flow φ_u(x) = (1 − exp(−(x + γ)u))/(x + γ).
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from numerics.errors import NotConverged
from numerics.validation import Floats

EPS = float(np.finfo(float).eps)


class Filter(Protocol):
    """φ at the times that were asked for."""

    @property
    def horizon(self) -> float:
        """About the largest value that φ takes."""

    def __call__(self, curvatures: Floats) -> Floats:
        """As curvatures × times."""


@dataclass(frozen=True, eq=False)
class FlowFilter:
    weight_decay: float
    times: Floats

    @property
    def horizon(self) -> float:
        return min(float(self.times.max(initial=0)), 1 / self.weight_decay if self.weight_decay else math.inf)

    def __call__(self, curvatures: Floats) -> Floats:
        rates = np.maximum(curvatures + self.weight_decay, 1e-200)[:, None]  # rounding can leave a zero just below it
        with np.errstate(over="ignore"):
            return -np.expm1(-rates * self.times) / rates


def filtered_weights(features: Floats, labels: Floats, rank: int, phi: Filter) -> Floats:
    """One member's weights, as N × times."""
    data, width = features.shape
    design, labels = features / math.sqrt(data), labels / math.sqrt(data)
    # The Gram matrix is some three times as fast to diagonalise, but its eigenvalues are only good to ε‖H‖.
    if EPS * np.vdot(design, design) * phi.horizon < 1e-7:
        if width <= data:
            curvatures, basis = np.linalg.eigh(design.T @ design)
            return basis @ (phi(curvatures) * (labels @ design @ basis)[:, None])
        curvatures, basis = np.linalg.eigh(design @ design.T)
        return design.T @ (basis @ (phi(curvatures) * (labels @ basis)[:, None]))

    left, singular, right = np.linalg.svd(design, full_matrices=False)
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]
    resolved = 100 * EPS * singular[0]
    if singular[-1] < resolved and phi.horizon * resolved**2 > 1e-4:
        raise NotConverged(
            f"the features' smallest singular values are lost in rounding; ask for times up to "
            f"{1e-4 / resolved**2:.0e} of gradient flow, or add weight_decay"
        )
    return right.T @ (phi(singular**2) * (singular * (labels @ left))[:, None])
