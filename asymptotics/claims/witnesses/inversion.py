"""The closure of a process that no solver simulates, inverted numerically.

The formulas are the derivation's own, so this checks the asymptotics that follow from them, and not the closure.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

import numerics as nm
from numerics.dmft.flow.closure import FlowClosure, filters
from numerics.dmft.flow.losses import decades
from numerics.dmft.talbot import hyperbola
from numerics.results.curve import Curve, Losses, ensemble_average
from numerics.validation import Floats

DIGITS = (14, 12)
ROUNDING = 1e-13
NO_RIDGE = 1e-200


class Pair(NamedTuple):
    """What the formulas take at a pair of frequencies, with H = 1/(1 + λK) and J = 1 − H.

    The sizes enter through the responses alone, which keeps the formulas exact as those vanish.
    """

    p: np.ndarray
    p_prime: np.ndarray
    R1: np.ndarray
    R3: np.ndarray
    d: np.ndarray  # Σ J
    JH: np.ndarray  # Σ J H'
    HJ: np.ndarray
    power_HH: np.ndarray  # Σ λw² H H'
    power_JH: np.ndarray
    noise: float


@dataclass(frozen=True, eq=False)
class ClosureInversion:
    """`own` and `cross` are pp' times the transforms of the two test losses."""

    own: Callable[..., np.ndarray]
    cross: Callable[..., np.ndarray]
    determinant: Callable[..., np.ndarray]
    theta: Callable[[Any], Any]

    def det_G(self, model: nm.Model, p: Floats) -> Floats:
        return np.reshape([self.determinant(*_at_real(model, x, 1 / self.theta(x))) for x in np.ravel(p)], np.shape(p))

    def final(self, model: nm.Model, ridge: float) -> Floats:
        """The self and cross test losses, and the train loss, when training has ended."""
        pair = _at_real(model, 0.0, ridge or NO_RIDGE)
        return np.array([self.own(*pair), self.cross(*pair), pair.R1**2 * self.own(*pair)])

    def curve(self, model: nm.Model, times: Floats, rtol: float) -> Curve:
        values, errors = np.empty((2, 3, times.size))
        for group in decades(times, np.arange(times.size)):
            values[:, group], coarse = (self._inverted(model, times[group], digits) for digits in DIGITS)
            errors[:, group] = np.abs(values[:, group] - coarse) + ROUNDING * np.abs(coarse)
        if not np.all(errors[:2] <= rtol * values[:2]):
            raise nm.NotConverged("the inverse of the closure is lost in rounding")
        rows = [0, 1, 2, 2, 2]  # the train loss of an ensemble is not derived, and no witness reads it
        return Curve(values[rows], times, Losses(errors[rows]), "inverted closure", "time")

    def lowest(self, model: nm.Model, ensemble: float, times: Floats) -> tuple[float, float]:
        """The time and value of the least loss, which is sought from the last of `times` back until the loss rises."""

        def loss(log: float) -> float:
            own, cross, _ = self._inverted(model, np.exp([log]), DIGITS[0])
            return float(ensemble_average(own, cross, ensemble)[0])

        logs = np.log(times)[::-1]
        seen = [loss(logs[0])]
        while len(seen) < logs.size and seen[-1] <= min(seen) * (1 + 1e-9):
            seen.append(loss(logs[len(seen)]))
        if seen[0] <= min(seen) * (1 + 1e-11):
            return math.inf, seen[0]
        best = logs[np.argmin(seen)]
        found = minimize_scalar(loss, bounds=(logs[len(seen) - 1], best + logs[0] - logs[1]), method="bounded")
        if min(loss(found.x - 0.01), loss(found.x + 0.01)) < found.fun * (1 + 100 * ROUNDING):
            raise nm.NotConverged("the minimum of the inverted closure is too shallow to locate")
        return math.exp(found.x), found.fun

    def _inverted(self, model: nm.Model, times: Floats, digits: float) -> Floats:
        p, weights = hyperbola(times[0], times[-1], digits)
        rate = 1 / self.theta(p)
        turn = np.angle(rate) / np.angle(p)
        if turn.max() > 1.02 or turn.min() <= 0:
            raise nm.NotConverged(f"at time {times[0]:.3g} modes may still oscillate, which the contour would miss")
        closure = FlowClosure(model, np.abs(rate).min())
        modes, K = closure.along(rate)
        R1, R3 = closure.responses(rate * K)
        H, J = filters(modes.eigenvalues, K)
        H2 = _mirrored(H).T
        JH = (J * modes.count_JH) @ H2
        single = (R1[:, None], R3[:, None], (J @ modes.count_JJ)[:, None])
        sums = (JH, JH * _mirrored(K) / K[:, None], (H * modes.power_HH) @ H2, (J * modes.power_JH) @ H2)
        pair = Pair(p[:, None], _mirrored(p), *single, *sums, model.noise_std)
        own = self.own(*pair)
        kernel = (weights / p)[:, None] * np.exp(p[:, None] * times)
        transforms = (own, self.cross(*pair), own * R1[:, None] * _mirrored(R1))
        return np.array([2 * np.sum(kernel * (item @ _mirrored(kernel)), axis=0).real for item in transforms])


def _at_real(model: nm.Model, p: float, rate: float) -> Pair:
    closure = FlowClosure(model, rate)
    K = closure.real_gain(np.array([rate], float))[0]
    H, J = filters(closure.rule.eigenvalues, np.array(K))
    count, power = closure.rule.multiplicity, closure.rule.power
    sums = (J @ count, (J * H) @ count, (J * H) @ count, (H * H) @ power, (J * H) @ power)
    return Pair(np.array(p), np.array(p), *closure.responses(rate * K), *sums, model.noise_std)


def _mirrored(upper: np.ndarray) -> np.ndarray:
    return np.concatenate([upper, upper.conj()])
