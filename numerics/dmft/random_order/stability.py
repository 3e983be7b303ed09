"""Which constant rates are stable in the mean square, for one pass, resampling and reshuffling.

Each mode has to be stable on its own, and the gain of the loop from the minibatch loss, through the noise that it
makes, and back to the loss has to be below 1.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from numerics.dmft.gram.weights import one_pass
from numerics.dmft.random_order.epoch_map import EpochMap
from numerics.dmft.random_order.losses import course_for
from numerics.dmft.random_order.moments import stationary_variance
from numerics.dmft.random_order.run import Course, Resolution, Run, is_stream
from numerics.errors import Diverged
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, steps_per_epoch

# Growth that takes longer than this many steps, or epochs, passes for stable.
HORIZON, HORIZON_IN_EPOCHS = 10**15, 10**6
# An epoch longer than this is stable where one pass is, to about three digits.
LONG_EPOCH = 200
PRECISION = 2e-4
RESOLUTION = Resolution(6, 1e-4)


def is_stable(model: Model, sgd: SGD) -> bool:
    return _surely_stable(_course(model, sgd, HORIZON)) or _loop_gain(model, sgd) < 1


def threshold(model: Model, sgd: SGD, ceiling: float) -> float:
    """The largest stable rate, or `ceiling` if that is lower."""
    low, mean_limit = 0.0, _mean_limit(model, sgd)
    # The top mode rings for long near its own limit, which is costly, so that is approached by stages.
    for gap in (0.3, 0.1, 0.01, PRECISION):
        high = min(ceiling, (1 - gap) * mean_limit)
        if not is_stable(model, replace(sgd, lr=high)):
            return unit_gain(lambda rate: _loop_gain(model, replace(sgd, lr=rate)), low, high)
        if high == ceiling:
            break
        low = high
    return high


def unit_gain(gain: Callable[[float], float], low: float, high: float) -> float:
    """The rate between `low` and `high` at which a rising gain, which may become infinite, passes 1."""
    from scipy.optimize import brentq

    def margin(rate: float) -> float:
        return 1 / (1 + gain(rate)) - 0.5 if rate else 0.5

    return float(brentq(margin, low, high, xtol=1e-300, rtol=PRECISION / 4))


def _course(model: Model, sgd: SGD, steps: int) -> Course:
    return course_for(model, replace(sgd, average=0.0), steps, 1.0)


def _mean_limit(model: Model, sgd: SGD) -> float:
    # The edge is sharper on a rule that keeps the top modes one by one, which a rule for a large rate does.
    rate = float(sgd.lr)
    for _ in range(2):
        rate = _course(model, replace(sgd, lr=rate), 4).largest_rate
    return rate


def _surely_stable(course: Course) -> bool:
    """The gain sums x·g(x) over a spectrum whose x add up to the trace, so the largest x·g(x) bounds it."""
    sgd, optimiser = course.sgd, course.optimiser
    if not course.is_stream or sgd.lr > 0.9 * course.largest_rate:
        return False
    x = course.edge * 0.5 ** np.arange(12.0)
    variances = stationary_variance(optimiser.frozen(float(sgd.lr), float(sgd.momentum)), x, 0.0)
    return bool((x * variances).max() * course.rule.trace.weights.sum() < 0.9 * sgd.batch)


def _loop_gain(model: Model, sgd: SGD) -> float:
    period = 1 if is_stream(model, sgd) else steps_per_epoch(model, sgd)
    if period > LONG_EPOCH:
        return _loop_gain(one_pass(model), sgd)
    course = _course(model, sgd, HORIZON if is_stream(model, sgd) else period * HORIZON_IN_EPOCHS)
    if sgd.lr >= course.largest_rate:
        return math.inf
    run = Run(course, RESOLUTION, cross=False)
    if course.is_stream:
        variances = stationary_variance(run.optimiser.frozen(float(sgd.lr), float(sgd.momentum)), run.x, 4 / HORIZON)
        return float((1 - run.batch_share) * run.train_noise @ variances)
    try:
        fresh = course.gram(one_pass(model), period, RESOLUTION.tolerance)
        return EpochMap(run, fresh, 0, period, read=False).loop_gain(HORIZON_IN_EPOCHS)
    except Diverged:
        return math.inf
