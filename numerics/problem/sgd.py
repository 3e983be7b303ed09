"""A recipe for SGD, and how it divides a data set into epochs."""

import math
from dataclasses import KW_ONLY, dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from numerics.errors import Diverged
from numerics.problem.model import Model
from numerics.problem.spectra import LARGEST
from numerics.validation import Floats, count, number, switch, vector

ORDERS = ("fixed", "reshuffle", "resample")
# Past this a float no longer tells one step from the next.
LAST_STEP = 2**53
HOPELESS_GROWTH = 1e4


@dataclass(frozen=True, eq=False, repr=False)
class SGD:
    """m ← βm + g and w ← (1 − ηγ)w + ηm with g = AΨᵀ(y − f)/B, from w = m = 0. `at` counts the updates done.

    `lr` is η and `momentum` is β: each a number, or an array with one value a step. `order` is "fixed" (the same
    batches in every epoch), "reshuffle" (a new permutation each epoch) or "resample" (a fresh subset each step). With
    `shared_order=False` each member of an ensemble draws its own order.

    With `nesterov` the step is η(g + βm), from the new m. With `coupled_decay` the decay is part of the gradient,
    g ← g − γw, and so goes through the momentum. With `average` = α the test and train losses are those of
    w̄ ← αw̄ + (1 − α)w, from w̄ = 0; the minibatch loss stays that of w, as in a training log.
    """

    lr: float | Floats
    batch: int
    weight_decay: float = 0.0
    momentum: float | Floats = 0.0
    order: str = "fixed"
    shared_order: bool = True
    _: KW_ONLY
    nesterov: bool = False
    coupled_decay: bool = False
    average: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "lr", _rates(self.lr))
        object.__setattr__(self, "batch", count("batch", self.batch))
        for name in ("weight_decay", "average"):
            object.__setattr__(self, name, number(name, getattr(self, name), least=0))
        object.__setattr__(self, "momentum", _momenta(self.momentum))
        for name in ("shared_order", "nesterov", "coupled_decay"):
            object.__setattr__(self, name, switch(name, getattr(self, name)))
        for name in ("momentum", "average"):
            if (largest := np.max(getattr(self, name))) >= 1:
                raise ValueError(f"{name} must be less than 1, got {largest:g}")
        if self.weight_decay > LARGEST:
            raise ValueError(f"weight_decay must be at most {LARGEST:g}, got {self.weight_decay:g}")
        if self.order not in ORDERS:
            raise ValueError(f"order must be one of {', '.join(ORDERS)}; got {self.order!r}")

    @classmethod
    def from_torch(
        cls,
        lr: ArrayLike,
        batch: int,
        momentum: ArrayLike = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        average: float = 0.0,
    ) -> "SGD":
        """`torch.optim.SGD` on `nn.MSELoss` of a linear layer over the features Aψ/√N, reshuffled each epoch.

        That loss has no factor 1/2, so its gradient is twice ours. `average` is the decay of a moving average of the
        weights.

        >>> SGD.from_torch(lr=0.05, batch=128, momentum=0.9, weight_decay=5e-4)
        SGD(lr=0.1, batch=128, weight_decay=0.00025, momentum=0.9, order='reshuffle', coupled_decay=True)
        """
        decay = number("weight_decay", weight_decay, least=0) / 2
        return cls(
            2 * _rates(lr),
            batch,
            decay,
            _momenta(momentum),
            "reshuffle",
            nesterov=nesterov,
            coupled_decay=True,
            average=average,
        )

    def __repr__(self) -> str:
        def shown(value: object) -> str:
            return f"<{value.size} values up to {value.max():g}>" if isinstance(value, np.ndarray) else repr(value)

        settings = ((field.name, shown(getattr(self, field.name)), repr(field.default)) for field in fields(self))
        return f"SGD({', '.join(f'{name}={value}' for name, value, default in settings if value != default)})"


