import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from scipy.optimize import linprog, minimize_scalar

import asymptotics as asy
from asymptotics.engine.parsing import formula, symbol

a, b, C = map(symbol, "abC")
PAQUETTE = "s^(-(a-1)/b) + N^(-(a-1)) + N^(-b) + s^(-(1-1/b))/N + s^(-(2-1/b))"


@pytest.fixture(scope="module")
def phases():
    return asy.balance(PAQUETTE, ["N", "s"], subject_to="C = N s", large="C", given="a > 1, b > 1")


def test_the_compute_optimal_phases(phases):
    found = {phase.when: phase.exponents["N"] for phase in phases.regimes if not phase.when.has(sp.Eq)}
    assert found == {a < b + 1: 1 / (b + 1), (a > b + 1) & (a < 2 * b): (a - b) / a, a > 2 * b: sp.S.Half}


@pytest.mark.parametrize("point", [(2, 1.5), (3, 2), (3.5, 2), (4, 2), (5, 1.5)])
def test_the_constants_match_a_numerical_minimum(phases, point):
    assert phases.check(a=point[0], b=point[1])


def test_the_optimum_has_its_constant_unless_three_terms_tie(phases):
    width = np.geomspace(1e6, 1e10, 40001)
    loss = (1e20 / width) ** (-1 / 3) + width**-0.5
    assert phases.argmin("N").evaluate(a=1.5, b=1.5, C=1e20) == pytest.approx(width[loss.argmin()], rel=1e-3)
    assert phases.subs(a=3, b=2).regimes[0].optimum == {}


def test_the_phase_diagram_labels_each_open_phase(phases):
    ax = phases.plot(a=(1, 6), b=(1, 4))
    assert len(ax.get_legend().get_texts()) == 3
    pyplot.close(ax.figure)


def test_an_irreducible_loss_does_not_hide_the_reducible_one():
    result = asy.balance("E + 4/N + 1/D", ["N", "D"], subject_to="C = N D", large="C")
    assert result.expr == symbol("E") + 4 / sp.sqrt(C)
    assert result.regimes[0].value == 0


def test_smaller_terms_settle_what_the_leading_ones_leave_free():
    (phase,) = asy.balance("1/x + x/C + 1/(y C^3) + y/(x C^4)", ["x", "y"], large="C").regimes
    assert phase.exponents == {"x": sp.S.Half, "y": sp.Rational(3, 4)}
    assert phase.expr == 2 / sp.sqrt(C)


@given(st.lists(st.tuples(*[st.integers(-3, 3)] * 3), min_size=1, max_size=4))
def test_the_minimum_is_that_of_the_linear_programme(extra):
    rows = [(1, 0, -2), (0, 1, -1), (-1, -1, 0), *extra]
    total = " + ".join(f"x^({i}) y^({j}) C^({c})" for i, j, c in rows)
    (phase,) = asy.balance(total, ["x", "y"], large="C").regimes
    best = linprog([0, 0, 1], [(i, j, -1) for i, j, _ in rows], [-c for *_, c in rows], bounds=(None, None))
    assert float(phase.value) == pytest.approx(best.fun, abs=1e-9)
    assert max(i * phase.exponents["x"] + j * phase.exponents["y"] + c for i, j, c in rows) == phase.value


@pytest.mark.parametrize(
    ("total", "constraint", "error", "cause"),
    [
        ("1/x + 1/(x C) + y + 1/y", None, asy.Divergent, "no minimum"),
        ("x y + C/(x y)", None, asy.Unsupported, "does not determine"),
        ("1/x - 1/y", "C = x y", asy.Divergent, "keeps falling"),
        ("log(x) + x/C + y + 1/y", None, asy.Unsupported, "product of powers"),
        ("1/x + 1/y", "C < x + y", asy.Unsupported, "constraint"),
        ("x + 1/x + y + 1/y", "C = x + y", asy.Unsupported, "need not use up"),
        ("1/x + 1/y", "x < C, x > 2 C, y < 1", asy.Contradictory, "constraints"),
        ("min(x, y) + C/x + C/y", None, asy.Unsupported, "negative power"),
        ("1/x + 1/y", "C = x y, C^2 = x y", asy.Contradictory, "constraints"),
    ],
)
def test_what_has_no_minimum_is_refused(total, constraint, error, cause):
    with pytest.raises(error, match=cause):
        asy.balance(total, ["x", "y"], subject_to=constraint, large="C")


