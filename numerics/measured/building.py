"""The spectrum of a data set, whose examples are taken to be the whole population. Nothing is centred or rescaled."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from numerics.problem.spectra import Spectrum
from numerics.results.display import Sheet
from numerics.validation import Floats, vector

MOST_MODES, MOST_ENTRIES = 10_000, 10**8


@dataclass(frozen=True, eq=False, init=False, repr=False)
class MeasuredSpectrum(Spectrum):
    """`noise_std` is the root mean square of the part of the labels that the features cannot express.

    That part belongs to no mode. It acts as label noise, so pass it on: `Model(s, N, P, noise_std=s.noise_std)`.
    `examples` is the number of rows that the spectrum was measured on.
    """

    noise_std: float
    examples: int

    def __init__(self, eigenvalues: ArrayLike, target: ArrayLike, noise_std: float, examples: int) -> None:
        super().__init__(eigenvalues, target)
        object.__setattr__(self, "noise_std", noise_std)
        object.__setattr__(self, "examples", examples)

    def _sheet(self) -> Sheet:
        return replace(super()._sheet(), notes=[f"noise_std = {self.noise_std:.6g}, from {self.examples} examples"])


def spectrum_from_features(features: ArrayLike, labels: ArrayLike) -> MeasuredSpectrum:
    """The eigenvalues of ΨᵀΨ/n for an n × M matrix Ψ, and the least-squares target in their eigenbasis.

    What least squares leaves of the labels is returned as `noise_std`, for `Model`.

    >>> spectrum = spectrum_from_features([[2.0], [2.0]], [1.0, 3.0])
    >>> print(spectrum.eigenvalues.round(9), abs(spectrum.target).round(9), round(spectrum.noise_std, 9))
    [4.] [1.] 1.0
    """
    matrix, values, rounding = _checked("features", features, labels)
    basis, singular, _ = np.linalg.svd(matrix, full_matrices=False)
    kept = singular > rounding * np.linalg.norm(singular)
    return _projected(singular[kept] ** 2, basis[:, kept], values)


def spectrum_from_kernel(kernel: ArrayLike, labels: ArrayLike) -> MeasuredSpectrum:
    """The same from the n × n kernel ΨΨᵀ, not divided by n. A kernel of full rank leaves `noise_std` at zero."""
    matrix, values, rounding = _checked("kernel", kernel, labels)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"kernel must be square, got shape {matrix.shape}; for features use spectrum_from_features")
    if np.abs(matrix - matrix.T).max() > 1e-5 * np.abs(matrix).max():
        raise ValueError("kernel must be symmetric; for features use spectrum_from_features")
    eigenvalues, basis = np.linalg.eigh(matrix)
    if eigenvalues[0] < -1e-5 * eigenvalues[-1]:
        raise ValueError(f"kernel must be positive semi-definite, but has the eigenvalue {eigenvalues[0]:.3g}")
    # A negative eigenvalue shows how large the rounding is.
    kept = eigenvalues > max(rounding * np.linalg.norm(eigenvalues), -2 * eigenvalues[0])
    return _projected(eigenvalues[kept][::-1], basis[:, kept][:, ::-1], values)


def _checked(name: str, given: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats, float]:
    """The matrix, the labels, and the share of the matrix's norm that is rounding error."""
    matrix = np.asarray(given)
    if matrix.ndim != 2 or matrix.size == 0 or matrix.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be a dense matrix of real numbers with one row an example")
    if min(matrix.shape) > MOST_MODES or matrix.size > MOST_ENTRIES:
        raise ValueError(
            f"{name} has shape {matrix.shape}, and the limits are {MOST_MODES} modes and {MOST_ENTRIES:.0e} entries; "
            "use a random subset of the examples"
        )
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} holds nan or inf; drop or fill those entries")
    column = np.asarray(labels)
    values = vector("labels", column[:, 0] if column.shape[1:] == (1,) else column)
    if values.size != len(matrix):
        raise ValueError(f"{name} has {len(matrix)} rows but there are {values.size} labels; give one label a row")
    stored = np.finfo(matrix.dtype).eps if matrix.dtype.kind == "f" else 0
    return np.asarray(matrix, float), values, float(max(stored, max(matrix.shape) * np.finfo(float).eps))


def _projected(kernel_eigenvalues: Floats, basis: Floats, labels: Floats) -> MeasuredSpectrum:
    if not kernel_eigenvalues.size:
        raise ValueError("the matrix is zero, so it has no spectrum")
    overlaps = labels @ basis
    left_over = math.sqrt(np.mean((labels - basis @ overlaps) ** 2))
    target = overlaps / np.sqrt(kernel_eigenvalues)
    return MeasuredSpectrum(kernel_eigenvalues / labels.size, target, left_over, labels.size)
