"""A process in the terms that the solvers take."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import numerics as nm
from asymptotics.claims.witnesses.inversion import ClosureInversion
from numerics.problem.linear import LinearDynamics

# Θ is measured here, far below any time constant that a process may have.
LOW_FREQUENCIES = np.array([1e-120, 1e-100])


@dataclass(frozen=True, eq=False)
class Twin:
    """The random feature model that has the same closure as a process. The defaults are the paper's.

    If there is no such model, `inversion` solves the process's own closure, and the rest describes its responses.
    """

    propagator: Callable[[np.ndarray], np.ndarray] | None = None  # Θ(p), if it is not 1/p
    ridge: Callable[[float], float] = float  # 1/Θ(0) at a given weight decay
    decay: str = "gamma"  # its name, or "" if the process fixes its value
    eigenvalue: Callable[[np.ndarray], np.ndarray] | None = None  # λ_k, if it is not a pure power
    width_share: float = 1.0  # the effective N and P, over the process's own
    data_share: float = 1.0
    noise_scale: float = 1.0
    shared_noise: bool = True
    inversion: ClosureInversion | None = None

    @property
    def exists(self) -> bool:
        return self.inversion is None

    @property
    def plain(self) -> bool:
        return self.propagator is None

    @cached_property
    def dynamics(self) -> nm.GradientFlow | LinearDynamics:
        return nm.GradientFlow() if self.propagator is None else LinearDynamics(self.propagator)

    def theta(self, p: float) -> float:
        return 1 / p if self.propagator is None else float(np.real(self.propagator(np.array(p))))

    @cached_property
    def order(self) -> float:
        """α in Θ ~ p^-α, as measured; it is 0 under weight decay."""
        slower, faster = map(self.theta, LOW_FREQUENCIES)
        return round(math.log(slower / faster) / math.log(LOW_FREQUENCIES[1] / LOW_FREQUENCIES[0]), 10)

    def time(self, gain: np.ndarray) -> np.ndarray:
        """The late time u at which Θ(1/u) reaches `gain`, so that modes down to λ = 1/gain have been learned."""
        if self.plain or self.order == 0:
            return gain
        return (gain / self._rate) ** (1 / self.order)

    def gain(self, time: float) -> float:
        """The inverse of `time`."""
        return time if self.plain or self.order == 0 else self._rate * time**self.order

    @cached_property
    def _rate(self) -> float:
        return self.theta(LOW_FREQUENCIES[1]) * LOW_FREQUENCIES[1] ** self.order
