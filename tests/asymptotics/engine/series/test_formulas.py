import mpmath
import pytest
import sympy as sp

import asymptotics as asy
from asymptotics.engine.parsing import formula, symbol

x = symbol("x")


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("(1 - 1/x)^x", "large"),
        ("gamma(x + 1/3)/gamma(x)", "large"),
        ("loggamma(x)", "large"),
        ("polygamma(1, x) + digamma(x)", "large"),
        ("exp(x) erfc(sqrt(x))", "large"),
        ("besselk(1/3, x) besseli(2, x)", "large"),
        ("expint(2, x)", "large"),
        ("uppergamma(1/3, x)", "large"),
        ("zeta(3/2, x)", "large"),
        ("atan(-x) + asinh(x)", "large"),
        ("log(1 + exp(x))/(x + 1)", "large"),
        ("x/sinh(x + 1/x)", "large"),
        ("max(x, 3)/min(x + 1, x^2)", "large"),
        ("gamma(x - 1)", "small"),
        ("digamma(x)", "small"),
        ("zeta(1 + x)", "small"),
        ("zeta(3, x)", "small"),
        ("besselk(0, x)", "small"),
        ("besselk(2, x)", "small"),
        ("besselk(1/3, x)", "small"),
        ("besselj(1/2, x) + besseli(1, x)", "small"),
        ("expint(2, x)", "small"),
        ("uppergamma(1/3, x) - lowergamma(2/3, x)", "small"),
        ("x^x", "small"),
    ],
)
def test_special_functions_match_mpmath_to_the_order_of_the_remainder(text, side):
    result = asy.expand(text, terms=3, **{side: "x"})
    with mpmath.workdps(50):
        point = mpmath.mpf(300) ** (1 if side == "large" else -1)
        parts = (formula(text), result.expr, result.remainder)
        exact, value, remainder = (sp.lambdify(x, part, [{"polygamma": mpmath.psi}, "mpmath"])(point) for part in parts)
        assert abs(exact - value) < 40 * remainder < 0.02 * abs(exact)
