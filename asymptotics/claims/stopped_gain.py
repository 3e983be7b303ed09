"""The derived gain of an ensemble over one wide model, each stopped at its best time."""

import math

from scipy.optimize import minimize_scalar

from asymptotics.claims.listing import Sizes
from asymptotics.engine.results.result import Result


def stopped_gain(curve: Result, sizes: Sizes) -> float:
    def lowest(**shape: float) -> float:
        def height(log: float) -> float:
            return curve.estimate({"a": sizes["a"], "b": sizes["b"], "x": math.exp(log), **shape})

        # A curve that never turns up is flat at its end, so the search starts where it still falls.
        start, lowest = -6, height(-6)
        while start < 9 and (ahead := height(start + 3)) < lowest:
            start, lowest = start + 3, ahead
        if start == 9:
            return lowest
        return minimize_scalar(height, bounds=(start - 3, start + 3), method="bounded", options={"xatol": 0.25}).fun

    return math.log(lowest(nu=sizes["E"] * sizes["nu"], E=1) / lowest(nu=sizes["nu"], E=sizes["E"]))
