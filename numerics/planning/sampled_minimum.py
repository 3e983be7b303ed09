"""The lowest test loss of SGD and continuum SGD, from losses sampled ever later and then ever closer."""

import math

import numpy as np

from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.losses import LATEST
from numerics.dmft.flow.minimum import flow_minimum, onset
from numerics.dmft.sgd import is_marched
from numerics.dmft.two_time.march import MOST_STEPS
from numerics.errors import NotConverged
from numerics.problem.dynamics import ContinuumSGD
from numerics.problem.model import Model
from numerics.problem.sgd import LAST_STEP, SGD, flow_equivalent, steps_per_epoch
from numerics.solving import solve
from numerics.validation import Floats

SETTLED = 1e-6  # a loss that moves by less than this share when the time doubles is final
RTOL = {True: 1e-6, False: 1e-5}  # for discrete steps, and for the continuum's extrapolation
EVERY_STEP_UNTIL = 128
PER_DECADE, ZOOM_POINTS, MOST_ZOOMS = 6, 49, 14
EPOCH_PRECISION = 5e-3


def sampled_minimum(model: Model, dynamics: SGD | ContinuumSGD, ensemble: float) -> tuple[float, float]:
    """The time and value of the lowest loss. Minima that differ by less than the solver's error are not told apart."""
    discrete = isinstance(dynamics, SGD)

    def sample(times: Floats) -> Floats:
        """Rows of time, loss and error."""
        curve = solve(model, dynamics, np.unique(np.rint(times) if discrete else times), rtol=RTOL[discrete])
        return np.array([curve.at, curve.test(ensemble), curve.error.test(ensemble)])

    if isinstance(dynamics, SGD) and isinstance(dynamics.lr, np.ndarray):
        return _lowest(sample(np.arange(dynamics.lr.size + 1.0)))

    rate, decay = flow_equivalent(dynamics) if isinstance(dynamics, SGD) else (dynamics.epoch_time, 0.0)
    marched = isinstance(dynamics, SGD) and is_marched(model, dynamics)
    if math.isinf(model.data):  # continuum SGD is then gradient flow
        at, loss = flow_minimum(model, decay, ensemble)
        return at / rate, loss
    # Gradient flow tells how long to look before a rise or a plateau can be believed.
    guide = flow_minimum(model, decay, ensemble)[0]
    patience = 2 * (guide if math.isfinite(guide) else onset(FlowClosure(model, decay or 1 / LATEST))) / rate
    limit = MOST_STEPS if marched else LAST_STEP
    if patience > 2 * limit:
        raise _out_of_reach(limit)

    epoch = steps_per_epoch(model, dynamics) if isinstance(dynamics, SGD) else 1

    def later(start: float, end: float) -> Floats:
        if marched:
            return np.arange(start, math.floor(end) + 1)
        times = np.geomspace(start, end, 2 + int(PER_DECADE * math.log10(end / start)))
        return np.where(times > 4 * epoch, times // epoch * epoch, times).clip(min=start)

    horizon = min(max(patience, EVERY_STEP_UNTIL if discrete else 2), limit)
    first = np.arange(EVERY_STEP_UNTIL + 1.0) if discrete else np.linspace(0, 2, 17)
    table = sample(np.append(first, later(first[-1], horizon)))
    while True:
        times, losses, errors = table
        half = np.searchsorted(times, times[-1] / 2, side="right") - 1
        rise, doubt = losses[-1] - losses[half], errors[-1] + errors[half] + SETTLED * losses[-1]
        if rise >= -doubt:
            break
        if horizon >= limit:
            raise _out_of_reach(limit)
        horizon = min(horizon * (2 if marched else 100), limit)
        table = np.hstack([table, sample(later(times[-1], horizon))[:, 1:]])
    best = int(losses.argmin())
    if rise <= doubt and losses[-1] - losses[best] <= errors[best] + doubt:
        return math.inf, float(losses[-1])

    for _ in range(MOST_ZOOMS):
        low, high = table[0, [max(best - 1, 0), min(best + 1, table.shape[1] - 1)]]
        if high - low <= (2 if discrete else EPOCH_PRECISION * min(1, max(high, 1e-3))):
            break
        times = np.linspace(low, high, ZOOM_POINTS)
        # The loss dips as each epoch ends, so first find the best epoch and then the best time around it.
        table = sample(np.append(np.rint(times / epoch) * epoch if high - low > 2 * epoch else times, table[0, best]))
        best = int(table[1].argmin())
    return _lowest(table)


def _lowest(table: Floats) -> tuple[float, float]:
    at, loss, _ = table[:, table[1].argmin()]
    return float(at), float(loss)


def _out_of_reach(limit: float) -> NotConverged:
    return NotConverged(
        f"the loss neither turns up nor settles within the {limit:.4g} steps that this solver reaches; "
        'use order="fixed" or GradientFlow, or give a schedule to search only its length'
    )
