import math
import warnings

import numpy as np
import pytest

import numerics as nm
from numerics.problem.doubts import SpectrumWarning, doubts

RNG = np.random.default_rng(0)
FEATURES = RNG.standard_normal((400, 40)) * np.arange(1.0, 41) ** -0.6 / 2
LABELS = FEATURES.sum(axis=1) + 0.5 * RNG.standard_normal(400)


def raised(spectrum, data, dynamics=None, noise_std=None):
    """The doubts as one text, once it is checked that Python was warned of the same, at this file."""
    model = nm.Model(spectrum, math.inf, data, spectrum.noise_std if noise_std is None else noise_std)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = doubts(model, dynamics or nm.GradientFlow())
    assert [(str(one.message), one.category, one.filename) for one in caught] == [
        (doubt, SpectrumWarning, __file__) for doubt in found
    ]
    return " ".join(found)


def test_a_spectrum_that_was_not_measured_raises_no_doubt():
    assert raised(nm.PowerLaw(2, 1.5), 100, noise_std=0) == raised(nm.Spectrum([1], [1]), 100, noise_std=0) == ""


@pytest.mark.parametrize(("population", "most", "remedy"), [(True, 100, "population=False"), (False, 400, "on more")])
def test_too_much_data_for_the_examples_measured(population, most, remedy):
    spectrum = nm.spectrum_from_features(FEATURES, LABELS, population=population)
    assert raised(spectrum, most) == ""
    assert remedy in raised(spectrum, most + 1)
    assert remedy in raised(spectrum, math.inf)


@pytest.mark.parametrize("dynamics", [nm.GradientFlow(), nm.SGD(0.1, 100)])
def test_a_curve_carries_the_doubts_and_warns_at_the_callers_line(dynamics):
    spectrum = nm.spectrum_from_features(FEATURES, LABELS)
    with pytest.warns(SpectrumWarning, match="population=False") as caught:
        curve = nm.solve(nm.Model(spectrum, 1000, 400, spectrum.noise_std), dynamics, [4])
    assert [(str(one.message), one.filename) for one in caught] == [(line, __file__) for line in curve.warnings]


def test_less_noise_than_the_spectrum_holds():
    spectrum = nm.spectrum_from_features(FEATURES, LABELS)
    assert "noise_std=spectrum.noise_std" in raised(spectrum, 50, noise_std=0)
    assert raised(spectrum, 50, noise_std=round(spectrum.noise_std - 0.0005, 3)) == ""
    assert raised(nm.spectrum_from_features(FEATURES, FEATURES[:, 0]), 50, noise_std=0) == ""


def grows(features, sgd):
    """Whether real reshuffled SGD ends further from the solution than it began."""
    rng, error = np.random.default_rng(0), np.ones(features.shape[1])
    for batch in np.concatenate([rng.permutation(features) for _ in range(10)]).reshape(-1, sgd.batch, error.size):
        error -= sgd.lr / sgd.batch * (batch @ error) @ batch
    return error @ error > error.size


@pytest.mark.parametrize("sizes", [RNG.lognormal(0, 0.8, 400), np.append(12, np.ones(399))])
def test_heavy_tails_are_flagged_where_real_sgd_diverges_and_the_theory_does_not(sizes):
    heavy = FEATURES * (sizes / np.sqrt(np.mean(sizes**2)))[:, None]
    spectrum, sgd = nm.spectrum_from_features(heavy, LABELS, population=False), nm.SGD(1.5, 4)
    with pytest.warns(SpectrumWarning, match="heavy tails"):
        assert sgd.lr < nm.max_stable_lr(nm.Model(spectrum, 1e6, 400, spectrum.noise_std), sgd) / 2
    assert grows(heavy, sgd)
    assert "heavy tails" in raised(spectrum, 400, sgd)
    for calm in (nm.SGD(0.01, 4), nm.SGD(1.5, 400), nm.GradientFlow()):
        assert "heavy tails" not in raised(spectrum, 400, calm)
    assert not grows(FEATURES, sgd)
    assert raised(nm.spectrum_from_features(FEATURES, LABELS, population=False), 400, sgd) == ""


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (FEATURES - FEATURES.mean(axis=0), LABELS + 1, "centre the labels"),
        (FEATURES[:12], LABELS[:12], "12 examples fix the best loss only to"),
    ],
)
def test_a_doubtful_sample_says_so(features, labels, message):
    spectrum = nm.spectrum_from_features(features, labels, population=False)
    assert message in raised(spectrum, 10)
    assert message in repr(spectrum)
