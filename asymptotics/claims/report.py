"""The ledger as a LaTeX report that a referee can read alone, and as macros for a paper."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sympy import Basic, Min, Sum

from asymptotics.claims import figures
from asymptotics.claims.catalogue import CATALOGUE
from asymptotics.claims.entry import HEADER, SOURCES, WITNESS_HEADER, Entry, reading, shown, tally
from asymptotics.claims.listing import YES_OR_NO
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.engine import parsing
from asymptotics.engine.regimes.merging import relation
from asymptotics.engine.results.printing import Latex, escaped
from asymptotics.engine.tidying import arranged
from asymptotics.theory.derivation import Derivation, derive
from asymptotics.theory.steps import SECTIONS, STEPS
from asymptotics.theory.symbols import NOTATION
from numerics import plots
from numerics.io.progress import track

ROWS_A_PAGE = 40
_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


def _cell(text: str) -> str:
    return "$" + text.replace("±", r"\pm") + "$" if re.fullmatch(r"[-0-9.± ]+", text) else escaped(text)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # The braces keep a user's leading bracket from being read as an option of the line break before it.
    lines = ["{}" + " & ".join(map(_cell, row)) + r" \\" for row in rows]
    top = rf"\begin{{tabular}}{{{'l' * len(header)}}} \toprule {' & '.join(header)} \\ \midrule"
    pages = (lines[start : start + ROWS_A_PAGE] for start in range(0, len(lines), ROWS_A_PAGE))
    return "\n".join(_display("\n".join([top, *page, r"\bottomrule \end{tabular}"])) for page in pages)


def _prose(words: str) -> str:
    """Our own words, in which lone letters and what stands between backticks are mathematics."""
    printer = Latex(NOTATION)
    parts = re.split(r"`([^`]*)`|\b([A-Zb-z]|[BC][0-3])\b(?<!'s)(?![.][0-9])", words)
    return "".join(
        " " * part.startswith(" ") + escaped(part) + " " * part.endswith(" ")
        if place % 3 == 0
        else f"${printer.doprint(_mathematics(part))}$"
        for place, part in enumerate(parts)
        if part
    )


def _mathematics(text: str) -> Basic:
    return relation(*parsing.conditions(text)) if re.search("[<>]", text) else parsing.formula(text)


def _exponent(stated: Basic) -> str:
    return Latex({}).doprint(stated if stated.has(Min) else arranged(stated, pull_minus=True))


def _display(latex: str) -> str:
    return rf"\formula{{{latex}}}"


def _tables(entries: Sequence[Entry]) -> Iterator[str]:
    for source, title in SOURCES.items():
        if rows := [entry.row[:-1] for entry in entries if entry.source == source]:
            yield rf"\subsection*{{{title}}}" + "\n" + _table(HEADER[:-1], rows)
    if rows := [row[:-1] for entry in entries for row in entry.witness_rows]:
        yield r"\subsection*{The other witnesses}" + "\n" + _table(WITNESS_HEADER[:-1], rows)
    for entry in entries:
        if entry.reason:
            yield rf"\noindent\texttt{{{escaped(entry.id)}}} is {entry.verdict}: {escaped(entry.reason)}.\par"


def _corrections(entries: Sequence[Entry], general: Derivation) -> Iterator[str]:
    """Every claim whose stated form differs from the derived one somewhere, whatever this run's a and b."""
    for id, listed in CATALOGUE.items():
        if not listed.correction:
            continue
        result = general[id]
        stated = r"\text{yes}" if listed.kind == YES_OR_NO else _exponent(parsing.formula(listed.stated))
        yield rf"\subsection*{{\texttt{{{id}}}: {_prose(STEPS[id].title)}}}" + "\n" + _prose(listed.correction)
        yield _display(rf"\text{{stated: }} {stated} \qquad \text{{derived: }} {result.latex()}")
        for entry in entries:
            if entry.id == id and entry.source == "paper":
                numbers = (shown(entry.stated), shown(entry.derived), reading(entry.witnesses[0]))
                yield "Here: stated {}, derived {}, measured {}; ".format(*map(_cell, numbers)) + f"{entry.verdict}."


