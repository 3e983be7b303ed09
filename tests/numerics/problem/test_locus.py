import cmath
import math

import numpy as np
import pytest

import numerics as nm
from numerics.problem.linear import LinearDynamics, final_decay
from numerics.problem.locus import Locus, stability_limit

MODEL = nm.Model(nm.PowerLaw(2, 1.5), math.inf, math.inf)


def limit(propagator):
    return stability_limit(Locus.of(LinearDynamics(propagator)))


@pytest.mark.parametrize(
    ("propagator", "expected"),
    [
        (lambda p: np.exp(-2 * p) / p, math.pi / 4),
        (lambda p: np.exp(-1e-6 * p) / p, 1e6 * math.pi / 2),
        (lambda p: 1 / (p * (1 + 3 * p) ** 2), 2 / 3),  # Routh's criterion
        (lambda p: (1 - p) / (p * (1 + p)), 1),
        (lambda p: -np.expm1(-2 * p) / (2 * p * p), math.pi**2 / 4),  # the mean gradient of the last two units of time
        (lambda p: np.exp(-p) / np.sqrt(p), math.sqrt(3 * math.pi / 4)),
        (lambda p: p**-0.3, math.inf),
        (lambda p: p**-1.99, math.inf),
        (lambda p: 1 / (p + np.sqrt(p) + 0.1), math.inf),
    ],
)
def test_the_largest_stable_curvature(propagator, expected):
    assert limit(propagator) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    "propagator",
    [
        lambda p: -1 / p,
        lambda p: 1 / (p - 1e-6),
        lambda p: 1 / (p - 300),
        lambda p: 1 / (p - 30) ** 2,
        lambda p: p**-2.0,  # undamped
        lambda p: p**-2.2,
        lambda p: (1 + p) ** 2 / p**3,  # stable at large curvatures only
        lambda p: 1 / (p * (1 - p + p * p)),
        lambda p: 1 / p + 1e-4 / (p * p - 0.02 * p + 1),
        lambda p: 1 / p + 1e-4 / (p - 5),
        lambda p: np.exp(-2 * p) / p,
    ],
)
def test_unstable_dynamics_are_refused_at_any_time(propagator):
    for time in (0.1, math.inf):
        with pytest.raises(nm.Diverged):
            nm.solve(MODEL, LinearDynamics(propagator), time)


def test_a_propagator_that_reads_a_changed_variable_is_judged_afresh():
    settings = {"lag": 1.0}
    dynamics = LinearDynamics(lambda p: np.exp(-settings["lag"] * p) / p)
    assert nm.solve(MODEL, dynamics, math.inf).test() == 0
    settings["lag"] = 2.0
    with pytest.raises(nm.Diverged):
        nm.solve(MODEL, dynamics, math.inf)


@pytest.mark.parametrize(
    ("propagator", "decay"),
    [
        (lambda p: 1 / p, 0),
        (lambda p: p**-0.02, 0),
        (lambda p: p**-1.9, 0),
        (lambda p: 1 / (p + 1e-130), 1e-130),
        (lambda p: 2 / (p**0.02 + 0.3), 0.15),
    ],
)
def test_the_final_decay(propagator, decay):
    assert final_decay(LinearDynamics(propagator)) == pytest.approx(decay, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("propagator", "message"),
    [
        ("1/p", "must be a function"),
        (lambda p: cmath.exp(-p) / p, "np.exp"),
        (lambda p, mass: 1 / p, "array of complex p"),
        (lambda p: [1, 2], "one number for each"),
        (lambda p: 0 * p, "zero or not finite"),
        (lambda p: 1 / abs(p), "analytic"),
        (lambda omega: 1 / (1j * omega), "real coefficients"),
        (lambda p: p, "tend to 0"),
        (lambda p: 1 + 1 / p, "tend to 0"),
        (lambda p: (1 - np.exp(-p)) / p**2, "expm1"),
        (lambda p: np.log(1 + 1 / p), "too slowly"),
    ],
)
def test_a_bad_propagator_is_refused_with_the_cause(propagator, message):
    with pytest.raises(ValueError, match=message):
        nm.solve(MODEL, LinearDynamics(propagator), math.inf)


@pytest.mark.parametrize(
    "propagator",
    [
        lambda p: 1 / np.sqrt(p * p + p),
        lambda p: 1 / np.sqrt(p**3),
        lambda p: 1 / p + 0.3 / np.sqrt(p + 0.01 + 1j) / np.sqrt(p + 0.01 - 1j),
        lambda p: 1 / p + 0.01 / np.sqrt(p * p + 0.1 * p + 1),
    ],
)
def test_a_cut_that_a_contour_could_miss_is_refused(propagator):
    with pytest.raises(ValueError, match="cut only along the negative axis"):
        nm.solve(MODEL, LinearDynamics(propagator), 500)
