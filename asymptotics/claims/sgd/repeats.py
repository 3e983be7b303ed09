"""Witnesses of the claims about repeated data: the late losses at N = P, and the best stop at infinite width."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from asymptotics.claims.sgd.bench import METHOD, Bench, Pace, bench_of, ladder, smooth
from asymptotics.claims.sgd.one_pass import LOUD, feedback
from asymptotics.claims.witnesses.curves import TOO_QUIET
from asymptotics.claims.witnesses.lab import Lab, each
from asymptotics.claims.witnesses.witness import Witness, slope
from numerics.results.curve import Curve

LATEST = 1e8  # in units of r²
SETTLED = 100  # at infinite width the loss has all but reached its end by this many r²
NOT_OVERTAKEN = "the bias and the noise that builds up change places only after the last stop within reach"
TOO_COOL = "no stable rate is far enough above the threshold"


@lru_cache(maxsize=8)
def _late_curve(bench: Bench) -> tuple[float, Curve]:
    run = bench.small
    size = min(bench.largest_size(run, LATEST), 1024.0 * run.batch)
    steps = np.round(bench.onset(size) / run.lr * np.geomspace(1e2, LATEST, 10))
    return size, bench.curve(bench.lab.square(size), run, steps)


def late_loss(train: bool, lab: Lab) -> Witness:
    bench = bench_of(lab)
    size, curve = _late_curve(bench)
    found = slope(METHOD, "s", curve.at, curve.train() if train else curve.test(), P=size, **bench.sizes(bench.small))
    return replace(found, caveat=bench.caveat(bench.small))


@lru_cache(maxsize=8)
def _turning_point(bench: Bench) -> tuple[float, float, float]:
    """The ρ at which repeats neither raise nor lower the early test loss, its error, and about that run's rate.

    What the repeats add is linear in SGD's gain ρ/(1 − ρ), so two runs locate its zero. Two times give the error.
    """
    runs = [Pace(share * bench.limit()) for share in (0.2, 0.6)]
    size = bench.largest_size(runs[0], 1)
    times = np.array([bench.onset(max(size / share, 2)) for share in (1e3, 1e4)])

    def added(run: Pace) -> np.ndarray:
        steps = np.maximum(np.round(times / run.lr), 1)
        repeated, fresh = (
            bench.curve(bench.lab.model(math.inf, data, LOUD), run, steps).test() for data in (size, math.inf)
        )
        return repeated - fresh

    shares = np.array([feedback(bench, run)[0] for run in runs])
    gains, (cold, hot) = shares / (1 - shares), map(added, runs)
    zero = gains[0] + (gains[1] - gains[0]) * cold / (cold - hot)
    found = zero / (1 + zero)
    return float(found[0]), float(abs(found[0] - found[1])), float(runs[1].lr * found[0] / shares[1])


def stop_threshold(lab: Lab) -> Witness:
    value, uncertainty, _ = _turning_point(bench_of(lab))
    return Witness(METHOD, value, uncertainty, {})


def _unless_too_quiet(bench: Bench, run: Pace) -> str:
    """With any label noise the limit of large P is the noisy one, but smaller sizes may show the other."""
    size = bench.largest_size(run, SETTLED)
    bias = bench.curve(bench.one_pass(noise_std=0), run, round(bench.onset(size) / run.lr)).test()[0]
    return TOO_QUIET if bias > 0.02 * bench.audible**2 else ""


def _unless_overtaken(bench: Bench, run: Pace, stop: float) -> str:
    """The bias falls and the noise builds up. The slower of the two sets a cold stop, once it is the larger."""
    steps = np.array([round(3 * stop), round(6 * stop), 1e11, 1e13, 1e15])
    bias, noise = (bench.curve(bench.one_pass(noise_std=level), run, steps, rtol=1e-6).test() for level in (0, LOUD))
    changes = np.abs(np.diff([bias, (noise - bias) * (bench.audible / LOUD) ** 2]))
    now, later = changes[0, 0] / changes[1, 0], changes[0, 2:] / changes[1, 2:]
    trend = math.log(later[1] / later[0], 100)
    return NOT_OVERTAKEN if abs(trend) > 0.005 and (trend > 0) != (now > 1) else ""


def last_minimum(curve: Curve) -> float:
    """The last step at which the test loss has a minimum that stands clear of its error."""
    loss, error = curve.test(), curve.error.test()
    rises = np.maximum.accumulate((loss - error)[::-1])[::-1] > loss + error
    falls = np.append(True, (loss - error)[:-1] > (loss + error)[1:])
    lowest = np.flatnonzero(falls & rises & (loss <= np.append(loss[1:], -np.inf)))
    if lowest.size == 0:
        return math.nan
    turns = smooth(curve.at, loss).derivative().roots()
    near = np.log(curve.at[lowest[-1]])
    return math.exp(min(turns, key=lambda turn: abs(turn - near)) if lowest[-1] else near)


def stop_run(bench: Bench, hot: bool) -> Pace:
    """A run well to one side of the measured threshold."""
    critical = _turning_point(bench)[2]
    return Pace(min(2 * critical, 0.95 * bench.limit()) if hot else critical / 2)


def stop_in_data(hot: bool, lab: Lab) -> Witness:
    bench = bench_of(lab)
    run = stop_run(bench, hot)
    if hot and run.lr < 1.3 * _turning_point(bench)[2]:
        return Witness(METHOD, None, math.nan, bench.sizes(run), note=TOO_COOL)

    stops: list[float] = []

    def stop(size: float) -> float:
        """The smallest size is searched over its whole curve, and each other one widely around the stop before it."""
        first, last = 1.0, SETTLED * bench.onset(size) / run.lr
        if stops:
            first, last = max(first, stops[-1] / 10), min(last, 1e4 * stops[-1])
        model = lab.model(math.inf, size, bench.audible)
        found = last_minimum(bench.curve(model, run, ladder(first, last, 6), rtol=1e-6))
        stops.extend([found] if math.isfinite(found) else [])
        return found

    # A cold run stops long before its onset, so it may be larger than those whose whole curve is within reach.
    top = min(bench.largest_size(run, SETTLED) ** (1 if hot else 1.5), 1e14)
    sizes = np.unique(np.round(np.geomspace(top**0.4, top, 10)))
    found = slope(METHOD, "P", sizes, each(stop, sizes), sigma=bench.sigma, **bench.sizes(run))
    return replace(found, caveat=_unless_too_quiet(bench, run) if hot else _unless_overtaken(bench, run, found.y[-1]))
