import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import asymptotics as asy
from asymptotics.claims import verification
from asymptotics.claims.catalogue import CATALOGUE, OURS, PAPER
from asymptotics.claims.verdicts import judge
from asymptotics.claims.witnesses import curves
from asymptotics.claims.witnesses.lab import CONTINUUM, DISCRETE, Lab
from asymptotics.claims.witnesses.witness import Witness, limit_of
from numerics import PowerLaw

CORRECTED = {
    (2, 1.5, 0): {"stop-E"},
    (3.5, 1.5, 0): {"width-N", "growth-P", "stop-E"},
    (1.5, 2, 0): {"stop-E", "cross-monotone"},
    (2, 2, 0): {"stop-E"},
    (2, 1.5, 0.5): {"growth-P", "stop-P", "epochs-P", "stop-E", "cross-monotone"},
}
ledger_at = cache(asy.verify)


@pytest.mark.parametrize("point", CORRECTED)
@pytest.mark.slow
def test_the_verdicts(point):
    ledger = ledger_at(*point)
    assert sum(entry.source == "paper" for entry in ledger) == 17
    for entry in ledger:
        assert entry.verdict == ("corrected" if entry.id in CORRECTED[point] else "confirmed"), entry
        assert abs(entry.measured - entry.derived) <= 0.02, entry
        assert entry.ratio is None or entry.ratio == pytest.approx(1, abs=0.005), entry


@pytest.mark.parametrize("point", [(2.5, 1.5), (4, 1.5), (1.1, 4), (6, 1.1), (2.00001, 2)])
@pytest.mark.slow
def test_boundaries_and_corners_never_fail(point):
    verdicts = [entry.verdict for entry in asy.verify(*point, claims=[claim.id for claim in PAPER])]
    assert "failed" not in verdicts
    assert verdicts.count("inconclusive") <= 2


@pytest.mark.slow
def test_our_results_on_the_boundary_where_the_cross_loss_fades_as_a_logarithm():
    verdicts = [entry.verdict for entry in asy.verify(2.5, 1.5, claims=[claim.id for claim in OURS])]
    assert verdicts.count("confirmed") >= len(OURS) - 1
    assert "failed" not in verdicts


def test_a_small_value_is_judged_against_its_own_size():
    entry = asy.verify(1.1, 4, claims="ensemble-stopped")["ensemble-stopped"]
    assert (entry.verdict, entry.derived) == ("confirmed", pytest.approx(4.36e-4, rel=0.01))
    wrong = [asy.Claim("ensemble-stopped", stated=-entry.derived)]
    assert asy.verify(1.1, 4, claims=wrong)["ensemble-stopped"].verdict == "refuted"


@pytest.mark.parametrize("id", CATALOGUE)
def test_a_wrong_value_is_rejected(id):
    entry = ledger_at(2, 1.5, 0)[id]
    wrong = not entry.derived if isinstance(entry.derived, bool) else entry.derived + 0.05
    claims = [asy.Claim(id, stated=wrong), asy.Claim(id, derived=wrong)]
    assert [entry.verdict for entry in asy.verify(claims=claims)] == ["refuted", "failed"]


def test_a_wrong_constant_fails(monkeypatch):
    for id in ("growth-s", "data-P", "growth-end-nu"):
        amplitude = replace(CATALOGUE[id].amplitude, scale=lambda _: 1.05)
        monkeypatch.setitem(CATALOGUE, id, replace(CATALOGUE[id], amplitude=amplitude))
        assert asy.verify(claims=id)[id].verdict == "failed"


@pytest.mark.parametrize(("leak", "verdicts"), [(0.5, {"failed"}), (1e-4, {"failed", "inconclusive"})])
def test_growth_in_e_would_notice_a_cross_loss_that_grows(monkeypatch, leak, verdicts):
    solve = Lab.curve

    def leaking(lab, model, times):
        curve = solve(lab, model, times)
        sectors = curve.sectors.copy()
        sectors[1] += leak * sectors[0]
        return replace(curve, _rows=sectors, _all_rows=None)

    monkeypatch.setattr(Lab, "curve", leaking)
    assert asy.verify(claims="growth-E")["growth-E"].verdict in verdicts


@pytest.mark.parametrize("method", [DISCRETE, CONTINUUM])
@pytest.mark.parametrize("id", ["growth-s", "growth-E", "growth-P", "stop-P", "epochs-P", "stop-E"])
@pytest.mark.slow
def test_sgd_itself_shows_the_exponents(method, id):
    found = CATALOGUE[id].witness(Lab(PowerLaw(3.5, 1.5), 0.0, method))
    assert found.measured == pytest.approx(asy.derive(a=3.5, b=1.5)[id].evaluate(), abs=0.03)


@pytest.mark.slow
def test_full_adds_the_other_witnesses():
    entry = asy.verify(claims="data-P", full=True)["data-P"]
    assert [witness.method for witness in entry.witnesses] == ["gradient flow", DISCRETE, CONTINUUM, "simulator"]
    assert entry.verdict == "confirmed"
    assert 0 < entry.witnesses[-1].distance < 0.2


