from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numerics as nm

FLOW = nm.GradientFlow()
TASK = nm.PowerLaw(2, 1.5)


@given(
    st.floats(1.1, 6),
    st.floats(1.1, 4),
    st.floats(1, 5),
    st.sampled_from([0.3, 0.95, 1, 1, 2, inf]),
    st.sampled_from([0, 0, 0.01, 1]),
    st.sampled_from([0, 0, 1e-6]),
    st.sampled_from([1, 30, inf]),
)
@pytest.mark.slow
def test_no_time_beats_the_best_stop(a, b, decades, ratio, noise, decay, ensemble):
    model, flow = nm.Model(nm.PowerLaw(a, b), ratio * 10**decades, 10**decades, noise), nm.GradientFlow(decay)
    stop = nm.best_stop(model, flow, ensemble)
    losses = nm.solve(model, flow, [stop.at, inf, *np.logspace(-1, b * decades + 6, 300)]).test(ensemble)
    assert stop.loss == pytest.approx(losses[0], rel=1e-9, abs=0)
    assert stop.loss <= losses.min() * (1 + 1e-9)


@pytest.mark.parametrize(("slow_power", "earliest", "latest"), [(0.01, 1, 1e3), (1.0, 1e5, 1e9)])
def test_the_lower_of_two_minima_wins(slow_power, earliest, latest):
    eigenvalues = np.repeat([1.0, 1e-3, 1e-6, 1e-10], [5, 20, 20, 40])
    power = np.repeat([0.2, 0, slow_power / 20, 0], [5, 20, 20, 40])
    model = nm.Model(nm.Spectrum(eigenvalues, np.sqrt(power / eigenvalues)), inf, 100, 0.5)
    assert earliest < nm.best_stop(model, FLOW).at < latest


@pytest.mark.parametrize(("a", "b", "slope"), [(2, 1.5, 1), (2, 2, 2 / 3), (1.5, 2, 0)])
def test_very_shallow_minima_are_located(a, b, slope):
    model = nm.Model(nm.PowerLaw(a, b), 1e24, 1e24)
    first, second = (nm.best_stop(model, FLOW, ensemble).at for ensemble in (1e13, 1e14))
    assert np.log10(second / first) == pytest.approx(slope, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "ensemble"),
    [
        (nm.Model(TASK, 1e24, 1e24), inf),
        (nm.Model(nm.PowerLaw(2, 2), 1e24, 1e24), inf),
        (nm.Model(TASK, 100, inf, 0.5), 1),
        (nm.Model(TASK, inf, 100), 1),
        (nm.Model(TASK, inf, inf), 1),
        (nm.Model(nm.PowerLaw(2, 1.5, 10), 100, 100), 1),
    ],
)
def test_rounding_is_never_taken_for_a_minimum(model, ensemble):
    stop = nm.best_stop(model, FLOW, ensemble)
    assert (stop.at, stop.loss) == (inf, nm.solve(model, FLOW, inf).test(ensemble)[0])


def test_pure_noise_is_best_left_unlearnt():
    stop = nm.best_stop(nm.Model(nm.Spectrum([1, 0.5], [0, 0]), 10, 10, 1.0), FLOW)
    assert (stop.at, stop.loss) == (0, 1)


def test_a_minimum_below_rounding_is_refused():
    with pytest.raises(nm.NotConverged, match="too shallow"):
        nm.best_stop(nm.Model(TASK, 100, 100), FLOW, 1e40)


@pytest.mark.parametrize(
    ("size", "noise", "sgd", "last"),
    [
        (64, 0, nm.SGD(0.3, 16), 600),
        (96, 0.1, nm.SGD(0.1, 8, momentum=0.5), 900),
        (32, 0.3, nm.SGD(0.3, 8, order="reshuffle"), 150),
        (32, 0.5, nm.SGD(nm.schedules.cosine(0.6, 120), 8), 120),
    ],
)
def test_sgd_stops_at_the_best_of_all_steps(size, noise, sgd, last):
    model = nm.Model(TASK, size, size, noise)
    stop, losses = nm.best_stop(model, sgd), nm.solve(model, sgd, np.arange(last + 1)).test()
    assert 0 < stop.at == losses.argmin() < last
    assert stop.loss == pytest.approx(losses.min(), rel=1e-6)


def test_sgd_that_never_turns_up_ends_where_the_flow_does():
    model = nm.Model(TASK, inf, 32)
    stop = nm.best_stop(model, nm.SGD(0.3, 16))
    assert stop.at == inf
    assert stop.loss == pytest.approx(nm.solve(model, FLOW, inf).test()[0], rel=1e-5)


def test_continuum_sgd_stops_at_the_best_time():
    model, dynamics = nm.Model(TASK, 16, 16, 0.5), nm.ContinuumSGD(1.0)
    stop, losses = nm.best_stop(model, dynamics), nm.solve(model, dynamics, np.linspace(0, 10, 201)).test()
    assert stop.loss == pytest.approx(losses.min(), rel=1e-4)
    assert stop.at == pytest.approx(losses.argmin() / 20, abs=0.05)


def test_a_stop_past_the_last_step_that_can_be_counted_is_refused():
    with pytest.raises(nm.NotConverged, match="GradientFlow"):
        nm.best_stop(nm.Model(TASK, 1e14, 1e14), nm.SGD(0.1, 32, order="reshuffle"))


@pytest.mark.parametrize(
    ("model", "sgd", "ensemble"),
    [
        (nm.Model(TASK, 1024, 1024), nm.SGD(0.1, 32, order="reshuffle"), 1),
        (nm.Model(TASK, 128, 128), nm.SGD(0.3, 16, order="reshuffle", shared_order=False), 4),
        (nm.Model(TASK, 4096, 4096), nm.SGD(0.1, 32, order="resample"), 1),
        (nm.Model(TASK, 300, 1000, 0.3), nm.SGD(0.5, 8, order="reshuffle", average=0.99), 1),
        (nm.Model(TASK, inf, inf, 0.5), nm.SGD(0.5, 8), 1),  # the noise builds up more slowly than the bias falls
    ],
)
@pytest.mark.slow
def test_no_step_of_a_long_random_run_beats_its_best_stop(model, sgd, ensemble):
    stop = nm.best_stop(model, sgd, ensemble)
    near = [stop.at + offset for offset in (0, -125, -32, -5, 5, 32, 125)]
    losses = nm.solve(model, sgd, [*near, *np.geomspace(1, 100 * stop.at, 15)]).test(ensemble)
    assert stop.loss == pytest.approx(losses[0], rel=1e-6)
    assert stop.loss < losses.min() * (1 + 1e-6)


def test_a_schedule_that_restarts_stops_where_it_has_cooled():
    sgd = nm.SGD(np.tile(nm.schedules.cosine(0.8, 70), 5), 4, order="resample")
    model = nm.Model(TASK, 64, 64, 0.5)
    stop, losses = nm.best_stop(model, sgd), nm.solve(model, sgd, np.arange(351)).test()
    assert stop.at == losses.argmin() < 350


@pytest.mark.parametrize("noise", [0, 0.5])
def test_one_pass_that_falls_for_ever_ends_at_the_floor_of_its_noise(noise):
    rates = 0.5 * np.arange(1.0, 1e6) ** -2
    gain = (np.sum(rates / (2 - rates)) + 0.25e-6) / 8
    stop = nm.best_stop(nm.Model(nm.PowerLaw(1.5, 2), inf, inf, noise), nm.SGD(0.5, 8))
    assert (stop.at, stop.loss) == (inf, pytest.approx(noise**2 / (1 - gain), rel=1e-5))
    assert "never turns up" in repr(stop)
