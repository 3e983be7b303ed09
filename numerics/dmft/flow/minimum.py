"""The lowest test loss in continuous time, located from the sign of its time derivative."""

import math
from contextlib import suppress
from itertools import pairwise

import numpy as np

from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.losses import DIGITS, final_losses
from numerics.dmft.flow.motion import LATEST, Motion
from numerics.errors import NotConverged
from numerics.results.curve import ensemble_average
from numerics.validation import Floats

# How many times the derivative is taken at.
IN_A_DECADE, TIMES_IN_A_SWING = 8, 4
# A derivative has a sign only where it is this many times its rounding bound.
SIGNIFICANT = 4
# Two losses differ if they are this share apart.
DISTINCT = 1e-10
# A mode has hardly moved while its eigenvalue times the gain is below this.
UNMOVED = 0.01
# At this many times the gain of the onset, whatever still decays is below rounding.
GAIN_AFTER_ONSET = 1e32


def lowest_loss(motion: Motion, ensemble: float) -> tuple[float, float]:
    """The time and value of the global minimum; the time is inf if no finite one does better than the final loss."""
    model = motion.model
    final = float(_mixed(final_losses(model, motion.weight_decay)[:, None], ensemble)[0])
    if math.isinf(model.width) and math.isinf(model.data) and motion.monotone:  # each mode is learnt on its own
        return math.inf, final
    closure = FlowClosure(model, max(motion.weight_decay, 1 / LATEST) / 2)
    if motion.end_of_ringing:
        # No loss during the ringing is below the power of the modes that have not yet begun to move.
        unmoved = closure.rule.eigenvalues * motion.gain(np.array([10 * motion.end_of_ringing])) < UNMOVED
        with suppress(NotConverged):
            at, loss = _lowest_from(motion.end_of_ringing, motion, closure, ensemble, final)
            if loss - model.noise_std**2 < closure.rule.power[unmoved].sum() / 2:
                return at, loss
    start = motion.time_of(1e-12 / (closure.trace + motion.weight_decay)) / 10
    return _lowest_from(start, motion, closure, ensemble, final)


def _lowest_from(
    start: float, motion: Motion, closure: FlowClosure, ensemble: float, final: float
) -> tuple[float, float]:
    times, signs = _signs(start, motion, closure, ensemble)
    if math.isinf(final) and not (signs.size and signs[-1] > 0):
        raise _too_shallow(ensemble)

    # Each candidate is (loss less σ², time, whether the time is resolved).
    noise = motion.model.noise_std**2
    candidates = [(float(closure.rule.power.sum()), 0.0, True)] if signs.size and signs[0] > 0 else []
    turns = [_Turn(motion, closure, ensemble, *times[turn : turn + 2]) for turn in np.flatnonzero(np.diff(signs) > 0)]
    for turn in sorted(turns, key=lambda turn: turn.lower_bound):
        if not candidates or turn.lower_bound < min(candidates)[0]:
            candidates.append((*turn.located(), turn.after < 2 * turn.before))
    excess, at, resolved = min(candidates, default=(math.inf, math.inf, True))
    # A loss that ends by rising has a minimum, however shallow, but one that rings may well end below it.
    if not candidates or final <= (max(excess, 0) + noise) * (1 if signs[-1] < 0 else 1 - DISTINCT):
        return math.inf, final
    if not resolved:
        raise _too_shallow(ensemble)
    return at, excess + noise


def onset(closure: FlowClosure) -> float:
    """The gain at which the last mode that will ever be learnt is being learnt: r² at N = P, a time under the flow."""
    if closure.few_modes:
        return float(1 / closure.rule.eigenvalues[-1])
    return float(closure.real_gain(np.array([closure.slowest]))[0])


