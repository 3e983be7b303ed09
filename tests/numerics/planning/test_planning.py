from dataclasses import replace
from itertools import product
from math import inf

import numpy as np
import pytest

import numerics as nm

TASK, SGD = nm.PowerLaw(2, 1.5), nm.SGD(0.25, 8)
GRID = {"widths": [8, 16, 32, 48, 64, 128], "ensembles": [1, 2, 3, 4, 8], "weight_decays": [0, 0.003, 0.03]}


def brute_force(budgets, flow, last, widths, ensembles, weight_decays, sgd=SGD, **model):
    """The lowest (loss, width, ensemble, steps, weight decay) for each budget, over every step of every run."""
    steps, best = np.arange(1, last + 1), [(inf,)] * len(budgets)
    for width, decay in product(widths, weight_decays):
        dynamics, at = (nm.GradientFlow(decay), sgd.lr * steps) if flow else (replace(sgd, weight_decay=decay), steps)
        curve = nm.solve(nm.Model(TASK, width, **model), dynamics, at)
        for size, (index, budget) in product(ensembles, enumerate(budgets)):
            losses = np.where(size * width * sgd.batch * steps <= budget, curve.test(size), inf)
            best[index] = min(best[index], (losses.min(), width, size, steps[losses.argmin()], decay))
    return best


@pytest.mark.parametrize(("flow", "shared_noise"), [(True, True), (True, False), (False, True)])
@pytest.mark.slow
def test_plan_finds_the_optimum_of_a_brute_force_grid(flow, shared_noise):
    budgets, model = [3e3, 1e5, 4e5, 2e6], {"data": 32, "noise_std": 0.3, "shared_noise": shared_noise}
    found = nm.plan(TASK, SGD, compute=budgets, flow=flow, max_steps=150, **GRID, **model)
    for point, (loss, *choice) in zip(found.frontier, brute_force(budgets, flow, 150, **GRID, **model), strict=True):
        assert [point.width, point.ensemble, point.steps, point.weight_decay] == choice
        assert point.loss == pytest.approx(loss, rel=1e-6)


@pytest.fixture(scope="module")
def free():
    return nm.plan(TASK, SGD, data=32, noise_std=0.3, compute=[1e4, 2e5, 3e6, 1e12])


@pytest.mark.slow
def test_a_free_search_does_at_least_as_well_as_a_fine_grid(free):
    grid = np.geomspace(8, 4000, 28).round(), [1, 2, 3, 5, 10, 20, 50, 100], [0, 1e-3, 3e-3, 1e-2]
    exhaustive = brute_force([1e4, 2e5, 3e6], True, 200, *grid, data=32, noise_std=0.3)
    for point, (loss, *_) in zip(free.frontier, exhaustive, strict=False):
        assert 0.99 * loss < point.loss <= loss * (1 + 1e-5)
        assert point.ensemble * point.width * SGD.batch * point.steps <= point.compute


def test_enough_compute_is_the_least_that_nears_the_floor(free):
    goal = 0.09 + 1.01 * (free.floor - 0.09)
    less = nm.plan(
        TASK, SGD, data=32, noise_std=0.3, compute=[0.85 * free.enough.compute], max_steps=1e4, within=10
    ).best
    assert free.best.loss < free.enough.loss <= goal < less.loss
    assert free.best.loss == pytest.approx(free.floor, rel=1e-5)


def test_one_wide_model_is_preferred_to_an_ensemble_that_only_ties_with_it():
    found = nm.plan(
        nm.PowerLaw(3.5, 1.5), SGD, data=100, weight_decays=0, compute=np.logspace(8, 14, 4), max_steps=1e7, within=10
    )
    assert [point.ensemble for point in found.frontier] == [1] * 4


def test_floor_at_one_width_is_the_infinite_ensemble_s_best():
    found = nm.plan(TASK, SGD, data=100, widths=100, weight_decays=0)
    assert found.floor == pytest.approx(nm.best_stop(nm.Model(TASK, 100, 100), nm.GradientFlow(), inf).loss, rel=2e-4)
    assert found.frontier[-2].compute < found.enough.compute <= found.best.compute
    assert np.all(np.diff([point.loss for point in found.frontier]) < 0)


def test_edges_name_the_limits_that_bind():
    found = nm.plan(TASK, SGD, data=1e4, compute=[2e3, 1e12], widths=[8, 16, 32], ensembles=[1, 2], max_steps=50)
    assert [point.edges for point in found.frontier] == [(), ("width", "ensemble", "steps")]


