"""The speed unit Y, and the row that every benchmark yields."""

import time
import tracemalloc
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft


@dataclass
class Row:
    name: str
    value: float
    target: float
    unit: str  # "Y" and "GB" are ceilings; "x" is a floor on a speed-up; "ratio" is a ceiling on a slow-down

    @property
    def met(self):
        return self.value >= self.target if self.unit == "x" else self.value <= self.target


def seconds(work, repeat=1):
    """The best wall time of `repeat` calls."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@cache
def y_seconds():
    array = np.ones((4096, 4096), complex)
    return seconds(lambda: scipy.fft.fft2(array, workers=1), repeat=3)


def in_y(work, repeat=1):
    return seconds(work, repeat) / y_seconds()


def peak_gb(work):
    """The most memory that one call allocates."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e9
