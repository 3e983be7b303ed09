"""Witnesses of the claims about loss curves and stopping times. Each runs under any of the three solvers."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from asymptotics.claims.witnesses.lab import DISCRETE, FLOW, Lab, each
from asymptotics.claims.witnesses.witness import FEWEST_POINTS, Witness, slope
from numerics.results.curve import Curve
from numerics.validation import Floats

# Rounding, and at a = b the finite size, leave rises smaller than this.
SMALLEST_RISE = 1e-8
TOO_QUIET = "the label noise is too weak to outweigh the bias at any size within reach"


def early_decay(lab: Lab) -> Witness:
    """At infinite sizes the label noise only adds σ², so it is left out rather than subtracted."""
    model = lab.model(math.inf, math.inf, 0)
    times = lab.twin.time(np.geomspace(1e2, 1e12, 11)) if lab.method == FLOW else np.geomspace(30, 3e5, 9)
    losses = each(lambda time: lab.curve(model, time).test()[0], times)
    return slope(lab.name, "u", times, losses, N=model.width, P=model.data, **lab.settings)


def bottleneck(name: str, lab: Lab) -> Witness:
    """The final loss in the size called `name`, with the other infinite. SGD has settled by 10³ r²."""

    def final(size: float) -> float:
        model = lab.model(size, math.inf, 0) if name == "N" else lab.model(math.inf, size, 0)
        return lab.final(model) if lab.method == FLOW else lab.curve(model, lab.late(size, 1e3)).test()[0]

    sizes = lab.sizes(1e3)
    return slope(lab.name, name, sizes, each(final, sizes), **lab.settings)


def _late(lab: Lab) -> tuple[float, float]:
    """A moderate size, and how many times r² the solver can reach there."""
    size = lab.moderate(1e7)
    return size, min(1e12, lab.last_time / lab.onset(size))


@lru_cache(maxsize=8)
def late_curve(lab: Lab, size: float) -> tuple[Floats, Curve]:
    reach = _late(lab)[1]
    times = lab.late(size, np.geomspace(reach**0.25, reach, 10))
    return times, lab.curve(lab.square(size), times)


def growth_in_time(lab: Lab) -> Witness:
    size = _late(lab)[0]
    times, curve = late_curve(lab, size)
    return slope(lab.name, "u", times, curve.test(), P=size, **lab.settings)


def train_in_time(lab: Lab) -> Witness:
    size = _late(lab)[0]
    times, curve = late_curve(lab, size)
    return slope(lab.name, "u", times, curve.train(), P=size, **lab.settings)


def growth_in_members(lab: Lab) -> Witness:
    """The rise over a late interval. Any growth of the cross loss would put a floor under it, and the slope at 0."""
    size, reach = _late(lab)
    curve = lab.curve(lab.square(size), lab.late(size, [reach / 4, reach]))
    members = np.geomspace(1, reach ** (1 / 3), 9)
    rises = [np.diff(curve.test(count))[0] for count in members]
    return slope(lab.name, "E", members, rises, P=size, u=curve.at[-1] * lab.unit, **lab.settings)


def growth_in_data(lab: Lab) -> Witness:
    """The rise as the gain grows fourfold, up to the same late u for every size. The constant term cancels in it."""
    lateness = 1e10 if lab.method == FLOW else 1e4
    sizes = lab.sizes(lateness)
    times = lab.late(sizes[-1], [lateness / 4, lateness])
    rises = each(lambda size: np.diff(lab.curve(lab.square(size), times).test())[0], sizes)
    return unless_too_quiet(lab, sizes[-1], slope(lab.name, "P", sizes, rises, u=times[1], **lab.settings))


def noise_dominates(lab: Lab, size: float, share: float = 1e-3, gain: float | None = None) -> bool:
    """At the onset, or at an earlier `gain`, where more of the target is left."""
    return lab.noise_std == 0 or lab.sums(size, gain)[0] < share * lab.noise_std**2


def unless_too_quiet(
    lab: Lab, size: float, witness: Witness, share: float = 1e-3, gain: float | None = None
) -> Witness:
    """With any noise at all, the limit of large P is the noisy one; smaller sizes show the other."""
    return witness if noise_dominates(lab, size, share, gain) else replace(witness, caveat=TOO_QUIET)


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
        return Witness(lab.name, None, math.nan, {}, note="with label noise, SGD's own noise sets its early minimum")
    sizes, times, batch = _stops(lab)
    found = slope(lab.name, "P", sizes, times * (batch / sizes / lab.lr if in_epochs else 1), **lab.settings)
    size = found.x[-FEWEST_POINTS]  # the slope needs the last few sizes to be past the change
    gain = lab.twin.gain(times[sizes == size][0])
    return unless_too_quiet(lab, size, replace(found, sizes=found.sizes | {"batch": batch}), gain=gain)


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
    at_onset = lab.curve(model, lab.late(size, 1))
    unshared = 0 if lab.twin.shared_noise else lab.noise_std**2
    members = at_onset.test() / (at_onset.test(math.inf) - unshared) * np.geomspace(reach**0.2, reach, 10)
    times = each(lambda count: lab.stop(model, count), members)
    return unless_too_quiet(lab, size, slope(lab.name, "E", members, times, P=size, **lab.settings))


def _first_move(lab: Lab) -> float:
    """The time at which Θ(1/u) reaches the inverse of the top eigenvalue."""
    assert lab.twin.eigenvalue is not None
    top = np.max(lab.twin.eigenvalue(np.arange(1.0, 100)))
    return next(time for time in np.geomspace(1e-12, 1e12, 241) if top * lab.twin.theta(1 / time) >= 1)


def cross_monotone(lab: Lab) -> Witness:
    reach = 1e10 if lab.method == FLOW else 1e4
    size = large_size(lab, reach)
    last = reach * lab.onset(size)
    times = lab.twin.time(np.geomspace(1 if lab.method == FLOW else 30, last, 3 * int(math.log10(last))))
    if not lab.twin.plain:  # the first modes may ring, which takes a close grid to see
        times = np.union1d(times, _first_move(lab) * np.linspace(1, 30, 88))
    curve = lab.curve(lab.square(size), times)
    loss, error = curve.test(math.inf), curve.error.test(math.inf)
    excess = loss - lab.noise_std**2
    rise = float(np.max((excess - error) / np.minimum.accumulate(excess + error) - 1))
    sizes = {"P": size, "u": [times[0], times[-1]], "rise": max(rise, 0.0), **lab.settings}
    return unless_too_quiet(lab, size, Witness(lab.name, rise < SMALLEST_RISE, 0.0, sizes, x=times, y=loss))
