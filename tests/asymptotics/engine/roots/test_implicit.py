import pytest
import sympy as sp

import asymptotics as asy
from asymptotics.engine.parsing import symbol

P, b = symbol("P"), symbol("b")


def test_the_cutoff_is_a_power_of_p_plus_one_half():
    result = asy.solve_implicit("P = sum(1/(1 + k^b/x), k)", "x", large="P", terms=3, given="b > 1")
    closed = ((P + sp.S.Half) * b * sp.sin(sp.pi / b) / sp.pi) ** b
    assert abs((result.expr / closed - 1).subs({b: 2.5, P: 1000})) < 1e-10
    assert result.check(b=1.5)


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
    ],
)
def test_what_cannot_be_solved_is_refused(equation, cause):
    with pytest.raises(asy.Unsupported, match=cause):
        asy.solve_implicit(equation, "x", large="P")
