import cProfile
import math

import mpmath
import numpy as np
import pytest
import sympy as sp

import asymptotics as asy
from asymptotics.engine.parsing import formula, symbol

a, b, M, r, x = map(symbol, "abMrx")
K = np.arange(1.0, 400_001)


def equal(result, expected):
    return sp.simplify(result.expr - formula(expected)) == 0


def test_a_finite_sum_has_a_logarithm_where_the_infinite_one_starts_to_diverge():
    result = asy.expand("sum(k^-b, k, 1, M)", large="M", terms=3)
    below, at, above = result.regimes
    assert sp.expand(below.expr - formula("zeta(b) + M^(1-b)/(1-b) + M^-b/2")) == 0
    assert sp.simplify(above.expr - below.expr) == 0
    assert at.expr == sp.log(M) + sp.EulerGamma + 1 / (2 * M) - 1 / (12 * M**2)


def test_a_sum_of_a_polynomial_is_exact():
    result = asy.expand("sum(k^2, k, 1, M - 1)", large="M", terms=5)
    assert (result.expr.factor(), result.remainder) == (M * (M - 1) * (2 * M - 1) / 6, 0)


def test_discrete_steps_decay_as_the_flow_does_wherever_they_are_stable():
    result = asy.expand_sum("k^-a (1 - eta k^-b)^(2s)", large="s", terms=1)
    assert result.regimes[0].when == (a > 1) & (symbol("eta") < 2)
    q = 2 / 3
    assert result.evaluate(a=2, b=1.5, eta=1.5, s=1e4) == pytest.approx(math.gamma(q) / 1.5 * 3e4**-q, rel=1e-12)


def test_a_shift_gives_hurwitz_zeta():
    result = asy.expand_sum("(k + c)^-a/(1 + r (k + c)^-b)", large="r", terms=1, given="a > b + 1")
    assert result.expr == sp.zeta(a - b, symbol("c") + 1) / r


@pytest.mark.parametrize(
    ("total", "limit", "terms", "expected"),
    [
        ("sum((2k + 1)/(1 + (k (k + 1))^2/r), k)", {"large": "r"}, 2, "pi sqrt(r)/2 - 2/3"),
        ("sum(1/(exp(k x) - 1), k)", {"small": "x"}, 2, (sp.EulerGamma - sp.log(x)) / x + sp.Rational(1, 4)),
        ("sum(1/(exp(k x) + 1), k)", {"small": "x"}, 2, "log(2)/x - 1/4"),
        ("sum(1/(1 + k^2/M^2), k, 1, M)", {"large": "M"}, 2, "pi M/4 - 1/4"),
        ("sum(min(1, r/k^2), k)", {"large": "r"}, 2, "2 sqrt(r) - 1/2"),
        ("sum(max(0, 1 - k^2/r), k)", {"large": "r"}, 2, "2 sqrt(r)/3 - 1/2"),
        ("sum(k^-2 (M + 1 - k)^-3, k, 1, M)", {"large": "M"}, 1, "zeta(3)/M^2"),
        ("integral(k^-4/(1 + r k^-2), k, 1, oo)", {"large": "r"}, 2, "1/r - pi/(2 r^(3/2))"),
        ("integral(k^-3/(1 + r k^-2), k, 1, oo)", {"large": "r"}, 1, "log(r)/(2 r)"),
        ("integral(exp(-k)/(exp(-k) + x), k, 1, oo)", {"small": "x"}, 2, "-log(x) - 1 + e x"),
        ("integral(k^(1/2) (1 - k)^r, k, 0, 1)", {"large": "r"}, 1, "sqrt(pi)/(2 r^(3/2))"),
        ("integral(sqrt((4 - k)/k)/(k + x), k, 0, 4)", {"small": "x"}, 1, "2 pi/sqrt(x)"),
        ("integral(exp(-k^2), k, r, oo)", {"large": "r"}, 2, "exp(-r^2) (1/(2 r) - 1/(4 r^3))"),
        ("sum(sum(j^-2 k^-2/(1 + j/r), j), k)", {"large": "r"}, 1, "pi^4/36"),
    ],
)
def test_closed_forms(total, limit, terms, expected):
    assert equal(asy.expand(total, terms=terms, **limit), expected)


