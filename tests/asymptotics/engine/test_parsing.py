import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from asymptotics.engine import parsing
from asymptotics.engine.results.printing import Text

a, b, k, r, p = map(parsing.symbol, "abkrp")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("k^-a", k**-a),
        ("k**(-a)", k**-a),
        ("k^{-a}", k**-a),
        ("k^−1.5", k ** sp.Rational(-3, 2)),
        ("2r k^-b", 2 * r * k**-b),
        ("-k^2", -(k**2)),
        ("2^3^2", 512),
        ("1e-3 r", r / 1000),
        ("2(a - 1)/b", 2 * (a - 1) / b),
        ("e^(-r)", sp.exp(-r)),
        ("ln(k)^2 r²", sp.log(k) ** 2 * r**2),
        ("sum(k^-b, k, 0, r)", sp.Sum(k**-b, (k, 0, r))),
        ("Integral(k^-b, (k, r, oo))", sp.Integral(k**-b, (k, r, sp.oo))),
        ("log(r, 2) factorial(a)", sp.log(r) / sp.log(2) * sp.gamma(a + 1)),
        ("int abs", parsing.symbol("int") * parsing.symbol("abs")),
        ("gamma(a) p'", sp.gamma(a) * parsing.symbol("p_prime")),
    ],
)
def test_formulas_are_read_as_people_type_them(text, expected):
    assert parsing.formula(text) == expected


def test_names_that_sympy_reserves_are_plain_symbols():
    names = {"E", "N", "S", "I", "O", "gamma", "lambda", "beta"}
    assert parsing.formula(" + ".join(names)) == sum(map(parsing.symbol, names))
    assert parsing.formula("λ γ") == parsing.formula("lambda*gamma")


def test_text_is_never_run(tmp_path):
    marker = tmp_path / "made"
    for text in (f"open('{marker}', 'w')", "__import__('math')", "k.real", "lambda: 1"):
        with pytest.raises(ValueError, match="cannot read"):
            parsing.formula(text)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("k^-2b", "unclear"),
        ("1/2b", "unclear"),
        ("f(k)", "not a known function"),
        ("(1 + k", r"expected '\)'"),
        ("", "found the end"),
        ("9^9^9", "limited"),
        ("1e999999", "limited"),
        ("(99^400)^400", "digits"),
        ("(" * 100 + "k" + ")" * 100, "nested"),
        ("k+" * 2000, "limit is"),
        ("1/(k - k)", "division by zero"),
        ("sum(k^-2, k, 5)", "wrong arguments"),
        ("integral(k, k, 1, k)", "wrong arguments"),
        ("log k", r"expected '\('"),
    ],
)
def test_bad_text_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parsing.formula(text)


def test_conditions_chain_and_join():
    expected = [(1 - a, {-1}), (a - b - 1, {-1, 0}), (b - 2, {-1, 1})]
    assert parsing.conditions("1 < a <= b + 1, b != 2") == expected
    assert parsing.conditions(["1 < a ≤ b+1", sp.Ne(sp.Symbol("b"), 2)]) == expected


def test_floats_become_the_fraction_that_was_meant():
    assert [parsing.exact(x) for x in (1.5, 0.1, 2 / 3, 1.1 + 2.2)] == list(
        map(sp.Rational, ("3/2", "1/10", "2/3", "33/10"))
    )


trees = st.recursive(
    st.sampled_from([a, b, k, sp.Integer(2), sp.Rational(1, 3)]),
    lambda inner: st.tuples(inner, inner, st.sampled_from(["+", "-", "*", "^"])).map(
        lambda t: {"+": t[0] + t[1], "-": t[0] - 7 * t[1], "*": t[0] * t[1], "^": r ** -t[0] * t[1]}[t[2]]
    ),
    max_leaves=6,
)


@given(trees)
def test_printed_text_reads_back(expr):
    point = {a: 1.3, b: 0.7, k: 1.1, r: 1.2}
    assert float(parsing.formula(Text().doprint(expr)).subs(point)) == pytest.approx(float(expr.subs(point)))
