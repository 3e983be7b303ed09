import math
from dataclasses import replace

import numpy as np
import pytest

import numerics as nm
from numerics.dmft.stable_rates import mean_field_limit

TASK = nm.PowerLaw(2, 1.5, 1000)
ONLINE = nm.Model(TASK, math.inf, math.inf, 0.3)


def exact_one_pass(lr, batch, steps):
    k = np.arange(1.0, 1001)
    values, errors = k**-1.5, k**-0.5
    for _ in range(steps):
        errors = ((1 - lr * values) ** 2 + (lr * values) ** 2 / batch) * errors + lr**2 * values * (
            values @ errors + 0.09
        ) / batch
    return values @ errors + 0.09


@pytest.mark.parametrize(("batch", "exact"), [(1, 0.528), (8, 1.567)])
def test_the_largest_rate_is_the_exact_one_at_small_batches(batch, exact):
    assert nm.max_stable_lr(ONLINE, nm.SGD(1, batch)) == pytest.approx(exact, abs=1e-3)
    loads = mean_field_limit(ONLINE, nm.SGD(1, batch)) * np.arange(1.0, 1001) ** -1.5
    assert np.sum(loads / (2 - loads)) == pytest.approx(batch, rel=2e-3)


@pytest.mark.parametrize("data", [1024, math.inf])
def test_a_rate_that_only_the_theory_can_bear_is_flagged(data):
    curve = nm.solve(replace(ONLINE, data=data), nm.SGD(1.6, 8), 128)
    assert exact_one_pass(1.6, 8, 128) > 1000 * curve.test()[0]
    assert ["unstable" in warning for warning in curve.warnings] == [True]


@pytest.mark.parametrize(
    ("lr", "batch", "steps"), [(1.5, 8, 128), (1, 8, 128), (0.9, 8, 128), (0.25, 1, 5), (0.25, 1, 300), (0.25, 32, 5)]
)
def test_the_warning_gives_the_size_of_the_dropped_term(lr, batch, steps):
    curve = nm.solve(ONLINE, nm.SGD(lr, batch), steps)
    share = exact_one_pass(lr, batch, steps) / curve.test()[0] - 1
    stated = [float(warning.split("about ")[1].split("%")[0]) / 100 for warning in curve.warnings]
    assert stated == pytest.approx([share] * int(share > 0.02), rel=0.03)


@pytest.mark.parametrize("share", [1.02, 1.5])
@pytest.mark.parametrize("scheduled", [False, True])
@pytest.mark.parametrize(
    ("data", "sgd"),
    [
        (math.inf, nm.SGD(1, 2)),
        (math.inf, nm.SGD(1, 10**6)),
        (256, nm.SGD(1, 4, momentum=0.8, order="resample")),
        (32, nm.SGD(1, 4, order="reshuffle")),
        (40_000, nm.SGD(1, 4, order="reshuffle")),
    ],
)
@pytest.mark.slow
def test_an_unstable_rate_is_diverged_however_long_the_panels(data, sgd, scheduled, share):
    model = nm.Model(nm.PowerLaw(2, 1.5, 30), 100, data, 0.1)
    rate = share * mean_field_limit(model, sgd)
    with pytest.raises(nm.Diverged):
        nm.solve(model, replace(sgd, lr=np.full(100_000, rate) if scheduled else rate), 100_000)


@pytest.mark.parametrize("order", ["fixed", "reshuffle", "resample"])
def test_absurd_rates_end_at_once(order):
    model = nm.Model(TASK, 64, 64)
    for lr, decay in ((1e300, 0), (0.1, 1e40)):
        with pytest.raises(nm.Diverged, match="lower lr"):
            nm.solve(model, nm.SGD(lr, 8, decay, order=order), 10**5)
    for lr, decay in ((1e-200, 0), (1e-45, 1e40)):
        curve = nm.solve(model, nm.SGD(lr, 8, decay, order=order), [0, 10**5])
        assert curve.test()[1] == pytest.approx(curve.test()[0])


def test_a_pytorch_recipe_is_told_its_limit_in_its_own_units():
    with pytest.raises(nm.Diverged, match=r"as PyTorch counts, 0\.9 and 0\.78\)"):
        nm.solve(ONLINE, nm.SGD.from_torch(0.9, 8, average=0.5), 10**5)
