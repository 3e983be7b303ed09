"""Chinchilla's and Muennighoff's laws, and the best use of a budget."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize, minimize_scalar

import numerics as nm
from tests.numerics.fitting.synthetic import QUICK, TRUTH, additive, chinchilla, ladder, make_runs

REPEATS = {"A": 520, "alpha": 0.35, "B": 1490, "beta": 0.33, "E": 1.87, "R_N": 5.3, "R_D": 15.4}


def muennighoff(N, D, unique):
    A, alpha, B, beta, E, R_N, R_D = REPEATS.values()
    G = (alpha * A / (beta * B)) ** (1 / (alpha + beta))
    U_D = min(D, unique)
    U_N = min(N, G * (G * U_D) ** (beta / alpha))
    size = U_N + U_N * R_N * (1 - np.exp(-(N / U_N - 1) / R_N))
    data = U_D + U_D * R_D * (1 - np.exp(-(D / U_D - 1) / R_D))
    return A / size**alpha + B / data**beta + E


@pytest.fixture(scope="module")
def repeated():
    grid = product([1e7, 1e8, 1e9], [0.5, 1, 4, 16, 64], [1e8, 1e9, 1e10])
    rows = [(N, epochs * P, P, muennighoff(N, epochs * P, P)) for N, epochs, P in grid]
    return pd.DataFrame(rows, columns=["params", "tokens", "unique_tokens", "val_loss"])


def values(fit):
    return {name: found.value for name, found in fit.parameters.items()}


@pytest.mark.parametrize("clock", ["tokens", "flops", "step"])
def test_chinchillas_law_is_in_tokens_whatever_the_log_counts(clock):
    runs = ladder()
    runs[clock] = runs.pop("tokens") * {"tokens": 1, "flops": 6 * runs["params"], "step": 1e-6}[clock]
    fit = nm.fit(nm.read_runs(runs, tokens_per_step="1M" if clock == "step" else None), "chinchilla", **QUICK)
    assert values(fit) == pytest.approx({"A": 480, "alpha": 0.35, "B": 2100, "beta": 0.37, "E": 1.8}, rel=1e-5)
    assert fit.latex() == r"L = 480\, N^{-0.35} + 2100\, D^{-0.37} + 1.8"
    assert fit.predict(params=1e9, flops=6e19).value == pytest.approx(chinchilla(1e9, 1e10))
    best = fit.compute_optimal(6e22)
    size = (0.35 * 480 / (0.37 * 2100)) ** (1 / 0.72) * 1e22 ** (0.37 / 0.72)
    expected = (size, 1e22 / size, chinchilla(size, 1e22 / size))
    assert (best.params.value, best.tokens.value, best.loss.value) == pytest.approx(expected, rel=1e-3)


def test_the_best_size_has_an_interval_that_mostly_holds_the_truth():
    size = minimize_scalar(lambda x: chinchilla(np.exp(x), 1e20 / np.exp(x)), bounds=(15, 25)).x
    fits = (nm.fit(ladder(noise=0.002, seed=seed), "chinchilla", draws=40, starts=2, seed=seed) for seed in range(20))
    found = [fit.compute_optimal(6e20).params for fit in fits]
    assert sum(best.low < np.exp(size) < best.high for best in found) >= 15
    assert np.median([best.high / best.low for best in found]) < 4


def test_muennighoffs_law_is_recovered_and_spends_a_budget_on_limited_data(repeated):
    fit = nm.fit(repeated, "muennighoff", draws=0, starts=8)
    assert values(fit) == pytest.approx(REPEATS, rel=1e-5)
    size = np.exp(minimize_scalar(lambda x: muennighoff(np.exp(x), 1e19 / np.exp(x), 1e9), bounds=(15, 25)).x)
    best = fit.compute_optimal(6e19, unique_tokens="1B")
    assert (best.params.value, best.epochs.value) == pytest.approx((size, 1e10 / size), rel=1e-3)
    held = nm.fit(repeated, "muennighoff", fix={"A": 520, "B": 1490, "R_N": 5.3}, draws=0, starts=8)
    assert values(held) == pytest.approx(REPEATS, rel=1e-5)


def test_runs_in_tokens_are_compared_under_every_law(repeated):
    ranking = nm.compare_laws(repeated, folds=2, starts=4)
    assert ranking[0].law == "muennighoff"
    assert {"chinchilla", "global"} <= {score.law for score in ranking if not score.skipped}
    assert "ensemble is skipped" in repr(ranking)


def test_a_budget_is_left_unspent_if_more_would_overfit():
    truth = TRUTH | {"c4": 3.0, "delta_N2": 0.4}
    runs = nm.read_runs(make_runs(lambda *at: additive(*at, truth), E=[1]), tokens_per_step=1000)
    best = nm.fit(runs, "coupled", draws=0, starts=12).compute_optimal(1e18, unique_tokens=6e6)
    expected = minimize(lambda x: additive(*np.exp(x), 6e6, 1, truth), [7, 16], method="Nelder-Mead").x
    assert (best.step.value, best.params.value) == pytest.approx(np.exp(expected), rel=1e-2)
    assert "of the budget" in best.warnings[-1]


def test_what_the_runs_cannot_answer_is_refused():
    with pytest.raises(ValueError, match="needs params, unique_tokens"):
        nm.fit(ladder(), "muennighoff")
    fit = nm.fit(make_runs(), draws=0, starts=4)
    with pytest.raises(ValueError, match="tokens_per_step"):
        fit.compute_optimal(1e20)
    with pytest.raises(ValueError, match="how long an epoch is"):
        fit.predict(epochs=2)
    with pytest.raises(ValueError, match="give one of them"):
        fit.predict(step=1, tokens=2)
