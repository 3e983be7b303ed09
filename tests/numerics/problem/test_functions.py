import math
import pickle

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import zeta

import numerics as nm
from numerics.dmft.quadrature import nodes
from numerics.problem.functions import FunctionSpectrum
from numerics.simulator.modes import stand_in

pytestmark = pytest.mark.filterwarnings("error")


def square(k):
    return k**-2.0


def totals(spectrum, scale=1e40):
    """The trace and the power, as the solvers see them and as the simulator does."""
    rule, drawn = nodes(spectrum, scale), stand_in(spectrum, 50)
    simulated = [drawn.eigenvalues.sum() + drawn.diffuse_trace, drawn.signal @ drawn.signal + drawn.diffuse_power]
    return np.array([rule.multiplicity @ rule.eigenvalues, rule.power.sum()]), np.array(simulated)


def with_logarithm(shift, start):
    """Σ 1/((k + start)(shift + ln(k + start))²), closed by the integral."""
    k = np.arange(1.0, 1e6 + 1) + start
    return math.fsum(1 / (k * (shift + np.log(k)) ** 2)) + 1 / (shift + math.log(k[-1] + 0.5))


@pytest.mark.parametrize(
    ("function", "exact"),
    [
        (lambda k: k**-1.01, zeta(1.01)),
        (lambda k: (k + 3) ** -1.5 + k**-9.0, zeta(1.5, 4) + zeta(9)),
        (lambda k: np.log(k) * k**-1.02, -float(mpmath.zeta(1.02, derivative=1))),
        (lambda k: 1 / ((k + 1) * np.log(k + 1) ** 2), with_logarithm(0, 1)),
        (lambda k: 1 / (k * (1 + math.log(k)) ** 2), with_logarithm(1, 0)),
        (lambda k: k**-1.1 if k <= 10**6 else k**-1.1 / 7, zeta(1.1) - 6 / 7 * zeta(1.1, 10**6 + 1)),
        (lambda k: np.exp(-k), 1 / math.expm1(1)),
        (lambda k: np.exp(-k / 1e14), 1 / math.expm1(1e-14)),
        (lambda k: (k**8) ** -0.13, zeta(1.04)),  # overflows inside
        (lambda k: k**-4.0 * k**2.95, zeta(1.05)),  # underflows inside
        (lambda k: np.minimum(k**-1.5, 1e25 * k**-2.5), zeta(1.5)),  # loses digits inside, then underflows
        (lambda k: k**-1.5 * (9 + np.sin(np.log(k))), 9 * zeta(1.5) + float(mpmath.zeta(1.5 - 1j).imag)),
    ],
)
def test_the_solvers_and_the_simulator_sum_every_mode(function, exact):
    solved, simulated = totals(FunctionSpectrum(function, function))
    assert_allclose(solved, exact, rtol=1e-11)
    assert_allclose(simulated, exact, rtol=1e-8)


@settings(max_examples=6)
@given(st.floats(1.05, 3), st.floats(1.05, 4), st.floats(0.5, 27))
def test_the_tail_past_a_kink_keeps_its_relative_accuracy(before, after, decades):
    knee = 10**decades

    def broken(k):
        return np.where(k <= knee, k**-before, knee**-before * (k / knee) ** -after)

    skipped = int(knee / 3)
    rule = nodes(FunctionSpectrum(broken, broken), 1e150, skipped)
    with mpmath.workdps(40):
        first = mpmath.floor(knee) + 1
        exact = mpmath.zeta(before, skipped + 1) - mpmath.zeta(before, first)
        exact += mpmath.mpf(knee) ** (mpmath.mpf(after) - before) * mpmath.zeta(after, first)
    assert_allclose([rule.multiplicity @ rule.eigenvalues, rule.power.sum()], float(exact), rtol=1e-10)


def test_the_target_may_stop_or_skip_modes():
    spectrum = FunctionSpectrum(square, lambda k: np.where(k < 1000, k % 2, (k > 1e5) * (k <= 3e7) / 1e7))
    assert_allclose(np.array(totals(spectrum))[:, 1], 500 + 2.99, rtol=1e-9)


@pytest.mark.parametrize(("a", "b"), [(2, 1.5), (6, 1.1), (1.1, 3)])
def test_a_power_law_gives_what_the_built_in_one_does(a, b):
    spectra = FunctionSpectrum(lambda k: k**-b, lambda k: k**-a), nm.PowerLaw(a, b)
    for size in (100, 1e26, math.inf):
        times = np.array([1e-3, 1, 1e3]) * min(size, 1e40) ** b
        mine, theirs = (nm.solve(nm.Model(spectrum, 2 * size, size), nm.GradientFlow(), times) for spectrum in spectra)
        assert_allclose(mine.test(), theirs.test(), rtol=1e-8)
    for sgd in (nm.SGD(0.2, 8, momentum=0.5), nm.SGD(0.2, 8, order="reshuffle")):
        mine, theirs = (nm.solve(nm.Model(spectrum, 48, 32), sgd, [5, 40]) for spectrum in spectra)
        assert_allclose(mine.sectors, theirs.sectors, rtol=1e-6)


def test_a_broken_law_agrees_with_the_simulator():
    spectrum = FunctionSpectrum(lambda k: np.minimum(k**-0.7, 30**0.8 * k**-1.5), lambda k: np.log(k + 1) / k**2)
    model, times = nm.Model(pickle.loads(pickle.dumps(spectrum)), 192, 96, 0.2), [1, 30, 1e4]
    simulated = nm.simulate(model, nm.GradientFlow(), times, members=1, trials=60)
    assert_allclose(simulated.test(), nm.solve(model, nm.GradientFlow(), times).test(), rtol=0.06)


@pytest.mark.parametrize(
    ("eigenvalue", "power", "message"),
    [
        (lambda k: 1 / k, square, r"eigenvalue\(k\) goes as k\^-1, which cannot be summed"),
        (square, lambda k: 1 / (k * np.log(k + 1)), r"power\(k\) goes as k\^-1 \(ln k\)\^-1,"),
        (lambda k: 1.0, square, r"goes as k\^0,"),
        (square, lambda k: k**2, r"goes as k\^2,"),
        (square, lambda k: k**-2.0 + 1e-60, r"goes as k\^0,"),
        (square, lambda k: 1 / (k * np.log(k + 2) * np.log(np.log(k + 2))), "cannot be summed"),
        (lambda k: k**-2.0 * np.where(k > 1e9, 5, 1), square, r"rises at k = 1e\+09"),
        (lambda k: k**-2.0 * (k < 100), square, "finitely many"),
        (lambda k: k**-2.0 * (k < 1e20), square, "finitely many"),
        (lambda k: k**-2.0 * (k < 1e40), square, "finitely many"),
        (lambda k: 0 * k, square, "zero everywhere"),
        (lambda k: np.log(k) / k**2, square, "zero at k = 1"),
        (lambda k: 1 / (k * np.log(k) ** 2), square, "is inf at k = 1"),
        (square, lambda k: np.cos(k) / k**2, "not negative"),
        (square, lambda k: k % 2 / k**2, "too irregular"),
        (square, lambda k: np.minimum((k**12) ** -0.1, 1e19 / k**2), "range of floats"),
        (square, lambda k: 1j / k**2, "one real number"),
        (square, lambda k: 1 / math.exp(k), "fails at k = 710"),
        ([1, 0.5], square, "must be a function"),
    ],
)
def test_what_cannot_be_summed_is_refused(eigenvalue, power, message):
    with pytest.raises(ValueError, match=message):
        FunctionSpectrum(eigenvalue, power)
