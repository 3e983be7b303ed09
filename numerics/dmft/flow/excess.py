"""The test loss of gradient flow above σ², quickly and to a few digits, for searches that ask thousands of times."""

import numpy as np

from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.losses import NEGLIGIBLE, decades
from numerics.dmft.flow.motion import LATEST
from numerics.dmft.flow.sectors import Window
from numerics.errors import NotConverged
from numerics.problem.dynamics import GradientFlow
from numerics.problem.model import Model
from numerics.validation import Floats

SEARCH_DIGITS, SEARCH_CHECK_DIGITS, SEARCH_RTOL = 10, 8, 1e-4


def flow_excess(model: Model, dynamics: GradientFlow, times: Floats) -> Floats:
    """The self and cross test losses less σ², at positive finite `times`. σ² is never added, so nothing cancels."""
    closure = FlowClosure(model, 1 / LATEST)
    excess, coarse = np.empty((2, 2, times.size))
    for group in decades(times, np.arange(times.size)):
        for result, digits in ((excess, SEARCH_DIGITS), (coarse, SEARCH_CHECK_DIGITS)):
            window = Window(closure, dynamics.weight_decay, times[group[0]], times[group[-1]], digits)
            result[:, group] = window.test(times[group])[0]
    floor = NEGLIGIBLE * closure.rule.power.sum() * closure.few_modes
    excess, coarse = np.maximum(excess, floor), np.maximum(coarse, floor)
    if not (settled := (np.abs(excess - coarse) <= SEARCH_RTOL * excess).all(axis=0)).all():
        raise NotConverged(
            f"the test loss at time {times[~settled][0]:g} and width {model.width:g} is lost in rounding; "
            "search earlier times or smaller sizes"
        )
    return excess
