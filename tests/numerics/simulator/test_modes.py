import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import zeta

import numerics as nm
from numerics.simulator.modes import Modes, most_modes, stand_in


def totals(modes):
    eigenvalues, power = modes.eigenvalues, modes.signal**2
    return [
        eigenvalues.sum() + modes.diffuse_trace,
        eigenvalues @ eigenvalues,
        power.sum() + modes.diffuse_power,
        eigenvalues @ power,
    ]


@given(st.floats(1.02, 8), st.floats(1.02, 5), st.integers(1, 300))
def test_the_stand_in_keeps_the_moments_of_an_infinite_spectrum(a, b, rank):
    modes = stand_in(nm.PowerLaw(a, b), rank)
    assert_allclose(totals(modes), zeta([b, 2 * b, a, a + b]), rtol=1e-7)
    assert modes.eigenvalues.size <= most_modes(nm.PowerLaw(a, b), rank)


@pytest.mark.parametrize("b", [0, 0.5, 1, 2])
def test_a_long_finite_spectrum_keeps_its_moments_in_any_order(b):
    k = np.random.default_rng(0).permutation(np.arange(1.0, 50_001))
    exact = totals(Modes(k**-b, k**-0.5))
    for spectrum in (nm.PowerLaw(1, b, k.size), nm.Spectrum(k**-b, k ** ((b - 1) / 2))):
        modes = stand_in(spectrum, 16)
        assert modes.eigenvalues.size < 2000
        assert_allclose(totals(modes), exact, rtol=1e-9)


def interpolation_loss(modes, data):
    """Ridgeless kernel regression in closed form: the last time, at which the tail matters most."""

    def excess(log_scale):
        scale = math.exp(log_scale)
        return np.sum(1 - 1 / (1 + modes.eigenvalues * scale)) + modes.diffuse_trace * scale - data

    left = 1 / (1 + modes.eigenvalues * math.exp(brentq(excess, -5, 40)))
    return (modes.signal**2 @ left**2 + modes.diffuse_power) / (1 - np.sum((1 - left) ** 2) / data)


@pytest.mark.parametrize(("a", "b"), [(1.1, 1.1), (2, 1.25), (2, 1.5), (3.5, 1.5), (1.5, 2), (6, 1.1), (2, 3)])
@pytest.mark.parametrize("data", [16, 512])
def test_the_stand_in_moves_the_final_loss_by_under_a_thousandth(a, b, data):
    k = np.arange(1.0, 200_001)
    long = Modes(k**-b, k ** (-a / 2), zeta(b, k.size + 1), zeta(a, k.size + 1))
    short = stand_in(nm.PowerLaw(a, b), data)
    assert interpolation_loss(short, data) == pytest.approx(interpolation_loss(long, data), rel=1e-3)
