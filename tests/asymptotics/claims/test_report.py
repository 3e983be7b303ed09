import os
import shutil
import subprocess

import pytest

import asymptotics as asy
from asymptotics.claims import report

pytestmark = pytest.mark.skipif(not (shutil.which("pdflatex") or os.environ.get("CI")), reason="needs pdflatex")


def compiled(folder, name):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout[-1500:]
    return run.stdout


@pytest.mark.slow
def test_the_report_and_its_macros_compile_and_fit_the_page(tmp_path, monkeypatch):
    awkward = asy.Claim(r"[1] 50% \undefined_{$x^2 & 中", 1, lambda x: x, title=r"#1 ~ \end{document}")
    ledger = asy.verify(a=3.5, claims=["growth-P", "cross-monotone", "crossover", awkward])
    ledger.write_report(tmp_path)
    log = compiled(tmp_path, "report.tex")
    assert "Overfull" not in log
    assert "undefined" not in log

    macros = (tmp_path / "macros.tex").read_text()
    assert r"\newcommand{\tauGrowthPDerived}{\ensuremath{-2.250}}" in macros
    uses = "\n\n".join(
        line.split("}")[0].removeprefix(r"\newcommand{") for line in macros.splitlines() if line[0] != "%"
    )
    paper = rf"\documentclass{{article}}\usepackage{{amsmath}}\input{{macros}}\begin{{document}}{uses}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    compiled(tmp_path, "paper.tex")

    def interrupted(*_):
        raise KeyboardInterrupt

    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    monkeypatch.setattr(report, "_macros", interrupted)
    with pytest.raises(KeyboardInterrupt):
        asy.verify(claims="r-P").write_report(tmp_path)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_the_report_of_a_changed_process_shows_its_equations_and_what_was_skipped(tmp_path):
    process = asy.gradient_flow().replace(v0="p^alpha (v0 - w) = -v4", u4="2 C3/N")
    asy.verify(process=process, values={"alpha": 0.5}).write_report(tmp_path)
    assert "Overfull" not in compiled(tmp_path, "report.tex")
    text = (tmp_path / "report.tex").read_text()
    assert all(words in text for words in (r"\alpha = 0.5", "Skipped det-omega", "asymptotics only", r"\int"))
    assert "Corrections to the paper" not in text


@pytest.mark.slow
def test_the_report_of_sgd_compiles_and_fits_the_page(tmp_path):
    asy.verify(claims=["sgd-floor", "sgd-tail-s"], process=asy.sgd()).write_report(tmp_path)
    assert "Overfull" not in compiled(tmp_path, "report.tex")
    assert all(id in (tmp_path / "report.tex").read_text() for id in ("sgd-volterra", "sgd-compute"))
