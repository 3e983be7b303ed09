import math

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import simpson
from scipy.special import gamma, zeta

import asymptotics as asy
import numerics as nm

LAWS = asy.derive(asy.sgd(), noise_std=None)
TASK = {"a": 2, "b": 1.5}


def one_pass(a, b, lr, steps, width=math.inf, noise_std=0.0, **options):
    model = nm.Model(nm.PowerLaw(a, b), width, math.inf, noise_std)
    return nm.solve(model, nm.SGD(lr, 1, order="resample", **options), steps, rtol=1e-4).test()


@pytest.mark.parametrize(("width", "data"), [(20, 50), (60, 30)])
def test_the_kernels_are_those_of_discrete_sgd_at_a_small_rate(width, data):
    """In Laplace transforms, what SGD adds to full-batch descent is the kernel times the train loss."""
    lr, nu = 0.002, 0.1
    steps = np.unique(np.round(np.append(0, np.geomspace(1, 20 / nu / lr, 70))))
    model = nm.Model(nm.PowerLaw(2, 1.5), width, data, 0.3)
    noisy, quiet = (nm.solve(model, nm.SGD(lr, batch, order="resample"), steps) for batch in (1, data))

    def transform(losses):
        return simpson(losses * np.exp(-nu * lr * steps), x=lr * steps)

    sizes = TASK | {"N": width, "P": data, "nu": nu}
    heat = lr * (1 - 1 / data)  # a batch is drawn without replacement
    for loss in ("train", "test"):
        added = transform(getattr(noisy, loss)() - getattr(quiet, loss)())
        kernel = LAWS[f"sgd-kernel-{loss}"].evaluate(sizes, sigma=0.3)
        assert added / (heat * transform(noisy.train())) == pytest.approx(kernel, rel=2e-3)
    assert transform(quiet.train()) == pytest.approx(LAWS["sgd-forcing"].evaluate(sizes, sigma=0.3), rel=2e-3)


def test_the_laws_have_their_known_forms():
    a, b, rho, sigma = sp.symbols("a b rho sigma", positive=True)
    q = (a - 1) / b
    for point in ({a: 1.5, b: 2}, {a: 2.5, b: 1.5}, {a: 2.8, b: 1.5}, {a: 3, b: 1.5}, {a: 5, b: 1.5}):
        values = {name.name: value for name, value in point.items()} | {"sigma": 0.5, "rho": 0.1}
        known = {
            "sgd-floor": sigma**2 / (1 - rho),
            "sgd-tail-s": -sp.Min(q, 2 - 1 / b),
            "sgd-rate-s": -q / (1 + q),
            "sgd-batch-D": q / (1 + q),
            "sgd-loss-D": -q / (1 + q),
            "sgd-compute-N": sp.Min(sp.Max(1 / (b + 1), (a - b) / a), 0.5),
            "train-s": -sp.S.Half,
            "sgd-growth-s": sp.S.Half,
            "sgd-stop-threshold": 1 - 2 ** (1 / b - 1),
        }
        for id, form in known.items():
            assert LAWS[id].evaluate(values) == pytest.approx(float(form.subs(point | {sigma: 0.5, rho: 0.1}))), id
    assert LAWS["sgd-threshold"].evaluate(b=1.5, a=2, B=4) == pytest.approx(8 / zeta(1.5))


def test_the_best_stop_depends_on_the_side_of_the_threshold_and_an_unstable_rate_is_refused():
    stop, task = LAWS["sgd-stop-P"], {"a": 1.5, "b": 2, "sigma": 0.5, "B": 1}
    assert stop.evaluate(task, eta=0.35) == pytest.approx(4 / 3)  # ρ = 0.288, and the threshold is 0.293
    assert stop.evaluate(task, eta=0.36) == 2
    assert stop.evaluate(task | {"a": 3}, eta=0.1) == 0
    for id in ("sgd-floor", "sgd-stop-P"):
        with pytest.raises(asy.Contradictory):
            LAWS[id].evaluate(task, eta=1.3)


