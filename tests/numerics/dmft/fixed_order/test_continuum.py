import math

import numpy as np
import pytest

import numerics as nm
from numerics.dmft.fixed_order import continuum
from tests.numerics.dmft.sgd_problems import assert_meets, assert_within_errors, reference

MODEL = nm.Model(nm.PowerLaw(2, 1.5), 200, 256, 0.2)


def test_reference():
    ((model, dynamics, at, expected, rtol),) = reference("continuum_sgd")
    assert_meets(nm.solve(model, dynamics, at), expected, rtol)


def test_the_first_epoch_has_a_closed_form_at_any_real_time():
    """With M equal modes at infinite width, the loss obeys L' = −(2τ − τ²M/P) L."""
    model, at = nm.Model(nm.Spectrum(np.ones(10), np.ones(10)), math.inf, 40), np.array([0, 0.01, 1 / math.e, 0.999])
    for rtol in (1e-3, 1e-7):
        curve = nm.solve(model, nm.ContinuumSGD(1.5), at, rtol=rtol)
        assert np.all(np.abs(curve.test() - 10 * np.exp(-(3 - 1.5**2 / 4) * at)) <= curve.error.test())
        assert np.all(curve.error.test() <= rtol * curve.test())


@pytest.mark.parametrize("epoch_time", [0.3, 3.0])
def test_error_bounds_the_distance_to_a_tighter_solution(epoch_time):
    at = np.random.default_rng(0).uniform(0, 4, 12)
    loose, tight = (nm.solve(MODEL, nm.ContinuumSGD(epoch_time), at, rtol=rtol) for rtol in (1e-4, 1e-7))
    assert_within_errors(loose, tight)


def test_early_epochs_refine_past_the_longest_period_of_late_ones(monkeypatch):
    model, dynamics = nm.Model(MODEL.spectrum, 16, 16, 0.5), nm.ContinuumSGD(2.0)
    expected = nm.solve(model, dynamics, 5.986).test()
    monkeypatch.setattr(continuum, "LONGEST_PERIOD", 16)
    assert nm.solve(model, dynamics, 5.986).test() == pytest.approx(expected, rel=1e-6)


def test_discrete_sgd_approaches_the_continuum_at_first_order():
    epochs = np.array([0.5, 2.25])
    limit = nm.solve(MODEL, nm.ContinuumSGD(1.0), epochs).sectors
    gaps = [nm.solve(MODEL, nm.SGD(1 / T, 256 // T), epochs * T).sectors - limit for T in (32, 64)]
    np.testing.assert_allclose(np.log2(gaps[0] / gaps[1]), 1, atol=0.05)


def test_the_continuum_approaches_gradient_flow_at_first_order():
    flow = nm.solve(MODEL, nm.GradientFlow(), 64.0, rtol=1e-9).test()
    gaps = [nm.solve(MODEL, nm.ContinuumSGD(tau), 64 / tau, rtol=1e-7).test() - flow for tau in (1 / 16, 1 / 32)]
    assert np.log2(gaps[0] / gaps[1]) == pytest.approx(1, abs=0.05)


def test_late_epochs_grow_as_a_square_root():
    loss = nm.solve(nm.Model(MODEL.spectrum, 1e4, 1e4), nm.ContinuumSGD(), [1e14, 4e14], rtol=1e-4).test()
    assert loss[1] / loss[0] == pytest.approx(2, rel=1e-3)


def test_infinite_data_is_gradient_flow():
    model = nm.Model(MODEL.spectrum, 100, math.inf)
    curve = nm.solve(model, nm.ContinuumSGD(2.0), [1.5])
    assert curve.at.tolist() == [1.5]
    assert curve.test() == pytest.approx(nm.solve(model, nm.GradientFlow(), 3).test())


def test_an_unstable_epoch_time_is_diverged():
    with pytest.raises(nm.Diverged, match="largest stable one"):
        nm.solve(nm.Model(MODEL.spectrum, 4, 4), nm.ContinuumSGD(8.0), 3)


@pytest.mark.parametrize(
    ("epoch_time", "at", "method", "message"),
    [(1e3, 1, "auto", "use SGD"), (1, 1e40, "auto", "use GradientFlow"), (1, 1, "circle", "method must be")],
)
def test_refusals(epoch_time, at, method, message):
    with pytest.raises(ValueError, match=message):
        nm.solve(MODEL, nm.ContinuumSGD(epoch_time), at, method=method)
