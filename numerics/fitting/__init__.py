"""Fitting scaling laws to training logs.

Read `logs` (files to runs), `points`, `laws` and `search`, then `estimation`, which is the entry point, and
`diagnosis`, which finds its warnings. `result` is what a fit offers: `refits` evaluates it, `prediction` and `budget`
answer questions with their `doubts`, and `sheets`, `latex` and `figures` show it. `comparison` ranks several laws.
"""

from numerics.fitting.comparison import compare_laws
from numerics.fitting.estimation import fit
from numerics.fitting.logs.reading import read_runs

__all__ = ["compare_laws", "fit", "read_runs"]
