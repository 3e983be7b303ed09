"""What the runs do not show must not drive a prediction, nor be reported as a finding."""

import numpy as np
import pandas as pd
import pytest

import numerics as nm
from tests.numerics.fitting.synthetic import QUICK, SAMPLES, chinchilla, ensemble_runs, ladder, make_runs

POINT = {"draws": 0, "starts": 8}


def far_error(fit):
    return fit.predict(params="7B", tokens=4e12).value / chinchilla(7e9, 4e12) - 1


def test_a_ladder_is_fitted_without_the_overfitting_term():
    fit = nm.fit(SAMPLES / "ladder.csv", **POINT)
    assert abs(far_error(fit)) < 0.03
    assert (fit.overfitting, fit.parameters["c4"].value, fit.parameters["delta_s2"].flag) == (False, 0, "left out")
    assert "overfitting term is left out" in fit.notes[-1]
    forced = nm.fit(SAMPLES / "ladder.csv", overfitting=True, draws=0)
    assert far_error(forced) > 1
    assert "overfitting term reaches" in forced.predict(params="7B", tokens=4e12).warnings[-1]


@pytest.mark.slow
def test_no_noise_makes_a_ladder_overfit():
    errors = [far_error(nm.fit(ladder(noise=0.002, seed=seed), draws=0, starts=4)) for seed in range(20)]
    assert np.abs(errors).max() < 0.05


def test_the_floor_of_one_pass_runs_is_identified():
    floor = nm.fit(SAMPLES / "one_pass.csv", **QUICK).parameters["sigma2"]
    assert floor.identified
    assert floor.value == pytest.approx(1.8, rel=0.01)


def test_neither_one_bad_run_nor_a_wrong_form_counts_as_overfitting():
    spiked = ladder(noise=0.001)
    spiked.loc[15, "val_loss"] *= 1.05
    saturating = ladder(lambda N, D: chinchilla(N, D) + 0.2 * np.exp(-D / 2e10), noise=0.001)
    assert [nm.fit(runs, **POINT).overfitting for runs in (spiked, saturating)] == [False, False]


@pytest.mark.parametrize("seed", range(3))
def test_one_short_noisy_curve_that_turns_up_keeps_the_term(seed):
    runs = make_runs(N=[1e7], P=[2e6], E=[1], steps=np.geomspace(100, 6000, 12), noise=0.01, seed=seed)
    assert nm.fit(runs[["step", "val_loss"]], **POINT).overfitting
    stop = nm.fit(runs, overfitting=False, **POINT).best_stop()
    assert stop.step.value == np.inf
    assert "the law misses that" in stop.warnings[-2]


def test_unique_tokens_that_equal_the_tokens_follow_them():
    runs = ladder()
    fit = nm.fit(runs.assign(unique_tokens=runs["tokens"]), **POINT)
    assert far_error(fit) == pytest.approx(0, abs=1e-6)
    assert "10 epochs" in " ".join(fit.predict(params=4e8, tokens=8e10, unique_tokens=8e9).warnings)


@pytest.mark.parametrize(("law", "names"), [("global", ("delta_N", "delta_s1")), ("chinchilla", ("alpha", "beta"))])
def test_terms_that_can_be_swapped_are_flagged(law, names):
    fit = nm.fit(SAMPLES / "fixed_ratio.csv", law, **QUICK)
    assert not any(fit.parameters[name].identified for name in names)
    assert "can be swapped" in fit.warnings[-1]
    assert np.isnan(fit.compute_optimal(1e21).params.value)
    assert "move together" in fit.predict(params=2e8, tokens=4e10).warnings[-1]


@pytest.mark.parametrize(("wobble", "noise", "swappable"), [(0, 0, True), (0.01, 0.002, True), (0.3, 1e-4, False)])
def test_a_swap_is_judged_against_the_noise(wobble, noise, swappable):
    rng = np.random.default_rng(0)
    N = np.geomspace(1e7, 1e10, 14)
    D = 3e4 * N**0.7 * np.exp(wobble * rng.normal(size=14))
    fit = nm.fit(
        {"N": N, "D": D, "loss": chinchilla(N, D) * np.exp(noise * rng.normal(size=14))}, "chinchilla", **POINT
    )
    assert any("swapped" in warning for warning in fit.warnings) == swappable


def test_a_pooled_column_that_matters_is_warned_of():
    fit = nm.fit(SAMPLES / "lr_sweep.csv", **POINT)
    assert "runs that differ in 'lr' are pooled; fit them apart with `where`" in fit.notes
    assert "the residuals depend on lr" in fit.warnings[-1]
    idle = pd.concat(ladder(noise=0.002, seed=seed).assign(node=seed) for seed in range(3))
    assert not any("residuals depend" in warning for warning in nm.fit(idle, **POINT).warnings)


def test_final_losses_of_ensembles_need_no_step(tmp_path):
    fit = nm.fit(SAMPLES / "members_only.csv", "ensemble", **QUICK)
    assert fit.parameters["beta"].value == pytest.approx(0.7, abs=1e-3)
    assert fit.predict(members=np.inf).value == pytest.approx(3, abs=1e-4)
    assert fit.plot(kind="members").lines[0].get_xdata().tolist() == [1, 2, 3, 4, 6, 8, 12, 16]


def test_strategies_with_floors_of_their_own():
    def strategy(name, floor):
        runs = make_runs(lambda s, N, P, E: floor + 5 / np.log(s) + 0.01 * s**0.5 / E, N=[1], P=[1], E=(1, 2, 4, 8))
        return runs.assign(strategy=name)

    runs = pd.concat([strategy("init", 3.1), strategy("shuffle", 3)])
    shared, separate = (nm.fit(runs, "ensemble", separate_floors=each, **POINT) for each in (False, True))
    assert [separate.parameters[f"beta[{name}]"].value for name in ("init", "shuffle")] == pytest.approx([1, 1])
    assert separate.predict(step=100, members=np.inf, strategy="init").value == pytest.approx(3.1 + 5 / np.log(100))
    finals = nm.fit(runs[runs["step"] == 100].drop(columns="step"), "ensemble", separate_floors=True, **POINT)
    assert finals.parameters["beta[init]"].identified
    assert not shared.parameters["beta[init]"].identified
    assert "`separate_floors`" in shared.warnings[-1]
    assert nm.fit(ensemble_runs(0.003), "ensemble", **POINT).parameters["beta[init]"].identified
