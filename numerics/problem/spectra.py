"""The task: feature eigenvalues λ_k and target coefficients w*_k."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numerics.validation import Floats, count, number, vector

# Of λ, w* and σ. A loss is a product of three of them and its variance the square of that, which has to fit in a float.
LARGEST = 1e40


@dataclass(frozen=True)
class PowerLaw:
    """λ_k = k^-b and λ_k w*_k² = k^-a for k = 1…modes, equation (22). `modes=None` or inf means infinitely many."""

    a: float
    b: float
    modes: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "a", number("a", self.a))
        object.__setattr__(self, "b", number("b", self.b, least=0))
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


@dataclass(frozen=True, eq=False, init=False)
class Spectrum:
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
