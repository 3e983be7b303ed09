"""One entry point for each question, whatever the dynamics."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from numerics.dmft.fixed_order.continuum import solve_continuum
from numerics.dmft.fixed_order.responses import sgd_responses
from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.excess import flow_excess
from numerics.dmft.flow.losses import solve_flow
from numerics.dmft.flow.minimum import lowest_loss, onset
from numerics.dmft.flow.motion import LATEST, FlowMotion
from numerics.dmft.flow.responses import flow_responses
from numerics.dmft.linear.losses import linear_minimum, linear_responses, solve_linear
from numerics.dmft.sgd import solve_sgd
from numerics.dmft.stable_rates import max_stable_lr
from numerics.problem.doubts import doubts
from numerics.problem.dynamics import ContinuumSGD, Dynamics, GradientFlow, checked_times
from numerics.problem.linear import LinearDynamics
from numerics.problem.model import Model
from numerics.results.curve import Curve
from numerics.results.responses import Responses
from numerics.validation import number

__all__ = ["flow_excess", "lowest_flow_loss", "max_stable_lr", "onset_time", "responses", "solve"]


def solve(model: Model, dynamics: Dynamics, at: ArrayLike, *, rtol: float = 1e-6, method: str = "auto") -> Curve:
    """The mean test, train and minibatch losses at the times `at`, from the dynamical mean-field theory."""
    times = checked_times(model, dynamics, at)
    curve = _solved(model, dynamics, times, number("rtol", rtol, above=0), method)
    return replace(curve, warnings=(*curve.warnings, *doubts(model, dynamics)), model=model, dynamics=dynamics)


def _solved(model: Model, dynamics: Dynamics, times: np.ndarray, rtol: float, method: str) -> Curve:
    if isinstance(dynamics, GradientFlow):
        return solve_flow(model, dynamics, times, rtol, method)
    if isinstance(dynamics, LinearDynamics):
        return solve_linear(model, dynamics, times, rtol, method)
    if isinstance(dynamics, ContinuumSGD):
        return solve_continuum(model, dynamics, times, rtol, method)
    return solve_sgd(model, dynamics, times, rtol, method)


def responses(model: Model, dynamics: Dynamics, p: ArrayLike, p2: ArrayLike | None = None) -> Responses:
    """The response functions at the frequency p = iω, and det G at the pair (p, p2); p2 defaults to p."""
    checked_times(model, dynamics, 0)
    if isinstance(dynamics, GradientFlow):
        return flow_responses(model, dynamics, p, p2)
    if isinstance(dynamics, LinearDynamics):
        return linear_responses(model, dynamics, p, p2)
    return sgd_responses(model, dynamics, p, p2)


def lowest_flow_loss(model: Model, dynamics: GradientFlow | LinearDynamics, ensemble: float) -> tuple[float, float]:
    """The time and value of the lowest test loss; the time is inf if no finite one does better than the final loss."""
    if isinstance(dynamics, LinearDynamics):
        return linear_minimum(model, dynamics, ensemble)
    return lowest_loss(FlowMotion(model, dynamics.weight_decay), ensemble)


def onset_time(model: Model, weight_decay: float = 0.0) -> float:
    """The flow time by which the last mode that will ever be learnt is being learnt: r² at N = P."""
    return onset(FlowClosure(model, weight_decay or 1 / LATEST))
