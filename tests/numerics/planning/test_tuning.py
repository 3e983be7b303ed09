import math
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numerics as nm
from numerics.planning import tune
from numerics.planning.line_search import line_search

TASK = nm.PowerLaw(2, 1.5)


def on_a_grid(model, sgd, examples, shape, rates, batches, decays):
    """The lowest (loss, rate, batch, decay) of every combination, by another algorithm than the one that tune uses."""
    found = []
    for lr, batch, decay in product(rates, batches, decays):
        steps = examples // batch
        run = replace(sgd, lr=shape(lr, steps), batch=batch, weight_decay=decay)
        with suppress(nm.Diverged):
            found.append((nm.solve(model, run, steps, method="march", rtol=1e-4).test()[0], lr, batch, decay))
    return min(found)


@given(st.floats(-3, 3), st.floats(0.05, 5), st.floats(0.2, 3), st.floats(-4, 6))
def test_a_line_search_finds_the_bottom_of_a_lopsided_valley_or_its_cliff(centre, height, skew, cliff):
    def valley(x):
        return height * (math.exp(skew * (x - centre)) / skew - (x - centre)) if x < cliff else math.inf

    found = line_search(valley, -4.5, 0.6, (-5, 5), 1e-4)
    assert valley(found) < valley(min(centre, cliff - 0.005)) + 1e-3


@pytest.mark.parametrize(
    ("model", "sgd", "schedule"),
    [
        (nm.Model(TASK, 16, 16, 0.5), nm.SGD(0.1, 8, order="reshuffle"), "cosine"),
        (nm.Model(nm.PowerLaw(1.5, 2), 32, 16, 0.2), nm.SGD(9.0, 8, momentum=0.5, order="resample"), "linear"),
    ],
)
@pytest.mark.slow
def test_the_rate_and_the_decay_match_a_grid(model, sgd, schedule):
    best = tune(model, sgd, examples=240, over=("lr", "weight_decay"), schedule=schedule)
    shape, rates = getattr(nm.schedules, schedule), np.geomspace(0.1, 1.6, 9)
    loss, lr, _, _ = on_a_grid(model, sgd, 240, shape, rates, [8], [0, 0.005, 0.015, 0.04, 0.1])
    assert 0.98 * loss < best.loss < loss * (1 + 5e-4)
    assert best.lr == pytest.approx(lr, rel=0.5)
    assert best.sgd.lr == pytest.approx(shape(best.lr, 30))
    assert (best.steps, best.edges) == (30, ())
    assert best.loss == pytest.approx(nm.solve(model, best.sgd, 30).test()[0])


def test_the_batch_matches_a_grid_and_its_edge_is_named():
    model, sgd = nm.Model(TASK, 64, 16), nm.SGD(0.1, 8, order="reshuffle")
    best = tune(model, sgd, examples=32, over=("lr", "batch"), schedule="linear")
    grid = np.geomspace(0.15, 2.4, 9), [1, 2, 4, 8, 16], [0]
    loss, _, batch, _ = on_a_grid(model, sgd, 32, nm.schedules.linear, *grid)
    assert 0.97 * loss < best.loss < loss * (1 + 5e-4)
    assert best.sgd.batch == batch
    assert best.edges == (("batch",) if batch in (1, 16) else ())


def test_at_a_fixed_rate_a_batch_that_is_unstable_is_left_behind():
    model, sgd = nm.Model(TASK, 64, 16, 0.3), nm.SGD(1.0, 1)
    best = tune(model, sgd, examples=64, over="batch")
    loss, _, batch, _ = on_a_grid(model, sgd, 64, lambda lr, steps: lr, [1.0], [1, 2, 4, 8, 16], [0])
    assert (best.sgd.lr, best.sgd.batch, best.loss) == (1.0, batch, pytest.approx(loss, rel=1e-4))


def test_a_rate_that_only_stability_holds_back_is_an_edge():
    model = nm.Model(nm.Spectrum([1, 1e-3], [1e-3, 30]), math.inf, 1e6)
    best = tune(model, nm.SGD(0.1, 10**6), examples=1e8, over="lr")
    assert best.edges == ("lr",)
    assert best.lr == pytest.approx(2, rel=0.02)
    assert "lr" in repr(best).splitlines()[-1]


def test_a_schedule_of_ones_own_is_kept_and_scaled():
    model, own = nm.Model(TASK, 32, 16, 0.3), np.repeat([1.0, 0.1], 6)
    best = tune(model, nm.SGD(own, 8), examples=96, over="lr")
    same = tune(model, nm.SGD(1.0, 8), examples=96, over="lr", schedule=lambda lr, steps: lr * own)
    assert best.sgd.lr == pytest.approx(best.lr * own)
    assert best.loss == pytest.approx(same.loss)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"over": ["momentum"]}, "over must"),
        ({"over": []}, "over must"),
        ({"examples": 4}, "one batch"),
        ({"examples": math.inf}, "finite"),
        ({"schedule": "step"}, "schedule must"),
        ({"schedule": np.ones(3)}, "schedule must"),
        ({"warmup": 0.1}, "warmup needs"),
        ({"schedule": "cosine", "warmup": 100}, "share of the run"),
    ],
)
def test_bad_input_names_its_cause(settings, message):
    with pytest.raises(ValueError, match=message):
        tune(nm.Model(TASK, 16, 16), nm.SGD(0.1, 8), **{"examples": 64} | settings)


def test_a_fixed_rate_that_is_unstable_is_refused():
    with pytest.raises(nm.Diverged, match="add it to over"):
        tune(nm.Model(TASK, 16, 16), nm.SGD(5.0, 8), examples=64, over="weight_decay")
