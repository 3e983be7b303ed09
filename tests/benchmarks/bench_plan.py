"""The planner with every choice free, the tuner, and the best stop."""

import numerics as nm
from numerics.planning import tune
from tests.benchmarks.unit import Row, in_y


def rows():
    cost = in_y(lambda: nm.plan(nm.PowerLaw(2, 1.5), nm.SGD(0.1, 32), data=1e6))
    yield Row("plan for P = 1e6 under gradient flow", cost, 30, "Y")
    model, recipe = nm.Model(nm.PowerLaw(2, 1.5), 1e5, 50_000, 0.5), nm.SGD.from_torch(0.05, 128, momentum=0.9)
    cost = in_y(lambda: tune(model, recipe, examples=500_000, over=("lr", "weight_decay"), schedule="cosine"))
    yield Row("tune the rate and the decay, P = 50,000, momentum 0.9, 10 epochs of cosine", cost, 120, "Y")
    square = nm.Model(nm.PowerLaw(2, 1.5), 1024, 1024)
    cost = in_y(lambda: nm.best_stop(square, nm.SGD(0.1, 32, order="reshuffle")))
    yield Row("best stop of reshuffled SGD at N = P = 1024", cost, 10, "Y")
