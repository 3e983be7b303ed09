"""The derivation against known answers, against the solver, and against changes of its input."""

import math

import pytest
import sympy as sp

import asymptotics as asy
import numerics as nm
from asymptotics.engine.algebra import same
from asymptotics.engine.parsing import formula, symbol
from asymptotics.theory.steps import STEPS

FLOW = asy.gradient_flow()
POINTS = [(2, 1.5), (2.5, 1.5), (3.5, 1.5), (4, 1.5), (6, 1.1), (1.5, 2), (2, 2)]
HOLDS = {
    "response-omega": lambda a, b, noisy: 1 / 2,
    "r-P": lambda a, b, noisy: b / 2,
    "trace-P": lambda a, b, noisy: 1 - b,
    "bias-P": lambda a, b, noisy: -min(a - 1, 2 * b),
    "det-omega": lambda a, b, noisy: 1 / 2,
    "det-P": lambda a, b, noisy: b / 2,
    "onset-P": lambda a, b, noisy: b,
    "early-s": lambda a, b, noisy: -(a - 1) / b,
    "data-P": lambda a, b, noisy: -min(a - 1, 2 * b),
    "width-N": lambda a, b, noisy: -min(a - 1, b),
    "growth-s": lambda a, b, noisy: 1 / 2,
    "growth-E": lambda a, b, noisy: -1,
    "growth-P": lambda a, b, noisy: -b / 2 - (0 if noisy else min(a - 1, b)),
    "stop-P": lambda a, b, noisy: b / a if noisy else b,
    "epochs-P": lambda a, b, noisy: (b / a if noisy else b) - 1,
    "stop-E": lambda a, b, noisy: 0 if noisy or a < b else 2 / 3 if a == b else 1,
    "cross-monotone": lambda a, b, noisy: not noisy and a >= b,
    "early-end": lambda a, b, noisy: b / a if noisy else b / max(a - b, 1),
    "decay-P": lambda a, b, noisy: -b / min(a, 2 * b + 1) if noisy else -b,
}


@pytest.fixture(scope="module")
def general():
    return asy.derive(noise_std=None)


@pytest.fixture(scope="module")
def quiet():
    return asy.derive()


@pytest.mark.parametrize("id", HOLDS)
def test_each_exponent_in_every_regime(general, id):
    for a, b in POINTS:
        for sigma in (0, 0.5):
            assert general[id].evaluate(a=a, b=b, sigma=sigma) == pytest.approx(HOLDS[id](a, b, sigma > 0))


@pytest.mark.parametrize(
    ("id", "paper"),
    [
        ("H", "1/(p + lambda R1 R3)"),
        ("C0", "B0 + T1 C3/N + T2 R3 R3' C1/P"),
        ("C0-cross", "B0 + T2 R3 R3' C1/P"),
        ("C2", "B2 + p p' T1 C1/P + R1 R1' T2 C3/N"),
        ("C3", "R3 R3' C2"),
        ("det-G-diagonal", "(1 - T2 R^4/P)^2 - p^2 R^4 T1^2/P^2"),
        ("T2", "1 - R - p R^2 T1/P"),
        ("det-G-reduced", "R^2 + 2 p R^3 T1/P"),
        ("response", "r sqrt(p)"),
        ("theorem-2", "s^(-(a-1)/b) + N^(1-a) + P^(1-a) + P^(-(a - 1 + b/2)) sqrt(s)/E"),
        ("stop-additive", "E^(2b/(2(a-1) + b)) P^b"),
        ("epochs-additive", "B E^(2b/(2(a-1) + b)) P^(b-1)"),
        ("early-law", "gamma((a-1)/b)/b (2u)^(-(a-1)/b)"),
        ("noise-law", "gamma(1 - 1/b) (2 - 2^(1/b)) u^(1/b)"),
        ("growth-law", "2(2 - sqrt(2))/sqrt(pi) S sqrt(u)/r + S P/(2 r^2 calT1)"),
    ],
)
def test_steps_match_the_paper_and_known_constants(quiet, id, paper):
    assert same(quiet[id].expr, formula(paper))


