"""Fitting scaling laws to training logs.

Read `logs` (files to runs), `points`, `laws` and `search`, then `estimation`, which is the entry point. `result`,
`prediction`, `latex` and `figures` are what a fit offers, and `comparison` ranks several laws.
"""

from numerics.fitting.comparison import compare_laws
from numerics.fitting.estimation import fit
from numerics.fitting.logs.reading import read_runs

__all__ = ["compare_laws", "fit", "read_runs"]
