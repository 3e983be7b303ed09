"""One entry point for each question, whatever the dynamics."""

from numpy.typing import ArrayLike

from numerics.dmft.fixed_order.continuum import solve_continuum
from numerics.dmft.fixed_order.responses import sgd_responses
from numerics.dmft.flow.losses import solve_flow
from numerics.dmft.flow.responses import flow_responses
from numerics.dmft.sgd import solve_sgd
from numerics.problem.dynamics import ContinuumSGD, Dynamics, GradientFlow, checked_times
from numerics.problem.model import Model
from numerics.results.curve import Curve
from numerics.results.responses import Responses
from numerics.validation import number


def solve(model: Model, dynamics: Dynamics, at: ArrayLike, *, rtol: float = 1e-6, method: str = "auto") -> Curve:
    """The mean test, train and minibatch losses at the times `at`, from the dynamical mean-field theory."""
    times = checked_times(model, dynamics, at)
    rtol = number("rtol", rtol, above=0)
    if isinstance(dynamics, GradientFlow):
        return solve_flow(model, dynamics, times, rtol, method)
    if isinstance(dynamics, ContinuumSGD):
        return solve_continuum(model, dynamics, times, rtol, method)
    return solve_sgd(model, dynamics, times, rtol, method)


def responses(model: Model, dynamics: Dynamics, p: ArrayLike, p2: ArrayLike | None = None) -> Responses:
    """The response functions at the frequency p = iω, and det G at the pair (p, p2); p2 defaults to p."""
    checked_times(model, dynamics, 0)
    if isinstance(dynamics, GradientFlow):
        return flow_responses(model, dynamics, p, p2)
    return sgd_responses(model, dynamics, p, p2)
