import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm

import numerics as nm


@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([1e-8, 1, 1e8]))
def test_the_spectrum_gives_the_loss_of_gradient_flow_on_the_features(examples, columns, scale):
    rng = np.random.default_rng(0)
    features = np.tile(rng.standard_normal((examples, columns)), 2) * scale  # repeated columns add no modes
    labels, time = rng.standard_normal(examples), 0.7 / scale**2
    kernel = features @ features.T
    loss = np.mean((expm(-time * kernel / examples) @ labels) ** 2)
    for spectrum in (nm.spectrum_from_features(features, labels), nm.spectrum_from_kernel(kernel, labels[:, None])):
        eigenvalues = spectrum.eigenvalues
        assert spectrum.modes == min(examples, columns)
        left = eigenvalues * spectrum.target**2 @ np.exp(-2 * time * eigenvalues)
        assert_allclose(left + spectrum.noise_std**2, loss, rtol=1e-9)


def test_what_the_features_cannot_express_is_the_label_noise():
    rng = np.random.default_rng(0)
    features = rng.standard_normal((4000, 5))
    spectrum = nm.spectrum_from_features(features, features.sum(axis=1) + 0.3 * rng.standard_normal(4000))
    assert spectrum.noise_std == pytest.approx(0.3, rel=0.03)


def test_the_losses_of_several_columns_add():
    rng = np.random.default_rng(0)
    features, labels = rng.standard_normal((60, 9)), np.eye(3)[rng.integers(3, size=60)]

    def losses(columns):
        spectrum = nm.spectrum_from_features(features, columns)
        return nm.solve(nm.Model(spectrum, 20, 12, spectrum.noise_std), nm.GradientFlow(), [0, 1, 100]).sectors

    assert_allclose(losses(labels), sum(losses(column) for column in labels.T), rtol=1e-9)


def test_a_spectrum_shows_as_a_short_table():
    spectrum = nm.spectrum_from_features(2 * np.eye(400, 300), np.ones(400))
    assert repr(spectrum).splitlines()[0] == "MeasuredSpectrum: 300 modes, trace 3, power 0.75"
    assert len(repr(spectrum).splitlines()) < 12
    assert "noise_std = 0.5, from 400 examples" in spectrum._repr_html_()


def test_single_precision_rounding_makes_no_modes():
    features = np.random.default_rng(0).standard_normal((200, 7)).astype(np.float32)
    assert nm.spectrum_from_kernel(features @ features.T, features[:, 0]).modes == 7


@pytest.mark.parametrize(
    ("build", "matrix", "labels", "message"),
    [
        (nm.spectrum_from_features, np.ones((2, 3)), [1, 2, 3], "one label a row"),
        (nm.spectrum_from_features, np.ones((2, 3)), np.ones((2, 2, 2)), "one row an example"),
        (nm.spectrum_from_features, np.ones((2, 3)), ["cat", "dog"], "one-hot"),
        (nm.spectrum_from_features, np.ones((2, 3)), [1, math.inf], "labels holds nan or inf"),
        (nm.spectrum_from_features, np.ones((2, 3)), np.ones((2, 1001)), "1000 columns"),
        (nm.spectrum_from_features, [[1e200]], [1], "rescale"),
        (nm.spectrum_from_features, [[1, math.nan]], [1], "nan"),
        (nm.spectrum_from_features, [["a"]], [1], "real numbers"),
        (nm.spectrum_from_features, np.zeros((2, 2)), [1, 2], "zero"),
        (nm.spectrum_from_features, np.broadcast_to(1.0, (10**5, 10**5)), [1], "subset"),
        (nm.spectrum_from_kernel, np.ones((2, 3)), [1, 2], "square"),
        (nm.spectrum_from_kernel, [[1, 2], [0, 1]], [1, 2], "symmetric"),
        (nm.spectrum_from_kernel, [[1, 2], [2, 1]], [1, 2], "semi-definite"),
    ],
)
def test_bad_input_is_refused(build, matrix, labels, message):
    with pytest.raises(ValueError, match=message):
        build(matrix, labels)
