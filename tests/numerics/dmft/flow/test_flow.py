import json
from math import gamma, inf
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numerics as nm
from tests.numerics.dmft.flow import flow_mpmath

FLOW = nm.GradientFlow()
TASK = nm.PowerLaw(2, 1.5)


def reference(name):
    document = json.loads((Path(__file__).parents[3] / "reference" / f"{name}.json").read_text())
    for case in document["cases"]:
        given = case["input"]
        spectrum = nm.PowerLaw(given["a"], given["b"], given["modes"])
        model = nm.Model(spectrum, given["width"], given["data"], given["noise"])
        yield model, nm.GradientFlow(given["weight_decay"]), given.get("at"), case["expected"], document["rtol"]


@pytest.mark.parametrize(("model", "flow", "at", "expected", "rtol"), list(reference("gradient_flow")))
def test_reference_curves(model, flow, at, expected, rtol):
    curve = nm.solve(model, flow, at)
    found = [curve.test(), curve.test(inf), curve.train(), curve.minibatch()]
    np.testing.assert_allclose(found, [expected[name] for name in ("test", "cross", "train", "train")], rtol=rtol)


@pytest.mark.parametrize(("model", "flow", "at", "expected", "rtol"), list(reference("ridge_ensembles")))
def test_final_loss_is_that_of_published_ridge_ensembles(model, flow, at, expected, rtol):
    curve = nm.solve(model, flow, [1e9, inf])
    for size, loss in expected.items():
        np.testing.assert_allclose(curve.test(float(size)), loss, rtol=rtol)


@pytest.mark.parametrize(
    ("model", "decay", "time", "precision"),
    [
        (nm.Model(nm.PowerLaw(2, 2), 100, 100), 0, 1e12, {}),
        (nm.Model(nm.PowerLaw(4, 2), 50, 200, 0.3, shared_noise=False), 1e-3, 700, {}),
        (nm.Model(nm.PowerLaw(1.5, 1.25, 12), 30, 20, 0.2), 0, 40, {}),
        (nm.Model(nm.PowerLaw(1.5, 1.25, 6), 6, 6), 0, 1e5, {}),
        (nm.Model(nm.PowerLaw(8, 2), inf, 1e30), 0, 1e14, {"digits": 80, "points": 64}),
        (nm.Model(nm.PowerLaw(8, 2), 1e30, 1e30), 0, 1e70, {"digits": 90}),
    ],
)
@pytest.mark.slow
def test_error_estimate_covers_the_distance_to_high_precision(model, decay, time, precision):
    curve = nm.solve(model, nm.GradientFlow(decay), [time / 7, time], rtol=1e-9)
    exact = flow_mpmath.losses(model, decay, time, **precision)
    assert np.all(np.abs(curve.sectors[:4, 1] - exact) <= curve.error.sectors[:4, 1])
    assert np.all(curve.error.sectors[:4, 1] <= 1e-9 * np.array(exact))


@pytest.mark.parametrize(("a", "b"), [(6, 1.1), (1.1, 4), (2, 1.5)])
def test_infinite_model_keeps_its_relative_accuracy(a, b):
    times, q = np.array([1e40, 1e60]), (a - 1) / b
    curve = nm.solve(nm.Model(nm.PowerLaw(a, b), inf, inf), FLOW, [*times, inf], rtol=1e-11)
    np.testing.assert_allclose(curve.sectors, [[*(gamma(q) / b * (2 * times) ** -q), 0]] * 5, rtol=1e-11)


def test_growth_keeps_its_constant_at_the_latest_times():
    size, time = 1e30, 1e160
    r = 2 * size / np.pi  # at a = b = 2, where Σ λw²/(1 + λr²) = P/r²
    growth = 2 * (2 - np.sqrt(2)) / np.sqrt(np.pi) * size / r**2 * np.sqrt(time) / r
    np.testing.assert_allclose(nm.solve(nm.Model(nm.PowerLaw(2, 2), size, size), FLOW, time).test(), growth, 1e-11)


def test_infinite_model_on_a_measured_spectrum_is_a_sum_of_exponentials():
    rng = np.random.default_rng(0)
    eigenvalues, target, times = np.append(rng.lognormal(-6, 3, 5000), 0), rng.normal(size=5001), np.logspace(-3, 7, 9)
    curve = nm.solve(nm.Model(nm.Spectrum(eigenvalues, target), inf, inf), FLOW, times)
    np.testing.assert_allclose(
        curve.test(), np.exp(-2 * np.outer(times, eigenvalues)) @ (eigenvalues * target**2), 1e-9
    )


@pytest.mark.parametrize("gap", [1e-9, 1e-18])
def test_a_gap_in_the_spectrum_at_the_threshold_is_crossed(gap):
    # With 100 examples of 100 + 50 modes, d = P gives λK = √(2/gap) for the first, and they hold all the power.
    spectrum = nm.Spectrum(np.repeat([1, gap], [100, 50]), np.repeat([1, 0], [100, 50]))
    model = nm.Model(spectrum, inf, 100)
    np.testing.assert_allclose(nm.responses(model, FLOW, 1e-80).K, (2 / gap) ** 0.5, rtol=10 * gap**0.5)
    late, final = nm.solve(model, FLOW, [1e60, inf], rtol=1e-9).test()
    assert late == pytest.approx(final, rel=1e-9, abs=0)


def test_few_modes_end_at_least_squares():
    curve = nm.solve(nm.Model(nm.PowerLaw(2, 1.5, 10), 50, 40, 0.5), FLOW, [1e6, inf])
    np.testing.assert_allclose([curve.test(), curve.train()], [[0.25 / 0.75] * 2, [0.25 * 0.75] * 2], rtol=1e-10)