def _rates(lr: ArrayLike) -> float | Floats:
    return number("lr", lr, above=0) if np.ndim(lr) == 0 else vector("lr", lr, least=0)


def _momenta(momentum: ArrayLike) -> float | Floats:
    return number("momentum", momentum, least=0) if np.ndim(momentum) == 0 else vector("momentum", momentum, least=0)


def is_constant(sgd: SGD) -> bool:
    """Whether neither the rate nor the momentum has a schedule."""
    return np.ndim(sgd.lr) == np.ndim(sgd.momentum) == 0


def last_step(sgd: SGD) -> int:
    """The length of the shortest schedule, or `LAST_STEP` if the rate and the momentum are constant."""
    return min((np.size(values) for values in (sgd.lr, sgd.momentum) if np.ndim(values)), default=LAST_STEP)


def flow_equivalent(sgd: SGD) -> tuple[float, float]:
    """The flow time that an average step is worth, and the weight decay of the flow that SGD tends to as lr → 0."""
    rate = float(np.mean(sgd.lr))
    if np.ndim(sgd.momentum) == 0:
        speed_up = 1 / (1 - float(sgd.momentum))
    else:
        rates, momenta = (np.resize(values, last_step(sgd)) for values in (sgd.lr, sgd.momentum))
        speed_up = float(np.average(1 / (1 - momenta), weights=rates if rates.any() else None))
    return rate * speed_up, sgd.weight_decay / (1 if sgd.coupled_decay else speed_up)


def steps_per_epoch(model: Model, sgd: SGD) -> int:
    """⌊P/B⌋: a short last batch is dropped. With infinite data, the first epoch outlasts every step."""
    if math.isinf(model.data):
        return 2 * LAST_STEP
    if not model.data.is_integer():
        raise ValueError(f"SGD needs a whole number of examples, got data = {model.data:g}; or use GradientFlow")
    data = int(model.data)
    if sgd.batch > data:
        raise ValueError(f"batch = {sgd.batch} is more than data = {data}; use batch = {data} for full-batch descent")
    if data % sgd.batch and sgd.order == "fixed" and not sgd.shared_order:
        raise ValueError(
            f"batch = {sgd.batch} does not divide data = {data}, so members with their own fixed orders would never "
            'see the same examples; use order="reshuffle", or a batch that divides data'
        )
    return data // sgd.batch


def refuse_hopeless_rate(model: Model, sgd: SGD, steps: int) -> None:
    """A rate so far past the limit would overflow the very computation that looks for the limit."""
    peak = float(np.atleast_1d(sgd.lr)[: max(steps, 1)].max())
    curvature = math.exp(model.spectrum.layout.log_level(1)) + sgd.weight_decay
    if peak * curvature > HOPELESS_GROWTH:
        raise Diverged(
            f"lr = {peak:g} is unstable: one step multiplies the error by over {HOPELESS_GROWTH:g}; lower lr to under "
            f"{2 / curvature:.2g}, with max_stable_lr as a guide"
        )


def data_in_use(model: Model, sgd: SGD) -> Model:
    """The model with only the examples that are ever used, which a fixed order rounds down to whole batches.

    For infinite data it is a set so large that no step reaches its end.
    """
    if sgd.order != "fixed" and math.isfinite(model.data):
        return model
    return replace(model, data=sgd.batch * steps_per_epoch(model, sgd))


def dropped_batch(model: Model, sgd: SGD) -> tuple[str, ...]:
    """A note for the result if each epoch leaves out a short batch, and nothing otherwise."""
    if math.isinf(model.data) or sgd.order == "resample" or not (left := int(model.data) % sgd.batch):
        return ()
    which = "the same" if sgd.order == "fixed" else "its last"
    return (
        f"batch = {sgd.batch} does not divide data = {int(model.data)}, so each epoch has "
        f"{steps_per_epoch(model, sgd)} steps and drops {which} {left} examples",
    )
