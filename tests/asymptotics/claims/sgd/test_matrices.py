import numpy as np
import pytest

import asymptotics as asy
import numerics as nm
from asymptotics.claims.sgd.catalogue import FIXED_ORDER
from asymptotics.claims.sgd.matrices import TOLERANCE, ShortRun

PROCESS = asy.sgd(order="fixed")
MODEL = nm.Model(nm.Spectrum(np.arange(1.0, 6) ** -1.2, np.linspace(1, 2, 5)), 7, 8, 0.4)
IDS = {item.id for item in FIXED_ORDER}


def failing(process, run, **values):
    short = ShortRun(asy.derive(process, noise_std=0.4), MODEL, run, values)
    return {id for id in IDS if short.residual(id) > TOLERANCE}


def test_the_ledger_confirms_every_equation():
    ledger = asy.verify(a=2.5, b=1.25, process=PROCESS)
    assert {entry.id: entry.verdict for entry in ledger} == dict.fromkeys(IDS, "confirmed")
    assert max(entry.witnesses[0].sizes["residual"] for entry in ledger) < 1e-10


def test_weight_decay_goes_through_to_the_matrices_and_the_series():
    decayed = PROCESS.add("v0", "-eta gamma Theta*(v0 - w)")
    assert not failing(decayed, nm.SGD(0.3, 2, weight_decay=0.2), gamma=0.2)


@pytest.mark.parametrize(
    ("change", "caught"),
    [
        ({"u4": "2 C3/N"}, {"C0", "series-loss"}),
        ({"shared": ["u1", "u2", "u3"]}, {"C0-cross", "series-loss-cross"}),
        ({"v1": "v1 = u1 + sigma epsilon + 2 D(R02) v1/B"}, {"site-responses", "R1", "theorem-1", "series-responses"}),
        ({"v4": "v4 = u4 + 2 R3 v2"}, {"H", "R1", "C0"}),
        ({"epsilon": 2}, {"C1"}),
    ],
)
def test_a_wrong_equation_is_caught(change, caught):
    assert caught <= failing(PROCESS.replace(**change), nm.SGD(0.3, 2))


def test_the_matrices_keep_their_order_in_text_and_in_latex():
    results = asy.derive(PROCESS)
    assert "R3 = (1 + eta*R1*Hbar*Theta/N)^-1" in str(results["R3"])
    assert "R1 = 1 - D(d)/B" in str(results["series-responses"])
    assert r"\eta \lambda_k \boldsymbol{\Theta} \mathbf{R}_{3} \mathbf{R}_{1}" in results["theorem-1"].latex()
    assert not results.unavailable


@pytest.mark.parametrize(
    ("field", "term", "cause"), [("v4", "R3 R1 v2", "one matrix"), ("v2", "v0^2", "not linear"), ("v1", "v3", "not v3")]
)
def test_what_cannot_be_eliminated_is_refused(field, term, cause):
    with pytest.raises(asy.Unsupported, match=cause):
        asy.derive(PROCESS.add(field, term))["R1"]


def test_changed_equations_have_no_matrices_to_be_judged_by():
    with pytest.raises(asy.Unsupported, match="only the spectrum"):
        asy.verify(process=PROCESS.replace(u4="2 C3/N"))
