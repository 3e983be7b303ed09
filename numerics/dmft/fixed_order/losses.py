"""Fixed order at a constant rate: choose between the circle and the contour, and refuse what neither can afford."""

import numpy as np

from numerics.dmft.fixed_order import joined
from numerics.dmft.fixed_order.cycle import Cycle
from numerics.dmft.fixed_order.late import FIRST_EPOCH
from numerics.dmft.fixed_order.stability import require_stable
from numerics.dmft.limits import duration, flow_advice
from numerics.dmft.tolerance import Tolerance
from numerics.errors import NotConverged
from numerics.problem.sgd import SGD
from numerics.validation import Floats

# Up to this step the circle costs less than the proof that the contour may be used.
ALWAYS_CIRCLE = 160


def require_affordable(cycle: Cycle, epochs: Floats, places: np.ndarray, method: str) -> tuple[str, dict[str, float]]:
    """The method to use, and the cost of each that applies."""
    T = cycle.period
    last, is_late = int((epochs * T + places).max()), epochs >= FIRST_EPOCH
    costs = {"circle": joined.circle_cost(T, last)}
    if is_late.any() and method != "circle" and (method == "contour" or last > ALWAYS_CIRCLE):
        costs["contour"] = joined.late_cost(T, epochs[is_late])
    chosen = "contour" if method == "contour" and "contour" in costs else min(costs, key=costs.__getitem__)
    if costs[chosen] > joined.MOST_PAIRS:
        reach = int(2 * joined.MOST_PAIRS**0.5 / joined.OVERSAMPLING[0] / 1000) * 1000
        flow = flow_advice(SGD(cycle.lr, 1, cycle.weight_decay, cycle.momentum), last)
        remedy = f'order="reshuffle", which reaches any step, a larger batch or {flow}'
        raise ValueError(
            f"step {last} with {T} steps an epoch in a fixed order would take about "
            f"{duration(costs[chosen] / joined.PAIRS_PER_SECOND)}, which is past the limit; ask for at most {reach} "
            "steps, or use " + ('method="auto"' if method == "circle" and T < 256 else remedy)
        )
    return chosen, costs


def solve_cycle(
    cycle: Cycle, epochs: Floats, places: np.ndarray, tolerance: Tolerance, method: str = "auto"
) -> tuple[str, Floats, Floats]:
    """The method used, and the losses and their errors at the steps T·`epochs` + `places`."""
    steps = epochs * cycle.period + places
    chosen, costs = require_affordable(cycle, epochs, places, method)
    require_stable(cycle)
    too_early = method == "auto" and epochs.max() < joined.earliest_switch(cycle, tolerance)
    if chosen == "contour" and not (too_early and costs["circle"] <= joined.MOST_PAIRS):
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
