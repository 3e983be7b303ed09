import pytest
import sympy as sp


@pytest.mark.parametrize(
    ("arguments", "index", "expansion"),
    [
        (["sqrt(x^2 + x) - x", "--large", "x"], None, "1/2 - 1/(8*x)"),
        (["sum(1/k, k, 1, M)", "--large", "M", "--terms", "1"], None, "log(M) + EulerGamma"),
        (["k/(1 + k)", "--large", "k"], None, "1 - 1/k"),
        (["k^-2/(1 + c r k^-2)", "--where", "c=r^-2", "--large", "r", "--terms", "1"], "k", "pi**2/6"),
    ],
)
def test_a_formula_is_a_summand_only_if_k_is_free_in_it(tauberian, arguments, index, expansion):
    report = tauberian("expand", *arguments, "--json").json
    (regime,) = report["regimes"]
    assert sp.sympify(regime["expansion"]) == sp.sympify(expansion)
    assert report["input"]["sum"] == index


def test_open_boundaries_are_reported_and_phases_drawn(tauberian, tmp_path):
    arguments = ("x^(a^2 + b^2) + x^2", "--large", "x", "--terms", "1", "--plot", tmp_path / "phases.svg")
    report = tauberian("expand", *arguments, "--json").json
    assert [item["when"] for item in report["open"]] == ["Eq(a**2 + b**2, 2)"]
    assert "<svg" in (tmp_path / "phases.svg").read_text("utf-8")
