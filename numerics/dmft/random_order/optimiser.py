"""One step of the optimiser on the state (w, m, w̄) of one Gram eigenvalue x, whose gradient is g = 1 − xw.

The state has m only with momentum, and w̄ only with an average. Matrices hold the change in a step rather than the
step, since 1 − ηx would round a slow mode to 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from numerics.problem.sgd import SGD
from numerics.validation import Complexes, Floats

LOOP_POINTS, MOST_POINTS = 500, 20_000


@dataclass(frozen=True, eq=False)
class Update:
    """The state z changes by `drift`·z + `push`·g. The first axis of each runs over steps."""

    drift: Floats
    push: Floats

    @property
    def push_squared(self) -> Floats:
        """What a unit white noise in g adds to the flattened covariance."""
        return (self.push[:, :, None] * self.push[:, None, :]).reshape(len(self.push), -1)

    def closed(self, x: Floats) -> Floats:
        """The drift with the −xw of the gradient in it, for each x along a new first axis."""
        drift = np.repeat(self.drift[None], x.size, axis=0)
        drift[..., 0] -= x[:, None, None] * self.push
        return drift


class Optimiser:
    """`output` is the place in the state of the weights whose losses are reported."""

    def __init__(self, sgd: SGD) -> None:
        self.sgd = sgd
        self.parts = [0] + [1] * bool(np.any(sgd.momentum)) + [2] * bool(sgd.average)
        self.size = len(self.parts)
        self.output = self.size - 1 if sgd.average else 0
        self.inner_decay, self.outer_decay = (sgd.weight_decay, 0.0) if sgd.coupled_decay else (0.0, sgd.weight_decay)

    def update(self, rates: Floats, momenta: Floats) -> Update:
        drift, push = np.zeros((rates.size, 3, 3)), np.zeros((rates.size, 3))
        ahead = momenta if self.sgd.nesterov else np.ones_like(momenta)
        push[:, 0], push[:, 1] = rates * (ahead + self.sgd.nesterov), 1
        drift[:, 0, 0], drift[:, 0, 1], drift[:, 1, 1] = -rates * self.outer_decay, rates * momenta * ahead, momenta - 1
        drift[:, :, 0] -= self.inner_decay * push
        share = 1 - self.sgd.average
        drift[:, 2], push[:, 2] = share * (drift[:, 0] + [1, 0, -1]), share * push[:, 0]
        return Update(drift[:, self.parts][:, :, self.parts], push[:, self.parts])

    def frozen(self, rate: float, momentum: float) -> Update:
        return self.update(np.array([rate]), np.array([momentum]))

    def eigenvalue_with(self, change: np.ndarray, rate: float, momentum: float) -> np.ndarray:
        """The x that has a mode which a step multiplies by 1 + `change`."""
        lag = change + (1 - momentum)
        response = lag + momentum * (1 + change) if self.sgd.nesterov else 1 + change
        return -(change + rate * self.outer_decay) * lag / (rate * response) - self.inner_decay

    def largest_rate(self, edge: float, momentum: float) -> float:
        """The rate at which the mean of the mode x = `edge` is multiplied by −1 in a step."""
        response = 1 + 2 * momentum if self.sgd.nesterov else 1
        return 2 / ((edge + self.inner_decay) * response / (1 + momentum) + self.outer_decay)

    def loop(self, rate: float, edge: float, steps: float) -> Complexes:
        """The upper half of the curve of complex x whose modes grow by a factor e over `steps` steps at this rate."""
        momentum = float(np.max(self.sgd.momentum))
        # A schedule may pass the limit for a moment, and the loop still has to enclose the spectrum.
        if rate >= (limit := self.largest_rate(edge, momentum)):
            rate = 0.99 * limit
        growth = 1 / max(steps, 4)
        even = np.linspace(0, np.pi, LOOP_POINTS + min(round(10 / (1 - momentum)), MOST_POINTS))[1:-1]
        near_ends = np.geomspace(0.3 * growth, 1, LOOP_POINTS // 5 + round(20 * math.log(1 / growth)))
        angles = np.concatenate(
            [near_ends, even[even > near_ends[0]], np.pi - near_ends[near_ends > 1e-6][::4] * even[0]]
        )
        x = self.eigenvalue_with(np.expm1(growth + 1j * angles), rate, momentum)
        return x.real + 1j * np.abs(x.imag)
