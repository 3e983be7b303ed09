"""The lowest test loss of SGD and continuum SGD, from losses sampled ever later and then ever closer."""

import math
from dataclasses import dataclass, field

import numpy as np

from numerics.errors import NotConverged
from numerics.problem.dynamics import ContinuumSGD, GradientFlow
from numerics.problem.model import Model
from numerics.problem.sgd import LAST_STEP, SGD, flow_equivalent, last_step, steps_per_epoch
from numerics.results.curve import Curve
from numerics.solving import lowest_flow_loss, onset_time, solve
from numerics.validation import Floats

SETTLED = 1e-6  # a loss that moves by less than this share when the time doubles is final
FLAT = 1e-9  # a closer look at losses that differ by less than this share would only sort their rounding
STEP_RTOL, CONTINUUM_RTOL = 1e-6, 1e-5
EVERY_STEP_UNTIL, PER_DECADE = 128, 6
ALONG_A_SCHEDULE, MOST_EPOCH_ENDS = 32, 256
FIRST_EPOCHS = 4  # after these, the first look is only at the ends of epochs
MOST_ZOOMS, MOST_MINIMA = 24, 3
EPOCH_PRECISION = 5e-3


@dataclass
class Sampler:
    """Solves at chosen times, and keeps the `latest` curve for its warnings."""

    model: Model
    dynamics: SGD | ContinuumSGD
    ensemble: float
    latest: Curve = field(init=False)

    def __call__(self, times: Floats) -> Floats:
        """Rows of time, loss and error."""
        if isinstance(self.dynamics, SGD):
            times, rtol = np.rint(times).clip(max=last_step(self.dynamics)), STEP_RTOL
        else:
            rtol = CONTINUUM_RTOL
        curve = self.latest = solve(self.model, self.dynamics, np.unique(times), rtol=rtol)
        return np.array([curve.at, curve.test(self.ensemble), curve.error.test(self.ensemble)])

    @property
    def epoch(self) -> int:
        return steps_per_epoch(self.model, self.dynamics) if isinstance(self.dynamics, SGD) else 1

    @property
    def is_random(self) -> bool:
        """In a random order a late step costs no more than an early one, but each step asked for has its price."""
        return isinstance(self.dynamics, SGD) and (self.dynamics.order != "fixed" or math.isinf(self.model.data))

    def spread(self, start: float, end: float) -> Floats:
        """Times from `start` to `end`, even on a log axis. The loss dips as each epoch ends, so those are kept."""
        times = np.geomspace(start, end, 2 + int(PER_DECADE * math.log10(end / start)))
        times = np.where(times > FIRST_EPOCHS * self.epoch, times // self.epoch * self.epoch, times).clip(min=start)
        ends = float(self.epoch) * np.arange(1, FIRST_EPOCHS + 1)
        return np.append(times, ends[(start < ends) & (ends < end)])


def sampled_minimum(sample: Sampler) -> tuple[float, float]:
    """The time and value of the lowest loss. Minima that differ by less than the solver's error are not told apart."""
    if isinstance(sample.dynamics, SGD) and last_step(sample.dynamics) < LAST_STEP:
        table, final = sample(_along_schedule(sample, sample.dynamics)), math.inf
    else:
        table, final = _until_it_turns(sample)
    _, losses, errors = table
    if final <= losses.min() * (1 + SETTLED) + 3 * errors[losses.argmin()]:
        return math.inf, final
    loss, at = min(_zoom(sample, table, index) for index in _contenders(losses))
    return at, loss


def _along_schedule(sample: Sampler, sgd: SGD) -> Floats:
    """The steps of a first look: the ends of epochs, an even spread, and wherever the rate has just been lowest."""
    last = last_step(sgd)
    if last <= EVERY_STEP_UNTIL or (not sample.is_random and last > sample.epoch):
        return np.arange(last + 1.0)
    epochs = last // sample.epoch
    ends = np.linspace(0, epochs, min(epochs, MOST_EPOCH_ENDS) + 1).round() * sample.epoch
    even = np.linspace(0, last, ALONG_A_SCHEDULE + 1)
    rates = np.resize(sgd.lr, last)
    cooled = 1 + np.flatnonzero((rates[1:-1] <= rates[:-2]) & (rates[1:-1] < rates[2:]))
    coolest = cooled[np.argsort(rates[cooled], kind="stable")[:ALONG_A_SCHEDULE]] + 1
    return np.concatenate([ends, even, coolest, sample.spread(1, last)])


def _until_it_turns(sample: Sampler) -> tuple[Floats, float]:
    """Samples up to where the loss rises for good or settles, and its final value: inf if it is rising."""
    model, dynamics = sample.model, sample.dynamics
    rate, decay = flow_equivalent(dynamics) if isinstance(dynamics, SGD) else (dynamics.epoch_time, 0.0)
    # Gradient flow tells how long to look before a rise or a plateau can be believed.
    flow = GradientFlow(decay)
    guide = lowest_flow_loss(model, flow, sample.ensemble)[0] / rate
    onset = onset_time(model, decay) / rate
    endless = math.isinf(model.width) and math.isinf(model.data)  # there is always a further mode to learn
    patience = 2 * (guide if math.isfinite(guide) else min(onset, 1 / rate) if endless else onset)
    if patience > 2 * LAST_STEP:
        raise _out_of_reach()

    if isinstance(dynamics, SGD):
        first = np.arange(1.0 + (8 if sample.is_random and guide > EVERY_STEP_UNTIL else EVERY_STEP_UNTIL))
        patience = max(patience, EVERY_STEP_UNTIL, 1 / (1 - dynamics.average))
    else:
        first = np.linspace(0, 2, 17)
    if sample.is_random and math.isfinite(model.data):
        patience = max(patience, 4 * FIRST_EPOCHS * sample.epoch)
    horizon = min(max(patience, first[-1]), LAST_STEP)
    table = sample(np.append(first, sample.spread(first[-1], horizon)))
    while True:
        times, losses, errors = table
        half = np.searchsorted(times, times[-1] / 2, side="right") - 1
        rise, doubt = losses[-1] - losses[half], errors[-1] + errors[half] + SETTLED * losses[-1]
        flow_now, flow_final = solve(model, flow, [rate * horizon, math.inf]).test(sample.ensemble)
        # SGD's noise can build up and then die down with the train loss, so a rise need not be the last word.
        may_cool = sample.is_random and horizon < min(100 * onset, LAST_STEP) and flow_now < losses.min()
        if rise >= -doubt and not (may_cool and math.isfinite(model.data)):
            return table, float(losses[-1]) if rise <= doubt else math.inf
        if endless and flow_final == 0:  # with no error left there is no noise either
            return table, 0.0
        if horizon >= LAST_STEP:
            return table, _extrapolated(sample)
        horizon = min(100 * horizon, LAST_STEP)
        table = np.hstack([table, sample(sample.spread(times[-1], horizon))[:, 1:]])


def _extrapolated(sample: Sampler) -> float:
    """The limit of a loss that still falls as a power at the last step, if two estimates of it agree."""
    losses = sample(LAST_STEP / 8.0 ** np.arange(4))[1]
    falls = -np.diff(losses)
    if not falls[0] > falls[1] > falls[2] > 0:
        raise _out_of_reach()
    earlier, later = losses[2:] - falls[1:] ** 2 / (falls[:-1] - falls[1:])
    if abs(later - earlier) > 10 * SETTLED * later:
        raise _out_of_reach()
    return float(later)


def _contenders(losses: Floats) -> list[int]:
    """The local minima that may hide the lowest loss between their neighbours."""
    padded = np.pad(losses, 1, mode="edge")
    lower, higher = np.sort([padded[:-2], padded[2:]], axis=0)
    minima = np.flatnonzero((losses <= lower) & (losses - (higher - losses) / 2 <= losses.min()))
    return minima[np.argsort(losses[minima])][:MOST_MINIMA].tolist()


def _zoom(sample: Sampler, table: Floats, best: int) -> tuple[float, float]:
    """The loss and the time at the bottom of one minimum: first the best epoch, then the best time around it."""
    discrete, epoch = isinstance(sample.dynamics, SGD), sample.epoch
    for _ in range(MOST_ZOOMS):
        at, loss = table[:2, best]
        (low, high), sides = table[:2, [max(best - 1, 0), min(best + 1, table.shape[1] - 1)]]
        finest = 1 if discrete else EPOCH_PRECISION / 2 * min(1, max(high, 1e-3))
        if max(at - low, high - at) <= finest:
            break
        if sides.max() - loss <= FLAT * loss:
            if high - low <= 2 * epoch:
                break
            low, high = max(at - epoch, 0), at + epoch
        times = np.linspace(low, high, 17 if sample.is_random else 49)
        ends = (np.rint(times / epoch) * epoch).clip(low, high)
        among_epochs = high - low > 2 * epoch and np.setdiff1d(ends, [low, at, high]).size > 0
        # A dip is sharp, so it is probed at every scale at once. If nothing near it is lower, it is the minimum.
        at_dip = discrete and not among_epochs and (at % epoch == 0 or at == high)
        if at_dip:
            offsets = 4.0 ** np.arange(math.log(high - low, 4))
            times = np.concatenate([times, at - offsets, at + offsets]).clip(low, high)
        table = sample(np.concatenate([ends if among_epochs else times, ends, [at]]))
        best, before = int(table[1].argmin()), int(np.searchsorted(table[0], at))
        if at_dip and table[1, before] - table[1, best] <= FLAT * loss:
            return float(table[1, before]), float(at)
    return float(table[1, best]), float(table[0, best])


def _out_of_reach() -> NotConverged:
    return NotConverged(
        f"the loss neither turns up nor settles within the {LAST_STEP:.1e} steps that can be counted; "
        "use GradientFlow, or give a schedule to search only its length"
    )
