"""Witnesses of the claims about one pass: the floor, the tail, and the best width, rate and batch."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

import numerics as nm
from asymptotics.claims.sgd.bench import METHOD, Bench, Pace, at_zero_rate, bench_of, ladder, last_crossing
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.witness import Witness, slope
from numerics.problem.sgd import LAST_STEP
from numerics.validation import Floats

STILL_MIXED = "the bias and the noise are still of one size at the last step within reach"
STILL_MOVING = "the loss is still moving at the last step within reach"
LOUD = 1e4  # a label noise beside which the bias is nothing
NEIGHBOURS = (5, 6)  # two choices in this ratio tie when the best choice lies midway between them
WIDEST_RANGE = 1e5  # of rates or batches: past it, the loss is σ² to within the solver's error


def final_loss(bench: Bench, model: nm.Model, run: Pace) -> tuple[float, float]:
    """The loss of one pass at its end, by Aitken's extrapolation of a power law, with its error."""
    losses = bench.curve(model, run, np.geomspace(1e9, 1e15, 4)).test()
    changes = np.diff(losses)
    if abs(changes[-1]) < 1e-5 * losses[-1] or not 0 < changes[2] / changes[1] < 1:
        return float(losses[-1]), float(abs(changes[-1]))
    earlier, later = losses[2:] - changes[1:] ** 2 / np.diff(changes)
    return float(later), float(abs(later - earlier))


def feedback(bench: Bench, run: Pace) -> tuple[float, float]:
    """The share of the final loss that is not the labels' own noise, with its error."""
    loss, error = final_loss(bench, bench.one_pass(noise_std=LOUD), run)
    return 1 - LOUD**2 / loss, error / loss


def _value(value: float, uncertainty: float, drift: float, sizes: dict[str, Any]) -> Witness:
    return Witness(METHOD, value, uncertainty + drift, sizes, caveat=STILL_MOVING if drift > 1e-3 * value else "")


def step_feedback(lab: Lab) -> Witness:
    bench = bench_of(lab)
    value, drift = feedback(bench, bench.hot)
    return _value(value, 0.0, drift, bench.sizes(bench.hot))


def threshold(lab: Lab) -> Witness:
    """The final loss diverges where its share from SGD, which goes as one over the batch, reaches one."""
    bench = bench_of(lab)
    runs = [Pace(share * bench.limit()) for share in (0.1, 0.2, 0.4)]
    shares, errors = np.transpose([feedback(bench, run) for run in runs])
    rates = np.array([bench.sizes(run)["eta"] for run in runs])
    critical = rates / shares
    drift = float(np.max(critical * errors / shares))
    return _value(*at_zero_rate(rates, critical), drift, {"B": bench.sizes(runs[0])["B"]})


def floor(lab: Lab) -> Witness:
    """Batches of 1 to 3 at one ratio of rate to batch, carried on to the small rate of the law."""
    bench = bench_of(lab)
    runs = [Pace(batch * bench.limit() / 4, batch) for batch in (1, 2, 3)]
    losses, errors = np.transpose([final_loss(bench, bench.one_pass(), run) for run in runs])
    value, uncertainty = at_zero_rate(np.array([run.lr for run in runs]), losses)
    return _value(value, uncertainty, float(errors.max()), bench.sizes(runs[0]))


@lru_cache(maxsize=8)
def _tail(bench: Bench, run: Pace) -> Witness:
    steps = np.round(np.geomspace(100 * bench.unit / run.lr, LAST_STEP / 2, 14))
    return slope(METHOD, "s", steps, bench.curve(bench.one_pass(noise_std=0), run, steps).test(), **bench.sizes(run))


def tail(lab: Lab) -> Witness:
    """A hot run shows the noise's tail soonest. If a cold one ends on another slope, neither has reached the limit."""
    bench = bench_of(lab)
    hot, cold = _tail(bench, bench.hot), _tail(bench, bench.small)
    ends = [np.diff(np.log(found.y[-2:])) / np.diff(np.log(found.x[-2:])) for found in (hot, cold)]
    return replace(hot, caveat=STILL_MIXED if abs(ends[0] - ends[1]) > 0.01 else bench.caveat(bench.small))


