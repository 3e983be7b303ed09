"""What ridge regression on n examples shows of the population that they were drawn from.

With x_i the n eigenvalues of the Gram matrix and the ridge p, the closure of gradient flow at P = n reads

    K = (1/n) Σ 1/(p + x_i)        d = Σ x_i/(p + x_i) = Σ_k λ_k K/(1 + λ_k K)
    test loss = (σ² + Σ_k λ_k w*_k²/(1 + λ_k K)²) · amplification,        amplification = −K'/K²

Everything but the sums over the population's modes k can be measured. The test loss is measured by leaving out each
example in turn, which holds for features that are not Gaussian too.
"""

import math
from dataclasses import dataclass

import numpy as np

from numerics.measured.gram import DataSet
from numerics.validation import Floats

MARGIN = 100  # the ridges reach this far past the eigenvalues, at both ends
RIDGES_PER_E_FOLD = 3
ROUNDING = 1e-7  # of the squared length of a unit vector


@dataclass(frozen=True, eq=False)
class RidgePath:
    """The arrays have one value for each of the descending `ridges`."""

    eigenvalues: Floats
    independent: int  # the number of examples, less those that centring or repeats have tied to the others
    ridges: Floats
    gain: Floats
    learnt: Floats  # d
    amplification: Floats
    loss: Floats  # left out one at a time, without `offset`
    loss_error: Floats
    offset: float  # the labels' squared mean if the features are centred, so that they cannot fit it


def ridge_path(data: DataSet) -> RidgePath:
    data, centred = _without_constant_mode(data)
    x, basis, n = data.eigenvalues, data.basis, data.examples
    # Centring ties the examples together: each is minus the sum of the others. Leaving out the constant direction
    # undoes that, as a free intercept would.
    mean = data.labels.mean(axis=0) * centred
    labels, squares = data.labels - mean, basis**2
    overlaps = basis.T @ labels
    unfitted, outside = labels - basis @ overlaps, 1 - squares.sum(axis=1) - centred / n
    inside = outside < ROUNDING
    unfitted[inside], outside[inside] = 0, 0
    # Too few modes would leave a part of every example outside their span. If most have none, some are repeats.
    independent = x.size if inside.mean() > 0.5 else n - centred

    span = math.log(MARGIN**2 * x[0] / x[-1])
    ridges = np.geomspace(MARGIN * x[0], x[-1] / MARGIN, math.ceil(RIDGES_PER_E_FOLD * span))
    kept = ridges[:, None] / (ridges[:, None] + x)  # the share of each mode that the fit leaves
    losses, errors = np.empty((2, ridges.size))
    for i, share in enumerate(kept):
        residuals = basis @ (share[:, None] * overlaps) + unfitted
        left_out = np.sum(residuals**2, axis=1) / (squares @ share + outside) ** 2
        losses[i], errors[i] = left_out.mean(), left_out.std() / math.sqrt(n)

    first, second = ((np.sum(kept**power, axis=1) + (independent - x.size)) / independent for power in (1, 2))
    learnt = np.sum(x / (ridges[:, None] + x), axis=1)
    return RidgePath(x, independent, ridges, first / ridges, learnt, second / first**2, losses, errors, mean @ mean)


def _without_constant_mode(data: DataSet) -> tuple[DataSet, bool]:
    """The data set, and whether its features are centred. Centring in single precision leaves a faint mode to drop."""
    constant = data.basis.sum(axis=0) ** 2 / data.examples
    if constant.size > 1 and constant[-1] > 1 - ROUNDING and data.eigenvalues[-1] < 1e-3 * data.eigenvalues[-2]:
        return DataSet(data.eigenvalues[:-1], data.basis[:, :-1], data.labels), True
    return data, bool(constant.sum() < ROUNDING)
