"""What the solvers and the simulator ask of a spectrum: some modes listed one by one, and a formula for the rest."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from numerics.validation import Floats


def _nothing() -> Floats:
    return np.empty(0)


def _no_formula(log_k: Floats) -> Floats:
    return np.full((2, log_k.size), -np.inf)


@dataclass(frozen=True)
class Provenance:
    """What the measurement of a spectrum knows about where it holds. `doubts` turns this into warnings."""

    examples: int
    noise_std: float
    population: bool = True  # whether the examples were taken to be the whole population
    heavy_tailed_trace: float | None = None  # takes the place of Σλ in SGD's noise, if the tails are heavy
    doubts: tuple[str, ...] = ()  # about the measurement itself


@dataclass(frozen=True, eq=False)
class Layout:
    """The modes k = 1…`last` of a spectrum, where `last` may be inf.

    The first are listed, largest first, by their `eigenvalues` λ_k and their `signal` √λ_k w*_k. For the others
    `log_density` takes ln k to the two rows ln(k λ_k) and ln(k λ_k w*_k²): the trace and the target's power in a unit
    of ln k. Logarithms reach modes far past the range of floats, where a slow decay still holds a share of the trace.
    The formula's eigenvalues never rise. It takes any real k, and is smooth except just after the modes `breaks`.
    """

    last: float
    eigenvalues: Floats = field(default_factory=_nothing)
    signal: Floats = field(default_factory=_nothing)
    log_density: Callable[[Floats], Floats] = _no_formula
    breaks: Floats = field(default_factory=_nothing)
    scale_free: bool = False  # one power law throughout, so that nothing happens at any particular mode
    provenance: Provenance | None = None

    @property
    def listed(self) -> int:
        return self.eigenvalues.size

    @property
    def rank(self) -> float:
        """The number of modes with λ > 0."""
        return self.last - self.listed + int(np.count_nonzero(self.eigenvalues))

    def leading(self, count: int) -> tuple[Floats, Floats]:
        """The eigenvalues and the signal of the first `count` modes."""
        log_k = np.log(np.arange(self.listed + 1.0, count + 1))
        log_eigenvalues, log_power = self.log_density(log_k) - log_k
        eigenvalues = np.append(self.eigenvalues[:count], np.exp(log_eigenvalues))
        return eigenvalues, np.append(self.signal[:count], np.exp(log_power / 2))

    def log_level(self, count: float) -> float:
        """The logarithm of a level that at least `count` eigenvalues reach; -inf if there is none."""
        if count <= np.count_nonzero(self.eigenvalues):
            return math.log(self.eigenvalues[math.ceil(count) - 1])
        if math.isinf(count) or self.listed + count > self.last:
            return -math.inf
        log_k = math.log(self.listed + count)
        return float(self.log_density(np.array([log_k]))[0, 0]) - log_k


@runtime_checkable
class AnySpectrum(Protocol):
    """A `PowerLaw`, a `Spectrum`, or any other hashable task that can lay out its modes."""

    @property
    def modes(self) -> int | None:
        """How many modes there are; None for infinitely many."""

    @property
    def layout(self) -> Layout:
        """The modes, in the form that the solvers and the simulator read."""

    def __hash__(self) -> int:
        """The solvers keep what they have worked out about a spectrum."""
