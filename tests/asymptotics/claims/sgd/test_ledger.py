"""The whole ledger is run at one task. SGD_TASKS="2,1.5,0 1.5,2,0.5" runs it at others: a, b and the label noise."""

import os
from dataclasses import replace

import pytest

import asymptotics as asy
from asymptotics.claims.sgd.catalogue import RESAMPLED
from asymptotics.claims.verdicts import judge

TASKS = [tuple(map(float, task.split(","))) for task in os.environ.get("SGD_TASKS", "2.8,1.5,0").split()]


@pytest.fixture(scope="module", params=TASKS, ids=str)
def ledger(request):
    return asy.verify(*request.param, process=asy.sgd())


@pytest.mark.slow
def test_every_claim_is_confirmed_closely(ledger):
    assert {entry.id: entry.verdict for entry in ledger} == {item.id: "confirmed" for item in RESAMPLED}
    assert all(abs(entry.measured - entry.derived) < 0.01 for entry in ledger)


@pytest.mark.slow
def test_every_claim_rejects_a_wrong_value(ledger):
    for entry in ledger:
        for sign in (1, -1):
            wrong = entry.derived * (1 + 0.05 * sign) if entry.kind == "value" else entry.derived + 0.07 * sign
            assert judge(None, wrong, entry.witnesses, None)[0] == "failed", entry.id
        if entry.constant:
            doubled = replace(entry.constant, measured=entry.constant.measured + 0.7)
            assert judge(None, entry.derived, entry.witnesses, doubled)[0] == "failed", entry.id


@pytest.mark.slow
def test_the_stop_is_judged_on_both_sides_of_its_threshold(ledger):
    rho = asy.derive(asy.sgd(), ledger.a, ledger.b)["sgd-rho"]
    cold, hot = (ledger[id].witnesses[0].sizes for id in ("sgd-stop-P", "sgd-stop-P-hot"))
    critical = ledger["sgd-stop-threshold"].measured
    assert rho.evaluate(eta=cold["eta"], B=cold["B"]) < critical < rho.evaluate(eta=hot["eta"], B=hot["B"])


def test_a_changed_process_is_measured_at_the_rate_and_batch_that_it_stands_for():
    process = asy.sgd().replace(xi="m eta L_train/B", v0="dot(v0) = -3 v4")
    (entry,) = asy.verify(process=process, values={"m": 2, "eta": 0.2, "B": 8}, claims=["sgd-rho-step"])
    assert entry.verdict == "confirmed" and entry.measured == pytest.approx(entry.derived, rel=1e-4)


@pytest.mark.parametrize(
    ("process", "values", "cause"),
    [
        (asy.sgd().replace(xi="eta^2 L_train/B"), {}, "no run of SGD"),
        (asy.sgd(), {"eta": 0.7}, "stable at this batch"),
        (asy.sgd(), {"B": 1.5}, "whole number"),
    ],
)
def test_what_no_run_can_follow_is_refused(process, values, cause):
    with pytest.raises(ValueError, match=cause):
        asy.verify(process=process, values=values, claims=["sgd-rho-step"])
