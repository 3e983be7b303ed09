"""What `responses` returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numerics.results.display import Sheet, Tabular


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Tabular):
    """The responses at the frequency p = iω, and the sums of appendix E at the pair (p, p2). A prime means "at p2".

    `K` is the gain ΘR₁R₃, and `theta` the integrator Θ, which is 1/(p + γ) under gradient flow. With H as below,
    `T1` = Σ λ H H', `T2` = Σ λ² H H', `B0` = Σ λw*² H H' and `B2` = R₁R₁' Σ λ²w*² H H'. `det_G` is the determinant
    of equation (16) in the self sector, for any N and P.
    """

    R1: np.ndarray
    R3: np.ndarray
    K: np.ndarray
    theta: np.ndarray
    det_G: np.ndarray
    T1: np.ndarray
    T2: np.ndarray
    B0: np.ndarray
    B2: np.ndarray

    def H(self, eigenvalue: ArrayLike) -> np.ndarray:
        """Θ/(1 + λK) at p, which is the paper's H_k = 1/(p + γ + λ_k R₁R₃) under gradient flow."""
        return self.theta / (1 + np.asarray(eigenvalue) * self.K)

    def _sheet(self) -> Sheet:
        header = ("theta", "R1", "R3", "K", "det_G")
        columns = np.broadcast_arrays(*(getattr(self, name) for name in header))
        rows = [[f"{value:.6g}" for value in row] for row in zip(*map(np.ravel, columns), strict=True)]
        return Sheet("Responses (a row for each frequency; T1, T2, B0 and B2 are not shown)", header, rows)
