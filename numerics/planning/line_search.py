"""The minimum of a costly function of one variable, which may be infinite on one side."""

import math
from collections.abc import Callable

import numpy as np

# A parabola is believed only through points this close; and points this close are one.
TRUSTED, FINEST = 0.4, 0.005
MOST_TRIALS = 60


def line_search(
    function: Callable[[float], float], start: float, stride: float, bounds: tuple[float, float], gain: float
) -> float:
    """Walk downhill in growing strides, then fit parabolas until they promise less than `gain`."""
    values = {start: function(start)}
    for _ in range(MOST_TRIALS):
        trial = _next_trial(values, stride, bounds, gain)
        if trial is None:
            break
        values[trial] = function(trial)
    return min(values, key=values.__getitem__)


def _next_trial(values: dict[float, float], stride: float, bounds: tuple[float, float], gain: float) -> float | None:
    best = min(values, key=values.__getitem__)
    left = max((x for x in values if x < best), default=None)
    right = min((x for x in values if x > best), default=None)
    for ahead, behind, bound in ((left, right, bounds[0]), (right, left, bounds[1])):
        if ahead is None and abs(bound - best) > FINEST:
            walked = 0.0 if behind is None else abs(best - behind)
            if walked > 4 * stride and behind is not None and values[behind] - values[best] < gain:
                return None  # a plateau
            return float(np.clip(best + math.copysign(max(stride, 1.6 * walked), bound - best), *bounds))
    if left is None or right is None:
        # The lowest point is at a bound, and a look close to it shows whether the function falls all the way.
        inner = right if left is None else left
        return None if inner is None or abs(inner - best) < TRUSTED / 4 else best + (inner - best) / 3

    gaps, rises = np.array([best - left, right - best]), np.array([values[left], values[right]]) - values[best]
    slopes = rises / gaps
    if np.isinf(rises).any():
        cliff = int(rises.argmax())
        promise = slopes[1 - cliff] * gaps[cliff]
        return None if gaps[cliff] < FINEST or promise < gain else (best + (left, right)[cliff]) / 2
    if rises.max() < gain or gaps.max() < 2 * FINEST:
        return None
    curvature = slopes.sum() / gaps.sum()
    shift = (slopes[0] / curvature - gaps[0]) / 2
    lopsided = rises.max() > 20 * max(rises.min(), 10 * gain)
    if curvature * shift**2 >= gain and abs(shift) > FINEST and not lopsided:
        return float(best + shift)
    if gaps.max() > TRUSTED or lopsided:
        side = int(rises.argmax() if lopsided else gaps.argmax())
        return None if gaps[side] < 2 * FINEST else best + 0.3 * ((left, right)[side] - best)
    return None