def test_label_noise_enters_c1(general):
    assert str(general["C1"].subs(sigma=2).expr.coeff(symbol("R1") * symbol("R1'"))) == "C0 + 4/(p*p_prime)"


@pytest.mark.parametrize(
    ("id", "values"),
    [
        *((id, {"P": 50, "p": 0.01}) for id in ("R", "det-G-diagonal", "T2", "det-G-reduced")),
        *((id, {"P": 50}) for id in ("growth-law", "floor-law", "divergence")),
        *((id, {"P": 50, "p": [1e-6, 1e-12]}) for id in ("response", "det-G-low")),
        ("plateau-law", {"P": 50, "gamma": [1e-6, 1e-12]}),
        *((id, {}) for id in ("r", "early-law", "noise-law", "growth-amplitude", "width-limit")),
    ],
)
@pytest.mark.slow
def test_steps_pass_their_own_check(id, values):
    assert asy.derive(a=2, b=1.5, noise_std=0.5)[id].check(values)


def test_a_user_adds_weight_decay_and_checks_det_g():
    process = FLOW.add("v0", "-gamma*(v0 - w)")
    determinant = asy.derive(process)["det-G"].subs(b=2)
    model = nm.Model(nm.PowerLaw(2, 2), width=30, data=50)
    sizes = {"a": 2, "N": 30, "P": 50, "p": 0.003, "p_prime": 0.02, "gamma": 0.01}
    right, wrong = (nm.responses(model, nm.GradientFlow(decay), 0.003, 0.02).det_G for decay in (0.01, 0.0101))
    assert determinant.check(sizes, against=right)
    assert determinant.check(sizes, against=wrong).passed is False
    assert r"(\kappa + i\omega)" in determinant.latex(symbols={"gamma": r"\kappa", "P": "n"})


@pytest.mark.parametrize(
    ("id", "width", "decay", "ensemble"),
    [("final-loss", 0.5, 0, 1), ("final-loss", 3, 0, 1), ("final-cross", 0.5, 0, math.inf), ("plateau", 1, 1e-3, 1)],
)
def test_exact_final_losses_match_the_solver(id, width, decay, ensemble):
    model = nm.Model(nm.PowerLaw(2, 1.5), width * 40, 40, 0.5)
    solved = nm.solve(model, nm.GradientFlow(decay), math.inf).test(ensemble)
    assert asy.derive(a=2, b=1.5, noise_std=0.5)[id].check(P=40, nu=width, gamma=decay or 1, against=solved)


def test_the_noise_law_is_what_the_solver_adds():
    losses = [
        nm.solve(nm.Model(nm.PowerLaw(2, 1.5), 1e9, 1e9, sigma), nm.GradientFlow(), 1e6).test()[0] for sigma in (0, 1)
    ]
    derived = asy.derive(a=2, b=1.5)["noise-law"].evaluate(u=1e6)
    assert 1e9 * (losses[1] - losses[0] - 1) == pytest.approx(derived, rel=1e-3)


def test_the_crossover_joins_the_growth_law():
    crossover = asy.derive(a=2, b=1.5)["crossover"]
    assert crossover.evaluate(x=1e6) == pytest.approx(2 * (2 - math.sqrt(2)) * math.sqrt(1e6 / math.pi), rel=2e-3)


@pytest.mark.parametrize(
    ("change", "a", "b", "equivalent"),
    [({"eigenvalue": "k^(-2b)"}, 2, 0.75, (2, 1.5)), ({"target": "k^(-a - 2)"}, 2, 1.5, (4, 1.5))],
)
@pytest.mark.slow
def test_a_changed_spectrum_or_target_moves_every_exponent(change, a, b, equivalent):
    results = asy.derive(FLOW.replace(**change), a, b)
    for id, holds in HOLDS.items():
        assert results[id].evaluate() == pytest.approx(holds(*equivalent, False)), id


