"""The training algorithms. They describe a problem and solve nothing."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numerics.problem.model import Model
from numerics.validation import Floats, count, number, switch, vector

ORDERS = ("fixed", "reshuffle", "resample")
# Past this a float no longer tells one step from the next.
LAST_STEP = 2**53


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


@dataclass(frozen=True, eq=False)
class SGD:
    """m ← βm + AΨᵀ(y − f)/B and w ← (1 − ηγ)w + ηm, from w = m = 0. `at` counts the updates done.

    `lr` is η: a number, or an array with one rate a step. `order` is "fixed" (the same batches in every epoch),
    "reshuffle" (a new permutation each epoch) or "resample" (a fresh subset each step). With `shared_order=False`
    each member of an ensemble draws its own order.
    """

    lr: float | Floats
    batch: int
    weight_decay: float = 0.0
    momentum: float = 0.0
    order: str = "fixed"
    shared_order: bool = True

    def __post_init__(self) -> None:
        lr = number("lr", self.lr, above=0) if np.ndim(self.lr) == 0 else vector("lr", self.lr, least=0)
        object.__setattr__(self, "lr", lr)
        object.__setattr__(self, "batch", count("batch", self.batch))
        object.__setattr__(self, "weight_decay", number("weight_decay", self.weight_decay, least=0))
        object.__setattr__(self, "momentum", number("momentum", self.momentum, least=0))
        object.__setattr__(self, "shared_order", switch("shared_order", self.shared_order))
        if self.momentum >= 1:
            raise ValueError(f"momentum must be less than 1, got {self.momentum:g}")
        if self.order not in ORDERS:
            raise ValueError(f"order must be one of {', '.join(ORDERS)}; got {self.order!r}")


Dynamics = GradientFlow | ContinuumSGD | SGD


def flow_equivalent(sgd: SGD) -> tuple[float, float]:
    """The flow time that one step is worth, and the weight decay of the flow that SGD tends to as lr → 0."""
    return float(sgd.lr) / (1 - sgd.momentum), sgd.weight_decay * (1 - sgd.momentum)


def steps_per_epoch(model: Model, sgd: SGD) -> int:
    """T = P/B, which has to be a whole number."""
    if not model.data.is_integer():
        raise ValueError(
            f"SGD needs a finite, whole number of examples, got data = {model.data:g}; or use GradientFlow"
        )
    data = int(model.data)
    if data % sgd.batch:
        nearest = " or ".join(map(str, _nearest_divisors(data, sgd.batch)))
        raise ValueError(f"batch = {sgd.batch} does not divide data = {data}; use batch = {nearest}")
    if data // sgd.batch > LAST_STEP:
        raise ValueError(f"an epoch has more than {LAST_STEP:.1e} steps; lower data, raise batch or use GradientFlow")
    return data // sgd.batch


def _nearest_divisors(data: int, batch: int) -> list[int]:
    small = [n for n in range(1, min(math.isqrt(data), 10**6) + 1) if data % n == 0]
    divisors = sorted({*small, *(data // n for n in small)})
    return [n for n in divisors if n < batch][-1:] + [n for n in divisors if n > batch][:1]


def checked_times(model: Model, dynamics: Dynamics, at: ArrayLike) -> np.ndarray:
    """Validate a request, and return `at` in the unit of `dynamics`: whole steps for SGD, else real numbers."""
    if not isinstance(model, Model):
        raise ValueError(f"model must be a Model, got {type(model).__name__}")
    if not isinstance(dynamics, Dynamics):
        raise ValueError(f"dynamics must be GradientFlow(), ContinuumSGD() or SGD(...), got {dynamics!r}")
    times = vector("at", at, least=0, infinite=isinstance(dynamics, GradientFlow))
    if not isinstance(dynamics, SGD):
        return times
    steps_per_epoch(model, dynamics)
    if times.max() > LAST_STEP:
        raise ValueError(f"step {times.max():g} is past the limit of {LAST_STEP:.1e}; use GradientFlow for later times")
    steps = np.rint(times).astype(np.int64)
    if isinstance(dynamics.lr, np.ndarray) and steps.max() > dynamics.lr.size:
        raise ValueError(f"lr has {dynamics.lr.size} rates but step {steps.max()} was asked for; give one rate a step")
    return steps
