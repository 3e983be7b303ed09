import shutil
import subprocess

import pytest

import typeset

AWKWARD = [
    "50%",
    "α_1",
    "η=0.1",
    r"\input{x}",
    "a_b_c",
    "x^2",
    "λ₁",
    "$",
    "损失",
    "a & b",
    "#1",
    "Þ",
    "x__y",
    "é",
    "p''",
]


@pytest.mark.parametrize(
    ("name", "latex"),
    [("α_1", r"\alpha_{1}"), ("λ₁", r"\lambda_{1}"), ("sigma_w", r"\sigma_{w}"), ("u_star", r"u_{\star}"), ("N", "N")],
)
def test_a_name_is_a_letter_with_subscripts(name, latex):
    assert typeset.name(name) == latex


def test_words_stay_words():
    assert typeset.words(r"\input{x} 5% a_b") == r"\textbackslash{}input\{x\} 5\% a\_b"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_awkward_names_compile(tmp_path):
    body = "\n\n".join(f"{typeset.words(x)} ${typeset.text(x)} + {{{typeset.name(x)}}}^2$" for x in AWKWARD)
    page = r"\documentclass{article}\usepackage{amsmath}\begin{document}" + body + "\n" + r"\end{document}"
    (tmp_path / "names.tex").write_text(page, "utf-8")
    run = subprocess.run(["pdflatex", "-halt-on-error", "names.tex"], cwd=tmp_path, capture_output=True, timeout=60)
    assert run.returncode == 0, run.stdout[-500:]