@pytest.mark.parametrize(
    ("total", "terms", "at", "summands"),
    [
        ("sum(k^-4 exp(-2 r k^-2)/(1 + r k^-2)^2, k)", 1, 400, K**-4 * np.exp(-800 / K**2) / (1 + 400 / K**2) ** 2),
        ("sum(k^-4 (1 - k^-2/2)^r, k)", 2, 400, K**-4 * (1 - K**-2 / 2) ** 400),
        ("sum(tanh(r/k^4), k)", 2, 1e7, np.tanh(1e7 / K**4)),
        ("sum(atan(r k^-3)^2, k)", 2, 1e4, np.arctan(1e4 / K**3) ** 2),
        ("sum(k^-4/(1 + r (k + 1)^-1.5), k)", 2, 1e4, K**-4 / (1 + 1e4 * (K + 1) ** -1.5)),
        ("sum(1/(1 + k^0.5/r^0.25), k, 1, r)", 4, 400_000, 1 / (1 + K**0.5 / 400_000**0.25)),
        ("sum(k^-3 exp(-r/k^2)/(1 + r^2/k^2), k)", 2, 100, K**-3 * np.exp(-100 / K**2) / (1 + 1e4 / K**2)),
        ("sum(k/(1 + 3^k/r)^2, k)", 2, 1e3, K[:200] / (1 + 3 ** K[:200] / 1e3) ** 2),
        ("sum(k^-1.2345678/(1 + r k^-0.7654321), k, 1, r)", 2, 4e5, K**-1.2345678 / (1 + 4e5 * K**-0.7654321)),
    ],
)
def test_against_the_terms_added_one_by_one(total, terms, at, summands):
    result = asy.expand(total, large="r", terms=terms)
    value, remainder = result.evaluate(r=at), float(result.remainder.subs(r, at))
    assert remainder < 0.1 * value
    assert abs(value - summands.sum()) < 15 * remainder + 1e-10 * value


def test_an_exponential_spectrum_oscillates_for_ever():
    result = asy.expand_sum("exp(-k)/(exp(-k) + x)", small="x", terms=1)
    for log in (40.25, 40.75):
        exact = sum(1 / (1 + math.exp(k - log)) for k in range(1, 100))
        assert result.evaluate(x=math.exp(-log)) == pytest.approx(exact, abs=1e-12)
        assert abs(exact - (log - 0.5)) == pytest.approx(3.36e-8, rel=0.01)


def test_a_product_of_an_exponential_and_a_resolvent_has_its_mellin_term():
    result = asy.expand_sum("k^-a exp(-x r k^-b)/(1 + r k^-b)", large="r", terms=1)
    constant = mpmath.quad(lambda t: t ** (-1 / 3) * mpmath.exp(-2 * t) / (1 + t), [0, 1, mpmath.inf]) / 1.5
    assert result.evaluate(a=2, b=1.5, x=2, r=1e6) == pytest.approx(float(constant) * 1e-4, rel=1e-8)


def test_zero_over_zero_is_a_regime_of_its_own():
    result = asy.expand_sum("(k^-a - k^-2)/((a - 2) (1 + k^2/r))", large="r", terms=1)
    assert result.evaluate(a=2, r=1e20) == pytest.approx(float(mpmath.zeta(2, derivative=1)))


def test_a_damped_oscillation_passes_its_check():
    assert asy.expand_sum("k^-2 exp(-t k^-1.5) cos(t k^-1.5)", large="t").check()


def test_a_profiler_changes_nothing():
    result = cProfile.Profile().runcall(asy.expand_sum, "erfc(r k^-2)/k^2", large="r")
    assert equal(result, "gamma(3/4)/sqrt(pi r)")


@pytest.mark.parametrize(
    ("total", "error", "cause"),
    [
        ("sum(k^-2/(1 - r k^-2), k)", asy.Unsupported, "pole"),
        ("sum(k^(-1 - 1/r)/(1 + r/k^2), k)", asy.Unsupported, "only just converges"),
        ("sum(k^-2 (1 + sin(r/k)/r), k)", asy.Unsupported, "oscillates"),
        ("sum(sum(1/(1 + (j k)^2/r), j), k)", asy.Unsupported, "inside another"),
        ("sum(k^-2/(exp(-r/k) + 1/r), k)", asy.Unsupported, "not itself a power"),
        ("sum(max(0, 1 - k^2/r - k^4/r^2), k)", asy.Unsupported, "kink"),
        ("sum(k^-2 (1 - 3/k)^r, k)", asy.Divergent, "grows without bound"),
        ("integral(1/(k (1 + r k)), k, 0, 1)", asy.Divergent, "at k = 0"),
        ("sum(1/k, k)/r", asy.Divergent, "diverges"),
    ],
)
def test_refusals_give_the_cause(total, error, cause):
    with pytest.raises(error, match=cause):
        asy.expand(total, large="r")


def test_the_oscillation_of_a_steep_spectrum_is_large_and_right():
    result = asy.expand("sum(k^2/(1 + 2*500^k/r)^2, k)", large="r", terms=1)
    for at in (1e20, 3e21):
        assert result.evaluate(r=at) == pytest.approx(
            np.sum(K[:40] ** 2 / (1 + 2 * 500 ** K[:40] / at) ** 2), rel=1e-10
        )
