import numpy as np
import pytest

import numerics as nm

A, B = 2.0, 1.5


def scattered(rng):
    k = np.arange(1.0, 801)
    return nm.Spectrum(k**-B * rng.lognormal(0, 0.1, k.size), rng.standard_normal(k.size) * k ** ((B - A) / 2))


def sampled(rng):
    k = np.arange(1.0, 61)
    features = rng.standard_normal((1000, k.size)) * k ** (-B / 2)
    return nm.spectrum_from_features(features, features @ (rng.standard_normal(k.size) * k ** ((B - A) / 2)))


@pytest.mark.parametrize(("spectrum", "level"), [(scattered, 0.95), (scattered, 0.8), (sampled, 0.95)])
def test_intervals_cover_the_truth_and_stay_informative(spectrum, level):
    rng = np.random.default_rng(0)
    found = [nm.estimate_exponents(spectrum(rng), level=level) for _ in range(200)]
    for truth, reach, estimates in ((A, 1.2, [one.a for one in found]), (B, 0.05, [one.b for one in found])):
        value, low, high = np.array([(one.value, one.low, one.high) for one in estimates]).T
        assert np.mean((low < truth) & (truth < high)) >= level - 0.03
        assert np.mean(high - value) < reach


def test_the_interval_for_b_allows_for_the_tail_that_a_small_kernel_cannot_see():
    rng, k, found = np.random.default_rng(0), np.arange(1.0, 801), []
    for _ in range(50):
        features = rng.standard_normal((200, k.size)) * k**-0.6
        spectrum = nm.spectrum_from_kernel(features @ features.T + 0.1 * np.eye(200), rng.standard_normal(200))
        found.append(nm.estimate_exponents(spectrum).b)
    value, low, high = np.transpose([(b.value, b.low, b.high) for b in found])
    assert value.mean() < 1.15
    assert np.mean((low < 1.2) & (high > 1.2)) >= 0.9
    assert np.mean(high - low) < 0.35
    assert any("biased at 200 examples" in line for b in found for line in b.warnings)


def test_a_bend_widens_the_interval_and_a_window_avoids_it():
    k = np.arange(1.0, 2001)
    bent = nm.Spectrum(np.minimum(1 / k, 16 / k**2), np.ones(k.size))
    whole, late = nm.estimate_exponents(bent).b, nm.estimate_exponents(bent, window=(16, 2000)).b
    assert whole.low < 1 < 2 < whole.high
    assert (late.low, late.high) == pytest.approx((2, 2))


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        (np.ones(5), {}, "at least 12"),
        (np.ones(50), {"window": (1, 51)}, "of the 50 modes"),
        (np.ones(50), {"window": 20}, "first and last"),
        (np.ones(50), {"level": 95}, "less than 1"),
        (np.eye(50)[0], {}, "a is undefined"),
    ],
)
def test_bad_input_is_refused(target, settings, message):
    with pytest.raises(ValueError, match=message):
        nm.estimate_exponents(nm.Spectrum(1 / np.arange(1, target.size + 1), target), **settings)
