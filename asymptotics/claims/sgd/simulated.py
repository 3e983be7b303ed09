"""The simulator as a witness of SGD's claims.

It cannot afford the sizes at which the laws hold. So it answers for the solver: one statistic is taken of real runs,
and of the solver's curves at the same small sizes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

import numerics as nm
from asymptotics.claims.sgd.bench import Bench, Pace, bench_of, ladder
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.witness import Witness
from numerics.results.curve import Curve
from numerics.simulator.runs import Runs
from numerics.validation import Floats

# The solver drops terms of relative order 1/B. A larger batch would need a larger rate for the same noise, and the
# largest eigenvalue of a small sample scatters, so that some of the runs would then diverge.
BATCH = 2
WIDTH, TRIALS, RESAMPLES, MOST_STEPS = 128, 32, 200, 3000
SOFTNESS = 0.05  # losses within this share of the least count as nearly the best

# From the mean losses of each run to the values of y.
Statistic = Callable[[list[Floats]], Floats]


@dataclass(frozen=True)
class Trial:
    """One setting, which is both simulated and solved."""

    model: nm.Model
    run: Pace
    steps: tuple[float, ...]
    train: bool = False


@lru_cache(maxsize=32)
def _runs(bench: Bench, trial: Trial) -> tuple[Runs, Curve]:
    sgd = bench.sgd(trial.run)
    runs = nm.simulate(trial.model, sgd, trial.steps, members=1, trials=TRIALS, seed=int(trial.model.width))
    return runs, nm.solve(trial.model, sgd, trial.steps, rtol=1e-4)


def _compared(bench: Bench, trials: Sequence[Trial], statistic: Statistic, x: Floats | None = None) -> Witness:
    """The slope of the statistic in `x`, or its one value if there is no `x`. The error is a bootstrap's."""
    samples, exact = [], []
    for trial in trials:
        runs, curve = _runs(bench, replace(trial, train=False))
        samples.append(runs.samples.train() if trial.train else runs.samples.test())
        exact.append(curve.train() if trial.train else curve.test())
    rng = np.random.default_rng(0)
    resampled = [
        statistic([rng.choice(rows, len(rows) - 1).mean(axis=0) for rows in samples]) for _ in range(RESAMPLES)
    ]
    means = [rows.mean(axis=0) for rows in samples]

    def summary(y: Floats) -> float:
        return float(y[0] if x is None else np.polyfit(np.log(x), np.log(y), 1)[0])

    sizes = {"batch": trials[0].run.batch, "lr": sorted({trial.run.lr for trial in trials}), "trials": TRIALS}
    sizes["width"] = sorted({trial.model.width for trial in trials})
    distance = max(float(np.max(np.abs(mean / known - 1))) for mean, known in zip(means, exact, strict=True))
    y, scatter = statistic(means), float(np.std(list(map(summary, resampled))))
    found = Witness("simulator", summary(y), scatter, sizes, dmft_slope=summary(statistic(exact)), distance=distance)
    return found if x is None else replace(found, x=x, y=y)


def _best(choices: Floats, losses: Floats) -> Floats:
    """The choice with the least loss along the first axis, softened so that scatter moves it smoothly."""
    weights = np.exp(-(losses / losses.min(axis=0) - 1) / SOFTNESS)
    return np.exp(np.log(choices) @ weights / weights.sum(axis=0))


def _doubling(first: float, count: int) -> Floats:
    return first * np.exp2(np.arange(count))


def _run(bench: Bench, share: float = 0.3) -> Pace:
    return Pace(share * bench.limit(BATCH), BATCH)


def _settled(bench: Bench) -> Trial:
    return Trial(bench.one_pass(WIDTH // 2), _run(bench), tuple(np.arange(400.0, 1200, 10)))


def floor(lab: Lab) -> Witness:
    bench = bench_of(lab)
    return _compared(bench, [_settled(bench)], lambda means: means[0].mean(keepdims=True))


def _from_feedback(bench: Bench, change: Callable[[Floats], Floats]) -> Witness:
    """A function of the share of the settled loss that is gone at a much larger batch."""
    trial = _settled(bench)
    quiet = replace(trial, run=replace(trial.run, batch=16 * BATCH))
    return _compared(bench, [trial, quiet], lambda means: change(1 - means[1].mean(keepdims=True) / means[0].mean()))


def feedback(lab: Lab) -> Witness:
    return _from_feedback(bench_of(lab), lambda share: share)


def threshold(lab: Lab) -> Witness:
    """The rate per example at which that share would reach one."""
    bench = bench_of(lab)
    return _from_feedback(bench, lambda share: bench.sizes(_run(bench))["eta"] / BATCH / share)


def tail(lab: Lab) -> Witness:
    bench = bench_of(lab)
    steps = ladder(10, 200)
    return _compared(bench, [Trial(bench.one_pass(WIDTH, 0), _run(bench), tuple(steps))], lambda means: means[0], steps)


def compute_optimal(least: bool, lab: Lab) -> Witness:
    bench, widths, compute = bench_of(lab), _doubling(8, 5), _doubling(512, 4)
    trials = [Trial(bench.one_pass(width, 0), _run(bench, 0.2), tuple(compute / width)) for width in widths]

    def statistic(means: list[Floats]) -> Floats:
        return np.min(means, axis=0) if least else _best(widths, np.array(means))

    return _compared(bench, trials, statistic, compute)


def best_rate(lab: Lab) -> Witness:
    bench, steps = bench_of(lab), _doubling(32, 5)
    runs = [_run(bench, share) for share in _doubling(0.03, 5)]
    trials = [Trial(bench.one_pass(WIDTH // 2, bench.audible), run, tuple(steps)) for run in runs]
    return _compared(bench, trials, lambda means: _best(np.array([run.lr for run in runs]), np.array(means)), steps)


def _affordable(bench: Bench, run: Pace, lateness: float) -> float:
    """The largest P whose `lateness` times r² is within the simulator's steps."""
    sizes = (size for size in (128.0, 96.0, 64.0, 48.0) if lateness * bench.onset(size) < MOST_STEPS * run.lr)
    return next(sizes, 32.0)


def late_loss(train: bool, lab: Lab) -> Witness:
    bench = bench_of(lab)
    run = _run(bench)
    size = _affordable(bench, run, 8)
    last = min(8 * bench.onset(size) / run.lr, MOST_STEPS)
    steps = ladder(last / 8, last)
    return _compared(bench, [Trial(lab.square(size), run, tuple(steps), train)], lambda means: means[0], steps)


def overfitting(hot: bool, lab: Lab) -> Witness:
    """The test loss at the onset, over that a tenth of the way there.

    At these sizes the minimum is too shallow to be placed, so this stands for it. It is lower in the warmer run,
    which is as hot as it can be before a few rare draws carry the mean.
    """
    bench = bench_of(lab)
    run = _run(bench, 0.5 if hot else 0.1)
    size = _affordable(bench, run, 1)
    window = min(bench.onset(size) / run.lr, MOST_STEPS) * np.linspace(0.7, 1, 30)
    trial = Trial(lab.model(3 * size, size, bench.audible), run, tuple(np.round([*window / 10, *window])))

    def rise(means: list[Floats]) -> Floats:
        early, late = np.split(means[0], 2)
        return late.mean(keepdims=True) / early.mean()

    return _compared(bench, [trial], rise)
