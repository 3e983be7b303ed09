"""The planner with every choice free."""

import numerics as nm
from tests.benchmarks.unit import Row, in_y


def rows():
    cost = in_y(lambda: nm.plan(nm.PowerLaw(2, 1.5), nm.SGD(0.1, 32), data=1e6))
    yield Row("plan for P = 1e6 under gradient flow", cost, 30, "Y")
