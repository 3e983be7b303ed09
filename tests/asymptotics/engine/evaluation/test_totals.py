import mpmath
import pytest

import asymptotics as asy
from asymptotics.engine.evaluation.evaluator import Evaluator, Root, accurate
from asymptotics.engine.parsing import formula

own = mpmath.MPContext()
own.dps = 30


def number(text):
    return float(accurate(formula(text), Evaluator({})))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum(k^-0.5, k, 1, 7)", lambda: sum(k**-0.5 for k in range(1, 8))),
        ("sum(k^-0.5, k, 1, 1e12)", lambda: own.zeta(0.5) - own.zeta(0.5, 10**12 + 1)),
        ("sum(1/k, k, 1, 2.5)", lambda: own.harmonic(2.5)),
        ("sum(1/(k + 1)^2, k, 0, oo)", lambda: own.zeta(2)),
        ("sum(1/(k (100001 - k)), k, 1, 100000)", lambda: 2 * own.harmonic(100000) / 100001),
        ("sum(1/(1 + 1e-90 exp(k)), k)", lambda: own.fsum(1 / (1 + own.exp(k) / 10**90) for k in range(1, 300))),
        ("sum(exp(-2^k/1000), k)", lambda: own.fsum(own.exp(-(own.mpf(2) ** k) / 1000) for k in range(1, 30))),
        ("sum((1 - 1e-9)^k, k)", lambda: 10**9 - 1),
        ("sum(k^-2 sum(j^-2, j, 1, 3), k)", lambda: own.zeta(2) * 49 / 36),
        ("sum(exp(-k/100) cos(k/10), k)", lambda: (1 / (own.exp(own.mpc(1, 10) / 100) - 1)).real),
        ("integral(k^-1.01, k, 1, oo)", lambda: 100),
        ("integral(1/sqrt(x (1 - x)), x, 0, 1)", lambda: own.pi),
        ("integral(x^-0.5 exp(-1e20 x), x, 0, 1)", lambda: own.sqrt(own.pi) / 10**10),
        ("integral((1 - exp(-x))/x^1.5, x, 0, oo)", lambda: 2 * own.sqrt(own.pi)),
        ("integral(1/(1 + k^2/1e30), k, 1, oo)", lambda: own.atan(10**15) * 10**15),
    ],
)
def test_sums_and_integrals_match_their_closed_forms(text, expected):
    assert number(text) == pytest.approx(float(expected()), rel=1e-13, abs=0)


def test_a_large_power_keeps_the_digits_of_its_base():
    steps = {formula("s"): formula("1e40")}
    found = accurate(formula("sum(k^-2 (1 - k^-2/2)^s, k)"), Evaluator(steps))
    assert float(found) == pytest.approx(float(own.sqrt(own.pi / 2) / 10**20), rel=1e-13, abs=0)


def test_a_sum_that_cannot_be_added_up_is_refused():
    with pytest.raises(asy.Divergent):
        number("sum(1/k, k)")
    with pytest.raises(asy.Unsupported, match="cannot be added up"):
        number("sum(cos(3 k)/k^2, k)")


@pytest.mark.parametrize(
    ("residual", "expected"),
    [
        ("exp(-x) - x/1e16", lambda: own.lambertw(1e16)),
        ("exp(-1e30 x) - x", lambda: own.lambertw(10**30) / 10**30),
        ("x/log(x) - 1e8", lambda: -1e8 * own.lambertw(own.mpf(-1) / 10**8, -1)),
    ],
)
def test_a_steep_or_singular_equation_is_solved(residual, expected):
    x = formula("x")
    found = accurate(x, Evaluator({}, [Root(x, formula(residual))]))
    assert float(found) == pytest.approx(float(expected()), rel=1e-13, abs=0)


def test_an_oscillating_summand_is_checked():
    assert asy.expand_sum("k^-2 exp(-t k^-1.5) cos(t k^-1.5)", large="t").check()
