import math

import numpy as np
import pytest
from hypothesis import given, settings

import numerics as nm
from numerics.dmft.fixed_order.cycle import Cycle
from numerics.dmft.fixed_order.joined import late
from numerics.dmft.fixed_order.late import Hyperbola, encloses_slow_modes, late_losses
from numerics.dmft.tolerance import Tolerance
from tests.numerics.dmft.sgd_problems import assert_meets, assert_within_errors, problems, reference


def slope(x, y):
    return math.log(y[1] / y[0]) / math.log(x[1] / x[0])


def test_reference():
    ((model, sgd, at, expected, rtol),) = reference("sgd_late")
    curve = nm.solve(model, sgd, at)
    assert curve.method == "contour"
    assert_meets(curve, expected, rtol)


@settings(max_examples=6)
@given(problems().filter(lambda problem: problem[0].data / problem[1].batch < 8))
@pytest.mark.slow
def test_contour_agrees_with_circle(problem):
    at = np.arange(0, 400, 3)
    contour, circle = (nm.solve(*problem, at, rtol=1e-8, method=method) for method in ("contour", "circle"))
    np.testing.assert_allclose(contour.test(4), circle.test(4), rtol=1e-8)
    assert_within_errors(contour, circle)


@pytest.mark.parametrize(("lr", "momentum", "period"), [(0.1, 0.9, 2), (1.85, 0.0, 1)])
def test_the_switch_waits_for_oscillations_to_die(lr, momentum, period):
    model, sgd = nm.Model(nm.PowerLaw(2, 1.5), 4096, 4096), nm.SGD(lr, 4096 // period, momentum=momentum)
    at = np.arange(16 * period, 600, 5)
    exact = nm.solve(model, sgd, at, method="circle")
    too_soon, _ = late_losses(Cycle.of(model, sgd), np.array([16.0]), np.array([0]), Hyperbola(0, 12))
    assert abs(too_soon[0, 0] / exact.test()[0] - 1) > 1e-3
    assert_within_errors(nm.solve(model, sgd, at, method="contour"), exact)


def test_error_covers_the_modes_left_at_the_join_near_the_edge_of_stability():
    model, at = nm.Model(nm.PowerLaw(1.5, 2), math.inf, 6, 0.1), np.arange(500)
    sgd = nm.SGD(0.97 * nm.max_stable_lr(model, nm.SGD(1, 2)), 2)
    exact = nm.solve(model, sgd, at, rtol=1e-9, method="circle")
    assert_within_errors(nm.solve(model, sgd, at, method="contour"), exact)


def test_the_circle_takes_over_where_a_fading_mode_spoils_the_contour():
    model, sgd = nm.Model(nm.PowerLaw(2, 3), 100, 24, 0.5), nm.SGD(1.7177, 8, 0.01, 0.5)
    curve, marched = nm.solve(model, sgd, [76, 10**9]), nm.solve(model, sgd, 76, method="march")
    assert curve.test()[0] == pytest.approx(marched.test()[0], rel=1e-6)


def test_the_join_tests_the_contour_that_later_steps_use():
    """Two close eigenvalues beat near the edge. Only a straighter contour encloses that, and epoch 16 calls for one."""
    rng = np.random.default_rng(106)
    rng.integers(5)
    spectrum = nm.Spectrum(10 ** rng.uniform(-2, 0, 20), rng.normal(size=20))
    model, sgd, at = nm.Model(spectrum, 100, 128, 2.0), nm.SGD(1.6434, 64, 0.01), [128, 260, 400]
    assert_within_errors(*(nm.solve(model, sgd, at, method=method) for method in ("contour", "circle")))


def test_a_mode_that_only_the_first_window_encloses_moves_the_switch():
    model, at = nm.Model(nm.PowerLaw(2, 3), 100, 24, 2.0), np.arange(384, 480)
    sgd = nm.SGD(1.6483, 8, 0.01, 0.5)
    assert_within_errors(*(nm.solve(model, sgd, at, method=method) for method in ("contour", "circle")))


@pytest.mark.slow
def test_an_oscillation_that_outlasts_every_affordable_circle_is_reported():
    model, sgd = nm.Model(nm.PowerLaw(2, 1.5), 1e6, 1e6), nm.SGD(1e-3, 10**6, momentum=0.999)
    with pytest.raises(nm.NotConverged, match="oscillate"):
        nm.solve(model, sgd, 10**9, method="contour")
    # A full batch has another method, and long after the ringing it is gradient flow.
    flow = nm.solve(model, nm.GradientFlow(), 1e9)
    assert nm.solve(model, sgd, 10**9, rtol=1e-4).test() == pytest.approx(flow.test(), rel=1e-4)


def test_slow_oscillations_of_a_wide_model_are_enclosed():
    model, sgd = nm.Model(nm.PowerLaw(6, 1.5), math.inf, 256), nm.SGD(1.0, 16)
    cycle, step = Cycle.of(model, sgd), 16 * 130
    exact = nm.solve(model, sgd, step, rtol=1e-3, method="circle")
    usual, _ = late_losses(cycle, np.array([130.0]), np.array([0]), Hyperbola(1, 12))
    assert not encloses_slow_modes(cycle, Hyperbola(1, 7))
    assert abs(usual[0, 0] - exact.test()[0]) > 10 * exact.error.test()[0]
    assert_within_errors(nm.solve(model, sgd, step, method="contour"), exact)


def test_slow_oscillations_that_no_contour_can_enclose_are_reported():
    cycle = Cycle(nm.Model(nm.PowerLaw(2, 1.5), math.inf, 4096), 128, 1.5)
    with pytest.raises(nm.NotConverged, match="slow modes"):
        late(cycle, np.array([1e6]), np.array([0]), Tolerance(1e-6), 16)


@pytest.mark.parametrize(("a", "b", "width"), [(2, 1.5, 2**20), (6, 1.1, 2**20), (1.1, 4, math.inf), (3, 2, 2**10)])
def test_a_full_batch_tends_to_gradient_flow_without_losing_digits(a, b, width):
    model, at = nm.Model(nm.PowerLaw(a, b), width, 2**20), np.array([1e10, 1e15])
    curve, flow = nm.solve(model, nm.SGD(1.0, 2**20), at), nm.solve(model, nm.GradientFlow(), at)
    np.testing.assert_allclose(curve.sectors[:2], flow.sectors[:2], rtol=1e-8)
    np.testing.assert_allclose(curve.train(), flow.train(), rtol=1e-7, atol=1e-20 * flow.test().max())


@pytest.mark.parametrize(("a", "b"), [(2, 1.5), (3.5, 1.5)])
def test_discrete_sgd_shows_the_growth_exponents(a, b):
    sizes, at = [2**12, 2**14], [10**13, 10**14]
    curves = [nm.solve(nm.Model(nm.PowerLaw(a, b), P, P), nm.SGD(0.5, P // 4), at) for P in sizes]
    assert slope(at, curves[0].test()) == pytest.approx(0.5, abs=0.03)
    assert slope([1, 8], [curves[0].test(E)[1] for E in (1, 8)]) == pytest.approx(-1, abs=0.03)
    assert slope(sizes, [curve.test()[1] for curve in curves]) == pytest.approx(-min(a - 1, b) - b / 2, abs=0.03)


def test_discrete_sgd_shows_the_stopping_exponents_at_a_fixed_batch():
    sizes, batch = [2**12, 2**15], 2**12
    stops = [nm.best_stop(nm.Model(nm.PowerLaw(2, 1.5), P, P), nm.SGD(0.5, batch)).at for P in sizes]
    assert slope(sizes, stops) == pytest.approx(1.5, abs=0.03)
    assert slope(sizes, np.multiply(stops, batch) / sizes) == pytest.approx(0.5, abs=0.03)
