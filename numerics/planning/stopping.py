"""When to stop training."""

import math
from dataclasses import dataclass

from numerics.dmft.flow.minimum import flow_minimum
from numerics.planning.sampled_minimum import sampled_minimum
from numerics.problem.dynamics import Dynamics, GradientFlow, checked_times
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.validation import number


@dataclass(frozen=True)
class Stop:
    """The time `at` of the lowest test `loss`. It is inf if the loss never turns up; `loss` is then the final one."""

    at: float
    loss: float


def best_stop(model: Model, dynamics: Dynamics, ensemble: float = 1) -> Stop:
    """The global minimum over time of the test loss of `ensemble` members, in the unit of `dynamics`.

    With a schedule the search covers its length, so `at` is at most its last step.

    >>> from numerics import PowerLaw
    >>> stop = best_stop(Model(PowerLaw(a=2, b=1.5), width=1000, data=1000), GradientFlow())
    >>> print(f"{stop.at:.0f} {stop.loss:.5f}")
    4813 0.00953
    """
    checked_times(model, dynamics, 0)
    ensemble = number("ensemble", ensemble, least=1, infinite=True)
    if isinstance(dynamics, GradientFlow):
        return Stop(*flow_minimum(model, dynamics.weight_decay, ensemble))
    at, loss = sampled_minimum(model, dynamics, ensemble)
    return Stop(int(at) if isinstance(dynamics, SGD) and math.isfinite(at) else at, loss)
