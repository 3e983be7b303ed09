"""A fit with 200 bootstrap draws, on synthetic runs laid out like the public FineWeb curves: 28 runs, 188 rows."""

from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import numerics as nm
from numerics.io.tables import read_table
from tests.benchmarks.unit import Row, in_y


def fineweb_like(points_per_epoch):
    """Two sizes, seven numbers of epochs and two seeds. The overfitting grows with N, so the law is a little wrong."""
    rng = np.random.default_rng(0)
    parts = []
    for (params, budget), epochs, seed in product([(3e7, 1e8), (5.7e7, 2e8)], (1, 2, 4, 6, 8, 10, 16), (0, 1)):
        data = budget / epochs
        step = np.linspace(1 / points_per_epoch, epochs, epochs * points_per_epoch) * data / 8192
        loss = 1 + 41 * step**-0.6 + 6 * params**0.9 * data**-2.5 * step**2.2
        loss *= np.exp(0.012 * (rng.normal() + rng.normal(size=step.size)))
        parts.append(pd.DataFrame({"step": step, "params": params, "unique_tokens": data, "seed": seed, "loss": loss}))
    return pd.concat(parts)


def rows():
    small, large = fineweb_like(1), fineweb_like(10)
    base = in_y(lambda: nm.fit(small, draws=200), repeat=2)
    yield Row(f"fit, {len(small)} rows, 200 draws", base, 30, "Y")
    yield Row("fit, ten times the rows", in_y(lambda: nm.fit(large, draws=200)) / base, 10, "ratio")
    with TemporaryDirectory() as folder:
        path = Path(folder, "runs.csv")
        fineweb_like(266).to_csv(path, index=False)
        ours, theirs = (in_y(partial(read, path), repeat=3) for read in (read_table, pd.read_csv))
    yield Row("a table of 50,000 rows, over pandas", ours / theirs, 10, "ratio")
