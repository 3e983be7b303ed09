from dataclasses import replace

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics.engine.evaluation.evaluator import Evaluator, accurate
from asymptotics.engine.parsing import formula, symbol

r = symbol("r")
BIAS = "k^-a/(1 + r k^-b)"
LARGE = [
    ("1/(1 + k^2/r)", {}),
    ("1/(1 + k^b/r)", {"b": 1.1}),
    ("1/(1 + k^4/r)", {}),
    ("1/(k^3 + r)", {}),
    (BIAS, {"a": 2, "b": 1.5}),
    (BIAS, {"a": 2.5, "b": 1.5}),
    (BIAS, {"a": 3.5, "b": 1.5}),
    (BIAS, {"a": 4, "b": 1.5}),
    ("k^-a/(1 + r k^-b)^2", {"a": 1.3, "b": 2.2}),
    ("k^-1.1/(1 + r k^-3)^3", {}),
    ("k^-2 (r k^-1.5)^(1/3)/(1 + r k^-1.5)^(3/4)", {}),
    ("k^-2 (1 + r k^-2)^-c", {"c": 0.5}),
    ("sqrt(1 + r/k^2) - 1", {}),
    ("k^-a exp(-2r k^-b)", {"a": 2, "b": 1.5}),
    ("k^-a exp(-2r k^-b)", {"a": 5, "b": 1.2}),
    ("1 - exp(-r k^-b)", {"b": 1.5}),
    ("(1 - exp(-r k^-b))^2", {"b": 0.75}),
    ("(1 - exp(-r/k))/k", {}),
    ("k^-2 (exp(-r/k) - 1/(1 + r/k))", {}),
    ("exp(-k^2/r)", {}),
    ("k^(1/2) exp(-k/r)", {}),
    ("exp(-r k^2)", {}),
    ("log(1 + r/k^2)", {}),
    ("log(1 + r k^-b)", {"b": 1.7}),
    ("k^-2 log(1 + r/k)", {}),
    ("k^-3 log(1 + k^2/r)", {}),
    ("log(k) k^-2/(1 + r k^-1.5)", {}),
    ("log(k)^2 k^-3/(1 + r k^-2)", {}),
    ("log(k) k^-1.5 exp(-r/k)", {}),
    ("k^-2 log(r k)/(1 + r/k)", {}),
    ("k^-2/(1 + r/k) + 3 k^-3 exp(-r/k^2) - k^-4", {}),
    ("k^-2/((1 + r/k)(1 + c r/k)^2)", {"c": 2.5}),
    ("k^-2/((1 + r/k)(1 + r^2/k))", {}),
    ("erfc(k/r)", {}),
    ("k^-a exp(-r*(g + k^-b))", {"a": 2, "b": 1.5, "g": 0.001}),
    ("exp(-r) k^-2/(1 + r/k^2)", {}),
    ("exp(-r k) (k - 1)(k - 2)", {}),
    ("exp(1/r) k^-2/(1 + r/k)", {}),
    ("k^-2 exp(-r/k)/(1 + r/k)", {}),
    ("k^-2/(1 + sqrt(1 + r/k))", {}),
]
SMALL = [
    ("k^-b/((p + k^-b)(c p + k^-b))", {"b": 1.5, "c": 3}),
    ("k^-b/((p + k^-b)(c p + k^-b))", {"b": 2, "c": 1}),
    ("exp(-p k)/k", {}),
    ("k^-2/(1 + p/k)", {}),
    ("log(k) exp(-p k)", {}),
    ("exp(-p k) cos(p k)/k^5", {}),
]


@pytest.mark.parametrize(("place", "case"), list(enumerate(LARGE + SMALL)))
@pytest.mark.slow
def test_varied_sums_pass_their_own_check(place, case):
    summand, values = case
    limit = {"large": "r"} if case in LARGE else {"small": "p"}
    for terms in sorted({3, 1 + place % 3}):
        assert asy.expand_sum(summand, "k", terms=terms, **limit).check(values)


def test_the_closed_form_of_the_hyperbolic_cotangent():
    result = asy.expand_sum("1/(1 + k^2/r)", "k", large="r", terms=3)
    assert result.expr == sp.pi * sp.sqrt(r) / 2 - sp.S.Half
    exact = (sp.pi * sp.sqrt(r) * sp.coth(sp.pi * sp.sqrt(r)) - 1) / 2
    assert 0 < ((exact - result.expr) / result.remainder).subs(r, 400).evalf(60) < 1e-20


def test_an_exponential_factor_is_taken_out_whole():
    assert asy.expand_sum("exp(-r) k^-2", "k", large="r").expr == sp.pi**2 * sp.exp(-r) / 6


