"""Witnesses of the claims about one pass: the floor, the tail, and the best width, rate and batch."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

import numerics as nm
from asymptotics.claims.sgd.bench import METHOD, Bench, Run, at_zero_rate, bench_of, last_crossing
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.witness import Witness, slope
from numerics.problem.sgd import LAST_STEP
from numerics.validation import Floats

STILL_MIXED = "the bias and the noise are still of one size at the last step within reach"
STILL_BUILDING = "the noise is still building up at the last step within reach"
NEIGHBOURS = (5, 6)  # two choices in this ratio tie where the best choice lies midway between them
RUNGS = 10


def final_loss(bench: Bench, run: Run) -> tuple[float, float]:
    """The loss of one pass at its end, and how far it moved in the last decades."""
    earlier, last = bench.curve(bench.one_pass(), run, [LAST_STEP / 1e4, LAST_STEP]).test()
    return float(last), float(abs(last - earlier))


def feedback(bench: Bench, run: Run) -> tuple[float, float]:
    """The share of the final loss that is gone when the batch is so large that there is no noise, with its error."""
    (noisy, error), (quiet, _) = final_loss(bench, run), final_loss(bench, replace(run, batch=LAST_STEP))
    return 1 - quiet / noisy, error / noisy


def _value(value: float, uncertainty: float, drift: float, sizes: dict[str, Any], caveat: str = "") -> Witness:
    return Witness(METHOD, value, uncertainty + drift, sizes, caveat=STILL_BUILDING if drift > 1e-3 * value else caveat)


def step_feedback(lab: Lab) -> Witness:
    bench = bench_of(lab)
    value, drift = feedback(bench, bench.hot)
    return _value(value, 0.0, drift, bench.sizes(bench.hot))


def threshold(lab: Lab) -> Witness:
    """At each rate, one over the final loss is linear in one over the batch, and SGD diverges where it is zero."""
    bench = bench_of(lab)
    runs = [Run(share * bench.unit) for share in (0.05, 0.1, 0.2)]
    shares, errors = np.transpose([feedback(bench, run) for run in runs])
    rates = np.array([bench.sizes(run)["eta"] for run in runs])
    critical = rates / shares
    return _value(
        *at_zero_rate(rates, critical), float(np.max(critical * errors / shares)), {"B": bench.sizes(runs[0])["B"]}
    )


def floor(lab: Lab) -> Witness:
    """Batches of 1 to 4 at one ratio of rate to batch, carried on to the small rate of the law."""
    bench = bench_of(lab)
    runs = [Run(batch * bench.limit() / 4, batch) for batch in (1, 2, 3, 4)]
    losses, errors = np.transpose([final_loss(bench, run) for run in runs])
    value, uncertainty = at_zero_rate(np.array([run.lr for run in runs]), losses)
    return _value(value, uncertainty, float(errors.max()), bench.sizes(runs[0]))


@lru_cache(maxsize=8)
def _tail(bench: Bench, run: Run) -> Witness:
    steps, losses = bench.whole_curve(bench.one_pass(noise_std=0), run)
    late = steps * run.lr > 100 * bench.unit
    return slope(METHOD, "s", steps[late][::-3][::-1], losses[late][::-3][::-1], **bench.sizes(run))


def tail(lab: Lab) -> Witness:
    """A hot run shows the noise's tail soonest. If a cold one ends on another slope, neither has reached the limit."""
    bench = bench_of(lab)
    hot, cold = _tail(bench, bench.hot), _tail(bench, bench.small)
    ends = [np.diff(np.log(found.y[-2:])) / np.diff(np.log(found.x[-2:])) for found in (hot, cold)]
    return replace(hot, caveat=STILL_MIXED if abs(ends[0] - ends[1]) > 0.01 else bench.caveat(bench.small))


def small_rate_tail(lab: Lab) -> Witness:
    bench = bench_of(lab)
    return _tail(bench, bench.small)


def _optimal(scales: Iterable[float], curve: Callable[[float], tuple[Floats, Floats]]) -> tuple[Floats, Floats, Floats]:
    """The budgets at which each choice is the best, those choices, and the losses. `curve` is loss against budget."""
    found = []
    for scale in scales:
        try:
            budget, loss = last_crossing(*(curve(scale * factor) for factor in NEIGHBOURS))
        except nm.NotConverged:
            continue
        if not math.isnan(budget):
            found.append((budget, scale * math.sqrt(math.prod(NEIGHBOURS)), loss))
        elif found:  # the larger choices win only past the last step
            break
    budgets, choices, losses = np.reshape(found, (-1, 3)).T
    return budgets, choices, losses


@lru_cache(maxsize=8)
def frontier(bench: Bench) -> tuple[Floats, Floats, Floats]:
    """The compute C = Ns at which each width is the best, the widths, and the least losses."""

    def against_compute(width: float) -> tuple[Floats, Floats]:
        steps, losses = bench.whole_curve(bench.one_pass(width, 0), bench.small)
        return width * steps, losses

    top = bench.largest_size(bench.small, 1) / NEIGHBOURS[0]
    return _optimal(np.unique(np.round(np.geomspace(2, 10 * top, RUNGS + 4))), against_compute)


def best_width(lab: Lab) -> Witness:
    bench = bench_of(lab)
    compute, widths, _ = frontier(bench)
    return slope(METHOD, "C", compute, widths, **bench.sizes(bench.small))


def least_loss(lab: Lab) -> Witness:
    bench = bench_of(lab)
    compute, _, losses = frontier(bench)
    return slope(METHOD, "C", compute, losses, **bench.sizes(bench.small))


def _above_noise(bench: Bench, run: Run) -> tuple[Floats, Floats]:
    model = bench.one_pass()
    return bench.whole_curve(model, run, model.noise_std**2)


def best_rate(lab: Lab) -> Witness:
    bench = bench_of(lab)
    batch = bench.small.batch
    scales = bench.unit * np.geomspace(1e-2, 1e-8, RUNGS)
    steps, rates, _ = _optimal(scales, lambda lr: _above_noise(bench, Run(lr, batch)))
    etas = [bench.sizes(Run(lr))["eta"] for lr in rates]
    return slope(METHOD, "s", steps, etas, B=bench.sizes(bench.small)["B"])


def best_batch(lab: Lab) -> Witness:
    bench = bench_of(lab)
    lr, per_example = bench.small.lr, bench.sizes(Run(1.0))["B"]

    def against_examples(batch: float) -> tuple[Floats, Floats]:
        steps, excess = _above_noise(bench, Run(lr, int(batch)))
        return per_example * batch * steps, excess

    examples, batches, _ = _optimal(4.0 ** np.arange(RUNGS), against_examples)
    found = slope(METHOD, "D", examples, per_example * batches, eta=bench.sizes(bench.small)["eta"])
    return replace(found, caveat=bench.caveat(bench.small))