@pytest.mark.parametrize(("a", "b", "noise_std", "id"), [(1.2, 1.1, 1e-9, "growth-P"), (4, 1.5, 1e-6, "decay-P")])
def test_noise_too_weak_to_see_is_no_failure(a, b, noise_std, id):
    entry = asy.verify(a, b, noise_std, id)[id]
    assert (entry.verdict, entry.reason) == ("inconclusive", curves.TOO_QUIET)


@pytest.mark.parametrize(
    ("laws", "verdict"),
    [
        ({"stated": "3 x^-a"}, "confirmed"),
        ({"stated": "3.3 x^-a"}, "refuted"),
        ({"stated": "-3 x^-a"}, "refuted"),
        ({"stated": "4/x^2", "derived": "3/(1 + x)^2"}, "corrected"),
        ({"derived": asy.expand_sum("k^-5 exp(-x k^-2)", large="x", terms=1)}, "failed"),
    ],
)
def test_a_whole_law_is_judged_with_its_constant(laws, verdict):
    claim = asy.Claim("law", measure=lambda x: 3 / x**2 + 5 / x**3, **laws)
    assert asy.verify(claims=claim)["law"].verdict == verdict


def test_a_users_own_claims():
    tail = asy.expand_sum("k^-a exp(-2u k^-b)", "k", large="u", terms=1)
    modes = np.arange(1.0, 2e6)

    def measure(u):
        return np.sum(modes**-3 * np.exp(-2 * u / modes**2))

    claims = [
        asy.Claim("right", "-(a - 1)/b", measure, at=np.logspace(1, 5, 9)),
        asy.Claim("wrong", -1.2, measure, at=np.logspace(1, 5, 9)),
        asy.Claim("mended", -1.2, measure, derived=tail, at=np.logspace(1, 5, 9)),
        asy.Claim("small", 2, lambda x: 1 - math.cos(x), at=np.logspace(-1, -4, 9), limit=0),
    ]
    ledger = asy.verify(a=3, b=2, claims=claims)
    assert [entry.verdict for entry in ledger] == ["confirmed", "refuted", "corrected", "confirmed"]
    assert not ledger.passed


@pytest.mark.parametrize(
    ("stated", "derived", "uncertainty", "drifting", "verdict"),
    [
        (1.0, 1.0, 0.06, False, "inconclusive"),
        (1.0, 1.0, 0.0, True, "inconclusive"),
        (1.01, 1.0, 0.0, False, "inconclusive"),
        (1.07, 1.0, 0.04, False, "inconclusive"),
        (1.03, 1.0, 0.0, False, "corrected"),
        (None, 1.019, 0.0, False, "confirmed"),
        (1.0, 1.021, 0.0, False, "failed"),
        (1.021, None, 0.0, False, "refuted"),
    ],
)
def test_the_rules_of_judgement(stated, derived, uncertainty, drifting, verdict):
    assert judge(stated, derived, [Witness("any", 1.0, uncertainty, {}, drifting)], None)[0] == verdict


def test_a_second_witness_can_overturn_the_first():
    first = Witness("flow", 1.0, 0.0, {})
    assert judge(1.0, 1.0, [first, Witness("sgd", 1.1, 0.0, {})], None)[0] == "failed"
    assert judge(1.0, 1.0, [first, Witness("simulator", 0.8, 0.01, {}, dmft_slope=0.85)], None)[0] == "confirmed"
    assert judge(1.0, 1.0, [first, Witness("simulator", 1.0, 0.01, {}, dmft_slope=0.85)], None)[0] == "inconclusive"


@pytest.mark.parametrize(
    "claim",
    [
        asy.Claim("complex", "sqrt(a - 3)", float),
        asy.Claim("yes", True, float),
        asy.Claim("cross-monotone", 0.5),
        asy.Claim("short", 1, float, at=[1, 2]),
        asy.Claim("unsigned", 1, lambda x: x - 2e3),
    ],
)
def test_a_claim_that_makes_no_sense_is_refused(claim):
    with pytest.raises(ValueError, match=claim.id):
        asy.verify(claims=claim)


def test_the_limit_of_a_slow_sequence_is_covered():
    x = np.geomspace(1e4, 1e26, 12)
    for y in (3 + 2 * x**-0.1, 3 - 1 / np.log(x)):
        found = limit_of("any", "x", x, y)
        assert abs(found.measured - 3) <= 2 * found.uncertainty < 0.05


@pytest.mark.parametrize(
    "bad", [{"a": 1}, {"b": 1}, {"noise_std": math.nan}, {"claims": ["growth"]}, {"b": verification.LARGEST_B + 1}]
)
def test_bad_input(bad):
    with pytest.raises(ValueError, match=r"^[^\n]+$"):
        asy.verify(**bad)