def test_a_bound_binds_in_one_regime_only():
    noisy = "(eta s)^(-(a-1)/b) + eta^(1/b) s^(1/b - 1)"
    result = asy.balance(noisy, "eta", large="s", subject_to="eta < 1", given="a > 1, b > 1")
    found = {phase.when: sp.expand(phase.exponents["eta"]) for phase in result.regimes}
    assert found == {a < b: 0, sp.Eq(a, b): 0, a > b: b / a - 1}
    assert result.argmin("eta").evaluate(a=1.5, b=2, s=1e6) == 1
    assert result.check(a=1.5, b=2)


@pytest.mark.parametrize("gain", [0.25, 0.5, 1])
def test_a_budget_that_is_a_sum_against_a_search_along_it(gain):
    result = asy.balance("1/N + 1/s + P^-g", ["N", "s", "P"], large="C", subject_to="C = N s + 2 P")
    assert len(result.regimes) == 3

    def loss(odds):  # at the best N = s, with these odds for the budget to go to P
        return 2 * (1e24 / (1 + np.exp(odds))) ** -0.5 + (0.5e24 / (1 + np.exp(-odds))) ** -gain

    best = minimize_scalar(lambda odds: np.log(loss(odds)), bounds=(-25, 25), method="bounded")
    assert result.evaluate(g=gain, C=1e24) == pytest.approx(loss(best.x), rel=1e-3)
    if gain != 0.5:
        assert result.argmin("P").evaluate(g=gain, C=1e24) == pytest.approx(0.5e24 / (1 + np.exp(-best.x)), rel=0.01)


def test_a_minimum_in_an_exponent_gives_a_regime_for_each_case():
    result = asy.balance("x^(2 min(a, 1)) + x^(-1/b)/C", "x", large="C")
    values = [result.regime_at({"a": source, "b": 2}).value for source in (0.5, 3)]
    assert values == [-2 * a * b / (2 * a * b + 1), -2 * b / (2 * b + 1)]


@pytest.mark.parametrize(
    ("total", "over", "constraint", "expected"),
    [
        ("1/min(x, y) + 1/z", "x y z", "C = x y z", "3*2^(1/3)/(2 C^(1/3))"),
        ("sqrt(1/x + 1/y)", "x y", "C = x y", "sqrt(2)/C^(1/4)"),
        ("max(x/C, 4/x)", "x", None, "2/sqrt(C)"),
        ("x^2 + log(1/x)/C", "x", None, "(log(2 C) + 1)/(2 C)"),
        ("exp(-x C) + x", "x", None, "(log(C) + 1)/C"),
        ("sum(k^-2 x^2/(k^-2 + x)^2, k) + sum(k^-4/(k^-2 + x)^2, k)/C", "x", None, "pi/(2 sqrt(C))"),
    ],
)
def test_formulas_that_are_no_sum_of_power_laws(total, over, constraint, expected):
    result = asy.balance(total, over.split(), large="C", subject_to=constraint)
    assert sp.simplify(sp.expand_log(result.expr - formula(expected))) == 0


def test_long_decimals_stay_exact():
    (phase,) = asy.balance("2/N^1.2345678 + 3 N^0.7654321/C", "N", large="C").regimes
    assert phase.exponents["N"] == 1 / sp.Rational("1.9999999")
    size = (2 * 1.2345678 / (3 * 0.7654321)) ** (1 / 1.9999999)
    assert float(phase.optimum["N"].subs(C, 1)) == pytest.approx(size, rel=1e-12)
