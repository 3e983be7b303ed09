"""The largest stable rate of SGD in any order, and the refusal of a larger one."""

import math
from dataclasses import replace

import numpy as np

from numerics.dmft.fixed_order import stability as fixed
from numerics.dmft.fixed_order.cycle import Cycle, is_plain
from numerics.dmft.gram.weights import one_pass
from numerics.dmft.limits import unstable
from numerics.dmft.random_order import stability as random
from numerics.dmft.random_order.run import is_stream
from numerics.dmft.random_order.small_batch import one_pass_limit
from numerics.problem.doubts import doubts
from numerics.problem.dynamics import checked_times
from numerics.problem.model import Model
from numerics.problem.sgd import LAST_STEP, SGD, steps_per_epoch


def max_stable_lr(model: Model, sgd: SGD) -> float:
    """The largest constant rate at which the mean loss does not grow exponentially, to about three digits.

    It is the lower of two limits: the mean-field theory's, and the exact one for one pass over Gaussian features, which
    is the lower at small batches. The batch, order, momentum and weight decay are those of `sgd`, whose own rate plays
    no part. It is in the units of `SGD`, so halve it for `SGD.from_torch`.

    With momentum, an epoch can resonate with a mode, so that stable and unstable bands of rates alternate.
    In a fixed order this is then the first loss of stability met in strides of 10%.

    >>> import numerics as nm
    >>> online = nm.Model(nm.PowerLaw(2, 1.5, modes=1000), width=math.inf, data=math.inf)
    >>> print(f"{max_stable_lr(online, nm.SGD(lr=0.1, batch=8)):.2f}")
    1.57
    """
    if not isinstance(sgd, SGD):
        raise ValueError(f"only SGD has a learning rate, got {sgd!r}")
    checked_times(model, sgd, 0)
    if np.ptp(sgd.momentum):
        raise ValueError("a momentum schedule has no single limit; ask for one constant momentum at a time")
    sgd = replace(sgd, lr=1.0, momentum=float(np.max(sgd.momentum)), average=0.0)
    limit = mean_field_limit(model, sgd, one_pass_limit(model, sgd))
    doubts(model, replace(sgd, lr=limit))  # a number has no `warnings`, so these are raised as Python warnings
    return limit


def mean_field_limit(model: Model, sgd: SGD, ceiling: float = math.inf) -> float:
    """The theory's own limit, or `ceiling` if that is lower."""
    if steps_per_epoch(model, sgd) > LAST_STEP:  # no step reaches the second epoch
        model = one_pass(model)
    if sgd.order != "fixed" or is_stream(model, sgd):
        return random.threshold(model, replace(sgd, lr=min(ceiling, float(sgd.lr))), ceiling)
    if not is_plain(sgd):
        raise ValueError(
            'no stability criterion is known for order="fixed" with nesterov or coupled_decay; use order="reshuffle"'
        )
    return min(ceiling, fixed.threshold(Cycle.of(model, sgd)))


def require_stable_cycle(model: Model, sgd: SGD) -> None:
    if not fixed.is_stable(Cycle.of(model, sgd)):
        raise unstable(float(sgd.lr), max_stable_lr(model, sgd), coupled_decay=sgd.coupled_decay)


def require_stable(model: Model, sgd: SGD, last: int) -> None:
    """For a constant rate in a random order, or in the first epoch of a fixed one."""
    if not is_stream(model, sgd) and last <= steps_per_epoch(model, sgd):
        model = one_pass(model)
    if not random.is_stable(model, sgd):
        raise unstable(float(sgd.lr), max_stable_lr(model, sgd), coupled_decay=sgd.coupled_decay)
