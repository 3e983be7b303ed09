"""The solvers of SGD. Every call gets a new spectrum, so that nothing is remembered from the call before."""

from itertools import count

import numpy as np

import numerics as nm
from tests.benchmarks.unit import Row, in_y, peak_gb, seconds

_calls = count()


def _solver(sgd, at, *, size=1024, modes=None, method="auto"):
    def work():
        spectrum = nm.PowerLaw(2 + 1e-9 * next(_calls), 1.5, modes)
        return nm.solve(nm.Model(spectrum, size, size, 0.1), sgd, at, method=method)

    return work


def rows():
    short = {"sgd": nm.SGD(0.5, 16), "at": np.arange(129), "size": 128, "modes": 256}
    speed_up = seconds(_solver(**short, method="dense")) / seconds(_solver(**short), repeat=5)
    yield Row("SGD, 128 steps, 256 modes, T = 8, against the dense equations", speed_up, 200, "x")

    cosine = nm.SGD(nm.schedules.cosine(0.5, 512), 32, order="reshuffle")
    for name, work, y, gb in (
        ("every step of 4,096, T = 32", _solver(nm.SGD(0.5, 32), np.arange(4097)), 10, 1),
        ("every step of 16,384, T = 1,024", _solver(nm.SGD(0.5, 8), np.arange(16385), size=8192), 200, 2),
        ("60 steps up to 10⁹, T = 32", _solver(nm.SGD(0.5, 32), np.logspace(0, 9, 60)), 10, None),
        ("512 steps, reshuffled, cosine schedule", _solver(cosine, np.arange(513)), 60, 2),
    ):
        yield Row(f"SGD, {name}", in_y(work), y, "Y")
        if gb:
            yield Row(f"SGD, {name}: memory", peak_gb(work), gb, "GB")
