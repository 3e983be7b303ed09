"""One task under one solver, with times in flow units u, and the sizes and times that this solver can reach.

No window is placed with the exponent under test. Late times are counted in units of r², which is measured.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import zeta

import numerics as nm
from numerics.problem.dynamics import Dynamics
from numerics.problem.sgd import LAST_STEP
from numerics.results.curve import Curve
from numerics.results.responses import Responses
from numerics.validation import Floats

FLOW, DISCRETE, CONTINUUM = "gradient flow", "discrete SGD", "continuum SGD"
# On a regime's boundary a logarithm slows the slope, so sizes go very far.
LARGEST_SIZE = 1e26
MODERATE_SIZE = 1e4
SMALLEST_EIGENVALUE = 1e-110  # squares of frequencies below it would leave the range of a float
VANISHING_FREQUENCY = 1e-150
STEPS_PER_EPOCH = 2
RTOL = 1e-5


def each(measure: Callable[[Any], float], points: Iterable[Any]) -> Floats:
    """NaN where the solver declines."""

    def attempt(point: Any) -> float:
        try:
            return measure(point)
        except nm.NotConverged:
            return math.nan

    return np.array([attempt(point) for point in points], float)


@dataclass(frozen=True)
class Lab:
    spectrum: nm.PowerLaw
    noise_std: float
    method: str = FLOW

    def model(self, width: float, data: float, noise_std: float | None = None) -> nm.Model:
        if math.isinf(data) and self.method != FLOW:
            data = 2.0**52  # SGD needs a finite epoch
        return nm.Model(self.spectrum, width, data, self.noise_std if noise_std is None else noise_std)

    def square(self, size: float) -> nm.Model:
        return self.model(size, size)

    @cached_property
    def lr(self) -> float:
        """Half the inverse of the trace is stable at every batch size."""
        return float(f"{0.5 / zeta(self.spectrum.b):.2g}")

    @property
    def unit(self) -> float:
        """The flow time of one unit of the solver's own."""
        return {FLOW: 1.0, DISCRETE: self.lr, CONTINUUM: STEPS_PER_EPOCH * self.lr}[self.method]

    def dynamics(self, model: nm.Model, batch: float | None = None) -> Dynamics:
        if self.method == DISCRETE:
            return nm.SGD(self.lr, int(batch or model.data / STEPS_PER_EPOCH))
        return nm.GradientFlow() if self.method == FLOW else nm.ContinuumSGD(self.unit)

    @property
    def settings(self) -> dict[str, float]:
        return {DISCRETE: {"lr": self.lr}, CONTINUUM: {"epoch_time": self.unit}}.get(self.method, {})

    @property
    def last_time(self) -> float:
        return math.inf if self.method == FLOW else self.lr * LAST_STEP / 100

    def curve(self, model: nm.Model, times: ArrayLike) -> Curve:
        return nm.solve(model, self.dynamics(model), np.asarray(times) / self.unit, rtol=RTOL)

    def stop(self, model: nm.Model, ensemble: float = 1, batch: float | None = None) -> float:
        return nm.best_stop(model, self.dynamics(model, batch), ensemble).at * self.unit

    def responses(self, size: float, p: ArrayLike) -> Responses:
        return nm.responses(self.square(size), nm.GradientFlow(), p)

    def onset(self, size: float) -> float:
        """r², as K at a vanishing frequency."""
        return float(np.real(self.responses(size, VANISHING_FREQUENCY).K).item())

    def sums(self, size: float) -> tuple[float, float]:
        """S and 𝓑₀, from B₀ and B₂ at a low frequency."""
        p = 1e-24 / self.onset(size)
        at = self.responses(size, p)
        bias = np.real(p * at.B0 * p).item()
        return bias + np.real(at.K * (p / at.R1) ** 2 * at.B2).item(), bias

    def largest(self, lateness: float = 1.0) -> float:
        """The largest even size at which the solver can reach `lateness` times the learning time of mode P."""
        slowest = min(self.last_time / lateness, 1 / SMALLEST_EIGENVALUE)
        return 2 * max(8.0, float(np.floor(min(LARGEST_SIZE, slowest ** (1 / self.spectrum.b)) / 2)))

    def moderate(self, lateness: float = 1.0) -> float:
        """The size for a claim whose limit is not in P."""
        return min(MODERATE_SIZE, self.largest(lateness))

    def sizes(self, lateness: float = 1.0) -> Floats:
        top = self.largest(lateness)
        count = {FLOW: 12, DISCRETE: 8, CONTINUUM: 6}[self.method]
        return 2 * np.round(np.geomspace(min(1e4, top**0.4), top, count) / 2)
