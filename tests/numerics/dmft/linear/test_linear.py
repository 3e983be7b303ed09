"""Linear dynamics against closed forms, gradient flow, SGD at a small rate and a direct double inversion."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import gamma

import numerics as nm
from numerics.problem.linear import LinearDynamics
from tests.numerics.linear_cases import delay, fractional, inertia, rational, resonance

TASK = nm.PowerLaw(2, 1.5)
FEW = nm.Spectrum([1, 0.45, 0.1, 0.021, 1e-3], [1, -1, 2, 1, 5])
UNLIMITED = nm.Model(FEW, math.inf, math.inf)
SQUARE = nm.Model(TASK, 100, 100, 0.3)


def exact_loss(case, times):
    """With no limit of width or data, each mode is learnt on its own."""
    return case.table(FEW.eigenvalues, times) ** 2 @ (FEW.eigenvalues * FEW.target**2)


def assert_within_error(curve, expected):
    assert np.all(np.abs(curve.test() - expected) <= curve.error.test() + 1e-13 * expected)
    assert_allclose(curve.test(), expected, rtol=1e-8, atol=1e-11)


@pytest.mark.parametrize(
    ("case", "last"),
    [
        (inertia(100), 3e4),
        (inertia(10, decay=0.01), 1e4),
        (rational([1.0], [0.5, 1.5, 1, 0]), 1e3),  # inertia on averaged gradients
        (rational([-0.5, 1], [0.25, 1, 0]), 1e3),  # starts off the wrong way, and Θ(1/u) = 0 at u = 0.5
        (resonance(1e-3, 0.02), 3e3),  # too weak for any grid to notice
        (delay(0.5), 100),
        (delay(1.5), 200),  # within 5% of instability
        (fractional(0.5), 10),
        (fractional(1.5), 100),
    ],
)
def test_separate_modes_follow_their_closed_form(case, last):
    times = np.array([0, 1e-3, 0.5, 1, 1.5, 1.501, 3, *np.geomspace(10, last, 6)])  # some on and beside a delay's kinks
    assert_within_error(nm.solve(UNLIMITED, case.dynamics, times), exact_loss(case, times))


@settings(max_examples=12)
@given(st.floats(-2, 1.5), st.floats(-2, 0), st.floats(-4, 0), st.floats(-1, 3.5))
def test_the_error_bounds_the_truth_for_any_damped_third_order_rule(mass, lag, decay, time):
    mass, lag, decay, times = 10**mass, 10**lag, 10**decay, 10**time * np.array([0.37, 1, 2.9])
    denominator = np.polymul([mass, 1, decay], [lag, 1])
    case = rational([1.0], denominator)
    growth = max(np.roots(np.polyadd(denominator, [x])).real.max() for x in np.linspace(0, 1, 50))
    if growth > 0:
        with pytest.raises(nm.Diverged):
            nm.solve(UNLIMITED, case.dynamics, times)
    elif growth < -1e-5:
        assert_within_error(nm.solve(UNLIMITED, case.dynamics, times), exact_loss(case, times))


@pytest.mark.parametrize("decay", [0, 1e-3])
@pytest.mark.parametrize(
    "model", [SQUARE, nm.Model(TASK, 1e26, 1e26), nm.Model(nm.PowerLaw(1.2, 3), 50, 400, 0.5, shared_noise=False)]
)
def test_one_over_p_is_gradient_flow(model, decay):
    dynamics, flow = LinearDynamics(lambda p: 1 / (p + decay)), nm.GradientFlow(decay)
    times = [0, 0.1, 30, 1e4, 1e12, 1e60, math.inf]
    assert_allclose(nm.solve(model, dynamics, times).sectors, nm.solve(model, flow, times).sectors, rtol=1e-10)
    found, expected = (nm.best_stop(model, each, 3) for each in (dynamics, flow))
    assert_allclose([found.at, found.loss], [expected.at, expected.loss], rtol=1e-8)
    found, expected = (nm.responses(model, each, [1e-150, 0.3], 2 + 1j) for each in (dynamics, flow))
    for name in ("R1", "K", "theta", "det_G", "B2"):
        assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-10)


@pytest.mark.parametrize("model", [SQUARE, nm.Model(TASK, 30, 90, 0.5, shared_noise=False), nm.Model(TASK, 90, 30)])
def test_a_short_delay_begins_as_gradient_flow_that_starts_late(model):
    """These times lie within the ringing, so this checks its weights in every sector."""
    lag = 1e-4
    found = nm.solve(model, delay(lag).dynamics, lag * np.array([0.5, 2, 5]), rtol=1e-9)
    expected = nm.solve(model, nm.GradientFlow(), lag * np.array([0, 1, 4]))
    start = expected.sectors[:, :1]
    assert_allclose(found.sectors - start, expected.sectors - start, rtol=3 * lag, atol=1e-10)


@pytest.mark.parametrize("model", [nm.Model(TASK, 64, 64, 0.3), nm.Model(TASK, 32, 96, 0.5, shared_noise=False)])
def test_inertia_is_momentum_as_the_rate_shrinks(model):
    """A step of the flow's time h has β = exp(−h/m) and η = h(1 − β). The gap is linear in h, and extrapolates to 0."""
    mass, decay, times = 8.0, 0.002, np.array([2, 12, 32])

    def descent(h):
        beta = math.exp(-h / mass)
        sgd = nm.SGD(h * (1 - beta), int(model.data), decay / (1 - beta), beta)
        return nm.solve(model, sgd, times / h, method="circle").sectors

    limit = nm.solve(model, LinearDynamics(lambda p: 1 / ((p + decay) * (1 + mass * p))), times).sectors
    coarse, middle, fine = map(descent, (1 / 2, 1 / 4, 1 / 8))
    assert_allclose(np.abs(coarse - limit).max() / np.abs(fine - limit).max(), 4, rtol=0.1)
    assert_allclose((8 * fine - 6 * middle + coarse) / 3, limit, rtol=2e-4)