def test_a_loss_lost_in_rounding_is_zero_within_its_error():
    curve = nm.solve(nm.Model(nm.PowerLaw(2, 1.5, 10), 50, 40), FLOW, [1e5, 1e9])
    assert np.all(curve.test() == 0)
    assert np.all((curve.error.test() > 0) & (curve.error.test() < 1e-12))


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("data", [10, 32, inf])
@pytest.mark.parametrize("width", [10, 32, 100])
def test_final_loss_is_the_late_loss_or_inf_where_it_grows(width, data, noise):
    earlier, late, final = nm.solve(
        nm.Model(nm.PowerLaw(2, 1.5, 32), width, data, noise), FLOW, [1e40, 1e50, inf]
    ).sectors.T
    np.testing.assert_allclose(final, np.where(late > 100 * earlier, inf, late), rtol=1e-9, atol=1e-12)


sizes = st.one_of(st.floats(0, 30).map(lambda decades: 10**decades), st.just(inf))


@given(st.floats(1.01, 6), st.floats(1.01, 4), sizes, sizes, st.booleans(), st.sampled_from([0, 0.5]))
def test_losses_are_ordered_at_any_size(a, b, width, data, square, noise):
    model = nm.Model(nm.PowerLaw(a, b), width, width if square else data, noise)
    curve = nm.solve(model, FLOW, [0, 1e-30, *np.logspace(-3, 160, 9)])
    slack = 2 * curve.error.sectors.max(axis=0)
    np.testing.assert_allclose(curve.sectors[:, :2], float(mpmath.zeta(a)) + noise**2, rtol=1e-12)
    assert np.all(np.diff(curve.train()) <= slack[:-1])
    assert np.all(curve.train(inf) <= curve.train() + slack)
    assert np.all((noise**2 <= curve.test(inf)) & (curve.test(inf) <= curve.test() + slack))


@given(st.integers(0, 1000), st.integers(1, 60), st.integers(1, 60), st.sampled_from([0, 1e-4]))
def test_rescaling_a_rough_spectrum_rescales_time(seed, width, data, decay):
    rng = np.random.default_rng(seed)
    eigenvalues, target, times = rng.lognormal(-3, 3, 40), rng.normal(size=40), np.logspace(9, -2, 7)
    curves = [
        nm.solve(
            nm.Model(nm.Spectrum(c * eigenvalues, target / c**0.5), width, data, 0.1),
            nm.GradientFlow(c * decay),
            times / c,
        )
        for c in (1, 3e7)
    ]
    np.testing.assert_allclose(curves[0].sectors, curves[1].sectors, rtol=1e-8, atol=1e-11)


@pytest.mark.parametrize("shared_noise", [True, False])
def test_every_sector_agrees_with_simulation(shared_noise):
    model, times = nm.Model(nm.PowerLaw(1.5, 1.25, 300), 80, 120, 0.5, shared_noise=shared_noise), [3, 100, 3000]
    flow = nm.GradientFlow(1e-3)
    runs, curve = nm.simulate(model, flow, times, members=2, trials=60, seed=0), nm.solve(model, flow, times)
    for loss in ("test", "train"):
        for size in (1, inf):
            mean, stderr, theory = (getattr(source, loss)(size) for source in (runs, runs.stderr, curve))
            assert np.all(np.abs(mean - theory) <= 3 * stderr + 0.02 * theory)


def test_responses_match_the_paper_s_sums():
    model, p, p2 = nm.Model(nm.PowerLaw(4, 2), 300, 100), -2e-4 + 3e-4j, 1e-5
    found = nm.responses(model, nm.GradientFlow(1e-5), p, p2)
    with mpmath.workdps(30):
        x, y = (flow_mpmath.Frequency(model, 1e-5, mpmath.mpc(each)) for each in (p, p2))
        exact = flow_mpmath.closure(model, x, y)[1] | {"R1": x.R1, "R3": x.R3, "K": x.K}
    for name, value in exact.items():
        np.testing.assert_allclose(getattr(found, name), complex(value), rtol=1e-11, err_msg=name)
    np.testing.assert_allclose(found.H(0.01), 1 / (p + 1e-5 + 0.01 * found.R1 * found.R3))


def test_det_G_survives_the_lowest_frequencies_and_broadcasts():
    p, p2, r = np.array([[1e-160], [1e-120]]), np.array([1e-160, 4e-150, 1e-130]), 2e20 / np.pi
    found = nm.responses(nm.Model(nm.PowerLaw(2, 2), 1e20, 1e20), FLOW, p, p2)
    np.testing.assert_allclose(found.det_G, r / 2 * (np.sqrt(p) + np.sqrt(p2)), rtol=1e-11)
    assert found.R1.shape == (2, 3)
    assert np.isrealobj(found.R1)


def test_a_missed_tolerance_is_an_error():
    with pytest.raises(nm.NotConverged, match="raise rtol"):
        nm.solve(nm.Model(TASK, 100, 100), FLOW, 1e3, rtol=1e-15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: nm.solve(model, FLOW, 1e300), "math.inf"),
        (lambda model: nm.solve(model, FLOW, 1, method="circle"), "method"),
        (lambda model: nm.responses(model, FLOW, -1.0), "branch cut"),
        (lambda model: nm.responses(model, FLOW, 0), "between"),
        (lambda model: nm.responses(model, FLOW, 1, np.nan), "p2"),
        (lambda model: nm.responses(model, FLOW, np.ones((2000, 1)), np.ones(2000)), "limit"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(nm.Model(TASK, 100, 100))
