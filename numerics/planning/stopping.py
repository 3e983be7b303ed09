"""When to stop training."""

import math
from dataclasses import KW_ONLY, dataclass

from numerics.planning.sampled_minimum import Sampler, sampled_minimum
from numerics.problem.dynamics import ContinuumSGD, Dynamics, GradientFlow, checked_times
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.results.display import Sheet, Tabular
from numerics.solving import lowest_flow_loss, solve
from numerics.validation import number


@dataclass(frozen=True, repr=False)
class Stop(Tabular):
    """The time `at` of the lowest test `loss`. It is inf if the loss never turns up; `loss` is then the final one.

    `unit`, `warnings` and `notes` are those of the loss curve.
    """

    at: float
    loss: float
    _: KW_ONLY
    unit: str = "time"
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def _sheet(self) -> Sheet:
        title = "Stop" if math.isfinite(self.at) else "Stop (the loss never turns up)"
        remarks = [*self.notes, *(f"warning: {warning}" for warning in self.warnings)]
        return Sheet(title, (self.unit, "test"), [(self.at, self.loss)], remarks)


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
    if isinstance(dynamics, ContinuumSGD) and math.isinf(model.data):  # which is then gradient flow
        time, loss = lowest_flow_loss(model, GradientFlow(), ensemble)
        at, curve = time / dynamics.epoch_time, solve(model, dynamics, 0)
    elif isinstance(dynamics, SGD | ContinuumSGD):
        sample = Sampler(model, dynamics, ensemble)
        (at, loss), curve = sampled_minimum(sample), sample.latest
    else:
        (at, loss), curve = lowest_flow_loss(model, dynamics, ensemble), solve(model, dynamics, 0)
    if isinstance(dynamics, SGD) and math.isfinite(at):
        at = int(at)
    return Stop(at, loss, unit=curve.unit, warnings=curve.warnings, notes=curve.notes)