def test_each_ordering_is_a_regime_and_a_collision_gives_a_logarithm():
    result = asy.expand_sum(BIAS, "k", large="r", terms=1, given="a > 1, b > 1")
    a, b = symbol("a"), symbol("b")
    assert [regime.when for regime in result.regimes] == [a < b + 1, sp.Eq(a, b + 1), a > b + 1]
    below, at, above = (regime.expr for regime in result.regimes)
    assert sp.simplify(below - sp.pi / (b * sp.sin(sp.pi * (a - 1) / b)) * r ** (-(a - 1) / b)) == 0
    assert sp.expand(at - (sp.log(r) / b + sp.EulerGamma) / r) == 0
    assert above == sp.zeta(a - b) / r


def test_parameters_at_which_the_sum_diverges_are_left_out():
    result = asy.expand_sum("1/(1 + k^b/r)", "k", large="r")
    assert result.when == (symbol("b") > 1)
    with pytest.raises(ValueError, match="outside the conditions"):
        result.evaluate(b=0.9, r=10)


@settings(max_examples=8)
@given(st.integers(5, 24), st.integers(2, 12), st.integers(1, 3))
def test_numbers_give_what_symbols_give(a, b, power):
    a, b = sp.Rational(a, 4), sp.Rational(b, 4)
    general = asy.expand_sum(f"k^-a/(1 + r k^-b)^{power}", "k", large="r", given="a > 1")
    special = asy.expand_sum(f"k^-({a})/(1 + r k^-({b}))^{power}", "k", large="r")
    assert general.evaluate(a=a, b=b, r=1e12) == pytest.approx(special.evaluate(r=1e12), rel=1e-11, abs=0)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda case: replace(case, value=case.value * (1 + sp.Rational(1, 10**6))),
        lambda case: replace(case, value=case.value.subs(sp.EulerGamma, 0)),
        lambda case: replace(case, remainder=case.remainder / sp.log(r)),
        lambda case: replace(case, remainder=case.remainder / r ** sp.Rational(1, 10)),
    ],
)
def test_the_check_rejects_a_wrong_term_and_a_remainder_that_is_too_small(spoil):
    result = asy.expand_sum("k^-2.5/(1 + r k^-1.5)", "k", large="r")
    assert replace(result, cases=(spoil(result.cases[0]),)).check().passed is False


def test_the_check_declines_when_rounding_dominates():
    result = asy.expand_sum("k^-2/(1 + r k^-1.5)", "k", large="r")
    assert result.check(r=[1e30, 1e40, 1e50], against=lambda x: result.evaluate(r=x)).passed is None


def test_slow_sums_are_evaluated_to_full_precision():
    assert float(accurate(formula("sum(k^-1.01, k)"), Evaluator({}))) == pytest.approx(
        float(mpmath.zeta("1.01")), rel=1e-13
    )
    wide = accurate(formula("sum(1/(1 + 1e-8 k^2), k)"), Evaluator({}))
    assert float(wide) == pytest.approx(float(mpmath.pi * 5000 - 0.5), rel=1e-13)
    assert mpmath.mp.dps == 15


def test_results_come_back_in_the_users_symbols():
    n, z = sp.symbols("n z")
    assert asy.expand_sum(1 / (1 + n**2 / z), over=n, large=z).expr.subs(z, 4) == sp.pi - sp.S.Half


def test_a_long_decimal_does_not_hang():
    result = asy.expand_sum("k^-a exp(-12r k^-b)", "k", large="r", terms=1).subs(a=2.123456789, b=1.987654321)
    power = 1.123456789 / 1.987654321
    assert result.evaluate(r=5) == pytest.approx(float(mpmath.gamma(power)) * 60**-power / 1.987654321, rel=1e-12)


@pytest.mark.parametrize(
    ("summand", "given", "error", "cause"),
    [
        ("1/(1 + k/r)", None, asy.Divergent, "diverges"),
        ("1/(1 + k^b/r)", "b < 1", asy.Divergent, "diverges"),
        ("exp(-r/k)", None, asy.Divergent, "diverges"),
        ("exp(-r)/k", None, asy.Divergent, "diverges"),
        ("k^-2 sin(r/k)", None, asy.Unsupported, "oscillates"),
        ("(-1)^k/(k + r)", None, asy.Unsupported, "unsupported summand"),
        ("exp(-r k) - exp(-2r k)", None, asy.Unsupported, "more than one exponential"),
        ("exp(-k - r/k)", None, asy.Unsupported, "saddle point"),
        ("1/(1 + k^b/r)", "b > 2, b < 1", asy.Contradictory, "contradict"),
        ("1/(1 + k^2/z)", None, ValueError, "does not depend on r"),
        ("1/(1 + k^2/r)", "r > 1", ValueError, "not one"),
    ],
)
def test_each_refusal_has_its_own_error(summand, given, error, cause):
    with pytest.raises(error, match=cause):
        asy.expand_sum(summand, "k", large="r", given=given)
