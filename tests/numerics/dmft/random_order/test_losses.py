import json
import math
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import numerics as nm
from numerics.dmft.random_order import losses
from tests.numerics.dmft.random_order.recipes import SCHEDULES, random_problem
from tests.numerics.dmft.sgd_problems import assert_meets, assert_within_errors

REFERENCE = json.loads((Path(__file__).parents[3] / "reference" / "sgd_large.json").read_text())
TASK = nm.PowerLaw(2, 1.5)


@pytest.mark.parametrize("case", REFERENCE["cases"])
def test_reference(case):
    given = dict(case["input"])
    spectrum = nm.PowerLaw(given.pop("a"), given.pop("b"))
    model, at = (
        nm.Model(spectrum, given.pop("width"), float(given.pop("data")), given.pop("noise_std")),
        given.pop("at"),
    )
    if isinstance(given["lr"], dict):
        ((name, arguments),) = given["lr"].items()
        given["lr"] = getattr(nm.schedules, name)(**arguments)
    curve = nm.solve(model, nm.SGD(**given, shared_order=False), at, rtol=REFERENCE["rtol"])
    assert_meets(curve, case["expected"], REFERENCE["rtol"])


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_the_march_in_every_sector_and_within_its_error(seed):
    model, sgd = random_problem(seed, 150, SCHEDULES[seed % len(SCHEDULES)])
    curve = nm.solve(model, sgd, range(151), method="gram")
    marched = nm.solve(model, sgd, range(151), method="march", rtol=1e-9)
    assert_within_errors(curve, marched)
    assert np.abs((curve.sectors - marched.sectors) / marched.test()).max() < 1e-6


@pytest.mark.parametrize("kind", ["cosine", "step-decay", "ragged"])
def test_a_coarse_solution_is_coarse_and_its_error_still_holds(kind):
    sgd = replace(random_problem(0, 200, kind)[1], order="reshuffle")
    model = nm.Model(TASK, 300, 100 * sgd.batch, 0.1)
    sgd = replace(sgd, lr=0.02 * sgd.lr / sgd.lr.max())
    coarse, fine = (nm.solve(model, sgd, [37, 100, 161], rtol=rtol) for rtol in (1e-2, 1e-9))
    assert_within_errors(coarse, fine)
    assert np.abs(coarse.sectors - fine.sectors).max() > 10 * fine.error.sectors.max()


@pytest.mark.parametrize("momentum", [0, 0.7])
def test_panels_of_epochs_agree_with_epochs_taken_one_by_one(momentum, monkeypatch):
    model, at = nm.Model(TASK, 30, 24, 0.2), [2999, 3000, 3601]
    sgd = nm.SGD(0.3 * (1 - momentum), 4, momentum=momentum, order="reshuffle")
    on_panels = nm.solve(model, sgd, at, rtol=1e-5)
    assert on_panels.sectors.min() > 0
    monkeypatch.setattr("numerics.dmft.random_order.epoch_map.PANEL_COST", math.inf)
    assert_within_errors(on_panels, nm.solve(model, sgd, at, rtol=1e-5))


def test_one_pass_is_the_recursion_of_each_mode_far_below_the_initial_loss():
    k, lr, batch = np.arange(1.0, 2001), 0.3, 1000
    values, errors, expected = k**-1.5, k**-4.5, []
    for _ in range(20_001):
        expected.append(values @ errors)
        errors = (1 - lr * values) ** 2 * errors + lr**2 * values * expected[-1] / batch
    curve = nm.solve(nm.Model(nm.PowerLaw(6, 1.5, 2000), math.inf, math.inf), nm.SGD(lr, batch), range(20_001))
    assert expected[-1] < 1e-8
    assert np.all(np.abs(curve.test() - expected) < curve.error.test())


