"""Reshuffled SGD as a witness of the stopping time and the growth, at one batch and rate for every size.

That is how people scale up a run: an epoch then has more steps as P grows. One curve at each size serves every claim.
It is read at the ends of epochs, since the loss dips as each one ends.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
from scipy.interpolate import CubicSpline

import numerics as nm
from asymptotics.claims.witnesses.curves import unless_too_quiet
from asymptotics.claims.witnesses.lab import DISCRETE, RTOL, Lab, each
from asymptotics.claims.witnesses.witness import Witness, slope
from numerics.results.curve import Curve
from numerics.validation import Floats

RESHUFFLED = "reshuffled SGD"
LARGEST_SIZE, SIZES = 2**18, 6
LARGEST_BATCH, FEWEST_BATCHES = 64, 8
# Every curve ends at LATENESS times the r² of the largest size. A stop is looked for at these multiples of its own r².
LATENESS = 1e4
AROUND_ONSET = np.logspace(-4, 2, 37)
GROWTH_TIMES = 9


@dataclass(frozen=True, eq=False)
class Ladder:
    """One curve for each of `sizes`, first at `AROUND_ONSET` and then at the late `times`, which all of them share."""

    lab: Lab
    sgd: nm.SGD
    sizes: Floats
    times: Floats

    @classmethod
    @lru_cache(maxsize=4)
    def of(cls, lab: Lab) -> "Ladder":
        largest = min(LARGEST_SIZE, replace(lab, method=DISCRETE).largest(LATENESS))
        batch = int(np.clip(largest // (FEWEST_BATCHES * 2**SIZES), 1, LARGEST_BATCH))
        sizes = batch * np.unique(np.geomspace(min(FEWEST_BATCHES, largest), largest // batch, SIZES).round())
        last = LATENESS * lab.onset(sizes[-1])
        sgd = nm.SGD(lab.lr, batch, order="reshuffle", shared_order=False)
        return cls(lab, sgd, sizes, last / 4.0 ** np.arange(GROWTH_TIMES)[::-1])

    @property
    def settings(self) -> dict[str, float]:
        return {"lr": self.lab.lr, "batch": self.sgd.batch}

    def curve(self, size: float) -> Curve:
        return _curve(self, size)

    def stop(self, size: float) -> float:
        """The step at the bottom of a spline through the losses; nan unless the loss turns up."""
        curve = self.curve(size)
        steps, first = np.unique(curve.at[: AROUND_ONSET.size], return_index=True)
        losses = curve.test()[first]
        if not 1 < losses.argmin() < losses.size - 2:
            return math.nan
        spline = CubicSpline(np.log(steps), np.log(losses))
        return math.exp(min(spline.derivative().roots(extrapolate=False), key=spline))

    def last_rise(self, size: float, ensemble: float = 1) -> float:
        """Over the last fourfold span of time. The loss's constant term cancels in it."""
        return float(np.diff(self.curve(size).test(ensemble)[-2:])[0])


@lru_cache(maxsize=4 * SIZES)
def _curve(ladder: Ladder, size: float) -> Curve:
    lab, steps_per_epoch = ladder.lab, size // ladder.sgd.batch
    epochs = np.append(lab.onset(size) * AROUND_ONSET, ladder.times) / (lab.lr * steps_per_epoch)
    return nm.solve(lab.square(size), ladder.sgd, np.ceil(epochs) * steps_per_epoch, rtol=RTOL)


def _stop_in_data(in_epochs: bool, ladder: Ladder) -> Witness:
    if ladder.lab.noise_std:
        return Witness(RESHUFFLED, None, math.nan, {}, note="with label noise, SGD's own noise sets its early minimum")
    steps = each(ladder.stop, ladder.sizes)
    stops = steps * ladder.sgd.batch / ladder.sizes if in_epochs else steps * ladder.lab.lr
    return slope(RESHUFFLED, "P", ladder.sizes, stops, **ladder.settings)


def _growth_in_time(ladder: Ladder) -> Witness:
    """At the smallest size, for which the shared times are latest."""
    curve, late = ladder.curve(ladder.sizes[0]), np.s_[-GROWTH_TIMES:]
    times = curve.at[late] * ladder.lab.lr
    return slope(RESHUFFLED, "u", times, curve.test()[late], P=ladder.sizes[0], **ladder.settings)


def _growth_in_members(ladder: Ladder) -> Witness:
    size, last = ladder.sizes[0], ladder.times[-1]
    members = np.geomspace(1, (last / ladder.lab.onset(size)) ** (1 / 3), 9)
    rises = [ladder.last_rise(size, count) for count in members]
    return slope(RESHUFFLED, "E", members, rises, P=size, u=last, **ladder.settings)


def _growth_in_data(ladder: Ladder) -> Witness:
    rises = each(ladder.last_rise, ladder.sizes)
    found = slope(RESHUFFLED, "P", ladder.sizes, rises, u=ladder.times[-1], **ladder.settings)
    return unless_too_quiet(ladder.lab, ladder.sizes[-1], found)


MEASUREMENTS: dict[str, Callable[[Ladder], Witness]] = {
    "stop-P": partial(_stop_in_data, False),
    "epochs-P": partial(_stop_in_data, True),
    "growth-s": _growth_in_time,
    "growth-E": _growth_in_members,
    "growth-P": _growth_in_data,
}


def reshuffled_witness(claim_id: str, lab: Lab) -> Witness:
    """For a claim in `MEASUREMENTS`, under the paper's own process."""
    return MEASUREMENTS[claim_id](Ladder.of(lab))
