"""The task: feature eigenvalues λ_k and target coefficients w*_k."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from numerics.problem.layout import Layout
from numerics.results.display import Sheet, Tabular
from numerics.validation import Floats, count, number, vector

# Of λ, w* and σ. A loss is a product of three of them and its variance the square of that, which has to fit in a float.
LARGEST = 1e40
# Of a and b. At this exponent the second mode is already 1e-301 of the first.
STEEPEST = 1000


@dataclass(frozen=True)
class PowerLaw:
    """λ_k = k^-b and λ_k w*_k² = k^-a for k = 1…modes, equation (22). `modes=None` or inf means infinitely many.

    The exponents may be at most 1000 in size.
    """

    a: float
    b: float
    modes: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "a", number("a", self.a))
        object.__setattr__(self, "b", number("b", self.b, least=0))
        for name, value in (("a", self.a), ("b", self.b)):
            if abs(value) > STEEPEST:
                raise ValueError(
                    f"{name} = {value:g} is past the limit of {STEEPEST} for an exponent, where every mode but one "
                    f"is lost to rounding; use a smaller {name}, or list the modes in a Spectrum"
                )
        if self.modes == math.inf:
            object.__setattr__(self, "modes", None)
        if self.modes is not None:
            object.__setattr__(self, "modes", count("modes", self.modes))
            if -self.a * math.log(self.modes) > math.log(LARGEST):
                raise ValueError(f"a = {self.a:g} puts a power of over {LARGEST:g} in the last mode; use a larger a")
            return
        for name, value, total in (("a", self.a, "the target's power"), ("b", self.b, "the trace")):
            if value <= 1:
                raise ValueError(
                    f"{name} = {value:g} makes {total} diverge over infinitely many modes; "
                    f"use {name} > 1 or a finite number of modes"
                )

    @property
    def layout(self) -> Layout:
        """The modes, in the form that the solvers and the simulator read."""
        return Layout(float(self.modes or math.inf), log_density=self._log_density, scale_free=True)

    def _log_density(self, log_k: Floats) -> Floats:
        return np.outer([1 - self.b, 1 - self.a], log_k)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Spectrum(Tabular):
    """Any finite spectrum: `eigenvalues` are λ_k and `target` is w*_k, so mode k holds λ_k w*_k² of the loss."""

    eigenvalues: Floats
    target: Floats

    def __init__(self, eigenvalues: ArrayLike, target: ArrayLike) -> None:
        object.__setattr__(self, "eigenvalues", vector("eigenvalues", eigenvalues, least=0))
        object.__setattr__(self, "target", vector("target", target))
        if self.eigenvalues.size != self.target.size:
            raise ValueError(
                f"there are {self.eigenvalues.size} eigenvalues but {self.target.size} target coefficients; "
                "give one of each for every mode"
            )
        if not self.eigenvalues.any():
            raise ValueError("every eigenvalue is zero; at least one must be positive")
        if max(self.eigenvalues.max(), np.abs(self.target).max()) > LARGEST:
            raise ValueError(f"eigenvalues and target must be at most {LARGEST:g} in size; rescale them")

    @property
    def modes(self) -> int:
        return self.eigenvalues.size

    @cached_property
    def layout(self) -> Layout:
        """The modes, in the form that the solvers and the simulator read."""
        order = np.argsort(-self.eigenvalues, kind="stable")
        eigenvalues = self.eigenvalues[order]
        return Layout(float(self.modes), eigenvalues, np.sqrt(eigenvalues) * self.target[order])

    def _sheet(self) -> Sheet:
        power = self.eigenvalues * self.target**2
        title = (
            f"{type(self).__name__}: {self.modes} modes, trace {self.eigenvalues.sum():.6g}, power {power.sum():.6g}"
        )
        ranks = np.unique(np.geomspace(1, self.modes, 8).round().astype(int))
        rows = [(float(k), self.eigenvalues[k - 1], self.target[k - 1], power[k - 1]) for k in ranks]
        return Sheet(title, ("mode", "eigenvalue", "target", "power"), rows)
