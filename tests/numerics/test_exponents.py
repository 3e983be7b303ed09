import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numerics as nm


def signed(rng, low, high):
    return rng.choice([-1, 1]) * rng.uniform(low, high)


# Each gives log(y/x^p) at t = log x.
FAMILIES = {
    "pure": lambda rng, t: 0 * t,
    "fast": lambda rng, t: np.log1p(rng.uniform(-1, 5) * np.exp(-rng.uniform(0.3, 2) * t)),
    "slow": lambda rng, t: np.log1p(rng.uniform(-0.9, 3) * np.exp(-rng.uniform(0.05, 0.2) * t)),
    "competing": lambda rng, t: np.log1p(
        rng.uniform(0.5, 3) * np.exp(-rng.uniform(0.05, 0.3) * t) - rng.uniform(0, 1) * np.exp(-rng.uniform(0.1, 1) * t)
    ),
    "logarithm": lambda rng, t: signed(rng, 0.3, 2) * np.log(t + rng.uniform(-2, 5)),
    "crossover": lambda rng, t: (
        signed(rng, 0.5, 1) * np.logaddexp(0, -rng.uniform(0.3, 1.5) * (t - t[0] - rng.uniform(0, 0.6) * np.ptp(t)))
    ),
}


def trials(family, noise, count=40):
    rng = np.random.default_rng(0)
    for _ in range(count):
        x = np.logspace(rng.uniform(2, 4), rng.uniform(12, 30), rng.integers(9, 25))
        p, t = rng.uniform(-4, 4), np.log(x)
        found = nm.exponent(x, np.exp(p * t + FAMILIES[family](rng, t) + noise * rng.normal(size=t.size)))
        yield abs(found.value - p), found.uncertainty, found.drifting


@pytest.mark.parametrize("noise", [0, 1e-6])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_uncertainty_covers_the_truth_and_is_useful(family, noise):
    miss, uncertainty, drifting = np.array(list(trials(family, noise))).T
    assert np.mean(miss <= uncertainty) >= 0.95
    assert np.all(miss <= np.maximum(2 * uncertainty, 0.005))
    assert np.mean((uncertainty <= 0.05) & (drifting == 0)) >= 0.85


@pytest.mark.parametrize("power", [1, -0.7, 2])
def test_logarithmic_factor_is_extrapolated_away(power):
    x = np.logspace(4, 26, 12)
    found = nm.exponent(x, x**-2.5 * np.log(x) ** power)
    assert abs(found.value + 2.5) <= min(found.uncertainty, abs(found.slopes[-1] + 2.5) / 3)
    assert found.uncertainty <= 0.03
    assert not found.drifting


def test_error_bars_give_honest_intervals_from_few_points():
    rng, x = np.random.default_rng(1), 2.0 ** np.arange(6, 11)
    y = x**-0.8 * (1 + 3 / x)
    found = [nm.exponent(x, y * (1 + 0.01 * rng.normal(size=5)), stderr=0.01 * y) for _ in range(100)]
    assert np.mean([abs(each.value + 0.8) <= each.uncertainty for each in found]) >= 0.95
    assert np.median([each.uncertainty for each in found]) < 0.1


@pytest.mark.parametrize("shape", [lambda x: x + x**2 / 1e9, lambda x: np.exp(np.log(x) ** 2 / 20)])
def test_a_slope_that_has_not_settled_is_drifting(shape):
    x = np.logspace(1, 8, 12)
    assert nm.exponent(x, shape(x)).drifting


@given(st.floats(-3, 3), st.floats(-20, 20), st.randoms(use_true_random=False))
def test_units_order_and_direction_do_not_matter(p, decades, random):
    x = np.logspace(1, 9, 10)
    y = x**p * (1 + x**-0.4)
    order = random.sample(range(10), 10)
    mirrored = nm.exponent(10**decades / x[order], -3 * y[order], limit=0)
    assert mirrored.value == pytest.approx(-nm.exponent(x, y).value, abs=1e-6)
    assert np.all(np.diff(mirrored.at) > 0)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([1, 2], [1, 2], {}, "at least 3"),
        ([1, 2, 3], [1, 2], {}, "one y"),
        ([1, 2, 2], [1, 2, 3], {}, "distinct"),
        ([0, 1, 2], [1, 2, 3], {}, "positive"),
        ([1, 2, 3], [1, -2, 3], {}, "changes sign"),
        ([1, 2, 3], [1, np.nan, 3], {}, "must be a number"),
        ([1, 2, 3], [1, 2, 3], {"limit": 1}, "limit"),
        ([1, 2, 3], [1, 2, 3], {"stderr": [1, 2]}, "stderr"),
    ],
)
def test_bad_input_names_its_cause(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        nm.exponent(x, y, **options)


def test_error_bars_that_would_overflow_are_refused_with_no_warning():
    with pytest.raises(ValueError, match="no slope"):
        nm.exponent([1, 10, 100], [1e-300, 1e-301, 1e-302], stderr=1e300)
