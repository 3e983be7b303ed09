import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import zeta

import numerics as nm
from numerics.dmft.quadrature import gauss_rule, nodes


def both_sums(eigenvalues, multiplicity, power, K, K2):
    f = 1 / ((1 + eigenvalues * K) * (1 + eigenvalues * K2))
    return np.array([np.sum(multiplicity * eigenvalues * f), np.sum(power * f)])


def by_rule(spectrum, K, K2):
    rule = nodes(spectrum, max(abs(K), abs(K2)))
    return both_sums(rule.eigenvalues, rule.multiplicity, rule.power, K, K2)


@given(st.floats(-1, 8), st.floats(0, 5), st.integers(1, 50_000), st.floats(-2, 14), st.floats(0, 2.35))
def test_finite_power_law_matches_the_sum_over_every_mode(a, b, modes, decades, angle):
    k, K = np.arange(1.0, modes + 1), 10**decades * np.exp(1j * angle)
    exact = both_sums(k**-b, 1, k**-a, K, K.conjugate() / 3)
    np.testing.assert_allclose(by_rule(nm.PowerLaw(a, b, modes), K, K.conjugate() / 3), exact, rtol=3e-13)


@pytest.mark.parametrize(("a", "b", "modes"), [(1.01, 1.01, None), (6, 1.1, None), (1.1, 4, None), (1.2, 1.01, 10**12)])
@pytest.mark.parametrize("scale", [1e-3, 1e4, 1e160])
def test_totals_are_zeta_values(a, b, modes, scale):
    rule = nodes(nm.PowerLaw(a, b, modes), scale)
    exact = [zeta(s) - (zeta(s, modes + 1) if modes else 0) for s in (b, a)]
    np.testing.assert_allclose([rule.multiplicity @ rule.eigenvalues, rule.power.sum()], exact, rtol=2e-13)


@pytest.mark.parametrize("K", [0.3, 40j, 1e6 * np.exp(2.3j), 1e100 * np.exp(-2j)])
def test_infinite_sum_matches_its_closed_form(K):
    root = mpmath.sqrt(K)
    exact = complex((mpmath.pi * root * mpmath.coth(mpmath.pi * root) - 1) / (2 * K))  # Σ 1/(k² + K)
    np.testing.assert_allclose(by_rule(nm.PowerLaw(2, 2), K, 0), exact, rtol=1e-13)


@pytest.mark.parametrize("K", [0.01, 30 * np.exp(2.3j), 1e7j, 1e30])
def test_large_spectrum_is_compressed(K):
    rng = np.random.default_rng(0)
    eigenvalues = np.concatenate([np.exp(rng.uniform(-14, 1, 100_000)), np.zeros(9), np.full(500, 1e-20)])
    spectrum = nm.Spectrum(eigenvalues, rng.normal(size=eigenvalues.size) * (eigenvalues < 0.1))
    exact = both_sums(eigenvalues, 1, eigenvalues * spectrum.target**2, K, K / 2)
    np.testing.assert_allclose(by_rule(spectrum, K, K / 2), exact, rtol=2e-13)
    assert nodes(spectrum, abs(K)).eigenvalues.size < 500


@pytest.mark.parametrize(("a", "b", "modes"), [(2, 1000, None), (1000, 2, None), (2, 200, 100), (1 + 1e-9, 30, None)])
def test_the_steepest_power_laws_keep_their_totals(a, b, modes):
    rule = nodes(nm.PowerLaw(a, b, modes), 1e20)
    exact = [zeta(s) - (zeta(s, modes + 1) if modes else 0) for s in (b, a)]
    np.testing.assert_allclose([rule.multiplicity @ rule.eigenvalues, rule.power.sum()], exact, rtol=2e-13)


@pytest.mark.parametrize(("a", "b"), [(1e6, 2), (2, 1001)])
def test_steeper_power_laws_are_refused(a, b):
    with pytest.raises(ValueError, match="limit of 1000"):
        nm.PowerLaw(a, b)


def test_a_finer_rule_reaches_nearer_the_negative_axis():
    k, K = np.arange(1.0, 50_001), 1e5 * np.exp(0.98j * np.pi)
    exact = both_sums(k**-1.5, 1, k**-2.0, K, 0)
    for spectrum in (nm.PowerLaw(2, 1.5, k.size), nm.Spectrum(k**-1.5, k**-0.25)):
        rule = nodes(spectrum, abs(K), fineness=16)
        np.testing.assert_allclose(both_sums(rule.eigenvalues, rule.multiplicity, rule.power, K, 0), exact, rtol=1e-12)


def test_a_long_rule_over_many_masses_integrates_polynomials_of_high_degree():
    x, mass = np.random.default_rng(0).random((2, 20_000))
    roots, weights = gauss_rule(x, mass, 256)
    for degree in (1, 100, 400):
        found, exact = (shares @ np.cos(degree * np.arccos(2 * at - 1)) for at, shares in ((roots, weights), (x, mass)))
        assert found == pytest.approx(exact, abs=1e-12 * mass.sum())