def test_momentum_speeds_the_flow_up():
    options = {"data": 100, "compute": [1e6], "widths": [50, 200], "weight_decays": 0, "max_steps": 1e4}
    plain, heavy = (nm.plan(TASK, sgd, **options).best for sgd in (nm.SGD(0.2, 8), nm.SGD(0.1, 8, momentum=0.5)))
    assert plain == heavy


@pytest.mark.parametrize(
    ("sgd", "options", "message"),
    [
        (SGD, {"compute": 10}, "one step"),
        (SGD, {"compute": np.nan}, "compute"),
        (SGD, {"data": inf}, "finite"),
        (SGD, {"schedule": "cosine", "flow": False}, "max_steps"),
        (SGD, {"max_steps": 1e308}, "at most"),
        (nm.SGD(0.1, 8, average=0.9), {}, "flow=False"),
        (SGD, {"data": 4}, "batch"),
        (SGD, {"data": 30.5, "flow": False}, "whole number"),
        (SGD, {"widths": np.arange(1, 1000)}, "limit"),
        (SGD, {"ensembles": [0]}, "ensembles"),
        (nm.SGD(0.1, 8, weight_decay=0.1), {}, "weight_decays"),
        (nm.SGD([0.1, 0.2], 8), {}, "constant rate"),
        (nm.GradientFlow(), {}, "SGD"),
    ],
)
def test_bad_input_names_its_cause(sgd, options, message):
    with pytest.raises(ValueError, match=message):
        nm.plan(TASK, sgd, **{"data": 32} | options)


@pytest.mark.parametrize(("lr", "flow"), [(2.5, True), (1.9, False)])
def test_an_unstable_rate_is_refused(lr, flow):
    with pytest.raises(nm.Diverged, match="lower"):
        nm.plan(TASK, nm.SGD(lr, 2), data=8, flow=flow, widths=[8, 16], weight_decays=0)


def test_a_large_data_set_may_need_more_steps_than_an_int64_holds():
    found = nm.plan(nm.PowerLaw(2, 3), SGD, data=1e8, compute=1e40, widths=1e8, ensembles=1, weight_decays=0)
    stop = nm.best_stop(nm.Model(nm.PowerLaw(2, 3), 1e8, 1e8), nm.GradientFlow())
    assert found.best.steps > 2**64
    assert (SGD.lr * found.best.steps, found.best.loss) == pytest.approx((stop.at, stop.loss), rel=0.01)


@pytest.mark.parametrize(("order", "data"), [("reshuffle", 64), ("fixed", inf)])
@pytest.mark.slow
def test_a_plan_in_a_random_order_matches_a_grid_past_any_cap(order, data):
    sgd, model = nm.SGD(0.1, 8, order=order), {"data": data, "noise_std": 0.3}
    grid = {"widths": [32, 128], "ensembles": [1], "weight_decays": [0]}
    best = nm.plan(TASK, sgd, compute=[4e5], flow=False, max_steps=600, within=1, **grid, **model).best
    ((loss, width, _, steps, _),) = brute_force([4e5], False, 600, sgd=sgd, **grid, **model)
    assert (best.width, best.loss) == (width, pytest.approx(loss, rel=2e-5))
    assert 128 < best.steps == pytest.approx(steps, rel=0.03)


def test_a_schedule_spans_each_run():
    options = {"data": 32, "noise_std": 0.5, "widths": 32, "ensembles": 1, "weight_decays": 0, "compute": [1e6]}
    model, lengths = nm.Model(TASK, 32, 32, 0.5), np.arange(10, 61, 5)
    sgd = nm.SGD(0.5, 8, order="resample")
    best = nm.plan(TASK, sgd, schedule="cosine", flow=False, max_steps=100, within=1, **options).best
    losses = [
        nm.solve(model, replace(sgd, lr=nm.schedules.cosine(0.5, s)), s).test()[0] for s in (best.steps, *lengths)
    ]
    assert best.loss == pytest.approx(losses[0])
    assert best.loss < min(losses) * (1 + 1e-3)

    ideal, stop = nm.plan(TASK, sgd, schedule="cosine", **options).best, nm.best_stop(model, nm.GradientFlow())
    assert nm.schedules.cosine(0.5, ideal.steps).sum() == pytest.approx(stop.at, abs=0.25)


def test_one_pass_spends_its_budget_as_the_balance_of_its_two_errors_says():
    found = nm.plan(TASK, SGD, data=inf, compute=[1e8, 1e12], weight_decays=0)
    first, last = found.frontier
    assert np.log10(last.width / first.width) / 4 == pytest.approx(1 / (1 + TASK.b), abs=0.01)
    assert (found.floor, found.enough) == (0, None)
    assert f"<td>{last.width}</td>" in found._repr_html_()
