"""Witnesses, under gradient flow, of the results that the paper leaves out."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

import numerics as nm
from asymptotics.claims.witnesses.curves import stop_in_members, unless_too_quiet
from asymptotics.claims.witnesses.lab import RTOL, Lab, each
from asymptotics.claims.witnesses.witness import Witness, limit_of, resolved, slope

WIDTH_RATIO = 2.0  # the ν at which the final loss is followed in P
NEAR_THRESHOLD = {"E": 2.0, "nu": 0.45}  # the wide model then has 0.9 P features
CONTESTS = [(members, ratio) for members in (2, 16) for ratio in (0.05, 0.45, 1.0, 3.0)]
CONTEST_SIZE = 1e3
RESOLUTION = 1e-8  # the smallest share of a loss that is trusted in a difference


def _final(model: nm.Model, ensemble: float = 1, decay: float = 0.0) -> float:
    return float(nm.solve(model, nm.GradientFlow(decay), math.inf, rtol=RTOL).test(ensemble)[0])


def final_in_data(lab: Lab) -> Witness:
    sizes = lab.sizes()
    losses = each(lambda size: _final(lab.model(WIDTH_RATIO * size, size)), sizes)
    return unless_too_quiet(lab, sizes[-1], slope(lab.method, "P", sizes, losses, nu=WIDTH_RATIO))


def divergence(lab: Lab) -> Witness:
    size, gaps = lab.moderate(), np.geomspace(1e-2, 1e-8, 7)
    return slope(
        lab.method, "delta", gaps, each(lambda gap: _final(lab.model((1 - gap) * size, size)), gaps), 0, P=size
    )


def growth_end(lab: Lab) -> Witness:
    """The time at which the loss has risen to half its final value."""
    size, gaps = lab.moderate(), np.geomspace(1e-2, 1e-6, 5)
    times = lab.onset(size) * np.geomspace(10, 1e16, 61)

    def half_way(gap: float) -> float:
        model = lab.model((1 + gap) * size, size)
        losses = np.maximum.accumulate(lab.curve(model, times).test())
        return np.exp(np.interp(np.log(_final(model) / 2), np.log(losses), np.log(times)))

    return slope(lab.method, "delta", gaps, each(half_way, gaps), 0, P=size)


def plateau(lab: Lab) -> Witness:
    size = lab.moderate()
    decays = np.geomspace(1e-4, 1e-14, 11) / lab.onset(size)
    return slope(lab.method, "gamma", decays, each(lambda decay: _final(lab.square(size), 1, decay), decays), 0, P=size)


def _tuned(lab: Lab, model: nm.Model, ensemble: float = 1) -> tuple[float, float]:
    """The best weight decay and its final loss. The search covers every decay that a mode can feel."""
    floor = lab.noise_std**2

    def excess(log: float) -> float:
        loss = _final(model, ensemble, math.exp(log))
        return math.log(max(loss - floor, 1e-15 * loss))

    lowest = math.log(1e-6 / lab.onset(min(model.width, model.data)))
    found = minimize_scalar(excess, bounds=(lowest, 3), method="bounded", options={"xatol": 1e-5})
    return math.exp(found.x), floor + math.exp(found.fun)


def best_decay(lab: Lab) -> Witness:
    def decay(size: float) -> float:
        best, loss = _tuned(lab, lab.square(size))
        return best if loss - lab.noise_std**2 > RESOLUTION * loss else math.nan

    sizes = np.geomspace(1e3, lab.largest(), 20) if lab.noise_std else lab.sizes()
    found = slope(lab.method, "P", sizes, each(decay, sizes))
    return unless_too_quiet(lab, found.x[-1], found)


def _late_value(lab: Lab, ensemble: float, value: Callable[[float, float, float], float]) -> Witness:
    """`value` takes u/r², L(u) and L(4u). Its change from an earlier u is its uncertainty."""
    size, lateness = lab.moderate(), np.geomspace(1e4, 1e8, 5)
    early, late = (
        lab.curve(lab.square(size), lab.onset(size) * np.append(lateness, 4 * lateness)).test(ensemble).reshape(2, -1)
    )
    values = np.array(list(map(value, lateness, early, late)))
    sizes = {"x": [lateness[0], lateness[-1]], "P": size}
    return Witness(lab.method, float(values[-1]), abs(values[-1] - values[-2]), sizes, x=lateness, y=values)


def growth_constant(lab: Lab) -> Witness:
    """2L(u) − L(4u) is free of the growing term."""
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
    """(L_self − L_cross)/(S + σ²) at u = x r², which should tend to Φ(x)."""
    curve = lab.curve(lab.square(size), x * lab.onset(size))
    gap = curve.test() - curve.test(math.inf)
    return np.where(gap > 10 * RESOLUTION * curve.test(), gap, np.nan) / (lab.sums(size)[0] + lab.noise_std**2)


def collapse(lab: Lab) -> Witness:
    sizes = lab.sizes()
    values = each(lambda size: scaled_gap(lab, size, np.ones(1))[0], sizes)
    return unless_too_quiet(lab, sizes[-1], limit_of(lab.method, "P", sizes, values, x=1.0))


def crossover_start(lab: Lab) -> Witness:
    """x goes down until the gap is lost in the loss, or u is no longer large."""
    size = lab.largest()
    scan = np.geomspace(1e-2, lab.onset(size) ** -0.3, 30)
    x = np.geomspace(0.1, resolved(scan, scaled_gap(lab, size, scan))[0][-1], 12)
    return unless_too_quiet(lab, size, slope(lab.method, "x", x, scaled_gap(lab, size, x), 0, P=size), share=1e-12)


def ensemble_gain(lab: Lab) -> Witness:
    members, ratio = NEAR_THRESHOLD.values()

    def gain(size: float) -> float:
        return math.log(
            _final(lab.model(members * ratio * size, size)) / _final(lab.model(ratio * size, size), members)
        )

    sizes = lab.sizes()
    return unless_too_quiet(lab, sizes[-1], limit_of(lab.method, "P", sizes, each(gain, sizes), **NEAR_THRESHOLD))


def _contest(lab: Lab, contests: list[tuple[int, float]], loss: Callable[[nm.Model, float], float]) -> Witness:
    """Whether E members of width νP beat one model of width EνP in any of the contests."""
    ratios = np.array(
        [
            loss(lab.model(ratio * CONTEST_SIZE, CONTEST_SIZE), members)
            / loss(lab.model(members * ratio * CONTEST_SIZE, CONTEST_SIZE), 1)
            for members, ratio in contests
        ]
    )
    sizes = {"P": CONTEST_SIZE, "E_and_nu": contests, "lowest_ratio": float(ratios.min())}
    return Witness(lab.method, bool(ratios.min() < 1 - RESOLUTION), 0.0, sizes)


def wins_when_wide(lab: Lab) -> Witness:
    return _contest(lab, [(members, ratio) for members in (2, 16) for ratio in (1.05, 2, 30)], _final)


def wins_when_tuned(lab: Lab) -> Witness:
    return _contest(lab, CONTESTS, lambda model, members: _tuned(lab, model, members)[1])


def stopped_gain(lab: Lab) -> Witness:
    members, ratio = NEAR_THRESHOLD.values()

    def lowest(width: float, size: float, count: float) -> float:
        return nm.best_stop(lab.model(width, size, 0), nm.GradientFlow(), count).loss

    def gain(size: float) -> float:
        return math.log(lowest(members * ratio * size, size, 1) / lowest(ratio * size, size, members))

    sizes = lab.sizes()[::2]
    return limit_of(lab.method, "P", sizes, each(gain, sizes), **NEAR_THRESHOLD)
