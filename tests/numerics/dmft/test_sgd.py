import math

import numpy as np
import pytest
from hypothesis import given, settings

import numerics as nm
from numerics.dmft.compression import fine_rule
from tests.numerics.dmft.sgd_problems import assert_meets, assert_within_errors, problems, reference

MODEL = nm.Model(nm.PowerLaw(2, 1.5), 1024, 1024)


@pytest.mark.parametrize("method", ["auto", "march", "dense"])
@pytest.mark.parametrize("case", list(reference("sgd")))
def test_reference(case, method):
    model, sgd, at, expected, rtol = case
    assert_meets(nm.solve(model, sgd, at, rtol=rtol, method=method), expected, rtol)


@settings(max_examples=12)
@given(problems())
def test_fast_methods_agree_with_the_dense_equations_within_their_errors(problem):
    at = np.arange(23)
    dense = nm.solve(*problem, at, method="dense")
    for method in ("circle", "march"):
        curve = nm.solve(*problem, at, rtol=1e-9, method=method)
        np.testing.assert_allclose(curve.sectors, dense.sectors, rtol=1e-8)
        assert_within_errors(curve, dense)


@settings(max_examples=6)
@given(problems())
def test_error_bounds_the_true_error_at_a_loose_tolerance(problem):
    at = np.arange(131)
    exact = nm.solve(*problem, at, rtol=1e-10, method="march")
    for method in ("circle", "march"):
        assert_within_errors(nm.solve(*problem, at, rtol=1e-4, method=method), exact)


@pytest.mark.parametrize("momentum", [0, 0.97])
@pytest.mark.slow
def test_infinite_width_and_data_is_gradient_descent_on_each_mode(momentum):
    k = np.arange(1.0, 1001)
    left, velocity, expected = np.ones_like(k), 0, []
    for _ in range(300):
        expected.append(k**-1.2 @ left**2)
        velocity = momentum * velocity + k**-0.8 * left
        left = left - 1.5 * velocity
    for spectrum in (nm.PowerLaw(1.2, 0.8, modes=1000), nm.Spectrum(k**-0.8, k**-0.2)):
        model, sgd = nm.Model(spectrum, math.inf, 2**52), nm.SGD(1.5, 2**52, momentum=momentum)
        curve = nm.solve(model, sgd, range(300), rtol=1e-8, method="circle")
        np.testing.assert_allclose(curve.test(), expected, rtol=1e-8)


def test_one_pass_does_not_cost_in_proportion_to_the_data():
    model, sgd = nm.Model(nm.PowerLaw(2, 1.5), 100, 10**12, 0.1), nm.SGD(0.1, 1, shared_order=False)
    assert_within_errors(nm.solve(model, sgd, range(40)), nm.solve(model, sgd, range(40), method="march"))


def test_steps_may_be_unsorted_and_repeat():
    sgd = nm.SGD(0.5, 256)
    curve = nm.solve(MODEL, sgd, [10**6, 0, 7, 10**6])
    assert curve.at.tolist() == [10**6, 0, 7, 10**6]
    np.testing.assert_allclose(curve.test(), [nm.solve(MODEL, sgd, step).test()[0] for step in curve.at], rtol=1e-6)
    assert curve.test()[1] == pytest.approx(math.pi**2 / 6)


def test_a_loss_that_falls_exponentially_to_zero_is_followed_until_it_is_negligible():
    curve = nm.solve(nm.Model(nm.Spectrum([1, 0.5], [1, 1]), 64, 64), nm.SGD(0.5, 16), [0, 500, 10**6])
    assert curve.test()[0] == pytest.approx(1.5)
    assert np.all(curve.test()[1:] <= curve.error.test()[1:] + 1e-30)
    assert curve.error.test()[1:].max() < 1e-10


def test_a_target_of_zero_leaves_only_the_noise():
    model, sgd = nm.Model(nm.Spectrum([1, 0.5, 0], [0, 0, 1]), 8, 8, 1.0), nm.SGD(0.3, 4)
    for method in ("circle", "march"):
        assert_within_errors(nm.solve(model, sgd, [0, 9], method=method), nm.solve(model, sgd, [0, 9], method="dense"))


def test_the_fine_rule_keeps_the_whole_trace_when_it_splits_off_ringing_modes():
    rule = fine_rule(nm.PowerLaw(4, 2), 1.0, 0.99, 1e4)
    np.testing.assert_allclose(rule.trace.eigenvalues[:140], np.arange(1.0, 141) ** -2, rtol=1e-14)
    assert [rule.trace.weights.sum(), rule.target.weights.sum()] == pytest.approx([math.pi**2 / 6, math.pi**4 / 90])


@pytest.mark.parametrize(
    ("data", "sgd", "at", "method", "message"),
    [
        (1024, nm.SGD(0.5, 48, shared_order=False), 10, "auto", "does not divide"),
        (1024, nm.SGD(0.5, 32), 100, "gram", "at most one epoch"),
        (10**9, nm.SGD(0.1, 1), 10**12, "auto", 'order="reshuffle"'),
        (1024, nm.SGD(0.5, 32), 10, "fast", "method must be one of"),
        (1024, nm.SGD(0.5, 32), 10**6, "circle", r'about [\d.]+ hours.*at most \d+ steps.*method="auto"'),
        (2**20, nm.SGD(0.5, 32), 10**9, "auto", r"about [\d.]+ days.*reshuffle.*GradientFlow\(\) at time 5e\+08"),
        (1024, nm.SGD([0.1, 0.3] * 5000, 32, 0.1, 0.5), 10**4, "auto", r"\d+ GB.*reshuffle.*=0.05\) at time 4000"),
        (1024, nm.SGD(0.5, 32), 2000, "dense", r"about \d+ hours"),
        (1024, nm.SGD(0.5, 32, order="resample"), 10, "circle", 'needs order="fixed"'),
    ],
)
def test_refusals_name_the_cost_and_the_remedy(data, sgd, at, method, message):
    with pytest.raises(ValueError, match=message):
        nm.solve(nm.Model(MODEL.spectrum, 1024, data), sgd, at, method=method)


@pytest.mark.parametrize("method", ["circle", "contour", "march"])
def test_a_tolerance_below_rounding_is_not_claimed(method):
    with pytest.raises(nm.NotConverged, match="rtol"):
        nm.solve(MODEL, nm.SGD(0.5, 512), 40, rtol=1e-16, method=method)
