"""Correlations and responses of a short run of SGD, as matrices over its steps."""

from dataclasses import dataclass

import numpy as np

from numerics.dmft.tolerance import Tolerance
from numerics.dmft.two_time.march import march
from numerics.problem.dynamics import checked_times
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.results.curve import Curve, ensemble_average
from numerics.validation import Floats, count, number


@dataclass(frozen=True, eq=False)
class TwoTime:
    """Row and column s of each matrix is the state after s updates. `curve` has the losses at those steps.

    `R1` and `R3` are the responses (7) and (8), and `K` = ΘR₃R₁. `sectors` is C₀ in the self and the cross sector.
    """

    sectors: Floats
    R1: Floats
    R3: Floats
    K: Floats
    curve: Curve

    def C0(self, ensemble: float = 1) -> Floats:
        """The correlation of the ensemble's test errors at two steps. Its diagonal is the test loss less σ²."""
        return ensemble_average(self.sectors[0], self.sectors[1], ensemble)

    def H(self, eigenvalue: float) -> Floats:
        """(I + λK)⁻¹, whose row sums are the share of a mode's target that is still unlearnt, on average."""
        from scipy.linalg import solve_triangular

        identity = np.eye(len(self.K))
        return solve_triangular(identity + number("eigenvalue", eigenvalue, least=0) * self.K, identity, lower=True)


def correlation(model: Model, sgd: SGD, steps: int, *, rtol: float = 1e-6) -> TwoTime:
    """C₀, R₁, R₃ and H_k of appendix B.6 over the steps 0…`steps`, for any order and schedule.

    >>> import numerics as nm
    >>> correlation(nm.Model(nm.PowerLaw(2, 1.5), 64, 64), nm.SGD(lr=0.5, batch=8), 16).C0().shape
    (17, 17)
    """
    if not isinstance(sgd, SGD):
        raise ValueError(f"two-time matrices need the discrete steps of SGD(...), got {sgd!r}")
    steps = count("steps", steps, least=0)
    checked_times(model, sgd, steps)
    tolerance = Tolerance.of(model, number("rtol", rtol, above=0))
    found = march(model, sgd, steps, tolerance)
    curve = tolerance.curve(found.losses, found.error, np.arange(steps + 1), "march", "step")
    return TwoTime(found.C0, found.R1, found.R3, found.K, curve)
