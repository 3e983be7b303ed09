import math
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.special import huber

import numerics as nm
from tests.numerics.fitting.synthetic import TRUTH, additive, ensemble_runs, make_runs

QUICK = {"draws": 40, "starts": 12}


def values(fit):
    return {name: found.value for name, found in fit.parameters.items()}


def flagged(fit):
    return {name: found.flag for name, found in fit.parameters.items() if not found.identified}


def test_exact_runs_give_back_their_parameters():
    fit = nm.fit(make_runs(), **QUICK)
    assert values(fit) == pytest.approx(TRUTH, rel=1e-6)
    assert (fit.points, fit.runs, flagged(fit), fit.warnings) == (256, 32, {}, ())
    assert fit.r2 == pytest.approx(1, abs=1e-12)


@settings(max_examples=8)
@given(st.floats(-0.8, -0.3), st.floats(0.6, 1.1), st.floats(-0.1, 0.1))
def test_the_coupled_law_is_recovered(decay, growth, coupling):
    truth = TRUTH | {"delta_s1": decay, "delta_s2": growth, "delta_N2": coupling}
    fit = nm.fit(make_runs(lambda *setting: additive(*setting, truth)), "coupled", draws=0, starts=12)
    assert values(fit) == pytest.approx(truth, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("threshold", [1e-3, 1e-2])
def test_the_minimum_is_that_of_scipys_huber_fit(threshold):
    runs = make_runs(noise=0.01)
    columns = runs[["step", "params", "unique_tokens", "members"]].to_numpy().T

    def residuals(vector):
        return np.log(additive(*columns, dict(zip(TRUTH, vector, strict=True))) / runs["val_loss"].to_numpy())

    start = np.array([*TRUTH.values()])
    theirs = least_squares(residuals, start, loss="huber", f_scale=threshold, x_scale=abs(start), ftol=1e-14)
    ours = values(nm.fit(runs, huber=threshold, draws=0, starts=12))
    assert huber(threshold, residuals([ours[name] for name in TRUTH])).sum() == pytest.approx(theirs.cost, rel=1e-6)


@pytest.mark.slow
def test_intervals_cover_the_truth_at_about_their_level():
    covered = []
    for seed in range(60):
        found = nm.fit(make_runs(noise=0.003, seed=seed), draws=60, starts=2, seed=seed).parameters
        covered.append([found[name].low <= value <= found[name].high for name, value in TRUTH.items()])
    assert 0.85 <= np.mean(covered) <= 0.95
    assert np.mean(covered, axis=0).min() >= 0.8


@pytest.mark.slow
def test_the_ensemble_laws_intervals_are_as_wide_as_the_scatter_of_beta():
    fits = [nm.fit(ensemble_runs(0.003, seed=seed), "ensemble", draws=40, starts=2, seed=seed) for seed in range(30)]
    for name, truth in (("beta[init]", 0.8), ("beta[init+shuffle]", 1.1)):
        value, low, high = np.transpose([astuple(fit.parameters[name])[:3] for fit in fits])
        assert 0.8 <= np.mean((low <= truth) & (truth <= high)) <= 0.97
        assert np.median(high - low) < 2 * (2 * 1.645 * value.std())


def test_copying_the_points_of_each_run_does_not_narrow_the_intervals():
    runs = make_runs(noise=0.003)
    once, often = (nm.fit(runs.loc[runs.index.repeat(k)], draws=150, starts=4).parameters["delta_N"] for k in (1, 4))
    assert often.high - often.low == pytest.approx(once.high - once.low, rel=0.3)


@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_the_unit_of_the_loss_does_not_matter(unit):
    scaled = {name: value * (1 if name.startswith("delta") else unit) for name, value in TRUTH.items()}
    fit = nm.fit(make_runs(lambda *setting: additive(*setting, scaled)), fix={"c1": scaled["c1"]}, draws=0, starts=12)
    assert values(fit) == pytest.approx(scaled, rel=1e-5, abs=0)


def test_two_ensemble_sizes_do_not_identify_beta():
    runs = ensemble_runs(noise=0.003)
    assert {"beta[init]", "c[init]"} <= flagged(nm.fit(runs[runs["members"] < 3], "ensemble", **QUICK)).keys()


def test_a_level_that_the_draws_cannot_reach_is_warned_of():
    assert "too narrow" in nm.fit(make_runs(noise=0.003), level=0.999, **QUICK).warnings[-1]


def test_spikes_hardly_move_the_fit():
    runs = make_runs()
    runs.loc[::37, "val_loss"] *= 3
    assert nm.fit(runs, draws=0, starts=12).parameters["delta_s2"].value == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("noise", [0, 0.003])
def test_two_sizes_do_not_identify_the_size_exponent(noise):
    runs = make_runs(N=(1e6, 1e8), noise=noise)
    fit = nm.fit(runs, **QUICK)
    assert flagged(fit) == dict.fromkeys(["c2", "delta_N", "sigma2"], "other values fit as well")
    assert math.isnan(fit.parameters["delta_N"].low)
    assert r"c_2\, N^{\delta_{N}}" in fit.latex()
    assert fit.ensemble_or_width().choice == "undecided"
    assert "depends on params" in fit.predict(params=1e7).warnings[0]
    assert flagged(nm.fit(runs, fix={"delta_N": -0.35}, **QUICK)) == {"delta_N": "fixed"}


def test_a_term_that_would_grow_is_flagged_and_never_grows():
    fit = nm.fit(make_runs(lambda *setting: additive(*setting, TRUTH | {"c2": 0.01, "delta_N": 0.2})), **QUICK)
    assert fit.parameters["delta_N"].value <= 0
    assert {"c2", "delta_N"} <= flagged(fit).keys()


def test_a_parameter_on_its_bound_is_flagged():
    fit = nm.fit(make_runs(lambda *setting: additive(*setting, TRUTH | {"sigma2": -0.3})), **QUICK)
    assert (fit.parameters["sigma2"].value, flagged(fit)["sigma2"]) == (0, "on a bound")


def test_a_term_lost_in_the_noise_is_flagged():
    fit = nm.fit(make_runs(lambda *setting: additive(*setting, TRUTH | {"c2": 1.0}), noise=0.01), **QUICK)
    assert "delta_N" in flagged(fit)
    assert "delta_s1" not in flagged(fit)
    assert any("delta_N" in line or "on params" in line for line in fit.ensemble_or_width().warnings)


def test_constant_variables_are_folded():
    fit = nm.fit(make_runs(N=[1e7], P=[2e6], E=(1, 2, 3, 4, 8)), **QUICK)
    assert flagged(fit) == dict.fromkeys(["c2", "delta_N", "c3", "delta_P1", "delta_P2"], "folded")
    assert fit.parameters["sigma2"].value == pytest.approx(1 + 150 * 1e7**-0.35 + 300 * 2e6**-0.4)
    assert fit.parameters["c4"].value == pytest.approx(3000 * 2e6**-1.1)
    assert "params never varies, so the term of c2 is folded into sigma2" in fit.notes


@pytest.mark.parametrize("name", TRUTH)
def test_any_parameter_can_be_held(name):
    assert values(nm.fit(make_runs(), fix={name: TRUTH[name]}, draws=0, starts=24)) == pytest.approx(TRUTH, rel=1e-5)


def test_early_steps_can_be_dropped():
    runs = make_runs()
    runs.loc[runs["step"] < 300, "val_loss"] = 11
    fit = nm.fit(runs, min_step=300, draws=0, starts=12)
    assert values(fit) == pytest.approx(TRUTH, rel=1e-6)
    assert "dropped 64 of 256 rows: before step 300" in fit.notes


def test_one_run_gets_intervals_and_a_warning():
    fit = nm.fit(make_runs(N=[1e7], P=[2e6], E=[1], steps=np.geomspace(100, 3e4, 60), noise=0.003), **QUICK)
    assert fit.parameters["delta_s2"].high - fit.parameters["delta_s2"].low > 1e-3
    assert "fewer than 5 runs" in fit.warnings[0]


@pytest.mark.parametrize("steps", [np.geomspace(100, 3e4, 8), np.arange(100, 30_000, 200)], ids=["few", "many"])
def test_the_ensemble_law_has_a_beta_for_each_strategy_and_one_floor(steps):
    fit = nm.fit(ensemble_runs(steps=steps), "ensemble", draws=0, starts=2)
    found = [
        fit.parameters[f"{name}[{kind}]"].value for kind in ("init", "init+shuffle") for name in ("c", "p", "beta")
    ]
    assert found == pytest.approx([0.002, 0.6, 0.8, 0.004, 0.5, 1.1], rel=1e-3)
    assert fit.predict(step=steps, members=math.inf).value == pytest.approx(3 + 5 / np.log(steps), rel=1e-3)


def test_the_power_law_with_a_wide_threshold_is_a_line_through_the_logs():
    x = np.geomspace(1e7, 1e8, 12)
    y = 3 * x**0.8 * np.exp(0.05 * np.random.default_rng(1).normal(size=12))
    slope, intercept = np.polyfit(np.log(x), np.log(y), 1)
    fit = nm.fit({"P": x, "stop": y}, "power", x="P", y="stop", huber=10)
    assert values(fit) == pytest.approx({"c": np.exp(intercept), "exponent": slope}, rel=1e-6)
    assert fit.parameters["exponent"].low < 0.8 < fit.parameters["exponent"].high


def test_a_law_of_the_wrong_form_is_warned_of():
    fit = nm.fit(make_runs(lambda s, N, P, E: 3 + np.sin(3 * np.log(s))), draws=0, starts=8)
    assert "fits poorly" in fit.warnings[-1]


def test_a_seed_fixes_the_result():
    runs = make_runs(noise=0.003)
    first, again, other = (nm.fit(runs, seed=seed, draws=20, starts=4) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"law": "cubic"}, "unknown law"),
        ({"law": "tied"}, "tied_law"),
        ({"law": "ensemble"}, "one model size"),
        ({"law": "power"}, "`x` and `y`"),
        ({"x": "step"}, "power law"),
        ({"fix": {"alpha": 1}}, "it has c1"),
        ({"fix": {"c1": -1}}, "at least 0"),
        ({"fix": TRUTH}, "nothing to fit"),
        ({"fix": dict.fromkeys(["c1", "c2", "c3", "c4", "sigma2"], 0)}, "zero or overflows"),
        ({"min_step": 1e9}, "every point"),
        ({"level": 90}, "between 0 and 1"),
        ({"draws": 3}, "at least 20"),
        ({"draws": 10**9}, "at most"),
        ({"huber": 0}, "huber"),
    ],
)
def test_bad_requests_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        nm.fit(make_runs(), **options)


def test_too_few_or_too_many_points_are_refused():
    with pytest.raises(ValueError, match="too few"):
        nm.fit(make_runs().head(4))
    with pytest.raises(ValueError, match="more than 100000"):
        nm.fit({"x": np.arange(1, 100_002), "y": 1}, "power", x="x", y="y")
