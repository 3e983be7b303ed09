"""Witnesses of the results that the paper leaves out."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

import numerics as nm
from asymptotics.claims.witnesses.curves import late_curve, stop_in_members, unless_too_quiet
from asymptotics.claims.witnesses.lab import Lab, each
from asymptotics.claims.witnesses.witness import FEWEST_POINTS, Witness, limit_of, resolved, slope

WIDTH_RATIO = 2.0  # the ν at which the final loss is followed in P
NEAR_THRESHOLD = {"E": 2.0, "nu": 0.45}  # the wide model then has 0.9 P features
CONTESTS = [(members, ratio) for members in (2, 16) for ratio in (0.05, 0.45, 1.0, 3.0)] + [(2, math.inf)]
CONTEST_SIZE = 1e3
RESOLUTION = 1e-8  # the smallest share of a loss that is trusted in a difference


def final_in_data(lab: Lab) -> Witness:
    sizes = lab.sizes()
    losses = each(lambda size: lab.final(lab.scaled(WIDTH_RATIO, size)), sizes)
    return unless_too_quiet(lab, sizes[-1], slope(lab.name, "P", sizes, losses, nu=WIDTH_RATIO))


def final_gap(lab: Lab) -> Witness:
    """Below the threshold, where the train loss does not vanish."""
    size, ratio = lab.moderate(), 1 / WIDTH_RATIO
    test, _, train = lab.final_losses(lab.scaled(ratio, size))
    return Witness(lab.name, math.log(test - train), 0.0, {"P": size, "nu": ratio})


def divergence(lab: Lab) -> Witness:
    size, gaps = lab.moderate(), np.geomspace(1e-2, 1e-8, 7)
    return slope(lab.name, "delta", gaps, each(lambda gap: lab.final(lab.scaled(1 - gap, size)), gaps), 0, P=size)


def growth_end(lab: Lab) -> Witness:
    """The time at which the loss has risen to half its final value."""
    size, gaps = lab.moderate(), np.geomspace(1e-2, 1e-6, 5)
    times = lab.late(size, np.geomspace(10, 1e16, 31))

    def half_way(gap: float) -> float:
        model = lab.scaled(1 + gap, size)
        half = lab.final(model) / 2
        # One decade at a time, since the search ends early.
        losses = [lab.curve(model, times[0]).test()[0]]
        for start in range(1, times.size, 2):
            if losses[-1] < half:
                losses += list(lab.curve(model, times[start : start + 2]).test())
        rising = np.log(np.maximum.accumulate(losses))
        return np.exp(np.interp(np.log(half), rising, np.log(times[: rising.size])))

    return slope(lab.name, "delta", gaps, each(half_way, gaps), 0, P=size)


def end_of_growth(lab: Lab, size: float, gap: float) -> float:
    """The time at which the growth at the threshold, carried on as a power, reaches the final loss beside it."""
    times, curve = late_curve(lab, size)
    (before, last), (earlier, time) = curve.test()[-2:], times[-2:]
    order = lab.twin.order / 2
    amplitude = (last - before) / (time**order - earlier**order)
    return (lab.final(lab.scaled(1 + gap, size)) / amplitude) ** (1 / order)


def growth_end_time(lab: Lab) -> Witness:
    size, gaps = lab.moderate(), np.geomspace(1e-3, 1e-6, 4)
    return slope(lab.name, "delta", gaps, each(lambda gap: end_of_growth(lab, size, gap), gaps), 0, P=size)


def plateau(lab: Lab) -> Witness:
    size = lab.moderate()
    decays = np.geomspace(1e-4, 1e-14, 11) / lab.onset(size)
    return slope(
        lab.name, "gamma", decays, each(lambda decay: lab.final(lab.square(size), 1, decay), decays), 0, P=size
    )


def _tuned(lab: Lab, model: nm.Model, ensemble: float = 1, precision: float = 1e-5) -> tuple[float, float]:
    """The best weight decay and its final loss. The search covers every decay that a mode can feel."""
    floor = lab.noise_std**2

    def excess(log: float) -> float:
        loss = lab.final(model, ensemble, math.exp(log))
        return math.log(max(loss - floor, 1e-15 * loss))

    lowest = math.log(1e-6 / lab.onset(min(model.width, model.data) / lab.twin.data_share))
    unit = math.log(lab.twin.ridge(1))
    found = minimize_scalar(excess, bounds=(lowest - unit, 3 - unit), method="bounded", options={"xatol": precision})
    return math.exp(found.x), floor + math.exp(found.fun)


def best_decay(lab: Lab) -> Witness:
    def decay(size: float) -> float:
        best, loss = _tuned(lab, lab.square(size))
        return best if loss - lab.noise_std**2 > RESOLUTION * loss else math.nan

    sizes = np.geomspace(1e3, lab.largest(), 20) if lab.noise_std else lab.sizes()
    found = slope(lab.name, "P", sizes, each(decay, sizes))
    size, decay_there = found.x[-FEWEST_POINTS], found.y[-FEWEST_POINTS]  # the slope needs these to be past the change
    return unless_too_quiet(lab, size, found, gain=1 / lab.twin.ridge(decay_there))


def _late_value(lab: Lab, ensemble: float, value: Callable[[float, float, float], float]) -> Witness:
    """`value` takes x = u^α/r², and the losses at x and 4x. Its change from an earlier x is its uncertainty."""
    size, lateness = lab.moderate(), np.geomspace(1e4, 1e8, 5)
    times = lab.late(size, np.append(lateness, 4 * lateness))
    early, late = lab.curve(lab.square(size), times).test(ensemble).reshape(2, -1)
    values = np.array(list(map(value, times**lab.twin.order / lab.onset(size), early, late)))
    sizes = {"x": [lateness[0], lateness[-1]], "P": size}
    return Witness(lab.name, float(values[-1]), abs(values[-1] - values[-2]), sizes, x=lateness, y=values)


def growth_constant(lab: Lab) -> Witness:
    """2L(x) − L(4x) is free of the growing term."""
    unit = lab.sums(lab.moderate())[0] + lab.noise_std**2
    return _late_value(lab, 1, lambda _, early, late: (2 * early - late) / unit)


def floor_approach(lab: Lab) -> Witness:
    return _late_value(lab, math.inf, lambda x, early, late: 2 * math.sqrt(x) * (early - late) / (2 * late - early))


def stop_time(lab: Lab) -> Witness:
    """ln u* at the largest E. What is left of the bend in its slope bounds how far it is from the limiting law."""
    found = stop_in_members(lab)
    bend = abs(np.diff(np.diff(np.log(found.y)) / np.diff(np.log(found.x)))[-1])
    return replace(found, measured=math.log(found.y[-1]), uncertainty=10 * bend, sizes=found.sizes | {"E": found.x[-1]})


def scaled_gap(lab: Lab, size: float, x: np.ndarray) -> np.ndarray:
    """(L_self − L_cross)/(S + σ²) at u^α = x r², which should tend to Φ(x)."""
    curve = lab.curve(lab.square(size), (x * lab.onset(size)) ** (1 / lab.twin.order))
    gap = curve.test() - curve.test(math.inf)
    return np.where(gap > 10 * RESOLUTION * curve.test(), gap, np.nan) / (lab.sums(size)[0] + lab.noise_std**2)


def collapse(lab: Lab) -> Witness:
    sizes = lab.sizes()
    values = each(lambda size: scaled_gap(lab, size, np.ones(1))[0], sizes)
    return unless_too_quiet(lab, sizes[-1], limit_of(lab.name, "P", sizes, values, x=1.0))


def crossover_start(lab: Lab) -> Witness:
    """x goes down until the gap is lost in the loss, or u is no longer large."""
    size = lab.largest()
    scan = np.geomspace(1e-2, lab.onset(size) ** -0.3, 30)
    x = np.geomspace(0.1, resolved(scan, scaled_gap(lab, size, scan))[0][-1], 12)
    return unless_too_quiet(lab, size, slope(lab.name, "x", x, scaled_gap(lab, size, x), 0, P=size), share=1e-12)


def ensemble_gain(lab: Lab) -> Witness:
    members, ratio = NEAR_THRESHOLD.values()

    def gain(size: float) -> float:
        return math.log(lab.final(lab.scaled(members * ratio, size)) / lab.final(lab.scaled(ratio, size), members))

    sizes = lab.sizes()
    return unless_too_quiet(lab, sizes[-1], limit_of(lab.name, "P", sizes, each(gain, sizes), **NEAR_THRESHOLD))


def _contest(lab: Lab, contests: list[tuple[int, float]], loss: Callable[[nm.Model, float], float]) -> Witness:
    """Whether E members of width νP beat one model of width EνP in any of the contests."""
    size = min(CONTEST_SIZE, lab.largest())
    ratios = np.array(
        [
            loss(lab.scaled(ratio, size), members) / loss(lab.scaled(members * ratio, size), 1)
            for members, ratio in contests
        ]
    )
    sizes = {"P": size, "E_and_nu": contests, "lowest_ratio": float(ratios.min())}
    found = Witness(lab.name, bool(ratios.min() < 1 - RESOLUTION), 0.0, sizes)
    return found if lab.twin.shared_noise else unless_too_quiet(lab, size, found, share=1e4)


def wins_when_wide(lab: Lab) -> Witness:
    return _contest(lab, [(members, ratio) for members in (2, 16) for ratio in (1.05, 2, 30, math.inf)], lab.final)


def wins_when_tuned(lab: Lab) -> Witness:
    return _contest(lab, CONTESTS, lambda model, members: _tuned(lab, model, members, 1e-2)[1])


def stopped_gain(lab: Lab) -> Witness:
    members, ratio = NEAR_THRESHOLD.values()

    def gain(size: float) -> float:
        wide, narrow = lab.scaled(members * ratio, size, 0), lab.scaled(ratio, size, 0)
        return math.log(lab.lowest(wide)[1] / lab.lowest(narrow, members)[1])

    sizes = lab.sizes()[::2]
    return limit_of(lab.name, "P", sizes, each(gain, sizes), **NEAR_THRESHOLD)
