"""The training algorithms. They describe a problem and solve nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numerics.problem.linear import LinearDynamics
from numerics.problem.model import Model
from numerics.problem.sgd import LAST_STEP, SGD, steps_per_epoch
from numerics.validation import number, vector


@dataclass(frozen=True)
class GradientFlow:
    """Gradient flow on the training loss (appendix D.1.1). `at` is the time u = ηs, and may be `math.inf`."""

    weight_decay: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "weight_decay", number("weight_decay", self.weight_decay, least=0))


@dataclass(frozen=True)
class ContinuumSGD:
    """Fixed-order SGD as T → ∞ at fixed P and `epoch_time` = ηT (appendix D.1). `at` is in epochs."""

    epoch_time: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "epoch_time", number("epoch_time", self.epoch_time, above=0))


Dynamics = GradientFlow | LinearDynamics | ContinuumSGD | SGD


def checked_times(model: Model, dynamics: Dynamics, at: ArrayLike) -> np.ndarray:
    """Validate a request, and return `at` in the unit of `dynamics`: whole steps for SGD, else real numbers."""
    if not isinstance(model, Model):
        raise ValueError(f"model must be a Model, got {type(model).__name__}")
    if not isinstance(dynamics, Dynamics):
        raise ValueError(f"dynamics must be a GradientFlow, ContinuumSGD, SGD or LinearDynamics, got {dynamics!r}")
    times = vector("at", at, least=0, infinite=isinstance(dynamics, GradientFlow | LinearDynamics))
    if not isinstance(dynamics, SGD):
        return times
    steps_per_epoch(model, dynamics)
    if times.max() > LAST_STEP:
        raise ValueError(f"step {times.max():g} is past the limit of {LAST_STEP:.1e}; use GradientFlow for later times")
    steps = np.rint(times).astype(np.int64)
    for name, values, noun in (("lr", dynamics.lr, "rate"), ("momentum", dynamics.momentum, "value")):
        if isinstance(values, np.ndarray) and steps.max() > values.size:
            raise ValueError(
                f"{name} has {values.size} {noun}s but step {steps.max()} was asked for; give one {noun} a step"
            )
    return steps
