"""Results in arithmetic, in one another, and in the other entry points."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import sympy as sp

import asymptotics as asy
from asymptotics.engine.parsing import formula


@pytest.fixture(scope="module")
def root():
    """y = √x − 1/2 + 1/(8√x) + …"""
    return asy.solve_implicit("y^2 + y = x", "y", large="x")


@pytest.fixture(scope="module")
def modes():
    """π√x/2 − 1/2, up to an exponentially small term."""
    return asy.expand_sum("1/(1 + k^2/x)", large="x")


@pytest.mark.parametrize(
    ("combine", "expected"),
    [
        (lambda y, d: y + d, "(1 + pi/2) sqrt(x) - 1"),
        (lambda y, d: y * d, "pi x/2 - (2 + pi) sqrt(x)/4"),
        (lambda y, d: d / y, "pi/2 + (pi - 2)/(4 sqrt(x))"),
        (lambda y, d: y**0.5, "x^(1/4) - x^(-1/4)/4"),
        (lambda y, d: "sqrt(x)" - y, "1/2 - 1/(8 sqrt(x))"),
        (lambda y, d: np.float64(2) * -y, "1 - 2 sqrt(x)"),
        (lambda y, d: sp.pi * y, "pi sqrt(x) - pi/2"),
        (lambda y, d: asy.expand(sp.log(y), large="x"), "log(x)/2 - 1/(2 sqrt(x))"),
        (lambda y, d: d.subs(x=y), "pi x^(1/4)/2 - 1/2"),
        (lambda y, d: asy.expand("z^2 + z", large="x", terms=1, where={"z": y}), "x"),
    ],
)
def test_results_compose(root, modes, combine, expected):
    result = combine(root, modes)
    assert sp.expand(result.expr - formula(expected)) == 0
    assert result.remainder != 0


def test_a_composed_result_is_checked_against_the_exact_values(root, modes):
    assert (modes / root).check(x=[1e2, 1e4, 1e8])


def test_regimes_and_conditions_are_carried():
    bias = asy.expand_sum("k^-a/(1 + r k^-2)", large="r", terms=1, given="a > 2")
    assert [str(regime.when) for regime in (1 / bias).regimes] == ["a < 3", "Eq(a, 3)", "a > 3"]
    assert (1 / bias).when == (formula("a") > 2)


def test_two_limits_are_not_mixed(root):
    with pytest.raises(asy.Unsupported, match="large x and small z"):
        root + asy.expand("1/(1 + z)", small="z")


def test_a_leading_order_gives_a_leading_order_or_nothing():
    best = asy.balance("1/N + N/C", "N", large="C").argmin("N")
    assert ((best**2 + 1).expr, (best**2 + 1).remainder) == (formula("C"), None)
    for lost in (lambda: best - "sqrt(C)", lambda: asy.expand(sp.exp(best), large="C")):
        with pytest.raises(asy.Unsupported, match="not enough"):
            lost()


def test_laws_and_exponents_compose():
    laws = asy.derive(a=2, b=1.5)
    product = laws["r"] ** 2 * laws["trace"]
    assert product.evaluate(P=1e12) == pytest.approx(1e12 / 1.5, rel=1e-9)
    assert (laws["r-P"] * 2 + laws["trace-P"]).expr == 1


def test_results_go_into_equations_and_minima(modes):
    assert asy.solve_implicit(modes - "P", "x", large="P", terms=1).expr == formula("4 P^2/pi^2")
    bias = asy.expand_sum("k^-2 t^2/(k^-2 + t)^2", small="t", terms=1)
    variance = asy.expand_sum("k^-4/(k^-2 + t)^2", small="t", terms=1) / "n"
    assert asy.balance(bias + variance, "t", large="n").regimes[0].exponents == {"t": -1}


def test_a_root_has_its_exact_slope(root):
    slope = asy.expand(sp.diff(root, formula("x")), large="x")
    assert slope.expr == formula("1/(2 sqrt(x)) - 1/(16 x^(3/2))")


@pytest.fixture(scope="module")
def risk():
    """Kernel ridge regression with eigenvalues k^-2, label noise, and a ridge P^-l."""
    kappa = asy.solve_implicit("P = sum(k^-2/(k^-2 + z), k) + P^(1 - l)/z", "z", large="P", terms=1)
    parts = {"z": kappa, "g": "sum(k^-4/(k^-2 + z)^2, k)/P", "bias": "z^2 sum(k^-a/(k^-2 + z)^2, k)"}
    return asy.expand("(bias + g)/(1 - g)", large="P", terms=1, given="1 < a < 5", where=parts)


@pytest.mark.parametrize(
    ("a", "ridge", "rate"), [(2, 0.5, 0.25), (2, 1.5, 0.25), (4, 0.4, 0.6), (4, 1, 0.5), (3, 3, 0)]
)
def test_the_rates_of_kernel_ridge_regression_follow_from_its_two_formulas(risk, a, ridge, rate):
    near, far = risk.evaluate(a=a, l=ridge, P=[1e30, 1e40])
    assert np.log10(near / far) / 10 == pytest.approx(rate, abs=1e-9)


def test_any_result_plots_its_phases(risk):
    ax = risk.plot(l=(0, 3), a=(1, 5))
    assert (ax.get_xlabel(), len(ax.get_legend().get_texts())) == ("$l$", 3)
    line = risk.subs(a=2).plot(l=(0, 3))
    assert min(np.nanmin(item.get_ydata()) for item in line.lines) == pytest.approx(-1 / 2, abs=0.01)
    plt.close("all")
