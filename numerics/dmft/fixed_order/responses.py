"""The responses of fixed-order SGD and of its continuum limit at given frequencies."""

import numpy as np
from numpy.typing import ArrayLike

from numerics.dmft.fixed_order.continuum import Extrapolation, approximations
from numerics.dmft.fixed_order.cycle import Cycle, Follower, is_plain, transfer
from numerics.dmft.fixed_order.stability import require_stable
from numerics.errors import NotConverged
from numerics.problem.dynamics import ContinuumSGD
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.results.responses import Responses
from numerics.validation import Complexes

SLOWEST, MOST_DAMPING = 1e-100, 100.0
MOST_POINTS, POINTS_AT_ONCE = 500_000, 2048
CONTINUUM_RTOL = 1e-8


def sgd_responses(model: Model, dynamics: SGD | ContinuumSGD, p: ArrayLike, p2: ArrayLike | None) -> Responses:
    """Broadcast over p and p2, which have Re p ≥ 0; real frequencies give real values.

    p is conjugate to the flow time u = ηs, so z = exp(−ηp) and the values tend to those of gradient flow as η → 0.
    det G is (1 − R₁R₁'R₃R₃'T₂/N)(1 − ρ𝒟[G]), the product of the two denominators of the self sector.
    """
    first = _frequencies("p", p)
    both = np.array(np.broadcast_arrays(first, first if p2 is None else _frequencies("p2", p2)))
    pairs = both.reshape(2, -1).astype(complex)
    if isinstance(dynamics, ContinuumSGD):
        values = _continuum(model, dynamics, pairs)
    else:
        cycle = Cycle.of(model, dynamics)
        random = np.isinf(model.data) or (dynamics.order != "fixed" and model.data != dynamics.batch)
        if random or np.ndim(dynamics.lr) or np.ndim(dynamics.momentum) or not is_plain(dynamics):
            raise ValueError(
                'responses in frequency need order="fixed" on finite data, a constant lr and momentum, and no '
                "nesterov, coupled_decay or average; use correlation instead"
            )
        require_stable(cycle)
        values = _discrete(cycle, pairs)
    rows = values if np.iscomplexobj(both) else values.real
    return Responses(*(row.reshape(both.shape[1:])[()] for row in rows))


def _frequencies(name: str, p: ArrayLike) -> np.ndarray:
    try:
        values = np.asarray(p, dtype=complex if np.iscomplexobj(p) else float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number or an array of numbers") from None
    if not (values.size and np.all(np.isfinite(values) & (np.abs(values) >= SLOWEST) & (values.real >= 0))):
        raise ValueError(f"for SGD, {name} must hold finite numbers with Re {name} ≥ 0 and |{name}| ≥ {SLOWEST:g}")
    return values


def _continuum(model: Model, dynamics: ContinuumSGD, pairs: Complexes) -> Complexes:
    if np.isinf(model.data):
        raise ValueError("with infinite data ContinuumSGD is gradient flow; use GradientFlow")
    limit = Extrapolation()
    for cycle in approximations(model, dynamics, np.abs(pairs).max()):
        values, error = limit.add(cycle.period, _discrete(cycle, pairs))
        if (error <= CONTINUUM_RTOL * np.abs(values)).all():
            return values
    raise NotConverged("the responses do not settle as T → ∞; lower epoch_time or the frequency")


def _discrete(cycle: Cycle, pairs: Complexes) -> Complexes:
    points = pairs.shape[1] * cycle.period
    if points > MOST_POINTS:
        raise ValueError(
            f"{pairs.shape[1]} frequencies at {cycle.period} steps an epoch are {points} points, past the limit of "
            f"{MOST_POINTS}; ask for fewer, or use a larger batch"
        )
    if cycle.lr * pairs.real.max() > MOST_DAMPING:
        raise ValueError(f"lr·p must be at most {MOST_DAMPING:g}, past which every response is 1; lower p")
    batches = np.array_split(pairs, min(pairs.shape[1], 1 + points // POINTS_AT_ONCE), axis=1)
    return np.hstack([_values(cycle, batch * cycle.lr * cycle.period) for batch in batches])


def _values(cycle: Cycle, pairs: Complexes) -> Complexes:
    """The fields of `Responses`, in order, for pairs of frequencies that are conjugate to the time in epochs."""
    slowest = np.abs(pairs).min()
    rule = cycle.rule(max(1 / slowest, 1e3))
    follower = Follower(cycle, rule.trace)
    one, two = (follower.at(p, floor=1e-3 * min(slowest, 1)) for p in pairs)
    opposite = -np.arange(cycle.period)
    K, K2, R32 = one.K, two.K[:, opposite], two.R3[:, opposite]
    parts = np.array_split(np.array([K, K2]), 1 + cycle.period // POINTS_AT_ONCE, axis=2)
    T1 = np.hstack([transfer(part, rule.trace).prod(axis=0) @ rule.trace.weights for part in parts])
    width_margin = R32 + K2 * T1 / cycle.model.width
    data_margin = one.R1[:, 0] + (K * R32 * T1 / width_margin).sum(axis=1) / cycle.model.data
    sums = []
    for measure in (rule.trace, rule.target):
        both = transfer(K[:, 0], measure) * one.theta[:, :1] * transfer(K2[:, 0], measure) * two.theta[:, :1]
        sums += [both @ measure.weights, both @ (measure.weights * measure.eigenvalues)]
    sums[3] *= one.R1[:, 0] * two.R1[:, 0]
    return np.array([one.R1[:, 0], one.R3[:, 0], K[:, 0], one.theta[:, 0], width_margin[:, 0] * data_margin, *sums])
