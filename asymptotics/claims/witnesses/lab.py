"""One task under one solver, with times in flow units u, and the sizes and times that this solver can reach.

No window is placed with the exponent under test. Late times are counted by the gain Θ(1/u) that they reach, which
is u under gradient flow, in units of r². Both are measured.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numerics as nm
from asymptotics.claims.witnesses.twin import Twin
from numerics.dmft.flow.closure import FlowClosure
from numerics.problem.dynamics import Dynamics
from numerics.problem.layout import AnySpectrum
from numerics.problem.sgd import LAST_STEP
from numerics.results.curve import Curve, ensemble_average
from numerics.results.responses import Responses
from numerics.validation import Floats

FLOW, DISCRETE, CONTINUUM = "gradient flow", "discrete SGD", "continuum SGD"
# On a regime's boundary a logarithm slows the slope, so sizes go very far.
LARGEST_SIZE = 1e26
MODERATE_SIZE = 1e4
SMALLEST_EIGENVALUE = 1e-110  # squares of frequencies below it would leave the range of a float
LATEST_TIME = 1e200
VANISHING_FREQUENCY = 1e-150
STEPS_PER_EPOCH = 2
RTOL = 1e-5
PAPERS_TWIN = Twin()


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
    """Sizes are the process's own N and P, and `twin` turns them into the solver's. `noise_std` is the solver's."""

    spectrum: AnySpectrum
    noise_std: float
    method: str = FLOW
    twin: Twin = PAPERS_TWIN
    process: object = None
    given: tuple[tuple[str, float], ...] = ()

    @property
    def values(self) -> dict[str, float]:
        """Those of the process's own parameters."""
        return dict(self.given)

    @property
    def name(self) -> str:
        """What a witness under this solver is called."""
        if not self.twin.exists:
            return "inverted closure"
        return self.method if self.twin.plain else "linear dynamics"

    def model(self, width: float, data: float, noise_std: float | None = None) -> nm.Model:
        return self._effective(width * self.twin.width_share, data * self.twin.data_share, noise_std)

    def scaled(self, ratio: float, size: float, noise_std: float | None = None) -> nm.Model:
        """The model with P = `size`, at `ratio` times the threshold's width."""
        data = size * self.twin.data_share
        return self._effective(ratio * data, data, noise_std)

    def square(self, size: float) -> nm.Model:
        return self.scaled(1, size)

    def _effective(self, width: float, data: float, noise_std: float | None) -> nm.Model:
        if math.isinf(data) and self.method != FLOW:
            data = 2.0**52  # SGD needs a finite epoch
        noise_std = self.noise_std if noise_std is None else noise_std
        return nm.Model(self.spectrum, width, data, noise_std, shared_noise=self.twin.shared_noise)

    @cached_property
    def lr(self) -> float:
        """Half the inverse of the trace is stable at every batch size."""
        return float(f"{0.5 / FlowClosure(nm.Model(self.spectrum, 1, 1), 1).trace:.2g}")

    @property
    def unit(self) -> float:
        """The flow time of one unit of the solver's own."""
        return {FLOW: 1.0, DISCRETE: self.lr, CONTINUUM: STEPS_PER_EPOCH * self.lr}[self.method]

    def dynamics(self, model: nm.Model, batch: float | None = None) -> Dynamics:
        if self.method == DISCRETE:
            return nm.SGD(self.lr, int(batch or model.data / STEPS_PER_EPOCH))
        return self.twin.dynamics if self.method == FLOW else nm.ContinuumSGD(self.unit)

    @property
    def settings(self) -> dict[str, float]:
        return {DISCRETE: {"lr": self.lr}, CONTINUUM: {"epoch_time": self.unit}}.get(self.method, {})

    @property
    def last_time(self) -> float:
        return math.inf if self.method == FLOW else self.lr * LAST_STEP / 100

    def scales(self, sizes: dict[str, float]) -> dict[str, float]:
        """α in Θ ~ p^-α, and Θ at the frequency of a measurement, if it has one."""
        return {"α": self.twin.order} | ({"Θ": self.twin.theta(sizes["p"])} if "p" in sizes else {})

    def curve(self, model: nm.Model, times: ArrayLike) -> Curve:
        if self.twin.inversion:
            return self.twin.inversion.curve(model, np.atleast_1d(np.asarray(times, float)), RTOL)
        return nm.solve(model, self.dynamics(model), np.asarray(times) / self.unit, rtol=RTOL)

    def final_losses(self, model: nm.Model, decay: float | None = None) -> Floats:
        """The test losses of one model and of infinitely many, and the train loss. They need Θ at p = 0 alone."""
        ridge = 0.0 if decay is None else float(self.twin.ridge(decay))
        if self.twin.inversion:
            return self.twin.inversion.final(model, ridge)
        return nm.solve(model, nm.GradientFlow(ridge), math.inf, rtol=RTOL).sectors[:3, 0]

    def final(self, model: nm.Model, ensemble: float = 1, decay: float | None = None) -> float:
        own, cross, _ = self.final_losses(model, decay)
        return float(ensemble_average(own, cross, ensemble))

    def lowest(self, model: nm.Model, ensemble: float = 1, batch: float | None = None) -> tuple[float, float]:
        """The time and value of the least test loss."""
        if self.twin.inversion:
            last = 1e14 * _onset(model)
            gains = np.geomspace(1, last, int(math.log10(last)))
            return self.twin.inversion.lowest(model, ensemble, self.twin.time(gains))
        best = nm.best_stop(model, self.dynamics(model, batch), ensemble)
        return best.at * self.unit, best.loss

    def stop(self, model: nm.Model, ensemble: float = 1, batch: float | None = None) -> float:
        return self.lowest(model, ensemble, batch)[0]

    def responses(self, size: float, p: ArrayLike) -> Responses:
        found = nm.responses(self.square(size), self.twin.dynamics, p)
        if self.twin.inversion:
            return replace(found, det_G=self.twin.inversion.det_G(self.square(size), np.asarray(p, float)))
        return found

    def onset(self, size: float) -> float:
        """r², as K at a vanishing frequency."""
        return _onset(self.scaled(1, size, 0))

    def late(self, size: float, lateness: ArrayLike) -> Floats:
        """The times at which the gain is `lateness` times r²."""
        return self.twin.time(self.onset(size) * np.asarray(lateness, float))

    def sums(self, size: float, gain: float | None = None) -> tuple[float, float]:
        """S and 𝓑₀, from B₀ and B₂ of gradient flow at a low frequency, or at the one that has this `gain`."""
        p = 1e-24 / self.onset(size) if gain is None else 1 / gain
        at = nm.responses(self.square(size), nm.GradientFlow(), p)
        bias = np.real(p * at.B0 * p).item()
        return bias + np.real(at.K * (p / at.R1) ** 2 * at.B2).item(), bias

    def largest(self, lateness: float = 1.0) -> float:
        """The largest even size at which the solver can reach `lateness` times the learning time of mode P."""
        reach = 1e-16 * self.twin.gain(LATEST_TIME) if self.twin.order < 1 else math.inf
        slowest = min(self.last_time / lateness, 1 / SMALLEST_EIGENVALUE, reach)
        if isinstance(self.spectrum, nm.PowerLaw):
            mode = slowest ** (1 / self.spectrum.b)
        else:
            assert self.twin.eigenvalue is not None
            modes = np.geomspace(1, LARGEST_SIZE, 105)
            with np.errstate(all="ignore"):
                mode = modes[self.twin.eigenvalue(modes) * slowest >= 1].max(initial=1)
        return 2 * max(8.0, float(np.floor(min(LARGEST_SIZE, mode / max(1, self.twin.data_share)) / 2)))

    def moderate(self, lateness: float = 1.0) -> float:
        """The size for a claim whose limit is not in P."""
        return min(MODERATE_SIZE, self.largest(lateness))

    def sizes(self, lateness: float = 1.0) -> Floats:
        top = self.largest(lateness)
        count = {FLOW: 12, DISCRETE: 8, CONTINUUM: 6}[self.method]
        return 2 * np.round(np.geomspace(min(1e4, top**0.4), top, count) / 2)


@lru_cache(maxsize=1024)
def _onset(model: nm.Model) -> float:
    return float(np.real(nm.responses(model, nm.GradientFlow(), VANISHING_FREQUENCY).K).item())
