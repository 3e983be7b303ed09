import json
from dataclasses import replace

import pytest
import sympy as sp

from asymptotics.claims.catalogue import CATALOGUE
from asymptotics.claims.ledger import Ledger
from asymptotics.claims.listing import Amplitude

NAMES = {name: sp.Symbol(name) for name in ("a", "b", "r", "C", "N", "E", "S", "gamma")}


def value(text, **point):
    return sp.sympify(text, NAMES).subs(point)


def test_verify_as_json(tauberian):
    outcome = tauberian("verify", "growth-P", "cross-monotone", "--a", 3.5, "--json")
    assert (outcome.status, outcome.json["format"], outcome.json["input"]["a"]) == (0, 1, 3.5)
    growth, monotone = outcome.json["claims"]
    assert (growth["stated"], growth["derived"], growth["verdict"]) == (-3.25, -2.25, "corrected")
    assert value(growth["formula"], b=1.5) == -2.25
    assert {"method", "measured", "uncertainty", "sizes"} <= set(growth["witnesses"][0])
    assert monotone["stated"] is monotone["derived"] is monotone["measured"] is True


def test_verify_explains_a_correction_and_stores_its_json(tauberian, tmp_path, monkeypatch):
    monkeypatch.setattr(Ledger, "write_report", lambda *_: None)  # the report has a test of its own
    outcome = tauberian("verify", "growth-P", "--a", 3.5, "--out", tmp_path / "new")
    assert "-2.250, not -3.250. The paper keeps the source B0" in outcome.out
    assert json.loads((tmp_path / "new" / "ledger.json").read_text())["claims"][0]["id"] == "growth-P"


def test_a_failed_claim_exits_with_one(tauberian, monkeypatch):
    monkeypatch.setitem(CATALOGUE, "r-P", replace(CATALOGUE["r-P"], amplitude=Amplitude("r")))
    assert tauberian("verify", "r-P").status == 1


def test_derive(tauberian):
    (result,) = tauberian("derive", "width-N", "--json").json["results"]
    for a, expected in ((2, -1), (4, -2)):
        (regime,) = (regime for regime in result["regimes"] if value(regime["when"], a=a, b=2))
        assert value(regime["formula"], a=a, b=2) == expected
    assert r"-\frac{a - 1}{b}" in tauberian("derive", "early-s", "--latex").out
    assert "sigma > 0" in tauberian("derive", "stop-P", "--noise-std", "sigma").out
    assert "gamma" in tauberian("derive", "H", "--add", "v0: -gamma*(v0 - w)").out


def test_every_formula_in_json_parses(tauberian):
    for result in tauberian("derive", "process", "H", "R1", "det-G", "--json").json["results"]:
        assert sp.Tuple(sp.sympify(result["regimes"][0]["formula"], NAMES)).free_symbols
    (regime,) = tauberian("expand", "e E/(1 + k^2/r)", "--large", "r", "--json").json["regimes"]
    assert value(regime["expansion"], E=2, r=1).expand() == sp.E * sp.pi - sp.E


def test_expand(tauberian):
    outcome = tauberian("expand", "-log(k) k^-2/(1 + r k^-1.5)", "--sum", "k", "--large", "r", "--check", "", "--json")
    (regime,) = outcome.json["regimes"]
    direct = -sum(sp.log(k).n() / k**2 / (1 + 30 / k**1.5) for k in range(2, 4000)) - (sp.log(4000).n() + 1) / 4000
    assert abs(value(regime["expansion"], r=30) - direct) < value(regime["remainder"], r=30)
    assert (outcome.status, outcome.json["check"]["passed"]) == (0, True)


def test_balance(tauberian, tmp_path):
    asked = ("s^(-(a-1)/b) + N^(-(a-1))", "--over", "N", "--over", "s", "--subject-to", "C=N*s", "--large", "C")
    outcome = tauberian("balance", *asked, "--given", "a>1", "--json", "--plot", tmp_path / "phases.png")
    (regime,) = outcome.json["regimes"]
    assert [value(text, a=3, b=3) for text in (*regime["exponents"].values(), regime["value"])] == [
        sp.S(1) / 4,
        sp.S(3) / 4,
        -sp.S.Half,
    ]
    assert (tmp_path / "phases.png").stat().st_size > 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("verify", "--a", 1),
        ("verify", "--b", 0.5),
        ("verify", "--a", "nan"),
        ("verify", "--noise-std", -1),
        ("derive", "growth"),
        ("derive", "--a", 0.5),
        ("derive", "--noise-std", "loud"),
        ("derive", "H", "--add", "v9: v0"),
        ("expand", "1/(1 + k/r)", "--large", "r"),
        ("expand", "1/(1 + k^2/r)"),
        ("expand", "1/(1 + k^2/r)", "--large", "r", "--terms", 0),
        ("expand", "1/(1 + k^b/r)", "--large", "r", "--check", "2"),
        ("balance", "1/N + 1/C", "--over", "N", "--large", "C"),
    ],
)
def test_bad_input_gets_one_line(tauberian, arguments):
    outcome = tauberian(*arguments, "--json")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
