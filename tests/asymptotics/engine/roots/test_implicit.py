import math

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import brentq

import asymptotics as asy
from asymptotics.engine.parsing import formula, symbol

P, b = symbol("P"), symbol("b")


def test_the_cutoff_is_a_power_of_p_plus_one_half():
    result = asy.solve_implicit("P = sum(1/(1 + k^b/x), k)", "x", large="P", terms=3, given="b > 1")
    closed = ((P + sp.S.Half) * b * sp.sin(sp.pi / b) / sp.pi) ** b
    assert abs((result.expr / closed - 1).subs({b: 2.5, P: 1000})) < 1e-10
    assert result.check(b=1.5, P=[10, 100, 10_000])


def test_equation_21_as_the_paper_writes_it():
    result = asy.solve_implicit("1 = sum(k^-2 r^2/(1 + k^-2 r^2), k)/P", "r", large="P")
    assert sp.expand(result.expr - (2 * P + 1) / sp.pi) == 0


@pytest.mark.parametrize(
    ("equation", "limit", "values", "expected"),
    [
        ("x + log(x) = P", {"large": "P"}, {}, "P - log(P) + log(P)/P"),
        ("x^2 + x = 2 + P", {"small": "P"}, {}, "1 + P/3 - P**2/27"),
        ("P = x/(1 - x)", {"large": "P"}, {}, "1 - 1/P + 1/P**2"),
        ("P x^2 + x = 1", {"large": "P"}, {}, "1/sqrt(P) - 1/(2*P) + 1/(8*P**(3/2))"),
        ("x^a + x = P", {"large": "P"}, {"a": 2}, "sqrt(P) - 1/2 + 1/(8*sqrt(P))"),
        ("x^a + x = P", {"large": "P"}, {"a": 0.5}, "P - sqrt(P) + 1/2"),
    ],
)
def test_known_roots(equation, limit, values, expected):
    result = asy.solve_implicit(equation, "x", terms=3, **limit)
    assert sp.expand(result.subs(values).expr - sp.sympify(expected, {"P": P})) == 0
    assert result.check(values)


@pytest.mark.parametrize(
    ("equation", "cause"),
    [
        ("x + P = 0", "no dominant"),
        ("x + 1/(1 - x) = P", "2 dominant"),
        ("x exp(-x) = 1/P", "2 dominant"),
        ("x + 1/x = P", "2 dominant"),
        ("log(x) + 1/x = P", "2 dominant"),
    ],
)
def test_what_cannot_be_solved_is_refused(equation, cause):
    with pytest.raises(asy.Unsupported, match=cause):
        asy.solve_implicit(equation, "x", large="P")


@pytest.mark.parametrize(
    ("equation", "limit", "expected"),
    [
        ("x = sqrt(P^2 + P) - P", {"large": "P"}, "1/2 - 1/(8 P)"),
        ("x exp(x) = P", {"small": "P"}, "P - P^2"),
        ("x exp(x) = P", {"large": "P"}, "log(P) - log(log(P))"),
        ("x log(x) = P", {"large": "P"}, "P/log(P) (1 + log(log(P))/log(P))"),
        ("exp(-P x) = x", {"large": "P"}, "(log(P) - log(log(P)))/P"),
        ("1/(x + P) = x", {"large": "P"}, "1/P - 1/P^3"),
        ("P = integral(1/(1 + x exp(k)), k, 1, oo)", {"large": "P"}, "exp(-P - 1)"),
    ],
)
def test_roots_with_logarithms_and_exponentials(equation, limit, expected):
    assert sp.simplify(asy.solve_implicit(equation, "x", **limit).expr - formula(expected)) == 0


def test_zero_over_zero_is_replaced_by_its_limit():
    result = asy.solve_implicit("y = (P^a - P)/(a - 1)", "y", large="P")
    assert result.regime_at({"a": 1}).expr == P * sp.log(P)