@pytest.mark.parametrize(
    ("a", "width", "steps"),
    [(2, 1e9, 1e9), (2, 1e4, 1e13), (2.8, 1e12, 1e9), (5, 1e16, 1e12), (5, 1e13, 1e15), (5, 1e3, 1e12)],
    ids=["bias", "width", "bias again", "echo", "mixing", "width again"],
)
@pytest.mark.slow
def test_each_term_of_the_loss_is_the_solvers_where_it_is_the_largest(a, width, steps):
    law = LAWS["sgd-loss"].evaluate(a=a, b=1.5, sigma=0, N=width, s=steps, eta=0.01, B=1)
    assert one_pass(a, 1.5, 0.01, steps, width)[0] / law == pytest.approx(1, rel=0.025)


def test_the_constants_follow_a_large_rate_through_the_finite_rho():
    run = {"a": 2, "b": 1.5, "sigma": 0, "eta": 0.4, "B": 1}
    rho = LAWS["sgd-rho-step"].evaluate(run)
    assert rho == pytest.approx(sum(0.4 / (2 * k**1.5 - 0.4) for k in range(1, 1000)) + 0.2 * zeta(1.5, 1000), rel=1e-6)
    assert one_pass(2, 1.5, 0.4, 1e12)[0] == pytest.approx(LAWS["sgd-tail"].evaluate(run, rho=rho, s=1e12), rel=1e-3)
    floor, shortfall = (LAWS[id].evaluate(run | {"sigma": 1}, rho=rho, s=1e9) for id in ("sgd-floor", "sgd-build-up"))
    assert floor - one_pass(5, 1.5, 0.4, 1e9, noise_std=1)[0] == pytest.approx(shortfall, rel=0.02)


@pytest.mark.parametrize("a", [2.8, 3, 4])
def test_the_best_width_minimises_the_terms(a):
    run, compute = {"a": a, "b": 1.5, "sigma": 0, "eta": 0.3, "B": 1}, 1e200
    best = LAWS["sgd-compute"].argmin("N").evaluate(run, C=compute, rho=0.4)
    losses = [LAWS["sgd-loss"].evaluate(run, N=best * x, s=compute / best / x, rho=0.4) for x in (0.99, 1, 1.01)]
    assert losses[1] == min(losses)
    assert losses[1] / LAWS["sgd-compute"].evaluate(run, C=compute, rho=0.4) == pytest.approx(1, rel=1e-4)


def test_a_minimum_at_the_onset_has_no_constant():
    (phase,) = asy.derive(asy.sgd(), **TASK)["sgd-compute"].phases
    assert phase.exponents == {"N": sp.Rational(2, 5), "s": sp.Rational(3, 5)} and not phase.optimum


@pytest.mark.parametrize(("a", "rho"), [(2, 0.4), (5, 1 / 7)])
def test_without_label_noise_the_best_rate_holds_rho_fixed(a, rho):
    """The tail goes as 1/(ρ^q (1 − ρ)), or as 1/(ρ^(1 − 1/b) (1 − ρ)²) once the noise sets it."""
    best = LAWS["sgd-best-rate"].evaluate(a=a, b=1.5, sigma=0, B=1, D=1e9)
    assert best * zeta(1.5) / 2 == pytest.approx(rho)


def test_the_cold_stop_has_the_constant_of_its_two_terms():
    run = {"a": 1.5, "b": 2, "sigma": 0.5, "eta": 0.02, "B": 1, "P": 1e9}
    stop = LAWS["sgd-stop"].evaluate(run)
    model = nm.Model(nm.PowerLaw(1.5, 2), math.inf, 1e9, 0.5)
    losses = nm.solve(model, nm.SGD(0.02, 1, order="resample"), np.round(stop * np.array([0.9, 1, 1.1]))).test()
    assert losses.argmin() == 1


def test_sgd_adds_a_share_of_the_flows_train_loss_to_the_growth():
    model = nm.Model(nm.PowerLaw(2, 1.5), 256, 256, 0.3)
    noisy, quiet = (nm.solve(model, nm.SGD(0.02, batch, order="resample"), 2e8).test() for batch in (1, 256))
    law = LAWS["sgd-excess"].evaluate(TASK, sigma=0.3, P=256, eta=0.02, B=1, s=2e8)
    assert (noisy - quiet)[0] == pytest.approx(law, rel=0.02)