@pytest.mark.parametrize("order", ["reshuffle", "resample"])
def test_a_small_rate_is_gradient_flow_over_a_trillion_steps(order):
    model, steps = nm.Model(TASK, 500, 512, 0.1), np.array([1e9, 1e12])
    sgd = nm.SGD(1e-7, 8, 0.01, 0.5, order, coupled_decay=True)
    flow = nm.solve(model, nm.GradientFlow(0.01), 2e-7 * steps)
    np.testing.assert_allclose(nm.solve(model, sgd, steps, rtol=1e-5).sectors, flow.sectors, rtol=1e-5)


@pytest.mark.parametrize("data", [400, 403])
def test_a_fixed_order_meets_its_first_batch_again_at_the_end_of_one_pass(data):
    model, sgd = nm.Model(TASK, 60, data, 0.3), nm.SGD(nm.schedules.cosine(0.1, 100), 4, momentum=0.5, average=0.5)
    curve = nm.solve(model, sgd, [50, 100])
    assert curve.method == "gram"
    assert_within_errors(curve, nm.solve(model, sgd, [50, 100], method="march"))


@pytest.mark.parametrize("order", ["fixed", "reshuffle", "resample"])
def test_a_short_batch_is_dropped_and_mentioned(order):
    curve = nm.solve(nm.Model(TASK, 50, 100, 0.1), nm.SGD(0.2, 16, order=order), 30)
    assert ["6 steps" in note and "4 examples" in note for note in curve.notes] == [True] * (order != "resample")


@pytest.mark.parametrize("order", ["fixed", "reshuffle", "resample"])
@pytest.mark.slow
def test_a_vast_data_set_is_online_sgd(order):
    vast, online, sgd = nm.Model(TASK, 50, 1e30, 0.1), nm.Model(TASK, 50, math.inf, 0.1), nm.SGD(0.2, 16, order=order)
    for at in (10, 10**6):
        assert_within_errors(nm.solve(vast, sgd, at, rtol=1e-4), nm.solve(online, sgd, at, rtol=1e-4))
    assert nm.max_stable_lr(vast, sgd) == nm.max_stable_lr(online, sgd)


def test_examples_that_a_fixed_order_never_uses_are_test_examples():
    whole, used = (nm.solve(nm.Model(TASK, 50, data, 0.1), nm.SGD(0.2, 16), 30) for data in (100, 96))
    assert whole.test(3) == pytest.approx(used.test(3))
    assert whole.train(3) == pytest.approx(0.96 * used.train(3) + 0.04 * used.test(3))


def test_the_cross_sector_waits_until_an_ensemble_is_asked_for(monkeypatch):
    sectors, run = [], losses.Run
    monkeypatch.setattr(losses, "Run", lambda *given, cross: sectors.append(cross) or run(*given, cross=cross))
    curve = nm.solve(nm.Model(TASK, 100, math.inf), nm.SGD(0.3, 8), 5000)
    copy = pickle.loads(pickle.dumps(curve))
    assert repr(curve) and curve.error.train() > 0 and not any(sectors)
    assert curve.test(4) < curve.test() and any(sectors)
    assert copy.test(4) == curve.test(4)


def test_rounded_rates_are_still_a_smooth_schedule():
    model, rates = nm.Model(TASK, 1e4, 8 * 5000, 0.1), nm.schedules.cosine(0.3, 5000)
    exact, rounded = (
        nm.solve(model, nm.SGD(lr, 8, order="reshuffle"), 5000, rtol=1e-4) for lr in (rates, rates.astype(np.float32))
    )
    assert rounded.test() == pytest.approx(exact.test(), rel=1e-6)


def test_a_long_ragged_epoch_is_refused_with_the_cause():
    rates = np.random.default_rng(0).uniform(0.1, 0.3, 10_000)
    with pytest.raises(ValueError, match=r"ragged.*resample"):
        nm.solve(nm.Model(TASK, 100, 8 * 5000), nm.SGD(rates, 8, order="reshuffle"), 10_000)