def _derivation(results: Derivation) -> Iterator[str]:
    printer, defined = Latex(NOTATION), set[Basic]()
    for section, steps in track(SECTIONS.items(), "report"):
        yield rf"\subsection{{{section}}}"
        for step in (step for step in steps if step.id in results):
            result = results[step.id]
            words = _prose(step.title) + (f" [{step.equation.strip('()')}]" if step.equation else "")
            if result.limit:
                end = r"\infty" if result.limit.direction > 0 else "0"
                words += rf", as ${printer.doprint(result.limit.variable)} \to {end}$"
            short = result.lhs is None and len(result.regimes) == 1 and not result.identity
            yield rf"\step{{{step.id}}}{{{words}:}} " + (f"${result.latex()}$." if short else _display(result.latex()))
            used = set().union(*(regime.expr.free_symbols for regime in result.regimes))
            fresh = [
                item for item in result.definitions if item.lhs in used and item.rhs.has(Sum) and item not in defined
            ]
            defined.update(fresh)
            for start in range(0, len(fresh), 3):
                yield _display(r"\text{with }" + r",\quad ".join(map(printer.doprint, fresh[start : start + 3])))


def _figures(entries: Sequence[Entry], lab: Lab, folder: Path) -> Iterator[str]:
    def saved(name: str, figure: Figure | Axes, caption: str) -> str:
        plots.save(figure, folder / "figures" / f"{name}.pdf")
        pyplot.close(cast(Figure, figure.figure))
        return rf"\evidence{{figures/{name}.pdf}}{{{caption}}}"

    yield saved("loss", figures.overview(lab), "The test loss under gradient flow, for ensembles of $E$ members.")
    for place, entry in enumerate(track(entries, "figures"), start=1):
        own = entry.source == "user"
        title = (
            escaped(entry.title or "your claim") if own else _prose(CATALOGUE[entry.id].title or STEPS[entry.id].title)
        )
        caption = rf"\texttt{{{escaped(entry.id)}}}: {title}; {entry.verdict}."
        if entry.labels:
            yield saved(
                f"user-{place}" if own else entry.id,
                figures.evidence(entry.witnesses, entry.labels, entry.guides),
                caption,
            )
        elif entry.id == "crossover":
            crossover = derive(a=lab.spectrum.a, b=lab.spectrum.b, noise_std=lab.noise_std)["crossover"]
            yield saved(entry.id, figures.collapse(lab, crossover), caption)


def macro_name(id: str) -> str:
    """growth-P gives tauGrowthP. TeX allows letters only."""
    words = re.findall("[A-Za-z]+|[0-9]", id)
    return "tau" + "".join(_DIGITS[int(word)] if word.isdigit() else word[0].upper() + word[1:] for word in words)


def _macros(entries: Sequence[Entry], lab: Lab, results: Derivation) -> Iterator[str]:
    task = f"a = {lab.spectrum.a:g}, b = {lab.spectrum.b:g}, noise_std = {lab.noise_std:g}"
    yield f"% tauberian macros, format 1, at {task}."
    yield "% They need amsmath, and work in text and in mathematics."
    formulas = {macro_name(id): result.latex() for id, result in results.items()}
    for entry in entries:
        name = macro_name(entry.id) + "User" * (entry.source == "user")
        while name + "Verdict" in formulas:
            name += "Again"
        numbers = {
            "Stated": shown(entry.stated),
            "Derived": shown(entry.derived),
            "Measured": reading(entry.witnesses[0]),
        }
        for suffix, text in (numbers | {"Verdict": entry.verdict}).items():
            formulas[name + suffix] = _cell(text).strip("$") if text[-1:].isdigit() else rf"\text{{{text}}}"
    yield from (rf"\newcommand{{\{name}}}{{\ensuremath{{{latex}}}}}" for name, latex in formulas.items())


def write_report(entries: Sequence[Entry], lab: Lab, folder: Path) -> None:
    """Everything is drafted first, so an interrupted run leaves an earlier report whole."""
    general = derive(noise_std=None)
    results = general if lab.noise_std else derive()
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".draft-") as name:
        draft = Path(name)
        parts = {
            "ledger": _tables(entries),
            "corrections": _corrections(entries, general),
            "derivation": _derivation(results),
            "figures": _figures(entries, lab, draft),
        }
        template = files(__package__).joinpath("report.tex").read_text(encoding="utf-8")
        values = {
            "a": f"{lab.spectrum.a:g}",
            "b": f"{lab.spectrum.b:g}",
            "sigma": f"{lab.noise_std:g}",
            "summary": tally(entries),
        }
        values |= {key: "\n\n".join(lines) for key, lines in parts.items()}
        (draft / "report.tex").write_text(re.sub("@([a-z]+)@", lambda key: values[key[1]], template), encoding="utf-8")
        (draft / "macros.tex").write_text("\n".join(_macros(entries, lab, results)) + "\n", encoding="utf-8")
        (folder / "figures").mkdir(exist_ok=True)
        for path in sorted(item for item in draft.rglob("*") if item.is_file()):
            path.replace(folder / path.relative_to(draft))
