import math
import re

import pytest
from matplotlib.figure import Figure

import numerics as nm
from tests.numerics.fitting.synthetic import STEPS, TRUTH, additive, ensemble_runs, make_runs


@pytest.fixture(scope="module")
def exact():
    return nm.fit(make_runs(), draws=20, starts=12)


@pytest.fixture(scope="module")
def noisy():
    return nm.fit(make_runs(noise=0.003), draws=100, starts=12)


def best_step(P, E):
    """Where 20 s^-1/2 + 3000 P^-1.1 s / E is flat."""
    return (10 * E * P**1.1 / 3000) ** (2 / 3)


def best_loss(N, P, E):
    return additive(best_step(P, E), N, P, E)


def test_the_best_stop_has_its_closed_form(exact, noisy):
    stop = exact.best_stop(params="4M", unique_tokens=6e6, members=4)
    assert (stop.step.value, stop.loss.value) == pytest.approx((best_step(6e6, 4), best_loss(4e6, 6e6, 4)), rel=1e-5)
    assert stop.warnings == ()
    step = noisy.best_stop(unique_tokens=6e6, members=4).step
    assert step.low < best_step(6e6, 4) < step.high < 1.1 * step.low


@pytest.mark.parametrize(("N", "P", "choice"), [(1e6, 2e7, "width"), (5e7, 2e6, "ensemble")])
def test_the_advice_compares_two_doublings(exact, N, P, choice):
    advice = exact.ensemble_or_width(params=N, unique_tokens=P, members=1)
    assert advice.choice == choice
    assert advice.gain.value == pytest.approx(best_loss(2 * N, P, 1) - best_loss(N, P, 2), rel=1e-5)


def test_a_tie_is_undecided(noisy):
    tie = ((best_loss(1, 2e6, 1) - best_loss(1, 2e6, 2)) / (150 * (1 - 2**-0.35))) ** (-1 / 0.35)
    assert noisy.ensemble_or_width(params=tie, unique_tokens=2e6, members=1).choice == "undecided"


def test_extrapolation_and_assumptions_are_warned_of(exact):
    predicted = exact.predict(step=[1e3, 2e3], params=1e10, unique_tokens=2e6, members=1)
    assert predicted.value == pytest.approx([additive(s, 1e10, 2e6, 1) for s in (1e3, 2e3)])
    assert predicted.warnings == ("extrapolation: params = 1e+10 is outside the fitted 1e+06 to 1e+08",)
    assert "extrapolation: step" in exact.best_stop(unique_tokens=1e8, members=4).warnings[0]
    single = nm.fit(make_runs(E=[1]), draws=0, starts=12)
    assert "assumption" in single.ensemble_or_width().warnings[0]


def test_runs_with_n_equal_to_p_say_nothing_off_that_line():
    runs = make_runs(P=(1e6, 4e6, 2e7, 1e8)).query("params == unique_tokens")
    fit = nm.fit(runs, draws=0, starts=12)
    assert fit.predict(params=4e6, unique_tokens=4e6).warnings == ()
    assert "move together" in fit.predict(params=1e6, unique_tokens=1e8).warnings[-1]


def test_a_loss_that_never_turns_up_has_no_stop():
    runs = make_runs(lambda *setting: additive(*setting, TRUTH | {"c4": 0}))
    stop = nm.fit(runs, draws=20, starts=12).best_stop()
    assert stop.step.value == math.inf
    assert "does not turn up" in stop.warnings[-1]


@pytest.mark.parametrize("setting", [{"depth": 3}, {"params": -1}, {"params": "big"}, {"step": 5}, {"params": [1, 2]}])
def test_bad_settings_are_refused(exact, setting):
    with pytest.raises(ValueError, match=r"params|big"):
        exact.best_stop(**setting)


def test_latex_holds_the_fitted_numbers(exact):
    assert exact.latex() == (
        r"L = 20\, s^{-0.5} + 150\, N^{-0.35} + 300\, P^{-0.4} + 3000\, E^{-1}\, P^{-1.1}\, s^{1} + 1"
    )


