"""Discrete SGD: choose a method, refuse what is too large, and check the error."""

from dataclasses import replace

import numpy as np

from numerics.curve import Curve, Losses
from numerics.dmft import joined
from numerics.dmft.cycle import Cycle
from numerics.dmft.dense import dense_losses
from numerics.dmft.late import FIRST_EPOCH
from numerics.dmft.march import march
from numerics.dmft.stability import require_stable
from numerics.dynamics import SGD, steps_per_epoch
from numerics.errors import Diverged, NotConverged
from numerics.model import Model
from numerics.validation import Floats

METHODS = ("auto", "circle", "contour", "march", "dense")
MOST_MARCHED_STEPS = 2048
MOST_DENSE_WORK, DENSE_WORK_PER_SECOND = 2e10, 5e7  # modes × steps³
# Up to this step the circle costs less than the proof that the contour may be used.
ALWAYS_CIRCLE = 160


def solve_sgd(model: Model, sgd: SGD, steps: np.ndarray, rtol: float, method: str) -> Curve:
    """The losses after `steps` updates. docs/solvers.md describes the methods."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)} for SGD; got {method!r}")
    last = int(steps.max())
    cycle = _as_cycle(model, sgd, last)
    if method == "dense":
        losses, error = (values[:, steps] for values in _dense(model, sgd, last))
    elif method == "march" or (method == "auto" and cycle is None):
        check_marchable(last)
        if method == "auto" and sgd.order == "resample" and np.ndim(sgd.lr) == 0:
            require_stable(Cycle.of(model, sgd), resample=True)
        with np.errstate(over="ignore", invalid="ignore"):
            marched = march(model, sgd, last, rtol)
        method, losses, error = "march", marched.losses[:, steps], marched.error[:, steps]
    elif cycle is None:
        raise ValueError(f'method "{method}" needs order="fixed" and a constant lr; use method="auto"')
    else:
        method, losses, error = solve_cycle(cycle, steps // cycle.period * 1.0, steps % cycle.period, rtol, method)
    check_finite(losses)
    return checked_curve(losses, error, steps, rtol, method)


def solve_cycle(
    cycle: Cycle, epochs: Floats, places: np.ndarray, rtol: float, method: str = "auto"
) -> tuple[str, Floats, Floats]:
    """The method used, and the losses and their errors at the steps T·`epochs` + `places`."""
    T = cycle.period
    steps = epochs * T + places
    last, is_late = int(steps.max()), epochs >= FIRST_EPOCH
    costs = {"circle": joined.circle_cost(T, last)}
    if is_late.any() and method != "circle" and (method == "contour" or last > ALWAYS_CIRCLE):
        costs["contour"] = 0 if method == "contour" and T < 256 else joined.late_cost(T, epochs[is_late])
    chosen = "contour" if method == "contour" and "contour" in costs else min(costs, key=costs.__getitem__)
    if costs[chosen] > joined.MOST_PAIRS:
        reach = int(2 * joined.MOST_PAIRS**0.5 / joined.OVERSAMPLING[0] / 1000) * 1000
        remedy = 'method="auto"' if method == "circle" and T < 256 else "a larger batch or GradientFlow"
        raise ValueError(
            f"step {last} with {T} steps an epoch would take about {duration(costs[chosen] / joined.PAIRS_PER_SECOND)}"
            f", which is past the limit; ask for at most {reach} steps, or use {remedy}"
        )
    require_stable(cycle)
    if chosen == "contour":
        try:
            return chosen, *joined.joined(cycle, epochs, places, rtol)
        except NotConverged:
            if method == "contour" or costs["circle"] > joined.MOST_PAIRS:
                raise
    return "circle", *joined.early(cycle, steps.astype(int), rtol)


def checked_curve(losses: Floats, error: Floats, at: np.ndarray, rtol: float, method: str) -> Curve:
    met = joined.within(losses, error, rtol)
    if not met.all():
        relative = (error / np.maximum(np.abs(losses[[0, 1, 0, 0, 0]]), 1e-300)).max(axis=0)
        worst = np.argmax(np.where(met, -1, relative))
        raise NotConverged(
            f"at {at[worst]:g} the test loss is {losses[0, worst]:.3g} with a relative error of up to "
            f"{relative[worst]:.1e}, more than rtol = {rtol:g}; loosen rtol or ask for earlier times"
        )
    return Curve(np.maximum(losses, 0), at, Losses(error), method)


def check_marchable(last: int) -> None:
    if last > MOST_MARCHED_STEPS:
        raise ValueError(
            f"{last} steps of two-time matrices would take about {duration(3 * (last / 512) ** 3)} and "
            f"{5e-7 * last**2:.2g} GB, past the limit of {MOST_MARCHED_STEPS} steps; "
            'solve with order="fixed" and a constant lr, which reaches any step, or with GradientFlow'
        )


def check_finite(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise Diverged("the mean loss grows past the range of floats; lower lr, with max_stable_lr as a guide")


def duration(seconds: float) -> str:
    units = (("years", 3.156e7), ("days", 86400), ("hours", 3600), ("minutes", 60))
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("seconds", 1))
    return f"{seconds / length:.3g} {name}"


def _as_cycle(model: Model, sgd: SGD, last: int) -> Cycle | None:
    """The fixed-order, constant-rate problem with the same losses up to step `last`, if there is one."""
    T = steps_per_epoch(model, sgd)
    rates = np.atleast_1d(sgd.lr)[: max(last, 1)]
    same_batches = sgd.order == "fixed" or T == 1 or (sgd.order == "reshuffle" and last < T)
    if not same_batches or rates.min() != rates.max() or rates[0] == 0:
        return None
    return Cycle.of(model, replace(sgd, lr=rates[0]))


def _dense(model: Model, sgd: SGD, last: int) -> tuple[Floats, Floats]:
    work = (model.spectrum.modes or 400) * max(last, 32.0) ** 3
    if work > MOST_DENSE_WORK:
        raise ValueError(
            f"the dense equations would take about {duration(work / DENSE_WORK_PER_SECOND)}, which is past their "
            'limit; use method="auto", or fewer steps or modes'
        )
    with np.errstate(over="ignore", invalid="ignore"):
        return dense_losses(model, sgd, last)
