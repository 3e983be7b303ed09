"""What the solvers of SGD say when a request is too long, or its loss too large."""

import math
from dataclasses import replace

import numpy as np

from numerics.errors import Diverged
from numerics.problem.sgd import SGD, flow_equivalent


def require_finite(values: np.ndarray) -> None:
    if not np.isfinite(values).all():
        raise Diverged("the mean loss grows past the range of floats; lower lr, with max_stable_lr as a guide")


def unstable(rate: float, limit: float, *, coupled_decay: bool = False) -> Diverged:
    """`SGD.from_torch` sets `coupled_decay`, and whoever uses it has typed half of each rate."""
    unit = 10 ** (math.floor(math.log10(limit)) - 2)
    shown = math.floor(limit / unit) * unit
    halves = f" (as PyTorch counts, {rate / 2:g} and {shown / 2:.4g})" if coupled_decay else ""
    remedy = "lower lr or raise batch" if limit < rate else "this one resonates, so change lr or momentum"
    return Diverged(
        f"lr = {rate:g} is unstable: the mean loss grows exponentially. "
        f"The largest stable rate is {shown:.3g}{halves}; {remedy}"
    )


def flow_advice(sgd: SGD, steps: int) -> str:
    """The gradient flow that these steps tend to as the rate shrinks.

    >>> flow_advice(SGD(0.1, 8, weight_decay=0.01, momentum=0.9), 1000)
    'GradientFlow(weight_decay=0.001) at time 1000'
    """
    lr, momentum = (np.asarray(values)[:steps] if np.ndim(values) else values for values in (sgd.lr, sgd.momentum))
    rate, decay = flow_equivalent(replace(sgd, lr=lr, momentum=momentum))
    return f"GradientFlow({f'weight_decay={decay:g}' if decay else ''}) at time {rate * steps:g}"


def duration(seconds: float) -> str:
    """
    >>> duration(7200), duration(90)
    ('2 hours', '90 seconds')
    """
    units = (("years", 3.156e7), ("days", 86400), ("hours", 3600), ("minutes", 60))
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("seconds", 1))
    return f"{float(f'{seconds / length:.2g}'):g} {name}"