def test_the_ridge_takes_over_from_the_spectrum_where_it_is_the_larger():
    result = asy.solve_implicit("x = P^-l + x/P sum(k^-b/(k^-b + x), k)", "x", large="P", terms=1, given="b > 1")
    for ridge in (1.5, 2, 3, 5):
        slope = math.log(result.evaluate(b=2, l=ridge, P=1e21) / result.evaluate(b=2, l=ridge, P=1e20), 10)
        assert slope == pytest.approx(-min(ridge, 2), abs=1e-4)


def test_marchenko_pastur_has_a_regime_on_each_side_of_the_threshold():
    result = asy.solve_implicit("m = 1/(z + 1/(1 + g m))", "m", small="z", terms=1)
    assert [sp.factor(regime.expr) for regime in result.regimes] == [
        sp.factor(formula(text)) for text in ("1/(1 - g)", "1/sqrt(z)", "(g - 1)/(g z)")
    ]


def test_a_constant_with_no_closed_form_is_named_and_worked_out():
    result = asy.solve_implicit("P = sum(1/(1 + x k^2), k, 1, 2 P)", "x", large="P")
    modes = np.arange(1, 2001)
    exact = brentq(lambda x: np.sum(1 / (1 + x * modes**2)) - 1000, 1e-9, 1, xtol=1e-20)
    assert [item.name for item in result.expr.free_symbols - {P}] == ["x_0"]
    assert result.evaluate(P=1000) == pytest.approx(exact, rel=1e-5)


def test_over_an_exponential_spectrum_the_remainder_is_the_oscillation():
    result = asy.solve_implicit("P = sum(1/(1 + x exp(k)), k)", "x", large="P")
    log = brentq(lambda y: np.sum(1 / (1 + np.exp(np.arange(1, 99) - y))) - 30.25, 1, 60, xtol=1e-14)
    gap = abs(float(result.expr.subs(P, 30.25)) - math.exp(-log))
    assert 0.001 < gap / float(result.remainder.subs(P, 30.25)) < 1


def test_a_ridge_over_an_exponential_spectrum():
    result = asy.solve_implicit("P = sum(1/(1 + x exp(k)), k) + 1/(P x)", "x", large="P")
    exact = brentq(lambda x: np.sum(1 / (1 + x * np.exp(np.arange(1, 99)))) + 1e-5 / x - 1e5, 1e-12, 1, xtol=1e-25)
    assert result.evaluate(P=1e5) == pytest.approx(exact, rel=1e-7)


def test_a_root_goes_into_an_equation_or_a_minimum_as_a_function_of_their_unknown():
    kappa = asy.solve_implicit("P = sum(k^-2/(k^-2 + kappa), k)", "kappa", large="P")
    assert sp.expand(asy.solve_implicit(kappa - "1/C", "P", large="C").expr - formula("pi sqrt(C)/2 - 1/2")) == 0
    best = asy.balance(P / symbol("C") + kappa, "P", large="C").argmin("P")
    assert best.evaluate(C=1e12) == pytest.approx((math.pi**2 * 1e12 / 2) ** (1 / 3), rel=1e-3)


@pytest.mark.parametrize(
    "equation",
    [
        "x + 10 x exp(-x) = 4.6 + 1/P",
        "x + c x exp(-x) = 4.6 + 1/P",
        "x exp(-x) = 1/4 + 1/P",
        "x/P + x^2 exp(-x) = 1/4",
        "x/P + log(1 + x)/(1 + x) = 1/4",
        "x/P + sum(x exp(-x k)/k^2, k) = 1/4",
        "x/P + integral(x^2 exp(-x k), k) = 1/4",
        "x - 3 tanh(5 (x - 4)) = 4 + 1/P",
    ],
)
def test_a_pair_of_roots_between_ends_of_one_sign_is_noticed(equation):
    with pytest.raises(asy.Unsupported, match="or more positive roots"):
        asy.solve_implicit(equation, "x", large="P", terms=1)


def test_a_condition_that_leaves_one_root_is_enough():
    root = asy.solve_implicit("x + c x exp(-x) = 4.6 + 1/P", "x", large="P", terms=1, given="c < 1")
    assert root.evaluate(c=0.5, P=1e9) == pytest.approx(brentq(lambda x: x + x * math.exp(-x) / 2 - 4.6, 0, 9))
