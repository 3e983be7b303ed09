"""Fixed order at a constant rate: the circle for early steps, the contour for late ones, and the proof of the join."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from numerics.dmft.fixed_order.circle import circle_losses, circle_points
from numerics.dmft.fixed_order.cycle import Cycle
from numerics.dmft.fixed_order.late import FIRST_EPOCH, WINDOW, Hyperbola, encloses_slow_modes, late_losses, window_of
from numerics.dmft.fixed_order.stability import curvature_bound, is_stable
from numerics.dmft.tolerance import Tolerance
from numerics.errors import NotConverged
from numerics.validation import Floats

# Work is counted in pairs of frequencies.
PAIRS_PER_SECOND, MOST_PAIRS = 1e7, 4e9
MOST_SWITCH_STEPS = 8192
# Within this factor of an unstable rate, neighbouring windows are compared. No mode of a rate that is stable to five
# digits outlasts the step LAST_SEAM.
NEAR_EDGE, LAST_SEAM = 1.25, 10**6
OVERSAMPLING = (2.5, 4.0, 8.0, 16.0)
DIGITS, LEVELS = (9, 12, 15), range(1, 7)
# A contour past the first level is tried only within these sizes: its pairs, and its pairs for one harmonic.
MOST_BENT_PAIRS, MOST_KEPT = 3e8, 2e6


def circle_cost(period: int, steps: int, oversampling: float = OVERSAMPLING[0]) -> float:
    return float(math.prod(circle_points(period, steps, oversampling))) ** 2


def late_cost(period: int, epochs: Floats) -> float:
    """The pairs for the join and for every window that holds one of `epochs`."""
    windows = np.union1d(window_of(epochs), [0]).size
    pairs = sum(Hyperbola(0, digits).pairs(period) for digits in DIGITS[:2])
    return circle_cost(period, _overlap(period, FIRST_EPOCH)[-1]) + windows * pairs


def early(cycle: Cycle, steps: np.ndarray, tolerance: Tolerance) -> tuple[Floats, Floats]:
    """The circle, with as few points as meet the tolerance. It gives up once more points stop helping."""
    last, previous = max(int(steps.max()), 15), np.inf
    # Short runs and tight tolerances need more points for each step, so they skip the first attempts.
    least = OVERSAMPLING[0]
    if last < 30 or (last < 100 and tolerance.rtol < 1e-7):
        least = OVERSAMPLING[2]
    elif last < 100 or tolerance.rtol < 1e-7:
        least = OVERSAMPLING[1]
    for oversampling in (factor for factor in OVERSAMPLING if factor >= least):
        losses, error = (values[:, steps] for values in circle_losses(cycle, last, oversampling))
        worst = np.max(error / tolerance.scale(losses))
        if not tolerance.rtol < worst < previous / 2 or circle_cost(cycle.period, last, 2 * oversampling) > MOST_PAIRS:
            break
        previous = worst
    return losses, error


def late(cycle: Cycle, epochs: Floats, places: np.ndarray, tolerance: Tolerance, switch: int) -> tuple[Floats, Floats]:
    """The contour, with as few points as meet the tolerance. At `switch` it has matched the circle."""
    losses, error = np.empty((2, 5, epochs.size))
    windows = window_of(epochs)
    for window in np.unique(windows)[::-1].tolist():  # the late ones are the likelier to fail
        chosen, compared = windows == window, FIRST_EPOCH * WINDOW**window <= switch
        losses[:, chosen], error[:, chosen] = _window(
            cycle, epochs[chosen], places[chosen], tolerance, window, compared
        )
    return losses, error


def _window(
    cycle: Cycle,
    epochs: Floats,
    places: np.ndarray,
    tolerance: Tolerance,
    window: int,
    compared: bool,
    *,
    testing: bool = False,
) -> tuple[Floats, Floats]:
    """The error is the change from the contour with fewer digits.

    When `testing` for missed modes, only the first level counts. A later one may enclose a mode that it leaves out, and
    so prove nothing about the steps at which the first is accepted.
    """
    result = None
    for level in _levels(cycle, window, tolerance, compared):
        coarse = None
        for digits in DIGITS[tolerance.rtol < 1e-8 :]:
            try:
                fine, rounding = late_losses(cycle, epochs, places, Hyperbola(window, digits, level))
            except NotConverged:  # a mode lies across this contour
                break
            if coarse is not None:
                result = fine, np.abs(fine - coarse) + rounding + 1e-12 * np.abs(fine)
                if (tolerance.met(*result) | (result[1] <= 10 * rounding).all(axis=0)).all():
                    return result
            coarse = fine
        if testing and result is not None:
            break
    if result is None:
        raise NotConverged(
            f"slow modes oscillate near epoch {epochs[0]:g}, too weakly damped for any affordable contour; "
            "lower lr, raise batch, or use GradientFlow"
        )
    return result


def _levels(cycle: Cycle, window: int, tolerance: Tolerance, compared: bool) -> Iterator[int]:
    """The affordable contours that miss no slow mode. Failing any, the first serves if it has matched the circle."""
    digits, found = min(math.ceil(1 - math.log10(tolerance.rtol)), DIGITS[-1]), False
    for level in LEVELS[:3] if compared else LEVELS:
        pairs = Hyperbola(window, DIGITS[1], level).pairs(cycle.period)
        if level > 1 and (pairs > MOST_BENT_PAIRS or pairs > MOST_KEPT * cycle.period):
            break
        if encloses_slow_modes(cycle, Hyperbola(window, digits, level)):
            found = True
            yield level
    if compared and not found:
        yield 1


def joined(cycle: Cycle, epochs: Floats, places: np.ndarray, tolerance: Tolerance) -> tuple[Floats, Floats]:
    """The losses at the steps T·`epochs` + `places`, each by the method that is right there."""
    switch, mismatch = switch_epoch(cycle, tolerance.tightened(max(1, tolerance.rtol / 1e-4)))
    losses, error = np.empty((2, 5, epochs.size))
    is_late = epochs >= switch
    if not is_late.all():
        steps = epochs[~is_late].astype(int) * cycle.period + places[~is_late]
        # With the last step of the overlap, this is the circle that the join has already computed.
        found = early(cycle, np.append(steps, _overlap(cycle.period, switch)[-1]), tolerance)
        losses[:, ~is_late], error[:, ~is_late] = (values[:, :-1] for values in found)
    losses[:, is_late], error[:, is_late] = late(
        cycle, epochs[is_late], places[is_late], tolerance.tightened(2), switch
    )
    # Just after the join, what is left of a missed mode may outweigh a small train loss.
    affected = np.where(epochs < WINDOW * switch, tolerance.scale(losses), np.abs(losses))
    error[:, is_late] += mismatch * affected[:, is_late]
    return losses, error


def earliest_switch(cycle: Cycle, tolerance: Tolerance) -> int:
    """The first epoch at which the contour is worth comparing with the circle."""
    if not cycle.momentum or cycle.lr * curvature_bound(cycle) <= (1 - math.sqrt(cycle.momentum)) ** 2 / 2:
        return FIRST_EPOCH
    # A slow oscillation lies inside the early contours and outside the later ones, so it has to die out first.
    return max(FIRST_EPOCH, math.ceil(2 * math.log(tolerance.rtol / 100) / math.log(cycle.momentum) / cycle.period))


@lru_cache(maxsize=256)
def switch_epoch(cycle: Cycle, tolerance: Tolerance) -> tuple[int, float]:
    """The first epoch from which the contour is shown to be right, and its relative gap from the circle there."""
    T, epoch = cycle.period, earliest_switch(cycle, tolerance)
    while epoch <= FIRST_EPOCH * 4 or epoch * T <= MOST_SWITCH_STEPS:
        if circle_cost(T, _overlap(T, epoch)[-1]) > MOST_PAIRS:
            break
        mismatch = _mismatch(cycle, epoch, tolerance)
        if mismatch is None:
            epoch *= 2
            continue
        seams = _seams(cycle, epoch, tolerance.tightened(2))
        torn = [start for start, gap in seams.items() if gap is None]
        if not torn:
            return epoch, max([mismatch, *filter(None, seams.values())])
        epoch = torn[-1]
    raise NotConverged(
        f"modes may still oscillate after {max(MOST_SWITCH_STEPS, FIRST_EPOCH * 4 * T)} steps, so later steps cannot "
        'be trusted; lower lr or momentum, loosen rtol, or use method="circle" for earlier steps'
    )


def _mismatch(cycle: Cycle, epoch: int, tolerance: Tolerance) -> float | None:
    """A bound on the relative size of what the contour misses from `epoch` on, or None if that is too much."""
    T, steps, half = cycle.period, np.array(_overlap(cycle.period, epoch)), tolerance.tightened(2)
    window = int(window_of(np.array(epoch)))
    try:
        contour, _ = _window(cycle, steps // T * 1.0, steps % T, half, window, True, testing=True)
    except NotConverged:
        return None
    for demand in (tolerance.tightened(1e-3), tolerance.tightened(4)):  # a cheap circle is enough to see a wide gap
        losses, error = early(cycle, steps, demand)
        gap = np.abs(losses - contour)
        if not half.met(losses, gap - error).all():
            return None
    return min(2 * float(np.max(gap / tolerance.scale(losses))), half.rtol)


def _seams(cycle: Cycle, switch: int, tolerance: Tolerance) -> dict[int, float | None]:
    """For the first epoch of each window after `switch`, the gap from the window before, or None if it is too wide.

    Near the edge of stability, or of a resonance, a mode fades so slowly that it can lie inside one contour and outside
    the next while it still counts. The join cannot see that, since the contour that it tests is right.
    """
    T, gaps = cycle.period, dict[int, float | None]()
    reach = LAST_SEAM
    if is_stable(replace(cycle, lr=NEAR_EDGE * cycle.lr)):  # a resonance may still lie between the two rates
        reach = MOST_SWITCH_STEPS if cycle.momentum and T > 1 else 0
    joining, last = window_of(np.array([switch, reach / T])).tolist()
    for window in range(joining + 1, last + 1):
        start = FIRST_EPOCH * WINDOW**window
        steps = np.add.outer(np.linspace(start * T, start * T * 9 / 8, 16, dtype=int), [0, 1]).ravel()
        try:
            (before, doubt), (after, error) = (
                _window(cycle, steps // T * 1.0, steps % T, tolerance, each, each <= joining, testing=True)
                for each in (window - 1, window)
            )
        except NotConverged:  # the window will be refused if it is asked for
            continue
        gap = float(np.max((np.abs(after - before) - doubt - error) / tolerance.scale(before)))
        gaps[start] = max(2 * gap, 0) if 2 * gap <= tolerance.rtol else None
    return gaps


def _overlap(period: int, epoch: int) -> range:
    """The consecutive steps on which both methods must agree: long enough to hold a crest of any missed mode."""
    return range(epoch * period, epoch * period + max(epoch * period // 8, 8) + 1)
