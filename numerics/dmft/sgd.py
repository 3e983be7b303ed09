"""Discrete SGD: choose a method, refuse what is too large, and check the error."""

from dataclasses import replace

import numpy as np

from numerics.dmft.fixed_order import joined
from numerics.dmft.fixed_order.cycle import Cycle
from numerics.dmft.fixed_order.late import FIRST_EPOCH
from numerics.dmft.fixed_order.stability import is_stable, require_stable
from numerics.dmft.limits import duration
from numerics.dmft.tolerance import Tolerance
from numerics.dmft.two_time.dense import dense_losses
from numerics.dmft.two_time.march import MOST_STEPS, march
from numerics.errors import NotConverged
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, steps_per_epoch
from numerics.results.curve import Curve
from numerics.validation import Floats

METHODS = ("auto", "circle", "contour", "march", "dense")
# Up to this step the circle costs less than the proof that the contour may be used.
ALWAYS_CIRCLE = 160


def solve_sgd(model: Model, sgd: SGD, steps: np.ndarray, rtol: float, method: str) -> Curve:
    """The losses after `steps` updates. docs/solvers.md describes the methods."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)} for SGD; got {method!r}")
    last, tolerance = int(steps.max()), Tolerance.of(model, rtol)
    cycle = _as_cycle(model, sgd, last)
    if method == "dense":
        losses, error = (values[:, steps] for values in dense_losses(model, sgd, last))
    elif method == "march" or (method == "auto" and cycle is None):
        if method == "auto" and sgd.order == "resample" and np.ndim(sgd.lr) == 0:
            require_stable(Cycle.of(model, sgd), resample=True)
        marched = march(model, sgd, last, tolerance)
        method, losses, error = "march", marched.losses[:, steps], marched.error[:, steps]
    elif cycle is None:
        raise ValueError(f'method "{method}" needs order="fixed" and one constant lr; use method="auto"')
    else:
        epochs, places = np.divmod(steps, cycle.period)
        method, losses, error = solve_cycle(cycle, epochs.astype(float), places, tolerance, method)
    return tolerance.curve(losses, error, steps, method, "step")


def solve_cycle(
    cycle: Cycle, epochs: Floats, places: np.ndarray, tolerance: Tolerance, method: str = "auto"
) -> tuple[str, Floats, Floats]:
    """The method used, and the losses and their errors at the steps T·`epochs` + `places`."""
    T = cycle.period
    steps = epochs * T + places
    last, is_late = int(steps.max()), epochs >= FIRST_EPOCH
    costs = {"circle": joined.circle_cost(T, last)}
    if is_late.any() and method != "circle" and (method == "contour" or last > ALWAYS_CIRCLE):
        costs["contour"] = joined.late_cost(T, epochs[is_late])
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
            losses, error = joined.joined(cycle, epochs, places, tolerance)
        except NotConverged:
            if method == "contour" or costs["circle"] > joined.MOST_PAIRS:
                raise
        else:
            # Near the edge of stability a slowly fading mode can spoil the first windows, which the circle reaches.
            missed = ~tolerance.met(losses, error) & (steps <= joined.MOST_SWITCH_STEPS)
            if method == "auto" and missed.any():
                losses[:, missed], error[:, missed] = joined.early(cycle, steps[missed].astype(int), tolerance)
            return chosen, losses, error
    return "circle", *joined.early(cycle, steps.astype(int), tolerance)


def is_marched(model: Model, sgd: SGD) -> bool:
    """Whether the solver has to pass through every step, which limits the length of a run."""
    return sgd.order != "fixed" and steps_per_epoch(model, sgd) > 1


def _as_cycle(model: Model, sgd: SGD, last: int) -> Cycle | None:
    """The fixed-order, constant-rate problem with the same losses up to step `last`, if there is one."""
    T = steps_per_epoch(model, sgd)
    rates = np.atleast_1d(sgd.lr)[: max(last, 1)]
    same_batches = sgd.order == "fixed" or T == 1 or (sgd.order == "reshuffle" and last < T)
    if not same_batches or rates.min() != rates.max() or rates[0] == 0:
        return None
    cycle = Cycle.of(model, replace(sgd, lr=rates[0]))
    # A run that only begins like this one need not be unstable where this one is.
    parts_later = np.ndim(sgd.lr) > 0 or (sgd.order != "fixed" and T > 1)
    return None if parts_later and last <= MOST_STEPS and not is_stable(cycle) else cycle