def test_without_the_noise_the_laws_are_those_of_gradient_flow():
    laws = asy.derive(asy.sgd().replace(xi=0), a=5, b=1.5, noise_std=0.5)
    assert laws["sgd-floor"].evaluate() == 0.25
    assert laws["sgd-tail-s"].evaluate() == pytest.approx(-8 / 3)
    assert laws["sgd-compute-N"].evaluate() == pytest.approx(0.7)
    assert laws["sgd-stop-P"].evaluate() == pytest.approx(0.3)
    assert "nothing limits" in laws.unavailable["sgd-threshold"]


def test_twice_the_noise_is_half_the_batch():
    doubled = asy.derive(asy.sgd().replace(xi="2 eta L_train/B"), a=5, b=1.5, noise_std=0.5)
    for id in ("sgd-rho", "sgd-threshold", "sgd-floor", "sgd-tail", "sgd-rate"):
        values = {"eta": 0.1, "s": 1e6} if id != "sgd-rate" else {"s": 1e6}
        assert doubled[id].evaluate(values, B=4) == pytest.approx(LAWS[id].evaluate(values, a=5, b=1.5, sigma=0.5, B=2))


def test_the_laws_follow_the_spectrum_and_the_speed():
    process = asy.sgd().replace(eigenvalue="3 k^(-2 b)", v0="dot(v0) = -2 v4")
    laws = asy.derive(process, a=2, b=1.5, noise_std=0.5)
    assert laws["sgd-rho"].evaluate(eta=0.01, B=1) == pytest.approx(0.03 * zeta(3))
    assert laws["sgd-compute-N"].evaluate() == pytest.approx(1 / 4)
    assert laws["sgd-stop-threshold"].evaluate() == pytest.approx(1 - 2 ** (1 / 3 - 1))
    tail = gamma(1 / 3) / 3 * (12 * 0.01 * 1e9) ** (-1 / 3) / (1 - 0.03 * zeta(3))
    assert laws["sgd-tail"].evaluate(eta=0.01, B=1, s=1e9) == pytest.approx(tail)


def test_weight_decay_keeps_the_floor_and_loses_the_power_laws():
    laws = asy.derive(asy.sgd().add("v0", "-gamma*(v0 - w)"), **TASK, noise_std=0.5)
    run = {"gamma": 0.05, "eta": 0.3, "B": 1}
    floor = laws["sgd-floor"].evaluate(run, rho=laws["sgd-rho-step"].evaluate(run))
    assert one_pass(2, 1.5, 0.3, 1e4, noise_std=0.5, weight_decay=0.05)[0] == pytest.approx(floor, rel=1e-4)
    with pytest.raises(asy.Unsupported, match="settle exponentially"):
        laws["sgd-tail-s"]


@pytest.mark.parametrize(
    ("process", "cause"),
    [
        (asy.sgd().add("v0", "-dot(dot(v0))/10"), "one exponential"),
        (asy.sgd().replace(v0="dot(v0) = v4"), "stable"),
        (asy.sgd().replace(u4="2 C3/N"), "no closed form"),
        (asy.sgd().replace(xi="eta L_train^2/B"), "times a constant"),
        (asy.sgd().replace(xi="eta"), "times a constant"),
        (asy.sgd().replace(xi="-eta L_train/B"), "positive"),
    ],
)
def test_what_cannot_be_derived_is_refused(process, cause):
    laws = asy.derive(process, **TASK)
    for id in ("sgd-volterra", "sgd-floor", "sgd-tail-s", "sgd-stop-P"):
        with pytest.raises(asy.Unsupported, match=cause):
            laws[id]


def test_bad_processes_are_refused_when_they_are_written():
    for change, cause in (({"xi": "eta L_train/(B t)"}, "time"), ({"u4": "rho C3/N"}, "another name")):
        with pytest.raises(ValueError, match=cause):
            asy.sgd().replace(**change)
    with pytest.raises(ValueError, match="'resample' or 'fixed'"):
        asy.sgd(order="reshuffle")
