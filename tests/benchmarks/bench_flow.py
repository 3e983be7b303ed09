"""Gradient flow with infinitely many modes."""

import numpy as np

import numerics as nm
from numerics.dmft.quadrature import nodes
from tests.benchmarks.unit import Row, in_y


def cost(question, size, *arguments):
    def from_scratch():
        nodes.cache_clear()
        question(nm.Model(nm.PowerLaw(2, 1.5), size, size), nm.GradientFlow(), *arguments)

    return in_y(from_scratch, repeat=3)


def rows():
    times = np.logspace(0, 12, 200)
    usual = cost(nm.solve, 1e3, times)
    yield Row("gradient flow, 200 times over 12 decades", usual, 0.25, "Y")
    yield Row("the same at N = P = 1e30 and 1e40 times later", cost(nm.solve, 1e30, 1e40 * times) / usual, 2, "ratio")
    yield Row("best stop at N = P = 1e24 with 1e14 members", cost(nm.best_stop, 1e24, 1e14), 0.2, "Y")
