"""A data set in the eigenbasis of its Gram matrix ΨΨᵀ/n. Nothing is centred or rescaled."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numerics.problem.spectra import LARGEST
from numerics.validation import Floats

MOST_MODES, MOST_ENTRIES, MOST_COLUMNS = 10_000, 10**8, 1000


@dataclass(frozen=True, eq=False)
class DataSet:
    """The positive `eigenvalues`, largest first, and their eigenvectors in the columns of `basis`."""

    eigenvalues: Floats
    basis: Floats  # examples × modes
    labels: Floats  # examples × columns

    def __post_init__(self) -> None:
        if not self.eigenvalues.size:
            raise ValueError("the matrix is zero, so it has no spectrum")

    @property
    def examples(self) -> int:
        return len(self.labels)


def from_features(features: ArrayLike, labels: ArrayLike) -> DataSet:
    matrix, rounding = _checked_matrix("features", features)
    columns = _checked_labels(labels, "features", len(matrix))
    basis, singular, _ = np.linalg.svd(matrix, full_matrices=False)
    kept = singular > rounding * np.linalg.norm(singular)
    return DataSet(singular[kept] ** 2 / len(matrix), basis[:, kept], columns)


def from_kernel(kernel: ArrayLike, labels: ArrayLike) -> DataSet:
    matrix, rounding = _checked_matrix("kernel", kernel)
    columns = _checked_labels(labels, "kernel", len(matrix))
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"kernel must be square, got shape {matrix.shape}; for features use spectrum_from_features")
    if np.abs(matrix - matrix.T).max() > 1e-5 * np.abs(matrix).max():
        raise ValueError("kernel must be symmetric; for features use spectrum_from_features")
    eigenvalues, basis = np.linalg.eigh(matrix)
    if eigenvalues[0] < -1e-5 * eigenvalues[-1]:
        raise ValueError(f"kernel must be positive semi-definite, but has the eigenvalue {eigenvalues[0]:.3g}")
    # A negative eigenvalue shows how large the rounding is.
    kept = eigenvalues > max(rounding * np.linalg.norm(eigenvalues), -2 * eigenvalues[0])
    return DataSet(np.flip(eigenvalues[kept]) / len(matrix), np.flip(basis[:, kept], axis=1).copy(), columns)


def _checked_matrix(name: str, given: ArrayLike) -> tuple[Floats, float]:
    """The matrix, and the share of its norm that is rounding error."""
    matrix = np.asarray(given)
    if matrix.ndim != 2 or matrix.size == 0 or matrix.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be a dense matrix of real numbers with one row an example")
    if min(matrix.shape) > MOST_MODES or matrix.size > MOST_ENTRIES:
        raise ValueError(
            f"{name} has shape {matrix.shape}, and the limits are {MOST_MODES} modes and {MOST_ENTRIES:.0e} entries; "
            "use a random subset of the examples"
        )
    stored = np.finfo(matrix.dtype).eps if matrix.dtype.kind == "f" else 0
    return _finite(name, matrix.astype(float, copy=False)), float(max(stored, max(matrix.shape) * np.finfo(float).eps))


def _checked_labels(labels: ArrayLike, name: str, rows: int) -> Floats:
    try:
        if np.iscomplexobj(labels):
            raise TypeError
        columns = np.atleast_1d(np.asarray(labels, dtype=float))
    except (TypeError, ValueError):
        raise ValueError("labels must be real numbers; give classes as ±1, or as one-hot columns") from None
    if columns.ndim > 2 or columns.size == 0:
        raise ValueError(f"labels must be a list, or a matrix with one row an example; got shape {columns.shape}")
    if len(columns) != rows:
        raise ValueError(f"{name} has {rows} rows but there are {len(columns)} labels; give one label a row")
    if columns.size > min(rows * MOST_COLUMNS, MOST_ENTRIES):
        raise ValueError(
            f"labels has shape {columns.shape}, and the limits are {MOST_COLUMNS} columns and {MOST_ENTRIES:.0e} "
            "entries; use a subset of the columns"
        )
    return _finite("labels", columns.reshape(rows, -1))


def _finite(name: str, values: Floats) -> Floats:
    largest = max(values.max(), -values.min())
    if not np.isfinite(largest):
        raise ValueError(f"{name} holds nan or inf; drop or fill those entries")
    if largest > LARGEST:
        raise ValueError(f"{name} holds {largest:.3g}, which is past the limit of {LARGEST:g}; rescale it")
    return values
