import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits

import numerics as nm
from numerics.measured.gram import from_features
from numerics.measured.ridge import ridge_path

TIMES = np.geomspace(10, 1e6, 31)


@pytest.fixture(scope="module")
def digits():
    images, digit = load_digits(return_X_y=True)
    features = np.maximum(images @ np.random.default_rng(0).standard_normal((64, 512)), 0)
    features -= features.mean(axis=0)
    return features / np.sqrt(np.mean(np.sum(features**2, axis=1))), digit


def held_out(features, labels, train, test):
    """The test loss of real gradient flow at `TIMES`, summed over the labels' columns."""
    rates, directions = np.linalg.eigh(features[train].T @ features[train] / train.size)
    rates, directions = rates[rates > 1e-13], directions[:, rates > 1e-13]
    pull, seen = (features[train] @ directions).T @ labels[train] / train.size, features[test] @ directions
    errors = [seen * (-np.expm1(-time * rates) / rates) @ pull - labels[test] for time in TIMES]
    return np.array([np.sum(error**2) / test.size for error in errors])


def predicted(spectrum, data, times=TIMES):
    return nm.solve(nm.Model(spectrum, math.inf, data, spectrum.noise_std), nm.GradientFlow(), times).test()


def assert_same_best(predictions, truths, rtol):
    both = np.array([predictions, truths])
    (loss, true_loss), (log_time, true_log_time) = both.min(axis=2).mean(axis=1), np.log(TIMES[both.argmin(2)]).mean(1)
    assert loss == pytest.approx(true_loss, rel=rtol)
    assert abs(log_time - true_log_time) < math.log(3)


@pytest.mark.parametrize(("examples", "data"), [(256, 256), (640, 640), (1024, 1024), (256, 128)])
@pytest.mark.slow
def test_a_training_set_of_digits_predicts_its_held_out_loss(digits, examples, data):
    features, labels = digits[0], np.where(digits[1] % 2, -1.0, 1.0)
    predictions, truths = [], []
    for seed in range(8):
        train, test = np.split(np.random.default_rng(seed).permutation(labels.size), [examples])
        predictions.append(predicted(nm.spectrum_from_features(features[train], labels[train], population=False), data))
        truths.append(held_out(features, labels, train[:data], test))
    assert_same_best(predictions, truths, rtol=0.1)


@pytest.mark.parametrize("treatment", ["centred", "centred in single precision", "repeats"])
def test_examples_that_are_tied_together_do_not_pass_for_a_perfect_fit(digits, treatment):
    predictions, truths = [], []
    for seed in range(4):
        features, labels = digits[0], np.eye(10)[digits[1]]
        train, test = np.split(np.random.default_rng(seed).permutation(len(labels)), [200])
        if treatment == "repeats":
            train[:3] = train[-3:]
        else:
            features = features.astype(np.float32 if "single" in treatment else float)
            features = (features - features[train].mean(axis=0)).astype(float)
        labels = labels - labels[train].mean(axis=0)
        predictions.append(predicted(nm.spectrum_from_features(features[train], labels[train], population=False), 200))
        truths.append(held_out(features, labels, train, test))
    assert_same_best(predictions, truths, rtol=0.1)


@pytest.mark.filterwarnings("ignore::numerics.SpectrumWarning")  # some of the smallest samples are flagged
def test_on_gaussian_data_the_error_falls_with_the_number_of_examples():
    k, rng = np.arange(1.0, 601), np.random.default_rng(0)
    true = nm.PowerLaw(2, 1.5, k.size)
    for examples, repeats in ((20, 12), (320, 6)):
        ratios = []
        exact = nm.solve(nm.Model(true, math.inf, examples, 0.3), nm.GradientFlow(), TIMES[::6]).test()
        for _ in range(repeats):
            white = rng.standard_normal((examples, k.size))
            labels = white @ (1 / k) + 0.3 * rng.standard_normal(examples)
            spectrum = nm.spectrum_from_kernel(white * k**-1.5 @ white.T, labels, population=False)
            ratios.append(predicted(spectrum, examples, TIMES[::6]) / exact)
        # The mean of n squared Gaussian errors itself scatters by √(2/n).
        assert np.sqrt(np.mean(np.log(ratios) ** 2)) < 2 * math.sqrt(2 / examples)
    assert_allclose(np.mean(ratios, axis=0), 1, rtol=0.08)


def test_the_recovered_spectrum_serves_sgd_a_finite_width_and_the_simulator():
    k, rng = np.arange(1.0, 301), np.random.default_rng(1)
    white = rng.standard_normal((400, k.size))
    labels = white @ (1 / k) + 0.3 * rng.standard_normal(400)
    spectrum = nm.spectrum_from_features(white * k**-0.75, labels, population=False)
    assert spectrum.noise_std == pytest.approx(0.3, rel=0.15)
    model, true = nm.Model(spectrum, 64, 128, spectrum.noise_std), nm.Model(nm.PowerLaw(2, 1.5, k.size), 64, 128, 0.3)
    sgd, steps = nm.SGD(0.3, 16), [8, 64, 512]
    solved = nm.solve(model, sgd, steps).test()
    assert_allclose(solved, nm.solve(true, sgd, steps).test(), rtol=0.15)
    assert_allclose(nm.simulate(model, sgd, steps, members=1, trials=60).test(), solved, rtol=0.07)
    assert nm.max_stable_lr(model, sgd) == pytest.approx(nm.max_stable_lr(true, sgd), rel=0.15)
    assert nm.estimate_exponents(spectrum) == nm.estimate_exponents(nm.spectrum_from_features(white * k**-0.75, labels))


@settings(max_examples=20)
@given(st.integers(3, 12), st.integers(1, 20), st.integers(1, 3))
def test_the_loss_is_that_of_refitting_without_each_example(examples, width, columns):
    rng = np.random.default_rng(0)
    features, labels = rng.standard_normal((examples, width)), rng.standard_normal((examples, columns))
    path = ridge_path(from_features(features, labels))
    for ridge, loss in list(zip(path.ridges, path.loss, strict=True))[::9]:
        errors = []
        for i in range(examples):
            x, y = np.delete(features, i, axis=0), np.delete(labels, i, axis=0)
            weights = np.linalg.solve(x.T @ x + examples * ridge * np.eye(width), x.T @ y)
            errors.append(np.sum((features[i] @ weights - labels[i]) ** 2))
        assert loss == pytest.approx(np.mean(errors), rel=1e-6)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
@pytest.mark.parametrize("width", [1, 30, 200])
def test_units_do_not_matter(scale, width):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((60, width)) / np.arange(1, width + 1)
    labels = features[:, 0] + 0.5 * rng.standard_normal(60)
    plain = nm.spectrum_from_features(features, labels, population=False)
    scaled = nm.spectrum_from_features(scale * features, labels / scale, population=False)
    times = np.array([0, 1, 100])
    assert_allclose(predicted(scaled, 60, times / scale**2) * scale**2, predicted(plain, 60, times), rtol=1e-3)
    assert predicted(plain, 60, [0]) == pytest.approx(np.mean(labels**2), rel=0.01)


@pytest.mark.parametrize(("population", "message"), [(False, "at least 8 examples"), ("no", "True or False")])
def test_bad_input_is_refused(population, message):
    with pytest.raises(ValueError, match=message):
        nm.spectrum_from_features(np.eye(4), np.ones(4), population=population)
