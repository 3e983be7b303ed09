"""The derivation assumes nothing that a process can change."""

import math
import warnings

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import erfcx, zeta

import asymptotics as asy
import numerics as nm
from asymptotics.claims.derive import CHECKED_BY_SOLVER
from asymptotics.claims.references import REFERENCES
from asymptotics.engine.algebra import same
from asymptotics.engine.evaluation.evaluator import Evaluator
from asymptotics.engine.parsing import formula, symbol
from asymptotics.theory import fractional
from asymptotics.theory.glossary import Glossary
from asymptotics.theory.stability import stable_where
from asymptotics.theory.steps import STEPS

FLOW = asy.gradient_flow()
HALF_THE_DATA = {"v1": "v1 = u1 + sigma epsilon + 2 R02 v1/P", "u2": "2 C1 lambda/P"}


def changed(noise_std=0, **parts):
    return asy.derive(FLOW.replace(**parts), 2, 1.5, noise_std)


@pytest.mark.parametrize(
    ("equation", "cause"),
    [
        ("dot(v0) = -exp(-2 p) v4", "unstable: mode 1 grows at the rate 0.086"),
        ("dot(v0) = -v4/(1 + 3 p)^2", "unstable: mode 1 grows at the rate 0.029"),
        ("dot(dot(v0)) = -v4", "ring for longer and longer"),
        ("dot(v0) = -(1 + 0.2/p) v4", "ring for longer and longer"),
        ("dot(v0) = -exp(p) v4", "ahead of time"),
        ("dot(v0) = -c exp(-tau p) v4", "depends on c and tau"),
        ("dot(v0) = -v4/(1 + t)", "depends on time"),
        ("p v0 = -v4", "the target never enters"),
        ("dot(v0) = -v4/P", "depends on P"),
        ("dot(v0) + sqrt(p) v0 = -v4", "filter of its own"),
    ],
)
def test_a_process_with_no_law_is_refused_with_the_cause(equation, cause):
    with pytest.raises(asy.Unsupported, match=cause):
        changed(v0=equation)["early-law"]


def test_an_unstable_process_keeps_its_closure():
    assert same(changed(v0="dot(v0) = -exp(-2 p) v4")["H"].expr, formula("1/(p exp(2 p) + lambda R1 R3)"))


def test_a_law_shows_the_condition_of_its_stability():
    law = changed(v0="dot(v0) = -exp(-tau p) v4")["early-law"]
    assert "tau <" in str(law)
    assert law.evaluate(u=1e6, tau=1.56) > 0
    with pytest.raises(asy.Contradictory):
        law.evaluate(u=1e6, tau=math.pi / 2)


@settings(max_examples=10)
@given(st.lists(st.integers(1, 40), min_size=2, max_size=3))
def test_stability_agrees_with_the_roots_of_the_loop(tenths):
    p = symbol("p")
    rate = p * sp.Mul(*(1 + sp.Rational(tenth, 10) * p for tenth in tenths))
    fastest = np.roots([float(item) for item in sp.Poly(rate + 1, p).all_coeffs()]).real.max()
    if fastest < -1e-9:
        assert stable_where(1 / rate, formula("k^-2")) == ()
    elif fastest > 1e-9:
        with pytest.raises(asy.Unsupported, match=f"rate {fastest:.2g},"):
            stable_where(1 / rate, formula("k^-2"))


def test_a_test_example_keeps_its_own_noise():
    derived = changed(0.5, shared=["u1", "u2", "u3"])["final-cross"].evaluate(P=100, nu=3)
    model = nm.Model(nm.PowerLaw(2, 1.5), 300, 100, 0.5, shared_noise=False)
    assert derived == pytest.approx(0.279, abs=5e-4)
    assert derived == pytest.approx(nm.solve(model, nm.GradientFlow(), math.inf).test(math.inf)[0], rel=1e-10)


def test_members_with_their_own_labels_beat_a_wide_model():
    results = changed(0.5, shared=["u1", "u2", "u3"])
    assert results["ensemble-wide"].evaluate() is results["ensemble-tuned"].evaluate() is True


def test_ensemble_wide_is_derived_on_its_own(monkeypatch):
    monkeypatch.delitem(STEPS, "ensemble-tuned")
    assert asy.derive(a=2.25, b=1.5)["ensemble-wide"].evaluate() is False


@pytest.mark.parametrize("values", [None, {"gamma": 4}])
def test_a_users_gamma_is_not_the_weight_decay(values):
    results = asy.derive(FLOW.replace(v0="dot(v0) = -v4/gamma"), 2, 1.5, values=values)
    assert results["plateau-gamma"].expr == -sp.S.Half
    assert results["plateau"].check(P=50, gamma=4, gamma_wd=0.01)


def test_heavy_inertia_makes_the_loss_ring():
    light, heavy = (asy.derive(FLOW.add("v0", f"-{mass} dot(dot(v0))"), 2, 1.5) for mass in (2, 100))
    assert (light["cross-monotone"].evaluate(), heavy["cross-monotone"].evaluate()) == (True, False)
    with pytest.raises(asy.Unsupported, match="ring depends on m"):
        asy.derive(FLOW.add("v0", "-m dot(dot(v0))"), 2, 1.5)["cross-monotone"]


def test_half_the_data_moves_the_threshold():
    results = changed(**HALF_THE_DATA)
    assert results["threshold"].expr == symbol("P") / 2
    assert "N = nu P/2" in results["final-law"].title
    solved = nm.solve(nm.Model(nm.PowerLaw(2, 1.5), 3e8 / 2, 1e8 / 2), nm.GradientFlow(), math.inf).test()[0]
    assert results["final-law"].evaluate(P=1e8, nu=3) == pytest.approx(solved, rel=1e-3)


