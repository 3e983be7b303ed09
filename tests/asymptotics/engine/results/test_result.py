import pytest
import sympy as sp

import asymptotics as asy
from asymptotics.engine.parsing import formula
from asymptotics.engine.regimes.regions import EVERYWHERE
from asymptotics.engine.results.printing import Latex
from asymptotics.engine.results.result import Result
from asymptotics.engine.tidying import tidy


@pytest.fixture(scope="module")
def bias():
    return asy.expand_sum("k^-a/(1 + r k^-b)", "k", large="r", terms=1, given="a > 1, b > 1")


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("s^((1 - a)/b)", "s^{-(a - 1)/b}"),
        ("P^(1 - a) P^(-b/2)", "P^{-(a + b/2 - 1)}"),
        ("P^b/P", "P^{b - 1}"),
        ("gamma((b - 1)/b)", r"\Gamma(1 - 1/b)"),
        ("gamma(1/b) gamma(1 - 1/b)/b", r"\frac{\pi}{b \sin(\pi/b)}"),
        ("-gamma(-1/b) gamma(1/b)/b", r"\frac{\pi}{\sin(\pi/b)}"),
        ("(sqrt(2) - 2) x", r"-(2 - \sqrt{2}) x"),
        ("p p' x^2", r"(i\omega) (i\omega') x^{2}"),
    ],
)
def test_formulas_are_typeset_as_a_person_would(text, latex):
    assert Latex({"p": r"i\omega"}).doprint(tidy(formula(text))) == latex


def test_an_exponent_keeps_its_minus_sign_in_front():
    assert Result.exact(formula("(1 - a)/b")).latex() == r"-\frac{a - 1}{b}"


def test_regimes_are_cases_in_the_users_symbols(bias):
    latex = bias.latex(symbols={"r": r"\rho", "b": r"\beta"})
    assert r"\begin{cases}" in latex
    assert r"\rho^{-(a - 1)/\beta}" in latex


def test_substitution_keeps_the_regimes_that_remain(bias):
    assert [str(regime.when) for regime in bias.subs(b=2).regimes] == ["a < 3", "Eq(a, 3)", "a > 3"]
    assert bias.subs(a="b + 1").subs(b=2).expr.has(sp.log)
    assert bias.subs(a=4, b=2).remainder == formula("r^-1.5")


def test_lists_of_values_give_an_array(bias):
    assert bias.evaluate(a=[4, 6], b=2, r=[[10], [20]]).tolist() == [
        [pytest.approx(float(sp.zeta(z)) / r) for z in (2, 4)] for r in (10, 20)
    ]


def test_a_boundary_is_hit_by_floats_that_mean_it(bias):
    assert bias.subs(a=1.1 + 2.2, b=2.3).expr.has(sp.log)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda result: result.evaluate(b=2, r=10), "depends on a"),
        (lambda result: result.evaluate(a=2, b=2), "value for r"),
        (lambda result: result.evaluate(a=2, b=2, r=-1), "positive r"),
        (lambda result: result.evaluate(a=float("nan"), b=2, r=1), "finite"),
        (lambda result: result.subs(c=2), "has no c"),
        (lambda result: result.subs(a=0.5), "outside the conditions"),
        (lambda result: result.subs(b=2).evaluate(a=2, b=3, r=5), "already 2"),
    ],
)
def test_misuse_names_its_cause(bias, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(bias)


def test_a_recurring_constant_is_named_once_and_joins_its_power():
    cutoff = asy.solve_implicit("P = sum(1/(1 + k^b/x), k)", "x", large="P", given="b > 1")
    assert cutoff.latex().count(r"\sin") == 1
    assert "(P c_{b})^{b}" in cutoff.latex()
    *_, shown = str(cutoff).splitlines()[0].split(" = ")
    shown = formula(shown.partition(" + O(")[0]).subs(formula("c_b"), formula("b sin(pi/b)/pi"))
    assert float(shown.subs({formula("b"): 1.7, formula("P"): 50})) == pytest.approx(cutoff.evaluate(b=1.7, P=50))


def test_decimal_exponents_give_decimal_constants_in_print_alone():
    result = asy.expand_sum("k^-2.3/(1 + r k^-1.7)^2", large="r", terms=1)
    constant = float(str(result).split(" = ")[1].split("/r")[0])
    assert constant == pytest.approx(result.evaluate(r=1e17) * 1e13, rel=1e-5)
    assert not result.expr.has(sp.Float)


@pytest.mark.parametrize(
    ("expr", "latex"),
    [
        (sp.EulerGamma + formula("gamma"), r"\gamma + \gamma_{\mathrm{E}}"),
        (formula("sum(k^-a/(1 + k^b), k)"), r"\sum_{k} \frac{k^{-a}}{k^{b} + 1}"),
        (formula("integral(k^-a, k, 1, M)"), r"\int_{1}^{M} k^{-a}\, \mathrm{d}k"),
        (sp.Symbol("50%") * sp.Symbol("α_1"), r"\text{50\%} \alpha_{1}"),
    ],
)
def test_names_and_sums_are_typeset(expr, latex):
    assert Latex({}).doprint(expr) == latex


def test_a_symbol_may_share_its_name_with_a_function():
    assert Result.exact(formula("gamma(gamma) zeta(zeta)")).evaluate(gamma=3, zeta=2) == pytest.approx(3.28986813)


@pytest.mark.parametrize(("text", "sign"), [("2 zeta(b + 1) - 1", 1), ("gamma(-b/(b + 1))", -1), ("2^-b - 1", -1)])
def test_the_signs_of_common_constants_are_known(text, sign):
    assert EVERYWHERE.sign(formula(text)) == sign


def test_a_decimal_is_not_left_with_its_denominator_cleared():
    assert "= 2*x*(S + 0.0009) + O(1)" in str(asy.expand("2 (S + 0.0009) x + 1", large="x", terms=1))


def test_an_exponentially_small_remainder_is_short():
    result = asy.expand_sum("k^-a exp(-u k^-b)", large="u", terms=1, given="a > 1, b > 1")
    assert "O(exp(-c*u^(1/(b + 1))))\nas u -> oo, for some c > 0" in str(result)
