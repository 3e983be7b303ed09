"""Fitting scaling laws to training logs."""

from numerics.fitting.comparison import compare_laws
from numerics.fitting.estimation import fit
from numerics.fitting.reading import read_runs

__all__ = ["compare_laws", "fit", "read_runs"]