def test_a_symbolic_rate_rescales_time():
    fast, plain, u = changed(v0="dot(v0) = -sqrt(c) v4"), changed(), symbol("u")
    for id in ("early-law", "growth-law", "train-law"):
        assert same(fast[id].expr, plain[id].expr.subs(u, sp.sqrt(symbol("c")) * u))
    assert fast["floor-correction"].lhs != symbol("c")


def test_a_half_derivative_has_the_early_constant_of_its_closed_form():
    """A mode is left with E_½(−x) = erfcx(x)."""
    law = changed(v0="p^(1/2) (v0 - w) = -v4")["early-law"]
    constant = quad(lambda log: math.exp(2 * log / 3) * erfcx(math.exp(log)) ** 2, -60, 30)[0] / 1.5
    assert law.evaluate(u=1e6) == pytest.approx(constant * 1e6 ** (-1 / 3), rel=1e-8)


def test_the_integral_of_the_growth_is_the_known_constant_at_order_one():
    growth, _ = fractional.late_integrals(sp.S.One)
    assert float(growth.compute(Evaluator({}))) == pytest.approx(2 * (2 - math.sqrt(2)) / math.sqrt(math.pi))


def test_any_order_has_its_exponents_from_scaling():
    results = changed(v0="p^alpha (v0 - w) = -v4")
    for id, exponent in {"growth-s": "alpha/2", "train-s": "-alpha/2", "early-s": "-2 alpha/3"}.items():
        assert same(results[id].expr, formula(exponent))


def test_an_easy_task_feels_the_memory_of_a_fractional_derivative():
    law = asy.derive(FLOW.replace(v0="p^(1/2) (v0 - w) = -v4"), 6, 1.5)["early-law"]
    assert law.evaluate(u=1e8) == pytest.approx(zeta(3) / (math.pi * 1e8))


def test_a_spectrum_needs_only_to_tend_to_a_power_law():
    results = changed(eigenvalue="k^-b + k^-c")
    assert same(results["det-G"].expr, changed()["det-G"].expr)
    assert [results["growth-P"].evaluate(c=c) for c in (1.25, 3)] == [-1.625, -1.75]


def test_the_first_modes_of_a_changed_spectrum_set_an_easy_tasks_constant():
    law = asy.derive(FLOW.replace(eigenvalue="(k + 3)^-b"), 6, 2)["width-limit"]
    head = sum((k + 3) ** 2 / k**6 for k in range(1, 3000))
    assert law.evaluate(N=1e8) == pytest.approx(head * (math.pi / 2e8) ** 2)


def test_a_logarithm_leaves_the_laws_at_finite_size():
    results = changed(eigenvalue="k^-b/log(k + 1)")
    assert results["growth-s"].expr == sp.S.Half
    with pytest.raises(asy.Unsupported, match="does not tend to a power"):
        results["growth-P"]


@pytest.mark.parametrize(
    ("equation", "values"), [("dot(v0) + m dot(dot(v0)) = -v4", {"m": 2}), ("sqrt(p) (v0 - w) = -v4", {})]
)
@pytest.mark.slow
def test_the_laws_of_a_changed_process_pass_their_check(equation, values):
    results = changed(v0=equation)
    for id in ("early-law", "noise-law", "growth-law", "train-law", "growth-end", "final-gap"):
        assert results[id].check(values, P=50, nu=0.5), id


def test_every_law_that_the_solver_checks_has_its_reference():
    assert set(REFERENCES) == CHECKED_BY_SOLVER


def test_the_train_loss_and_the_gap_make_up_the_test_loss():
    results = changed(0.5)
    assert same(results["train"].expr + results["gap"].expr, results["test"].expr)
    assert results["final-train"].check(P=40, nu=0.5)


@pytest.mark.parametrize(("id", "tie"), [("plateau-law", {"gamma": "1/P"}), ("growth-law", {"u": "P"})])
def test_a_law_refuses_a_limit_outside_the_scales_that_it_assumed(id, tie):
    with pytest.raises(asy.Unsupported, match=r"needs .*r\^2"):
        changed()[id].subs(tie)


def test_a_law_warns_where_its_scales_do_not_hold():
    with pytest.warns(UserWarning, match="r"):
        changed()["growth-law"].evaluate(P=1e4, u=1e4)
    with warnings.catch_warnings(action="error"):
        changed()["growth-law"].evaluate(P=100, u=1e9)


def test_the_glossary_defines_each_symbol_once():
    glossary, results = Glossary(), changed()
    assert {symbol("S3"), symbol("U3")} <= {item.lhs for item in glossary.new_in(results["floor-law"])}
    assert glossary.new_in(results["floor-correction"]) == []


def test_a_fault_inside_a_step_is_not_taken_for_a_refusal(monkeypatch):
    def faulty(_):
        raise ValueError("a fault")

    monkeypatch.setitem(STEPS, "response", type(STEPS["response"])("response", "", "", faulty))
    with pytest.raises(ValueError, match="a fault"):
        asy.verify(2.125, 1.5)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [({"b": 1e4}, "at most 100"), ({"values": {"n": 1}}, "its parameters are m"), ({"values": {"m": -1}}, "positive")],
)
def test_bad_values_are_refused(bad, cause):
    with pytest.raises(ValueError, match=cause):
        asy.derive(FLOW.add("v0", "-m dot(dot(v0))"), **bad)


def test_the_noise_of_sgd_cannot_follow_the_test_loss():
    with pytest.raises(asy.Unsupported, match="only follow L_train"):
        asy.sgd().replace(xi="eta L_test/B")
