"""Reshuffled and one-pass SGD. Every call gets a new spectrum, so that nothing is remembered from the call before."""

import math
from itertools import count

import numpy as np

import numerics as nm
from tests.benchmarks.unit import Row, in_y, peak_gb, seconds

_calls = count()


def _solver(sgd, at, width, data, *, modes=None, ensemble=1, rtol=1e-6):
    def work():
        model = nm.Model(nm.PowerLaw(2 + 1e-9 * next(_calls), 1.5, modes), width, data, 0.2)
        return nm.solve(model, sgd, at, rtol=rtol).test(ensemble)

    return work


def _plain_loop(steps=10**4, modes=10**4, lr=0.5, batch=32):
    k = np.arange(1.0, modes + 1)
    values, errors = k**-1.5, k**-0.5
    kept, shaken = (1 - lr * values) ** 2, lr**2 * values / batch
    for _ in range(steps):
        errors = kept * errors + shaken * (values @ errors + 0.04)


def rows():
    online = _solver(nm.SGD(0.5, 32), np.arange(10**4 + 1), math.inf, math.inf, modes=10**4)
    cosine = nm.SGD(nm.schedules.cosine(0.5, 200_000), 64, order="reshuffle")
    twenty = (cosine, 10**4 * np.arange(21), 1e6, 640_000)
    recipe = nm.SGD(nm.schedules.cosine(0.1, 39_000), 128, momentum=0.9, order="reshuffle")
    online()  # the libraries are imported late
    yield Row("one pass, against a plain numpy loop", seconds(_plain_loop, 3) / seconds(online, 3), 1, "x")
    for name, work, y in (
        ("one pass, every step of 10⁴, 10⁴ modes, N = ∞", online, 0.3),
        ("one pass, 60 steps up to 10⁹, N = 10⁴", _solver(nm.SGD(0.5, 32), np.logspace(0, 9, 60), 1e4, math.inf), 2),
        ("20 reshuffled epochs of 10⁴ steps, cosine", _solver(*twenty), 8),
        ("the same for an ensemble with a shared order", _solver(*twenty, ensemble=4), 25),
        (
            "100 epochs, P = 50,000, B = 128, momentum 0.9, cosine, rtol 1e-4",
            _solver(recipe, 390 * np.arange(101), 1e4, 50_000, rtol=1e-4),
            60,
        ),
        (
            "reshuffled, T = 10⁶, 60 steps up to 10¹²",
            _solver(nm.SGD(0.5, 32, order="reshuffle"), np.logspace(0, 12, 60), 1e8, 32e6),
            20,
        ),
    ):
        yield Row(name, in_y(work), y, "Y")
        yield Row(f"{name}: memory", peak_gb(work), 1, "GB")
