import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics.engine.parsing import symbol

u = symbol("u")
PAIR = ("p", "q")


def test_the_series_of_the_scaled_complementary_error_function():
    result = asy.invert("1/(sqrt(p) (1 + sqrt(p)))", terms=3)  # e^u erfc √u
    assert sp.expand(result.expr * sp.sqrt(sp.pi * u)) == 1 - 1 / (2 * u) + 3 / (4 * u**2)
    assert result.remainder == u ** sp.Rational(-7, 2)
    assert result.check(against=lambda x: float(mpmath.exp(x) * mpmath.erfc(mpmath.sqrt(x))))


@pytest.mark.parametrize(
    ("transform", "frequency", "expected"),
    [
        ("log(p)/p", "p", -sp.log(u) - sp.EulerGamma),
        ("log(p)", "p", -1 / u),
        ("2 besselk(0, sqrt(p))/p", "p", sp.log(4 * u) - sp.EulerGamma + 1 / (4 * u)),
        ("exp(p) expint(1, p)", "p", 1 / u - 1 / u**2),
        ("1/(p q (sqrt(p) + sqrt(q)))", PAIR, 2 * (2 - sp.sqrt(2)) * sp.sqrt(u / sp.pi)),
        ("1/(sqrt(p) + sqrt(q))", PAIR, (2 * u) ** sp.Rational(-3, 2) / (2 * sp.sqrt(sp.pi))),
        ("(log(p) - log(q))/(p q (p - q))", PAIR, 2 * u * sp.log(2)),
    ],
)
def test_closed_forms(transform, frequency, expected):
    assert sp.simplify(asy.invert(transform, frequency).expr - expected) == 0


@pytest.mark.parametrize(
    ("transform", "frequency", "values"),
    [
        ("log(p)^2/(p^a (1 + sqrt(p)))", "p", {"a": 1.3}),
        ("log(p)/(1 + p)", "p", {}),
        ("1/(p log(2 + sqrt(p)))", "p", {}),
        ("1/(p q (sqrt(p) + sqrt(q))^3)", PAIR, {}),
        ("1/(p q (p^(1/3) + q^(1/3)))", PAIR, {}),
        ("log(p) log(q)/(p sqrt(q))", PAIR, {}),
    ],
)
def test_against_a_numerical_inverse(transform, frequency, values):
    assert asy.invert(transform, frequency).check(values)


@settings(max_examples=3)
@given(st.integers(-3, 9), st.integers(-3, 9))
def test_any_powers_over_a_sum_of_roots(alpha, beta):
    assert asy.invert(f"1/(p^({alpha}/6) q^({beta}/4 + 1/8) (sqrt(p) + sqrt(q)))", PAIR).check()


def test_a_singular_case_of_a_general_formula_is_worked_out_again():
    assert asy.invert("p^a log(p)").subs(a=1).expr == u**-2
    assert asy.invert("p log(p)").expr == u**-2


def test_a_sum_inverts_to_the_sum_of_its_inverses():
    late = asy.invert(asy.expand_sum("k^-a/(p + k^-b)", "k", small="p", given="1 < a < b + 1"), terms=1)
    direct = asy.expand_sum("k^-a exp(-u k^-b)", "k", large="u", terms=1)
    assert late.evaluate(a=2, b=1.5, u=50) == pytest.approx(direct.evaluate(a=2, b=1.5, u=50), rel=1e-12)
    assert late.subs(a=2, b=1.5).remainder == u**-2


@pytest.mark.parametrize(
    ("transform", "frequency", "cause"),
    [
        ("1/(p (1 + p^2))", "p", "does not decay"),
        ("1/(sqrt(p) (p - 1))", "p", "does not decay"),
        ("1/(sqrt(p) - 1)", "p", "does not decay"),
        ("1/(p (1 + p^a))", "p", "where a > 2.*does not decay"),
        ("1/(p (p + 2 exp(-p)))", "p", "does not decay"),
        ("sum(k^-2/(p^3 + k^-2), k)", "p", "does not decay"),
        ("1/(p q (p + q - 1))", PAIR, "does not decay"),
        ("exp(-1/p)/p", "p", "singularities"),
        ("1/(p log(1 + 1/p))", "p", "not inverted"),
        ("1/(p (p - q))", PAIR, "pole where"),
        ("1/(p q (p + q))", PAIR, "cannot be inverted"),
        ("1/(p log(1/2 + p))", "p", "does not decay"),
        ("1/(p cosh(p))", "p", "does not decay"),
        ("1/(p (1 - 2 sum(k^-4/(p + k^-2), k)))", "p", "does not decay"),
        ("sum(k^-2/(p^2 + p k^-3 + k^-2), k)", "p", "does not decay"),
        ("1/(p zeta(2 + p))", "p", "singularities"),
        ("atan(1/p)", "p", "singularities"),
        ("sum(k^-2 exp(-p k), k)", "p", "singularities"),
        ("1/(i w (1 + i w))", "w", "write it in p = iω"),
        (1 / (sp.I * sp.Symbol("w") * (1 + sp.I * sp.Symbol("w"))), "w", "write it in p = iω"),
        ("1/z", "p", "does not depend"),
    ],
)
def test_what_cannot_be_inverted_is_refused(transform, frequency, cause):
    with pytest.raises(ValueError, match=cause):
        asy.invert(transform, frequency)


def test_a_stable_volterra_equation_multiplies_its_forcing():
    result = asy.invert("sum(k^-2/(p + k^-2), k)/(1 - sum(k^-4/(p + k^-2), k)/4)", terms=1)
    assert sp.simplify(result.expr - sp.sqrt(sp.pi / u) / 2 / (1 - sp.zeta(2) / 4)) == 0
