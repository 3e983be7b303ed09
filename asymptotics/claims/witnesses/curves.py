"""Witnesses of the claims about loss curves and stopping times. Each runs under any of the three solvers."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from asymptotics.claims.witnesses.lab import DISCRETE, FLOW, Lab, each
from asymptotics.claims.witnesses.witness import Witness, slope
from numerics.validation import Floats

# Rounding, and at a = b the finite size, leave rises smaller than this.
SMALLEST_RISE = 1e-8
TOO_QUIET = "the label noise is too weak to outweigh the bias at any size within reach"


def early_decay(lab: Lab) -> Witness:
    """At infinite sizes the label noise only adds σ², so it is left out rather than subtracted."""
    model = lab.model(math.inf, math.inf, 0)
    times = np.geomspace(1e2, 1e12, 11) if lab.method == FLOW else np.geomspace(30, 3e5, 9)
    losses = each(lambda time: lab.curve(model, time).test()[0], times)
    return slope(lab.method, "u", times, losses, N=model.width, P=model.data, **lab.settings)


def bottleneck(name: str, lab: Lab) -> Witness:
    """The final loss in the size called `name`, with the other infinite. SGD has settled by 10³ r²."""

    def final(size: float) -> float:
        model = lab.model(size, math.inf, 0) if name == "N" else lab.model(math.inf, size, 0)
        return lab.curve(model, math.inf if lab.method == FLOW else 1e3 * lab.onset(size)).test()[0]

    sizes = lab.sizes(1e3)
    return slope(lab.method, name, sizes, each(final, sizes), **lab.settings)


def _late(lab: Lab) -> tuple[float, float]:
    """A moderate size, and how many times r² the solver can reach there."""
    size = lab.moderate(1e7)
    return size, min(1e12, lab.last_time / lab.onset(size))


def growth_in_time(lab: Lab) -> Witness:
    size, reach = _late(lab)
    times = lab.onset(size) * np.geomspace(reach**0.25, reach, 10)
    return slope(lab.method, "u", times, lab.curve(lab.square(size), times).test(), P=size, **lab.settings)


def growth_in_members(lab: Lab) -> Witness:
    """The rise over a late interval. Any growth of the cross loss would put a floor under it, and the slope at 0."""
    size, reach = _late(lab)
    curve = lab.curve(lab.square(size), lab.onset(size) * reach * np.array([0.25, 1]))
    members = np.geomspace(1, reach ** (1 / 3), 9)
    rises = [np.diff(curve.test(count))[0] for count in members]
    return slope(lab.method, "E", members, rises, P=size, u=curve.at[-1] * lab.unit, **lab.settings)


def growth_in_data(lab: Lab) -> Witness:
    """The rise from u/4 to u, the same late u for every size. The constant term cancels in it."""
    lateness = 1e10 if lab.method == FLOW else 1e4
    sizes = lab.sizes(lateness)
    times = lateness * lab.onset(sizes[-1]) * np.array([0.25, 1])
    rises = each(lambda size: np.diff(lab.curve(lab.square(size), times).test())[0], sizes)
    return unless_too_quiet(lab, sizes[-1], slope(lab.method, "P", sizes, rises, u=times[1], **lab.settings))


def noise_dominates(lab: Lab, size: float, share: float = 1e-3) -> bool:
    return lab.noise_std == 0 or lab.sums(size)[0] < share * lab.noise_std**2


def unless_too_quiet(lab: Lab, size: float, witness: Witness, share: float = 1e-3) -> Witness:
    """With any noise at all, the limit of large P is the noisy one; smaller sizes show the other."""
    return witness if noise_dominates(lab, size, share) else replace(witness, caveat=TOO_QUIET)


@lru_cache(maxsize=8)
def _stops(lab: Lab) -> tuple[Floats, Floats, float]:
    """Sizes, best times and the batch, which discrete SGD holds fixed; for the others it only sets the unit."""
    if lab.method == DISCRETE:
        batch = max(8.0, min(4096.0, lab.largest(1e4) // 16))
        sizes = batch * np.array([1, 2, 4, 8, 16])
    else:
        batch, sizes = 1.0, lab.sizes(1e4)
    if lab.noise_std:  # the minimum is a small dip under σ², so the largest sizes are lost in rounding
        sizes = np.geomspace(1e3, sizes[-1], 20)
    return sizes, each(lambda size: lab.stop(lab.square(size), batch=batch), sizes), batch


def stop_in_data(in_epochs: bool, lab: Lab) -> Witness:
    if lab.noise_std and lab.method != FLOW:
        return Witness(lab.method, None, math.nan, {}, note="with label noise, SGD's own noise sets its early minimum")
    sizes, times, batch = _stops(lab)
    found = slope(lab.method, "P", sizes, times * (batch / sizes / lab.lr if in_epochs else 1), **lab.settings)
    return unless_too_quiet(lab, found.x[-1], replace(found, sizes=found.sizes | {"batch": batch}))


def large_size(lab: Lab, lateness: float) -> float:
    """Large enough for the noise, if any, to outweigh the bias, and no larger."""
    sizes = [size for size in np.geomspace(1e8, 1e26, 10) if size < lab.largest(lateness)] or [lab.largest(lateness)]
    return next((size for size in sizes if noise_dominates(lab, size)), sizes[-1])


@lru_cache(maxsize=8)
def stop_in_members(lab: Lab) -> Witness:
    """E is counted from where the members' own noise has come down to the loss that they share."""
    reach = 1e12 if lab.method == FLOW else 1e7
    size = large_size(lab, reach)
    model = lab.square(size)
    at_onset = lab.curve(model, lab.onset(size))
    members = (at_onset.test() / at_onset.test(math.inf)) * np.geomspace(reach**0.2, reach, 10)
    times = each(lambda count: lab.stop(model, count), members)
    return unless_too_quiet(lab, size, slope(lab.method, "E", members, times, P=size, **lab.settings))


def cross_monotone(lab: Lab) -> Witness:
    reach = 1e10 if lab.method == FLOW else 1e4
    size = large_size(lab, reach)
    last = reach * lab.onset(size)
    times = np.geomspace(1 if lab.method == FLOW else 30, last, 3 * int(math.log10(last)))
    curve = lab.curve(lab.square(size), times)
    loss, error = curve.test(math.inf), curve.error.test(math.inf)
    rise = float(np.max((loss - error) / np.minimum.accumulate(loss + error) - 1))
    sizes = {"P": size, "u": [times[0], last], "rise": max(rise, 0.0), **lab.settings}
    return unless_too_quiet(lab, size, Witness(lab.method, rise < SMALLEST_RISE, 0.0, sizes, x=times, y=loss))