def test_the_plots_show_the_points_and_their_residuals(noisy):
    curves, residuals = Figure().subplots(1, 2)
    assert noisy.plot(curves) is curves
    assert curves.collections[0].get_offsets()[:, 1].tolist() == make_runs(noise=0.003)["val_loss"].tolist()
    assert noisy.plot(residuals, "residuals").collections[0].get_offsets()[:, 1].std() == pytest.approx(0.3, rel=0.3)
    with pytest.raises(ValueError, match="choose from"):
        noisy.plot(curves, "members")


def test_a_plot_of_one_setting_in_epochs_marks_the_best_stop():
    runs = make_runs(N=[1e7], E=[1])
    fit = nm.fit(runs.assign(tokens=1000 * runs["step"]), draws=0, starts=8)
    ax = fit.plot(Figure().subplots(), epochs=True, unique_tokens="2M")
    assert ax.collections[0].get_offsets()[:, 0].tolist() == pytest.approx(STEPS / 2000)
    (stop,) = (line.get_xdata()[0] for line in ax.lines if line.get_marker() == "v" and len(line.get_xdata()))
    assert stop == pytest.approx(best_step(2e6, 1) / 2000, rel=1e-4)
    assert fit.best_stop(unique_tokens="2M").epochs.value == pytest.approx(stop)
    assert fit.predict(epochs=stop, unique_tokens="2M").value == pytest.approx(best_loss(1e7, 2e6, 1))


def test_a_stop_past_the_runs_like_it_is_warned_of():
    runs = make_runs(N=[1e7], E=[1]).query("unique_tokens > 2e6 or step < 700")
    fit = nm.fit(runs, draws=0, starts=8)
    assert "lies past every run" in fit.best_stop(unique_tokens=2e6).warnings[0]
    assert fit.best_stop(unique_tokens=6e6).warnings == ()


@pytest.mark.parametrize(("c4", "coupling"), [(3.0, 0.4), (5e-18, 2.4)], ids=["all sizes", "only the largest"])
def test_a_stop_that_ignores_the_size_is_warned_of(c4, coupling):
    runs = make_runs(lambda *at: additive(*at, TRUTH | {"c4": c4, "delta_N2": coupling}), E=[1], noise=0.003)
    assert any("ignores model size" in line for line in nm.fit(runs, draws=0, starts=8).best_stop().warnings)
    assert not any("ignores" in line for line in nm.fit(runs, "coupled", draws=0, starts=8).best_stop().warnings)


def test_what_a_fit_returns_is_readable(exact):
    assert re.search(r"delta_N +-0.35 +\[-0.35, -0.35\]", repr(exact))
    assert "<td>delta_N</td><td>-0.35</td>" in exact._repr_html_()
    assert repr(exact.parameters["c1"]) == "Parameter(20, 20 to 20)"
    assert f"{best_step(2e6, 1):.4g}" in repr(exact.best_stop(unique_tokens=2e6, members=1))
    assert "Ensemble or width: width" in repr(exact.ensemble_or_width(params=1e6, unique_tokens=2e7))
    assert r"$\delta_{N}$ & $-0.35$ & $[-0.35, -0.35]$ \\" in exact.latex_table()


def test_a_strategys_name_stays_text():
    fit = nm.fit(ensemble_runs().replace("init", r"$\bad_{x$"), "ensemble", draws=0, starts=4)
    assert r"L_{\text{\$\textbackslash{}bad\_\{x\$}} = 0.002\, s^{0.6}\, E^{-0.8} + L_{s,\infty}" in fit.latex()
    figure = Figure()
    for ax, kind in zip(figure.subplots(1, 2), ("members", "prefactor"), strict=True):
        fit.plot(ax, kind)
    figure.draw_without_rendering()
    steps, prefactors = ax.lines[0].get_data()
    assert prefactors == pytest.approx(0.002 * steps**0.6, rel=1e-4)
