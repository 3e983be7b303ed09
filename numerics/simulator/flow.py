"""Gradient flow on one draw, exactly: θ(u) = (1 − exp(−(H + γ)u)) (H + γ)⁻¹ Φᵀy/P with H = ΦᵀΦ/P."""

import math

import numpy as np

from numerics.errors import NotConverged
from numerics.validation import Floats

EPS = float(np.finfo(float).eps)


def flow_weights(features: Floats, labels: Floats, rank: int, weight_decay: float, times: Floats) -> Floats:
    """One member's weights, as N × times."""
    data, width = features.shape
    design, labels = features / math.sqrt(data), labels / math.sqrt(data)
    horizon = min(float(times.max()), 1 / weight_decay if weight_decay else math.inf)
    # The Gram matrix is some three times as fast to diagonalise, but its eigenvalues are only good to ε‖H‖.
    if EPS * np.vdot(design, design) * horizon < 1e-7:
        if width <= data:
            rates, basis = np.linalg.eigh(design.T @ design)
            return basis @ _integrals(rates + weight_decay, times, labels @ design @ basis)
        rates, basis = np.linalg.eigh(design @ design.T)
        return design.T @ (basis @ _integrals(rates + weight_decay, times, labels @ basis))

    left, singular, right = np.linalg.svd(design, full_matrices=False)
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]
    resolved = 100 * EPS * singular[0]
    if singular[-1] < resolved and horizon * resolved**2 > 1e-4:
        raise NotConverged(
            f"the features' smallest singular values are lost in rounding; ask for times up to "
            f"{1e-4 / resolved**2:.0e}, or add weight_decay"
        )
    return right.T @ _integrals(singular**2 + weight_decay, times, singular * (labels @ left))


def _integrals(rates: Floats, times: Floats, drive: Floats) -> Floats:
    """drive × ∫₀ᵘ exp(−rate t) dt, as rates × times. Rounding can leave a rate of zero just below it."""
    rates = np.maximum(rates, 1e-200)[:, None]
    with np.errstate(over="ignore"):
        return -np.expm1(-rates * times) / rates * drive[:, None]