def test_a_doubled_rate_halves_time(quiet):
    fast = asy.derive(FLOW.replace(v0="dot(v0) = -2 v4"))
    for id in ("growth-law", "floor-law", "early-law"):
        assert same(fast[id].expr, quiet[id].expr.subs(symbol("u"), 2 * symbol("u")))


def test_members_that_share_their_features_gain_nothing():
    clones = asy.derive(FLOW.replace(shared=["u1", "u2", "u3", "u4", "epsilon"]), 2, 1.5)
    assert [clones[id].evaluate() for id in ("growth-E", "stop-E", "cross-monotone")] == [0, 0, False]


def test_momentum_changes_the_closure_but_not_the_late_laws(quiet):
    heavy = asy.derive(FLOW.add("v0", "-m dot(dot(v0))"), 2, 1.5)
    assert same(heavy["H"].expr, formula("1/(m p^2 + p + lambda R1 R3)"))
    assert same(heavy["growth-law"].expr, quiet["growth-law"].expr)
    assert heavy["early-law"].remainder.has(symbol("u") ** sp.Rational(-5, 3))
    assert heavy["stop-P"].evaluate() == 1.5


def test_a_fractional_derivative_changes_the_low_frequency_exponents():
    slow = asy.derive(FLOW.replace(v0="sqrt(p) (v0 - w) = -v4"), 2, 1.5)
    assert [slow[id].expr for id in ("response-omega", "det-omega", "growth-s")] == [sp.Rational(1, 4)] * 3


@pytest.mark.parametrize("derivative", ["p", "sqrt(p)"])
@pytest.mark.slow
def test_the_remainder_of_a_damped_det_g_follows_the_process(derivative):
    low = asy.derive(FLOW.replace(v0=f"({derivative} + mu) (v0 - w) = -v4"), 2, 1.5)["det-G-low"]
    assert low.remainder == formula(derivative)
    assert low.check(P=20, mu=0.1, p=[1e-3, 1e-6, 1e-12])


def test_weight_decay_stops_the_growth_and_says_so():
    damped = asy.derive(FLOW.add("v0", "-mu*(v0 - w)"), 2, 1.5)
    assert [damped[id].expr for id in ("response-omega", "det-omega", "plateau-gamma")] == [0, 0, -sp.S.Half]
    assert "growth-law" not in damped
    with pytest.raises(asy.Unsupported, match=r"cannot derive 'growth-s'.*mu keeps R finite"):
        damped["growth-s"]


@pytest.mark.parametrize(
    ("field", "term", "cause"),
    [
        ("v0", "-v0^2", "not linear"),
        ("v2", "gamma v0", "not proportional|sum of"),
        ("v0", "-v1", "no other field"),
        ("v0", "-dot(v4)", "differentiated"),
    ],
)
def test_a_process_that_cannot_be_closed_names_the_step(field, term, cause):
    with pytest.raises(asy.Unsupported, match=f"cannot derive 'R1'.*({cause})"):
        asy.derive(FLOW.add(field, term))["R1"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"u4": "2 C3/N"}, "det G does not vanish"),
        ({"v0": "dot(v0) = v4"}, "unstable"),
        ({"v0": "dot(v0) = -v4 + m dot(dot(v0))"}, "does not decay"),
        ({"v0": "dot(v0) = -k v4"}, "another name"),
    ],
)
def test_a_process_with_no_late_time_law_gets_none(change, cause):
    with pytest.raises(ValueError, match=cause):
        asy.derive(FLOW.replace(**change))["growth-law"]


def test_every_step_is_derived_and_printed():
    results = asy.derive(a=2, b=1.5)
    assert list(results) == list(STEPS)
    for id, result in results.items():
        assert str(result).startswith(id)
        assert result.latex().count("{") == result.latex().count("}")


@pytest.mark.parametrize(
    "bad", [{"a": 1}, {"b": 0.5}, {"a": -2}, {"b": math.nan}, {"noise_std": -1}, {"process": "flow"}]
)
def test_bad_input_is_refused_at_once(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        asy.derive(**bad)
