import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

import numerics as nm
from tests.numerics.dmft.sgd_problems import assert_meets, assert_within_errors, problems, reference

ORDERS = ("fixed", "reshuffle", "resample")


@pytest.mark.parametrize("method", ["auto", "dense"])
@pytest.mark.parametrize("case", list(reference("sgd_orders")))
def test_reference(case, method):
    model, sgd, at, expected, rtol = case
    assert_meets(nm.solve(model, sgd, at, rtol=rtol, method=method), expected, rtol)


@settings(max_examples=8)
@given(problems(ORDERS))
def test_marching_agrees_with_the_dense_equations_under_a_schedule(problem):
    model, sgd = problem
    sgd = replace(sgd, lr=nm.schedules.cosine(sgd.lr, 20, warmup_steps=3))
    curve, dense = (nm.solve(model, sgd, range(21), rtol=1e-9, method=method) for method in ("auto", "dense"))
    np.testing.assert_allclose(curve.sectors, dense.sectors, rtol=1e-8)
    assert_within_errors(curve, dense)


def test_marching_agrees_with_the_dense_equations_across_blocks():
    model, sgd = nm.Model(nm.PowerLaw(2, 1.5, 12), 20, 24, 0.2), nm.SGD(0.3, 4, order="reshuffle")
    assert_within_errors(nm.solve(model, sgd, range(71)), nm.solve(model, sgd, range(71), method="dense"))


@pytest.mark.parametrize(("order", "batch", "steps"), [("reshuffle", 4, 15), ("resample", 64, 30)])
def test_orders_that_equal_the_fixed_one_take_the_fast_method(order, batch, steps):
    model, sgd = nm.Model(nm.PowerLaw(2, 1.5), 50, 64, 0.2), nm.SGD(np.full(30, 0.3), batch, order=order)
    curve = nm.solve(model, sgd, range(steps + 1))
    assert curve.method == "circle"
    assert_within_errors(curve, nm.solve(model, sgd, range(steps + 1), method="march"))


def test_a_schedule_may_begin_at_a_rate_that_it_could_not_keep():
    model, sgd = nm.Model(nm.PowerLaw(2, 1.5), 64, 64), nm.SGD([3.0, 3.0, 0.5], 16)
    assert nm.solve(model, sgd, 2).test()[0] == pytest.approx(nm.solve(model, sgd, [2, 3]).test()[0])


def test_a_rate_of_zero_changes_nothing():
    curve = nm.solve(nm.Model(nm.PowerLaw(2, 1.5), 8, 8), nm.SGD([0, 0], 4), range(3))
    np.testing.assert_allclose(curve.sectors, math.pi**2 / 6)


@pytest.mark.parametrize("order", ORDERS)
def test_independent_shuffles_remove_the_noise_of_sgd_and_leave_that_of_the_data(order):
    """After one step at infinite width the three kinds of ensemble have closed forms."""
    k, lr, batch, data, noise = np.arange(1.0, 33), 0.4, 4, 64, 0.5
    model = nm.Model(nm.PowerLaw(2, 1.5, 32), math.inf, data, noise)
    bias, variance = k**-2 @ (1 - lr * k**-1.5) ** 2 + noise**2, lr**2 * np.sum(k**-3) * (np.sum(k**-2) + noise**2)
    init, shuffle = (
        nm.solve(model, nm.SGD(lr, batch, order=order, shared_order=shared), 1).test(math.inf)[0]
        for shared in (True, False)
    )
    assert init == pytest.approx(bias + variance / batch, rel=1e-9)
    assert shuffle == pytest.approx(bias + variance / data, rel=1e-9)


def test_late_in_training_the_data_sets_own_noise_outlives_independent_shuffles():
    model, at = nm.Model(nm.PowerLaw(2, 1.5), 256, 256, 0.5), [24, 10**9]
    init, shuffle = (nm.solve(model, nm.SGD(0.5, 32, shared_order=shared), at) for shared in (True, False))
    own_noise = nm.solve(replace(model, shared_noise=False), nm.SGD(0.5, 32, shared_order=False), at)
    flow = nm.solve(model, nm.GradientFlow(), 0.5 * np.array(at)).test(math.inf)
    np.testing.assert_allclose(shuffle.test(), init.test(), rtol=1e-6)
    assert np.all(shuffle.test(math.inf) < init.test(math.inf))
    # Shuffles bring the infinite ensemble down to full-batch training on this data set, and no further.
    np.testing.assert_allclose(shuffle.test(math.inf), flow, rtol=0.01)
    assert shuffle.test(math.inf)[1] > 1.4 * own_noise.test(math.inf)[1]