@pytest.mark.parametrize("order", [0.3, 1.5])
def test_a_fractional_derivative_keeps_its_power_law_to_any_time(order):
    """The loss tends to ∫ x^(q − 1) E(−x)² dx/b · u^(−αq), and the integral is of order one."""
    model, times = nm.Model(TASK, math.inf, math.inf), np.array([1e60, 1e100])
    losses = nm.solve(model, fractional(order).dynamics, times).test()
    assert losses[1] / losses[0] == pytest.approx(1e40 ** (-order / 1.5), rel=1e-9)


@pytest.mark.parametrize("order", [0.5, 1.4])
def test_a_fractional_derivative_leaves_a_fast_mode_its_algebraic_tail(order):
    loss = nm.solve(nm.Model(nm.Spectrum([2.0], [1.0]), math.inf, math.inf), fractional(order).dynamics, 1e20).test()
    assert loss[0] == pytest.approx(2 * (2 * 1e20**order * gamma(1 - order)) ** -2, rel=1e-8)


@pytest.mark.parametrize(
    "propagator", [lambda p: 1 / (p**0.1 + 0.01), lambda p: np.exp(-p / 4) / (p + 0.01), lambda p: 1 / (p**1.5 + 0.01)]
)
def test_the_final_loss_is_that_of_the_same_weight_decay(propagator):
    expected = nm.solve(SQUARE, nm.GradientFlow(0.01), math.inf).sectors
    assert_allclose(nm.solve(SQUARE, LinearDynamics(propagator), [1e200, math.inf]).sectors, np.tile(expected, 2))


@pytest.mark.parametrize(
    ("model", "case", "ensemble"),
    [
        (nm.Model(TASK, 12, 12, 0.5), inertia(12), 1),  # the best of many dips
        (nm.Model(TASK, 300, 300), inertia(3), 4),  # long after the ringing
        (nm.Model(TASK, math.inf, math.inf), inertia(10, decay=0.2), 1),  # swinging past the final weights helps
        (nm.Model(TASK, 40, 40, 1.0), delay(0.7), 1),
        (nm.Model(TASK, 40, 40, 0.5), fractional(1.4), 2),
    ],
)
def test_no_time_beats_the_best_stop(model, case, ensemble):
    stop = nm.best_stop(model, case.dynamics, ensemble)
    times = np.append(np.geomspace(1.5, 2e4, 120), stop.at * np.array([0.999, 1.001, 1]))
    losses = nm.solve(model, case.dynamics, times).test(ensemble)
    assert losses[-1] == pytest.approx(stop.loss, rel=1e-6)
    assert losses.argmin() == times.size - 1


def test_a_loss_that_rings_down_to_zero_has_no_best_stop():
    stop = nm.best_stop(nm.Model(FEW, 50, 50), inertia(5).dynamics)
    assert (stop.at, stop.loss) == (math.inf, 0)


@pytest.mark.parametrize(
    "question", [lambda *given: nm.solve(*given, 1), nm.best_stop, lambda *given: nm.responses(*given, 1)]
)
def test_stability_is_judged_at_the_top_of_the_gram_spectrum(question):
    """A flat spectrum of P/4 modes ends at the Marchenko–Pastur edge, (1 + 1/2)², and a delay bears π/2τ."""
    model, critical = nm.Model(nm.PowerLaw(0, 0, modes=100), math.inf, 400), math.pi / 2 / 2.25
    with pytest.raises(nm.Diverged, match=r"above 2\.228.* is 2\.25"):
        question(model, delay(1.01 * critical).dynamics)
    assert nm.solve(model, delay(0.97 * critical).dynamics, 1e5).test()[0] < 1e-9


def test_too_much_ringing_is_declined_only_while_it_lasts():
    dynamics = inertia(1e5).dynamics
    with pytest.raises(nm.NotConverged, match="swing too many times"):
        nm.solve(SQUARE, dynamics, 1e6)
    assert_allclose(nm.solve(SQUARE, dynamics, 1e15).sectors, nm.solve(SQUARE, nm.GradientFlow(), 1e15).sectors)


def test_a_propagator_that_rounds_to_zero_is_declined_at_those_times():
    dynamics = LinearDynamics(lambda p: (1 - np.exp(-p)) / p**2)
    assert nm.solve(SQUARE, dynamics, 1e6).test() == pytest.approx(nm.solve(SQUARE, nm.GradientFlow(), 1e6).test())
    with pytest.raises(nm.NotConverged):
        nm.solve(SQUARE, dynamics, 1e20)
