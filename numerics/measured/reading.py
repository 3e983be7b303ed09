"""A spectrum from a file: two arrays or columns, the eigenvalues λ_k and the target w*_k."""

import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from numerics.io.numerals import not_a_number
from numerics.io.tables import MOST_BYTES, read_table
from numerics.problem.spectra import Spectrum

NAMES = {
    "eigenvalues": ("eigenvalues", "eigenvalue", "lambda", "λ"),
    "target": ("target", "targets", "w", "w*", "w_star"),
}


def read_spectrum(path: str | Path) -> Spectrum:
    """Read an .npz or a table with `eigenvalues` and `target`, or an .npy or a bare table with those two columns.

    Nothing is ever unpickled.
    """
    path = Path(path)
    eigenvalues, target = _from_arrays(path) if path.suffix.lower() in (".npy", ".npz") else _from_table(path)
    try:
        return Spectrum(eigenvalues, target)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _from_arrays(path: Path) -> list[Any]:
    try:
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(stored, np.ndarray):
            size = stored.nbytes
        else:
            with stored:
                size = sum(entry.file_size for entry in stored.zip.infolist())
                stored = dict(stored) if size <= MOST_BYTES else {}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile):
        raise ValueError(f"{path} is damaged or holds Python objects; save arrays of numbers with numpy") from None
    if size > MOST_BYTES:
        raise ValueError(f"{path} holds more than {MOST_BYTES // 10**6} MB; keep only the eigenvalues and the target")
    if isinstance(stored, dict):
        return [stored[name] for name in _find(path, stored)]
    if stored.dtype.names:
        return [stored[name] for name in _find(path, stored.dtype.names)]
    if stored.ndim != 2 or stored.shape.count(2) != 1:
        raise ValueError(
            f"{path} has shape {stored.shape}, which does not tell eigenvalues from target; save two columns with "
            "one row a mode, or use numpy.savez(file, eigenvalues=..., target=...)"
        )
    return list(stored if len(stored) == 2 else stored.T)


def _from_table(path: Path) -> list[Any]:
    table = read_table(path)
    names = [0, 1] if list(table) == [0, 1] else _find(path, table)
    for role, name in zip(NAMES, names, strict=True):
        cells = table[name]
        if cells.isna().any():
            raise ValueError(f"{path}, line {cells.isna().idxmax()}: no number under {role}; fill it or drop the row")
        if cells.dtype.kind != "f":
            line = next((line for line, cell in cells.items() if not _is_number(cell)), cells.index[0])
            complaint = not_a_number(cells[line]).removesuffix(" or leave the cell empty")
            raise ValueError(f"{path}, line {line}: {complaint}")
    return [table[name].to_numpy() for name in names]


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _find(path: Path, present: Iterable[Any]) -> list[Any]:
    present, found = list(present), []
    for role, spellings in NAMES.items():
        matches = [name for name in present if str(name).strip().lower() in spellings]
        if len(matches) != 1:
            raise ValueError(f"{path} needs exactly one column or array named {role!r}, and has {present}")
        found += matches
    return found
