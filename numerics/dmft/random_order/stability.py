"""Which constant rates are stable in the mean square, for one pass, resampling and reshuffling.

Each mode has to be stable on its own, and the gain of the loop from the minibatch loss, through the noise that it
makes, and back to the loss has to be below 1.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from numerics.dmft.gram.weights import one_pass
from numerics.dmft.random_order.epochs import EpochMap
from numerics.dmft.random_order.losses import is_stream, training_for
from numerics.dmft.random_order.moments import stationary_variance
from numerics.dmft.random_order.run import Resolution, Run, Training
from numerics.errors import Diverged
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, steps_per_epoch

# Growth that takes longer than this many steps, or epochs, passes for stable.
HORIZON, HORIZON_IN_EPOCHS = 10**15, 10**6
# An epoch longer than this is stable where both one pass and resampling are, to within the precision.
LONG_EPOCH = 500
PRECISION = 2e-4
RESOLUTION = Resolution(6, 1e-4)


def is_stable(model: Model, sgd: SGD) -> bool:
    training = _training(model, sgd, HORIZON)
    if _surely_stable(training):
        return True
    return _loop_gain(model, sgd) < 1


def threshold(model: Model, sgd: SGD, ceiling: float) -> float:
    """The largest stable rate, or `ceiling` if that is lower."""
    low, high = 0.0, min(ceiling, _mean_limit(model, sgd))
    if is_stable(model, replace(sgd, lr=high * (1 - PRECISION))):
        return high * (1 - PRECISION)
    return unit_gain(lambda rate: _loop_gain(model, replace(sgd, lr=rate)), low, high * (1 - PRECISION))


def unit_gain(gain: Callable[[float], float], low: float, high: float) -> float:
    """The rate between `low` and `high` at which a rising gain, which may become infinite, passes 1."""
    from scipy.optimize import brentq

    def margin(rate: float) -> float:
        return 1 / (1 + gain(rate)) - 0.5 if rate else 0.5

    return float(brentq(margin, low, high, xtol=1e-300, rtol=PRECISION / 4))


def _training(model: Model, sgd: SGD, steps: int) -> Training:
    return training_for(model, replace(sgd, average=0.0), steps, 1.0)


def _mean_limit(model: Model, sgd: SGD) -> float:
    # The edge is sharper on a rule that keeps the top modes one by one, which a rule for a large rate does.
    rate = float(sgd.lr)
    for _ in range(2):
        training = _training(model, replace(sgd, lr=rate), 4)
        rate = training.optimiser.largest_rate(training.edge, float(sgd.momentum))
    return rate


def _surely_stable(training: Training) -> bool:
    """The gain sums x·g(x) over a spectrum whose x add up to the trace, so the largest x·g(x) bounds it."""
    sgd, optimiser = training.sgd, training.optimiser
    if not is_stream(training.model, sgd) or sgd.lr > 0.9 * optimiser.largest_rate(training.edge, float(sgd.momentum)):
        return False
    x = training.edge * 0.5 ** np.arange(12.0)
    variances = stationary_variance(optimiser.frozen(float(sgd.lr), float(sgd.momentum)), x, 0.0)
    return bool((x * variances).max() * training.rule.trace.weights.sum() < 0.9 * sgd.batch)


def _loop_gain(model: Model, sgd: SGD) -> float:
    if is_stream(model, sgd):
        return _stream_gain(_training(model, sgd, HORIZON))
    period = steps_per_epoch(model, sgd)
    if period > LONG_EPOCH:
        return max(_loop_gain(one_pass(model), sgd), _loop_gain(model, replace(sgd, order="resample")))
    try:
        return _epoch_gain(_training(model, sgd, period * HORIZON_IN_EPOCHS), period)
    except Diverged:
        return math.inf


def _stream_gain(training: Training) -> float:
    sgd = training.sgd
    if sgd.lr >= training.optimiser.largest_rate(training.edge, float(sgd.momentum)):
        return math.inf
    run = Run(training, RESOLUTION, cross=False)
    variances = stationary_variance(run.optimiser.frozen(float(sgd.lr), float(sgd.momentum)), run.x, 4 / HORIZON)
    return float((1 - run.batch_share) * run.train_noise @ variances)


def _epoch_gain(training: Training, period: int) -> float:
    """The largest eigenvalue of the map from A, through the noise of all later epochs, back to A."""
    from scipy.sparse.linalg import LinearOperator, eigs

    if training.sgd.lr >= training.optimiser.largest_rate(training.edge, float(training.sgd.momentum)):
        return math.inf
    run, damping = Run(training, RESOLUTION, cross=False), 4 / HORIZON_IN_EPOCHS
    step_map = EpochMap(run, training.gram(one_pass(training.model), period, RESOLUTION.tolerance), 0, period)
    if np.abs(1 + np.linalg.eigvals(step_map.epoch.drift)).max() >= 1 + damping / 4:
        return math.inf
    scatter, rank = step_map.scatter, step_map.scatter.basis.shape[1]
    settled = np.linalg.inv(damping * np.eye(run.optimiser.size**2) - step_map.pair_drift)

    def fed_back(flat: np.ndarray) -> np.ndarray:
        correlation = flat.reshape(rank, rank)
        injected = scatter.injected(correlation, scatter.diagonal(correlation))
        return scatter.carried_correlation(settled @ injected).ravel()

    start = np.eye(rank).ravel()
    if rank == 1:
        return float(fed_back(start)[0])
    loop = LinearOperator((rank**2, rank**2), fed_back, dtype=float)
    return float(eigs(loop, 1, which="LR", v0=start, tol=PRECISION / 10, return_eigenvectors=False)[0].real)
