"""The ledger of a changed process. TAUBERIAN_WHOLE_LEDGERS=1 judges every claim, at ten seconds a process."""

import os
from dataclasses import replace

import pytest

import asymptotics as asy
from asymptotics.claims import subject
from asymptotics.claims.catalogue import CATALOGUE
from asymptotics.claims.reading import read_twin

FLOW = asy.gradient_flow()
INERTIA = FLOW.add("v0", "-m dot(dot(v0))")
# Each with the claims that its change touches.
CHANGED = {
    "inertia": ({"process": INERTIA, "values": {"m": 2}}, ["early-s", "cross-monotone"]),
    "delay": ({"process": FLOW.replace(v0="dot(v0) = -exp(-p/2) v4")}, ["onset-P", "growth-s", "cross-monotone"]),
    "fractional": (
        {"process": FLOW.replace(v0="sqrt(p) (v0 - w) = -v4")},
        ["det-P", "growth-P", "floor-correction", "crossover", "stop-P"],
    ),
    "spectrum": ({"process": FLOW.replace(eigenvalue="k^-b + k^-3")}, ["r-P", "early-s", "growth-P"]),
    "labels": ({"process": FLOW.replace(shared=["u1", "u2", "u3"]), "noise_std": 0.5}, ["stop-E", "ensemble-wide"]),
    "half": (
        {"process": FLOW.replace(v1="v1 = u1 + sigma epsilon + 2 R02 v1/P", u2="2 C1 lambda/P")},
        ["data-P", "width-N", "final-P"],
    ),
}


@pytest.mark.parametrize("name", CHANGED)
@pytest.mark.slow
def test_a_changed_process_is_confirmed(name):
    settings, claims = CHANGED[name]
    ledger = asy.verify(claims=None if os.environ.get("TAUBERIAN_WHOLE_LEDGERS") else claims, **settings)
    assert not ledger.skipped
    for entry in ledger:
        assert (entry.verdict, entry.reason, entry.stated) == ("confirmed", "", None), entry
        assert entry.ratio is None or entry.ratio == pytest.approx(1, abs=0.005), entry


@pytest.mark.parametrize(
    ("name", "wrong", "id"),
    [
        ("fractional", {"propagator": lambda p: p**-0.6}, "growth-s"),
        ("inertia", {"propagator": lambda p: 1.2 / (p + 2 * p**2)}, "early-s"),
        ("half", {"data_share": 1.0}, "data-P"),
        ("labels", {"shared_noise": True}, "ensemble-wide"),
    ],
)
def test_a_wrong_reading_of_the_equations_fails(monkeypatch, name, wrong, id):
    monkeypatch.setattr(subject, "read_twin", lambda *given: replace(read_twin(*given), **wrong))
    assert asy.verify(claims=id, **CHANGED[name][0])[id].verdict == "failed"


def test_with_no_twin_the_closure_is_inverted_and_the_ledger_says_so():
    ledger = asy.verify(
        process=FLOW.replace(shared=[]), claims=["det-omega", "growth-s", "floor-correction", "final-P"]
    )
    assert ledger.summary == "4 confirmed"
    assert ledger["growth-s"].witnesses[0].method == "inverted closure"
    assert "checks the asymptotics only" in repr(ledger)


def test_what_is_skipped_is_listed_with_its_reason():
    ledger = asy.verify(process=FLOW.replace(u4="2 C3/N"))
    assert {entry.id for entry in ledger} | set(ledger.skipped) == set(CATALOGUE)
    assert ledger.skipped["stop-P"].startswith("det G does not vanish")
    assert f"{len(ledger.skipped)} skipped" in ledger.summary
    assert "det G does not vanish" in ledger._repr_html_()


def test_a_process_with_no_laws_has_no_ledger():
    with pytest.raises(asy.Unsupported, match=r"no law can be derived.*unstable"):
        asy.verify(process=FLOW.replace(v0="dot(v0) = -exp(-2 p) v4"))
    with pytest.raises(ValueError, match="a value for m"):
        asy.verify(process=INERTIA)


def test_the_command_changes_the_process(tauberian):
    change = ("--replace", "v0: p^alpha (v0 - w) = -v4", "--set", "alpha=0.5")
    printed = tauberian("verify", "growth-s", *change).out
    assert "stated" not in printed
    assert "0.250 ± < 0.001" in printed
    assert "the late rise of the test loss" in printed
    document = tauberian("derive", "growth-s", *change, "--json").json
    assert document["results"][0]["regimes"][0]["formula"] == "1/4"


@pytest.mark.parametrize(
    "flags",
    [("--add", "v0 -v4"), ("--process", "adam"), ("--set", "m=2"), ("--replace", "v9: 1"), ("--add", "v0: -m v4")],
)
def test_the_command_refuses_a_malformed_change(tauberian, flags):
    outcome = tauberian("verify", "r-P", *flags)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)


def test_an_exponential_spectrum_is_measured_at_sizes_that_a_float_can_hold():
    process = FLOW.replace(eigenvalue="exp(-k)", target="exp(-k)")
    assert asy.verify(process=process, claims=["growth-s", "ensemble-wide"]).summary == "2 confirmed"


def test_a_process_with_no_threshold_is_refused():
    with pytest.raises(asy.Unsupported, match="no threshold"):
        asy.verify(process=FLOW.replace(v1="v1 = u1 + sigma epsilon"))
