"""The simulator and the solvers share no code, so each is the other's witness."""

import itertools
import math
from functools import cache

import numpy as np
import pytest

import numerics as nm
from numerics.problem.sgd import ORDERS

TASK = nm.PowerLaw(2, 1.5)
# The mean-field theory drops terms of order 1/N, 1/P and 1/B. This is their allowance at N, P ≈ 100 and B ≈ 16.
BIAS = 0.02


def table(losses):
    return np.array([losses.test(), losses.test(math.inf), losses.train(), losses.train(math.inf), losses.minibatch()])


def misfit(runs, curve):
    """The largest gap, in units of 3.5 standard errors plus the finite-size bias."""
    return np.max(np.abs(table(runs) - table(curve)) / (3.5 * table(runs.stderr) + BIAS * np.abs(table(curve))))


@pytest.mark.parametrize(
    ("model", "dynamics", "at"),
    [
        (nm.Model(TASK, 64, 128, 0.3), nm.GradientFlow(), [1, 30, 1e3, math.inf]),
        (nm.Model(nm.PowerLaw(1.3, 1.1), 128, 64), nm.GradientFlow(1e-3), [1, 30, math.inf]),
        (nm.Model(TASK, 96, 96, 0.5, shared_noise=False), nm.GradientFlow(), [3, 300, 3000]),
        (nm.Model(TASK, 64, 128, 0.3), nm.SGD(0.3, 32), [1, 3, 4, 50, 10**3, 10**9 + 1]),
        (nm.Model(TASK, 96, 96, 0.3), nm.SGD(0.1, 24, 0.01, 0.6, shared_order=False), [2, 9, 30, 10**6]),
        (
            nm.Model(TASK, 96, 96, 0.3, shared_noise=False),
            nm.SGD(nm.schedules.cosine(0.3, 40, warmup_steps=5), 16, 0.02, 0.3, "reshuffle", shared_order=False),
            [3, 10, 40],
        ),
    ],
)
@pytest.mark.slow
def test_the_simulator_agrees_with_the_dmft(model, dynamics, at):
    assert misfit(nm.simulate(model, dynamics, at, trials=120), nm.solve(model, dynamics, at, rtol=1e-4)) < 1


@pytest.mark.slow
def test_the_bias_falls_with_size():
    def bias(size, trials):
        model, sgd = nm.Model(nm.PowerLaw(4, 1.5), size, size), nm.SGD(0.2, size // 4)  # an easy task has the most
        runs, exact = nm.simulate(model, sgd, 256, trials=trials), nm.solve(model, sgd, 256).test()[0]
        return runs.test()[0] / exact - 1, runs.stderr.test()[0] / exact

    (small, small_error), (large, large_error) = bias(16, 1200), bias(128, 150)
    assert small - abs(large) > 3 * math.hypot(small_error, large_error)
    assert abs(large) < BIAS + 2 * large_error


NOISY, STEPS = nm.Model(nm.PowerLaw(1.5, 0.5, 128), 192, 96, 1.0), [3, 6, 8, 11, 12, 24]


@cache
def predicted(order, shared_order):
    return nm.solve(NOISY, nm.SGD(0.8, 24, order=order, shared_order=shared_order), STEPS)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("shared_order", [True, False])
@pytest.mark.slow
def test_each_order_fits_its_own_theory_and_no_other(order, shared_order):
    runs = nm.simulate(NOISY, nm.SGD(0.8, 24, order=order, shared_order=shared_order), STEPS, trials=250)
    for theory in itertools.product(ORDERS, [True, False]):
        assert (misfit(runs, predicted(*theory)) < 1) == (theory == (order, shared_order)), theory
