"""The lowest test loss of gradient flow, located from the sign of its time derivative."""

import math
from functools import cache
from itertools import pairwise

import numpy as np

from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.losses import DIGITS, LATEST, final_losses
from numerics.dmft.flow.sectors import Window
from numerics.errors import NotConverged
from numerics.problem.model import Model
from numerics.results.curve import ensemble_average
from numerics.validation import Floats

IN_A_DECADE = np.logspace(0, 1, 8, endpoint=False)
# A derivative has a sign only where it is this many times its rounding bound.
SIGNIFICANT = 4
# This many decades after the onset, whatever still decays is below rounding.
DECADES_AFTER_ONSET = 32


def flow_minimum(model: Model, weight_decay: float, ensemble: float) -> tuple[float, float]:
    """The time and value of the global minimum; the time is inf if no finite one does better than the final loss."""
    final = float(_mixed(final_losses(model, weight_decay)[:, None], ensemble)[0])
    if math.isinf(model.width) and math.isinf(model.data):  # each mode decays on its own
        return math.inf, final
    closure = FlowClosure(model, max(weight_decay, 1 / LATEST) / 2)
    times, signs = _signs(closure, weight_decay, ensemble)
    if math.isinf(final) and not (signs.size and signs[-1] > 0):
        raise _too_shallow(ensemble)

    # Each candidate is (loss less σ², time, whether the time is resolved).
    noise = model.noise_std**2
    candidates = [(float(closure.rule.power.sum()), 0.0, True)] if signs.size and signs[0] > 0 else []
    for turn in np.flatnonzero(np.diff(signs) > 0):
        before, after = times[turn : turn + 2]
        candidates.append((*_turning_point(closure, weight_decay, ensemble, before, after), after < 2 * before))
    excess, at, resolved = min(candidates, default=(math.inf, math.inf, True))
    if not candidates or (signs[-1] < 0 and final <= excess + noise):
        return math.inf, final
    if not resolved:
        raise _too_shallow(ensemble)
    return at, excess + noise


def onset(closure: FlowClosure) -> float:
    """The time by which the last mode that will ever be learnt is being learnt: r² at N = P."""
    if closure.few_modes:
        return float(1 / closure.rule.eigenvalues[-1])
    return float(closure.real_gain(np.array([closure.slowest]))[0])


def _signs(closure: FlowClosure, weight_decay: float, ensemble: float) -> tuple[Floats, Floats]:
    """The times at which dL/du has a certain sign, and that sign. Every change of sign lies between two neighbours."""
    knee = math.log10(onset(closure))
    first = math.floor(-12 - math.log10(closure.trace + weight_decay))
    last = math.ceil(min(knee + DECADES_AFTER_ONSET, math.log10(100 / weight_decay if weight_decay else LATEST)))
    # A power law has no scale of its own before the onset; any other spectrum may turn in every decade.
    eventful = knee - 1 if closure.model.spectrum.layout.scale_free else -math.log10(closure.trace) - 1
    scanned: set[int] = set()

    @cache
    def slopes(decade: int) -> Floats:
        scanned.add(decade)
        window = Window(closure, weight_decay, 10.0**decade, 10.0 ** (decade + 1), DIGITS)
        both, rounding = window.test(10.0**decade * IN_A_DECADE, slope=True)
        slope = _mixed(both, ensemble)
        return np.where(np.abs(slope) > SIGNIFICANT * _mixed(rounding, ensemble), slope, 0)

    def scan(low: int, high: int) -> None:
        ends = np.concatenate([slopes(low)[-2:], slopes(high)[:2]])
        if high > low + 1 and ((high > eventful and low < knee + 1) or not _one_power(ends, high - low)):
            scan(low, (low + high) // 2)
            scan((low + high) // 2, high)

    stops = sorted({first, last, *(min(max(math.floor(mark), first), last) for mark in (eventful, knee + 2))})
    for low, high in pairwise(stops):
        scan(low, high)
    decades = sorted(scanned)
    times = np.outer(10.0 ** np.array(decades), IN_A_DECADE).ravel()
    signs = np.sign([slopes(decade) for decade in decades]).ravel()
    return times[signs != 0], signs[signs != 0]


def _one_power(ends: Floats, decades: int) -> bool:
    """Whether two neighbouring values on each side of a gap lie on one power law, or have all died out."""
    if not ends.any():
        return True
    if not (np.all(ends > 0) or np.all(ends < 0)):
        return False
    left, across, right = np.diff(np.log(np.abs(ends)))
    steps = (decades - 1) * IN_A_DECADE.size + 1
    return bool(max(abs(left * steps - across), abs(right * steps - across)) < 1)


def _turning_point(
    closure: FlowClosure, weight_decay: float, ensemble: float, before: float, after: float
) -> tuple[float, float]:
    """The loss less σ² and the time at the zero of the derivative between two times."""
    from scipy.optimize import brentq

    window = Window(closure, weight_decay, before, after, DIGITS)

    def loss(time: float, slope: bool) -> float:
        return float(_mixed(window.test(np.array([time]), slope=slope)[0], ensemble)[0])

    if not loss(before, True) < 0 < loss(after, True):
        raise _too_shallow(ensemble)
    at = before * brentq(lambda factor: loss(before * factor, True), 1, after / before, xtol=1e-12)
    return loss(at, False), float(at)


def _mixed(sectors: Floats, ensemble: float) -> Floats:
    return ensemble_average(sectors[0], sectors[1], ensemble)


def _too_shallow(ensemble: float) -> NotConverged:
    return NotConverged(
        f"the minimum at ensemble = {ensemble:g} is too shallow to locate in double precision; use a smaller ensemble"
    )
