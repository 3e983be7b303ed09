"""A schedule as a shape, which can be stretched over a run of any length."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from numerics import schedules
from numerics.problem.sgd import SGD
from numerics.validation import Floats, number

Shape = Callable[[float, int], ArrayLike]
NAMES = ("constant", *schedules.__all__)
LONGEST = 10**7  # steps, as for the named schedules
# Shares of the run, for the schedules that cannot do without them.
WARMUP, DECAY = 0.05, 0.2


def shape_of(schedule: str | Shape | None, warmup: float | None = None) -> Shape | None:
    """The function from a peak rate and a number of steps to the rates, or None for a constant rate."""
    name = schedule.lower().replace("-", "_") if isinstance(schedule, str) else None
    if name not in NAMES and not (schedule is None or callable(schedule)):
        raise ValueError(f"schedule must be one of {', '.join(NAMES)}, or a function (lr, steps); got {schedule!r}")
    if name is None or name == "constant":
        if warmup:
            raise ValueError(f"warmup needs one of the schedules {', '.join(schedules.__all__)}")
        return schedule if callable(schedule) else None
    rising = (WARMUP if name.startswith("warmup") else 0.0) if warmup is None else number("warmup", warmup, least=0)
    shares = {"warmup_steps": rising, **({"decay_steps": DECAY} if name == "warmup_stable_decay" else {})}
    if sum(shares.values()) > 1:
        raise ValueError(f"warmup is a share of the run, at most {1 - shares.get('decay_steps', 0):g}; got {rising:g}")
    build = getattr(schedules, name)
    return lambda lr, steps: build(lr, steps, **{phase: int(share * steps) for phase, share in shares.items()})


def require_schedulable(steps: int) -> None:
    if steps > LONGEST:
        raise ValueError(f"{steps} steps are past a schedule's limit of {LONGEST}; use a constant rate and momentum")


def stretched(sgd: SGD, steps: int) -> SGD:
    """The same recipe, with any schedule of its rate or momentum spread over `steps`."""

    def spread(values: float | Floats) -> float | Floats:
        if not isinstance(values, np.ndarray) or values.size == steps:
            return values
        require_schedulable(steps)
        return np.interp((np.arange(steps) + 0.5) / steps, (np.arange(values.size) + 0.5) / values.size, values)

    return replace(sgd, lr=spread(sgd.lr), momentum=spread(sgd.momentum))