def small_rate_tail(lab: Lab) -> Witness:
    bench = bench_of(lab)
    return _tail(bench, bench.small)


@lru_cache(maxsize=8)
def _frontier(bench: Bench) -> tuple[Floats, Floats, Floats]:
    """The compute C = Ns at which each width of a ladder overtakes the one below it, those widths, and the losses."""
    run = bench.small
    widths = np.unique(np.round(np.geomspace(8, 4 * bench.largest_size(run, 1), 10)))
    curves = []
    for width, wider in pairwise([*widths, widths[-1]]):
        # A width has long been overtaken by the time that the next has learned all its modes.
        steps = ladder(10, 100 * wider / width * bench.onset(wider) / run.lr)
        curves.append((width * steps, bench.curve(bench.one_pass(width, 0), run, steps, rtol=1e-4).test()))
    compute, losses = np.transpose([last_crossing(*pair) for pair in pairwise(curves)])
    found = np.isfinite(compute)
    return compute[found], np.sqrt(widths[1:] * widths[:-1])[found], losses[found]


def best_width(lab: Lab) -> Witness:
    bench = bench_of(lab)
    compute, widths, _ = _frontier(bench)
    return slope(METHOD, "C", compute, widths, **bench.sizes(bench.small))


def least_loss(lab: Lab) -> Witness:
    bench = bench_of(lab)
    compute, _, losses = _frontier(bench)
    return slope(METHOD, "C", compute, losses, **bench.sizes(bench.small))


def _ties(bench: Bench, pair: Callable[[int], list[Pace]]) -> tuple[Floats, list[list[Pace]]]:
    """The examples at which the two runs of a pair tie. `pair(n)` has 1/n of the noise of `pair(1)`."""
    model = bench.one_pass(noise_std=bench.audible)

    def tie(coldness: int, first: float, last: float) -> float:
        runs = pair(coldness)
        steps = ladder(max(first, bench.unit / runs[0].lr), last)
        excess = (bench.curve(model, run, steps, rtol=1e-6).test() - model.noise_std**2 for run in runs)
        return last_crossing(*zip((run.batch * steps for run in runs), excess, strict=True))[0] / runs[0].batch

    steps = {1: tie(1, 1, LAST_STEP)}
    steps[3] = tie(3, steps[1] / 10, LAST_STEP) if math.isfinite(steps[1]) else math.nan
    if not steps[3] > steps[1]:
        raise nm.NotConverged("no smaller rate pays for itself by the last step within reach")
    # These two say how cold a pair can be and still tie within reach.
    power = math.log(steps[3] / steps[1], 3)
    coldest = min(WIDEST_RANGE, (LAST_STEP / 30 / steps[1]) ** (1 / power))
    for coldness in map(round, np.geomspace(3, max(coldest, 3), 6)[1:]):
        near = list(steps)[-1]
        guess = steps[near] * (coldness / near) ** power
        if math.isfinite(found := tie(coldness, guess / 30, 30 * guess)):
            steps[coldness] = found
    return np.array([step * pair(coldness)[0].batch for coldness, step in steps.items()]), list(map(pair, steps))


def _midway(bench: Bench, pairs: list[list[Pace]], name: str) -> list[float]:
    return [math.sqrt(math.prod(bench.sizes(run)[name] for run in pair)) for pair in pairs]


def best_rate(lab: Lab) -> Witness:
    bench = bench_of(lab)
    batch, lr = bench.small.batch, 0.02 * bench.limit()
    examples, pairs = _ties(bench, lambda coldness: [Pace(lr * share / coldness, batch) for share in NEIGHBOURS])
    return slope(
        METHOD, "s", examples / batch, _midway(bench, pairs, "eta"), B=bench.sizes(bench.small)["B"], sigma=bench.sigma
    )


def best_batch(lab: Lab) -> Witness:
    bench = bench_of(lab)
    lr = bench.small.lr
    examples, pairs = _ties(bench, lambda coldness: [Pace(lr, batch * coldness) for batch in NEIGHBOURS])
    sizes = bench.sizes(Pace(lr))
    found = slope(METHOD, "D", sizes["B"] * examples, _midway(bench, pairs, "B"), eta=sizes["eta"], sigma=bench.sigma)
    return replace(found, caveat=bench.caveat(bench.small))
