"""Linear dynamics, beside gradient flow."""

import numpy as np

import numerics as nm
from tests.benchmarks.unit import Row, in_y

MODEL = nm.Model(nm.PowerLaw(2, 1.5), 1e8, 1e8)
INERTIA = nm.LinearDynamics(lambda p: 1 / (p + 10 * p * p))
DELAY = nm.LinearDynamics(lambda p: np.exp(-p) / p)


def cost(question, dynamics, *arguments):
    """The best of three, so with the propagator's roots already found."""
    return in_y(lambda: question(MODEL, dynamics, *arguments), repeat=3)


def rows():
    late, whole = np.logspace(6, 24, 200), np.logspace(-1, 12, 200)
    flow = nm.GradientFlow()
    ratio = cost(nm.solve, INERTIA, late) / cost(nm.solve, flow, late)
    yield Row("inertia after its ringing, over gradient flow", ratio, 2, "ratio")
    yield Row(
        "a delay's best stop, over gradient flow's", cost(nm.best_stop, DELAY) / cost(nm.best_stop, flow), 3, "ratio"
    )
    yield Row("inertia 10, 200 times over 13 decades", cost(nm.solve, INERTIA, whole), 1, "Y")
    yield Row("a delay, the same times", cost(nm.solve, DELAY, whole), 1, "Y")