def _signs(start: float, motion: Motion, closure: FlowClosure, ensemble: float) -> tuple[Floats, Floats]:
    """The times at which dL/du has a certain sign, and that sign. Every change of sign lies between two neighbours."""
    last_gain = onset(closure)
    knee = math.log10(motion.time_of(last_gain))
    first = math.ceil(math.log10(start))
    last = max(first + 1, math.ceil(math.log10(min(motion.time_of(last_gain * GAIN_AFTER_ONSET), motion.settled))))
    # A power law has no scale of its own before the onset; any other spectrum may turn in every decade.
    scale_free = closure.model.spectrum.layout.scale_free
    eventful = knee - 1 if scale_free else math.log10(motion.time_of(1 / closure.trace)) - 1
    scanned: dict[int, tuple[Floats, Floats]] = {}

    def slopes(decade: int) -> Floats:
        """At `IN_A_DECADE` times. If the loss swings, more times between these are kept for the signs."""
        if decade not in scanned:
            begin = 10.0**decade
            between = 1 + int(TIMES_IN_A_SWING * math.log(10) * motion.swings(begin) / IN_A_DECADE)
            times = begin * np.logspace(0, 1, between * IN_A_DECADE, endpoint=False)
            both, rounding = motion.window(closure, begin, 10 * begin, DIGITS).test(times, slope=True)
            slope = _mixed(both, ensemble)
            scanned[decade] = times, np.where(np.abs(slope) > SIGNIFICANT * _mixed(rounding, ensemble), slope, 0)
        return scanned[decade][1].reshape(IN_A_DECADE, -1)[:, 0]

    def scan(low: int, high: int) -> None:
        ends = np.concatenate([slopes(low)[-2:], slopes(high)[:2]])
        busy = (high > eventful and low < knee + 1) or 10.0**low < motion.end_of_ringing
        if high > low + 1 and (busy or not _one_power(ends, high - low)):
            scan(low, (low + high) // 2)
            scan((low + high) // 2, high)

    stops = sorted({first, last, *(min(max(math.floor(mark), first), last) for mark in (eventful, knee + 2))})
    for low, high in pairwise(stops):
        scan(low, high)
    times, found = np.hstack([scanned[decade] for decade in sorted(scanned)])
    return times[found != 0], np.sign(found[found != 0])


def _one_power(ends: Floats, decades: int) -> bool:
    """Whether two neighbouring values on each side of a gap lie on one power law, or have all died out."""
    if not ends.any():
        return True
    if not (np.all(ends > 0) or np.all(ends < 0)):
        return False
    left, across, right = np.diff(np.log(np.abs(ends)))
    steps = (decades - 1) * IN_A_DECADE + 1
    return bool(max(abs(left * steps - across), abs(right * steps - across)) < 1)


class _Turn:
    """A minimum of the loss less σ², which falls at the time `before` and rises at the time `after`."""

    def __init__(self, motion: Motion, closure: FlowClosure, ensemble: float, before: float, after: float) -> None:
        self.ensemble, self.before, self.after = ensemble, before, after
        self.window = motion.window(closure, before, after, DIGITS)
        # Between neighbouring times a minimum is convex, so it lies above its tangent. Twice the drop leaves room.
        self.lower_bound = self._loss(before) + 2 * self._loss(before, slope=True) * (after / before - 1)

    def located(self) -> tuple[float, float]:
        """The loss and the time at the zero of the derivative."""
        from scipy.optimize import brentq

        before, after = self.before, self.after
        if not self._loss(before, slope=True) < 0 < self._loss(after, slope=True):
            raise _too_shallow(self.ensemble)
        at = before * brentq(lambda factor: self._loss(before * factor, slope=True), 1, after / before, xtol=1e-12)
        return self._loss(at), float(at)

    def _loss(self, time: float, slope: bool = False) -> float:
        return float(_mixed(self.window.test(np.array([time]), slope=slope)[0], self.ensemble)[0])


def _mixed(sectors: Floats, ensemble: float) -> Floats:
    return ensemble_average(sectors[0], sectors[1], ensemble)


def _too_shallow(ensemble: float) -> NotConverged:
    return NotConverged(
        f"the minimum at ensemble = {ensemble:g} is too shallow to locate in double precision; use a smaller ensemble"
    )
