"""When to stop training."""

from dataclasses import dataclass

from numerics.dmft.flow_minimum import flow_minimum
from numerics.dynamics import Dynamics, GradientFlow, checked_times
from numerics.model import Model
from numerics.validation import number


@dataclass(frozen=True)
class Stop:
    """The time `at` of the lowest test `loss`. It is inf if the loss never turns up; `loss` is then the final one."""

    at: float
    loss: float


def best_stop(model: Model, dynamics: Dynamics, ensemble: float = 1) -> Stop:
    """The global minimum over time of the test loss of `ensemble` members, in the unit of `dynamics`."""
    checked_times(model, dynamics, 0)
    ensemble = number("ensemble", ensemble, least=1, infinite=True)
    if isinstance(dynamics, GradientFlow):
        return Stop(*flow_minimum(model, dynamics.weight_decay, ensemble))
    raise NotImplementedError
