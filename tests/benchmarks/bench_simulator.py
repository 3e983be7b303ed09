"""One simulated run, against the paper's update applied as written. Both draw their own random matrices."""

import numpy as np

import numerics as nm
from tests.benchmarks.unit import Row, seconds
from tests.numerics.simulator.literal import Literal

SIZE, MODES, BATCH, STEPS = 512, 8192, 16, 4096
SGD = nm.SGD(0.2, BATCH)
AT = np.arange(0, STEPS + 1, 64)


def as_written():
    k = np.arange(1.0, MODES + 1)
    literal = Literal(k**-1.5, k**-0.25, SIZE, SIZE, 0.0, 1, np.random.default_rng(0))
    starts = np.arange(STEPS) * BATCH % SIZE
    path = list(literal.descend(0, SGD, [slice(start, start + BATCH) for start in starts]))
    return [literal.test(literal.predictor(0, path[step])) for step in AT]


def simulated():
    return nm.simulate(nm.Model(nm.PowerLaw(2, 1.5, MODES), SIZE, SIZE), SGD, AT, members=1, trials=1).test()


def rows():
    speed_up = seconds(as_written) / seconds(simulated, repeat=3)
    yield Row("one simulated run: N = P = 512, 8,192 modes, B = 16, 4,096 steps", speed_up, 15, "x")
