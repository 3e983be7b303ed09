"""Which constant rates are stable in the mean square.

The transforms of the loss must have no singularity in |z|, |z'| < 1. They are series with positive terms along
z' = z̄, so that is where one would enter first. A rate is stable when the causal responses reach the unit circle with

    1 + λ₁K > 0 for z < 0        N − Q_j > 0        P − Σ_j (Q_j + |K_j T₁|²/(N − Q_j)) > 0        Q = Σ |λKH|²

The first is the familiar ηλ₁ < 2, and the others bound the gain of the width's noise and of the data's. Weight
decay alone overshoots unless ηγ < 2.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from numerics.dmft.compression import Measure, top_eigenvalue
from numerics.dmft.fixed_order.cycle import Branch, Cycle, Follower, moments
from numerics.dmft.limits import unstable
from numerics.dmft.quadrature import sum_rule
from numerics.errors import NotConverged
from numerics.validation import Floats

# Growth slower than this, in an epoch, passes for stable.
SLOWEST = 1e-6
PRECISION, ZOOMS = 1e-4, 2


def require_stable(cycle: Cycle) -> None:
    if not is_stable(cycle):
        raise unstable(cycle.lr, threshold(cycle))


def threshold(cycle: Cycle) -> float:
    return _threshold(_essentials(replace(cycle, lr=1.0)))


def is_stable(cycle: Cycle) -> bool:
    return _is_stable(_essentials(cycle))


def curvature_bound(cycle: Cycle) -> float:
    """No batch's kernel has a larger eigenvalue, by the Gaussian bound on the norms of its two random factors."""
    model = cycle.model
    trace = replace(cycle, lr=0.25 / top_eigenvalue(model.spectrum), momentum=0.0).rule(1).trace.weights.sum()
    spreads = math.sqrt(trace / model.width) + math.sqrt(trace * cycle.period / model.data)
    return (math.sqrt(top_eigenvalue(model.spectrum)) + spreads) ** 2


def _essentials(cycle: Cycle) -> Cycle:
    """Drop what stability does not depend on, so that problems which differ only there share one proof."""
    return replace(cycle, model=replace(cycle.model, noise_std=0.0, shared_noise=True), shared_order=True)


def _safe_rate(cycle: Cycle, curvature: float) -> float:
    """The largest stable rate on a quadratic whose curvature is constant."""
    return 2 / (curvature / (1 + cycle.momentum) + cycle.weight_decay)


@lru_cache(maxsize=256)
def _threshold(cycle: Cycle) -> float:
    low = _safe_rate(cycle, curvature_bound(cycle))
    # With momentum the epoch can resonate with a mode, so the stable rates may have gaps; those are walked up to.
    resonant = cycle.momentum > 0 and cycle.period > 1
    low, stride = (low * (1 - cycle.momentum), 1.1) if resonant else (low, 1.03)
    while not is_stable(replace(cycle, lr=low)):
        low /= 2
    while is_stable(replace(cycle, lr=(high := low * stride))):
        low, stride = high, stride if resonant else stride**2
    while high > low * (1 + PRECISION):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if is_stable(replace(cycle, lr=middle)) else (low, middle)
    return low


@lru_cache(maxsize=1024)
def _is_stable(cycle: Cycle) -> bool:
    if (cycle.momentum == 0 or cycle.period == 1) and cycle.lr <= _safe_rate(cycle, curvature_bound(cycle)):
        return True  # every step is a contraction
    if cycle.lr * cycle.weight_decay >= 2:
        return False  # Θ itself has a pole inside the circle, which the conditions take to be free of them
    if cycle.lr > 4 * _safe_rate(cycle, top_eigenvalue(cycle.model.spectrum)):
        return False
    try:
        return _fixed_is_stable(cycle)
    except NotConverged:  # the continuation met a singularity inside the circle
        return False


def _fixed_is_stable(cycle: Cycle) -> bool:
    T = cycle.period
    upper, counts = _graded(math.ceil(T / 2) - 1, T * (1 - cycle.momentum) / 2)
    halfway = [T / 2] * (1 - T % 2)
    harmonics = np.concatenate([[0], upper, -upper, halfway])
    counts = np.concatenate([[1], counts, counts, np.ones(len(halfway))])
    even = np.linspace(0, np.pi, 1 + math.ceil(np.clip(32 / (T * (1 - cycle.momentum)), 12, 2048)))

    def holds(angles: Floats, zooms: int) -> bool:
        edge = _edge(cycle, angles, harmonics, counts)
        if edge is None or not zooms:
            return edge is not None
        # A mode about to lose stability makes a dip, which is narrow when the batch is large.
        branch, margin = edge
        resonance = np.abs(1 + top_eigenvalue(cycle.model.spectrum) * branch.K).min(axis=1)
        dips = {int(np.argmin(values)) for values in (resonance, margin / np.abs(branch.R1[:, 0])) if min(values) < 0.5}
        brackets = [(angles[max(dip - 1, 0)], angles[min(dip + 1, angles.size - 1)]) for dip in dips]
        return all(holds(np.linspace(*bracket, 9), zooms - 1) for bracket in brackets if np.ptp(bracket) > 1e-3)

    return holds(np.union1d(even, np.geomspace(10 * SLOWEST, even[1], 12, endpoint=False)), ZOOMS)


def _graded(last: int, widest: float) -> tuple[Floats, Floats]:
    """A rule for a sum over 1…`last`, on panels that double from both ends but stay narrower than `widest`."""
    doubling = 2.0 ** np.arange(4, math.log2(max(last, 2)) - 1)
    even = np.linspace(0, last, 2 + int(min(last / max(widest, 14), 256))).round()
    return sum_rule(np.unique(np.concatenate([even, doubling, last - doubling])))


def _edge(cycle: Cycle, angles: Floats, harmonics: Floats, counts: Floats) -> tuple[Branch, Floats] | None:
    """The responses at p = i·angles and the data's margin there, or None if a condition fails on the way."""
    model, top = cycle.model, top_eigenvalue(cycle.model.spectrum)
    reach = cycle.lr * cycle.period / SLOWEST / (1 - cycle.momentum)
    fine = cycle.rule(1 / SLOWEST).trace
    calm = fine.eigenvalues * cycle.lr < (1 - cycle.momentum) ** 2 / 8
    rest = Measure(fine.eigenvalues[calm], fine.weights[calm]).compressed(32, reach)
    trace = Measure(np.append(fine.eigenvalues[~calm], rest.eigenvalues), np.append(fine.weights[~calm], rest.weights))
    follower = Follower(cycle, trace, harmonics, counts)
    for branch in follower.descend(SLOWEST + 1j * angles):
        K, T1 = branch.K, moments(branch.K, trace, modulus=True)[1]
        width_margin = (branch.R3 + K * T1 / model.width).real
        margin = (branch.R1[:, 0] + (K * branch.R3.conj() * T1 / width_margin) @ counts / model.data).real
        negative_axis = np.abs(np.abs(branch.q.imag) - np.pi) < 1e-12
        if width_margin.min() <= 0 or margin.min() <= 0 or (1 + top * K[negative_axis].real <= 0).any():
            return None
    # Nyquist's criterion for the top mode. Where its phase jumps between neighbours, 1 + λ₁K has passed left of zero.
    jumps = np.abs(np.diff(np.angle(1 + top * K), axis=0)) > np.pi
    return None if jumps[(angles[:-1] > 0) & (angles[1:] < np.pi)].any() else (branch, margin)
