"""The losses, the lowest loss and the responses of any linear dynamics."""

import math

import numpy as np
from numpy.typing import ArrayLike

from numerics.dmft.flow.losses import inverted_losses, latest_time
from numerics.dmft.flow.minimum import lowest_loss
from numerics.dmft.flow.motion import LATEST
from numerics.dmft.flow.responses import closure_responses
from numerics.dmft.linear.motion import LinearMotion
from numerics.dmft.tolerance import Tolerance
from numerics.problem.linear import LinearDynamics, inverse_theta
from numerics.problem.model import Model
from numerics.results.curve import Curve
from numerics.results.responses import Responses
from numerics.validation import Floats

# For a best stop: how closely one mode's curve is followed, and how well the loss there must be confirmed.
SEARCH_TOLERANCE, STOP_RTOL = 1e-6, 1e-5


def solve_linear(model: Model, dynamics: LinearDynamics, times: Floats, rtol: float, method: str) -> Curve:
    """The error is the distance to a coarser solution plus bounds on rounding and on each mode's curve."""
    if method not in ("auto", "contour"):
        raise ValueError(f"method must be auto or contour for LinearDynamics, got {method!r}")
    latest = latest_time(times)
    motion = LinearMotion(model, dynamics, latest, float(np.clip(rtol / 100, 1e-12, 1e-7)))
    value, error = inverted_losses(motion, times)
    return Tolerance.of(model, rtol).curve(value, error, times, "contour", "time")


def linear_minimum(model: Model, dynamics: LinearDynamics, ensemble: float) -> tuple[float, float]:
    at, loss = lowest_loss(LinearMotion(model, dynamics, LATEST, SEARCH_TOLERANCE), ensemble)
    if math.isinf(at):
        return at, loss
    return at, float(solve_linear(model, dynamics, np.array([at]), STOP_RTOL, "auto").test(ensemble)[0])


def linear_responses(model: Model, dynamics: LinearDynamics, p: ArrayLike, p2: ArrayLike | None) -> Responses:
    def shift(frequencies: np.ndarray) -> np.ndarray:
        epsilon = inverse_theta(dynamics, frequencies)
        return epsilon if np.iscomplexobj(frequencies) or epsilon.imag.any() else epsilon.real

    LinearMotion(model, dynamics, LATEST, SEARCH_TOLERANCE)  # which refuses unstable dynamics
    return closure_responses(model, p, p2, shift, "1/propagator({})")
