"""A result knows where it holds."""

import warnings
from dataclasses import replace

import pytest
import sympy as sp

import asymptotics as asy
from asymptotics.engine.parsing import formula


@pytest.fixture(scope="module")
def scaled():
    return asy.expand_sum("k^-2/(1 + c r k^-2)", large="r", terms=1)


@pytest.fixture(scope="module")
def ridge():
    return asy.solve_implicit("P = sum(k^-2/(k^-2 + kappa), k) + lambda/kappa", "kappa", large="P", terms=1)


def test_an_expansion_is_worked_out_again_when_a_symbol_is_tied_to_its_limit(scaled):
    assert scaled.subs(c="r^-2").expr == sp.pi**2 / 6


def test_a_tie_is_seen_however_it_is_made(scaled):
    assert scaled.subs(r="P^2", c="P^-4").expr == sp.pi**2 / 6
    assert scaled.subs(r="P^2").subs(c="P^-4").expr == sp.pi**2 / 6
    assert scaled.subs(r="eta s").subs(eta=2).subs(c="s^-2").expr == sp.pi**2 / 6
    assert scaled.subs(c="d^2").subs(d="1/r").expr == sp.pi**2 / 6
    assert scaled.subs(r="c^(-1/2)").limit.direction == -1
    assert scaled.subs(r="c^(-1/2)").expr == sp.pi**2 / 6
    assert scaled.check(c="r^-2", r=[1e2, 1e4])


def test_a_root_is_worked_out_again(ridge):
    assert ridge.subs({"lambda": "P^-4"}).evaluate(P=1e4) == pytest.approx(2.467e-8, rel=1e-3)
    assert ridge.subs({"lambda": 0}).expr == formula("pi^2/(4 P^2)")


def test_a_minimum_is_worked_out_again():
    best = asy.balance("lambda^2 + sigma^2 lambda^(-1/2)/n", "lambda", large="n")
    (phase,) = best.subs(sigma="n^(-1/2)").regimes
    assert (phase.exponents["lambda"], phase.value) == (sp.Rational(-4, 5), sp.Rational(-8, 5))


def test_the_time_of_an_inverse_may_become_a_formula_but_takes_no_ties():
    late = asy.invert("1/(p (c + sqrt(p)))", terms=2)
    assert late.subs(u="P^4").expr == formula("1/c - 1/(sqrt(pi) c^2 P^2)")
    with pytest.raises(asy.Unsupported):
        late.subs(u="P^4", c="1/P^3")


@pytest.mark.parametrize(("law", "values"), [("plateau-law", {"gamma": "1/P"}), ("growth-law", {"u": "P"})])
def test_a_law_refuses_to_leave_the_scales_that_it_assumed(law, values):
    with pytest.raises(asy.Unsupported, match=r"holds P fixed.*r\^2.*>> 1"):
        asy.derive(a=2, b=1.5)[law].subs(values)


def test_a_formula_in_the_place_of_a_symbol_has_to_be_positive(scaled):
    assert scaled.subs(c="1 - d").when == (formula("d") < 1)


def test_an_index_or_an_unknown_is_not_captured(scaled, ridge):
    for result, values in ((scaled, {"c": "k"}), (ridge, {"lambda": "kappa"})):
        with pytest.raises(ValueError, match="used up"):
            result.subs(values)


def test_evaluate_warns_where_the_limit_is_not_reached(scaled, ridge):
    for call in (
        lambda: scaled.evaluate(c=1e-8, r=1e4),
        lambda: scaled.evaluate(c=1, r=[1e4, 1e-2, 1e6]),
        lambda: scaled.subs(r=1e4).evaluate(c=1e-8),
        lambda: ridge.evaluate({"lambda": 1e-16}, P=1e4),
    ):
        with pytest.warns(UserWarning, match="as large as the value"):
            call()
    with pytest.warns(UserWarning, match=r"needs u/r\^2 >> 1"):
        asy.derive(a=2, b=1.5)["growth-law"].evaluate(P=1e4, u=1e4)
    with warnings.catch_warnings(action="error"):
        scaled.evaluate(c=1e6, r=1e-2)
        scaled.evaluate(c=1, r=[1e2, 1e8])


def test_a_check_cannot_pass_on_a_remainder_that_outweighs_the_terms(scaled):
    hollow = replace(scaled, cases=tuple(replace(case, remainder=formula("r")) for case in scaled.cases))
    assert hollow.check(c=1, r=[1e2, 1e4]).passed is False


def test_a_boundary_that_cannot_be_solved_stays_open():
    result = asy.expand("x^(a^2 + b^2) + x^2", large="x", terms=1)
    assert len(result.regimes) == 2
    assert [str(item.when) for item in result.open] == ["Eq(a**2 + b**2, 2)"]
    assert "open if" in str(result)
    with pytest.raises(asy.Unsupported, match="left open"):
        result.evaluate(a=1, b=1, x=10)
    assert result.subs(a=1, b=1).expr == formula("2 x^2")
