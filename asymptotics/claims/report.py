"""The ledger as a LaTeX report that a referee can read alone, and as macros for a paper."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import cast

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import numerics as nm
import typeset
from asymptotics.claims import figures
from asymptotics.claims.entry import SOURCES, WITNESS_HEADER, Entry, filled_columns, omissions, reading, shown, tally
from asymptotics.claims.listing import YES_OR_NO
from asymptotics.claims.sgd.report import setting_paragraph
from asymptotics.claims.subject import Subject
from asymptotics.claims.typesetting import cell, display, exponent, prose, table
from asymptotics.engine import parsing
from asymptotics.engine.results.printing import Latex
from asymptotics.engine.results.result import Result
from asymptotics.theory.derivation import Derivation, derive, marked_title
from asymptotics.theory.glossary import Glossary
from asymptotics.theory.process import Process
from asymptotics.theory.sgd.process import SGDProcess
from asymptotics.theory.symbols import NOTATION
from numerics import plots
from numerics.io.files import replacing, together
from numerics.io.progress import track

_AT_THE_THRESHOLD = "Unless a claim says otherwise, it is about large $P$ at the interpolation threshold."
_EVIDENCE = (
    "\\section{The evidence}\n\nEach pair of panels has on the left the measured points with the stated and derived "
    "slopes, and on the right their local slopes.\n\n"
)
_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


def _setting(subject: Subject, notes: Sequence[str]) -> Iterator[str]:
    """What is particular to this process."""
    if subject.is_papers:
        yield (
            r"The features have $\lambda_k = k^{-b}$ and $\lambda_k (w^\star_k)^2 = k^{-a}$. Training is gradient "
            r"flow, so $\Theta = 1/(i\omega)$ and the threshold is $N = P$. \emph{Stated} is the paper's value."
        )
        yield _AT_THE_THRESHOLD
        return
    if isinstance(subject.process, SGDProcess):
        yield setting_paragraph(subject.process)
        yield from map(typeset.words, notes)
        return
    flow, printer = subject.process, Latex(NOTATION)
    yield "The single-site process is"
    yield display(printer.doprint(flow.statement))
    eigenvalue, target = map(printer.doprint, (flow.eigenvalue, flow.target))
    shared = ", ".join(f"${printer.doprint(parsing.symbol(name))}$" for name in sorted(flow.shared)) or "no noise"
    yield rf"with $\lambda_k = {eigenvalue}$ and $\lambda_k (w^\star_k)^2 = {target}$. Members share {shared}."
    yield _AT_THE_THRESHOLD
    yield from map(typeset.words, notes)


def _task(subject: Subject) -> str:
    return ", ".join(f"${typeset.name(name)} = {value:g}$" for name, value in subject.point.items())


def _tables(entries: Sequence[Entry], skipped: Mapping[str, str]) -> Iterator[str]:
    for source, title in SOURCES.items():
        if chosen := [entry for entry in entries if entry.source == source]:
            yield rf"\subsection*{{{title}}}" + "\n" + table(*filled_columns(chosen, without=["formula"]))
    if rows := [row[:-1] for entry in entries for row in entry.witness_rows]:
        yield r"\subsection*{The other witnesses}" + "\n" + table(WITNESS_HEADER[:-1], rows)
    for entry in entries:
        name = rf"\texttt{{{typeset.words(entry.id)}}}"
        if entry.reason:
            yield f"{name} is {entry.verdict}: {typeset.words(entry.reason)}."
        if entry.citation:
            yield f"{name} is stated in {typeset.words(entry.citation)}"
    yield from map(typeset.words, omissions(skipped))


def _corrections(entries: Sequence[Entry], subject: Subject) -> Iterator[str]:
    """Every claim whose stated form differs from the derived one somewhere, whatever this run's a and b."""
    if not subject.is_papers:
        return
    yield r"\section{Corrections to the paper}"
    yield r"These hold for all $a > 1$, $b > 1$ and $\sigma \geq 0$. Where two exponents meet, a logarithm appears."
    general = derive(noise_std=None)
    for id, listed in subject.catalogue.items():
        if not listed.correction:
            continue
        stated = r"\text{yes}" if listed.kind == YES_OR_NO else exponent(parsing.formula(listed.stated))
        yield rf"\subsection*{{\texttt{{{id}}}: {prose(marked_title(general, id))}}}" + "\n" + prose(listed.correction)
        yield display(rf"\text{{stated: }} {stated} \qquad \text{{derived: }} {general[id].latex()}")
        for entry in entries:
            if entry.id == id and entry.source == "paper":
                numbers = (shown(entry.stated), shown(entry.derived), reading(entry.witnesses[0]))
                yield "Here: stated {}, derived {}, measured {}; ".format(*map(cell, numbers)) + f"{entry.verdict}."


def _typeset(subject: Subject) -> Subject:
    """The subject whose derivation is shown: with noisy labels, if any of its claims is about them."""
    return subject.noisy if any(listed.noisy for listed in subject.catalogue.values()) else subject


def _derived(subject: Subject) -> Derivation:
    """The paper's process is derived for all a and b, and any other for the regime of this run."""
    if subject.is_papers:
        return derive(noise_std=None if subject.noise_std else 0)
    return _typeset(subject).results


def _derivation(subject: Subject) -> Iterator[str]:
    results, glossary = _derived(subject), Glossary()
    yield (
        "Each step holds for $a > 1$ and $b > 1$."
        if subject.is_papers
        else f"Each step is given for the regime that holds {_task(_typeset(subject))}."
    )
    for section, ids in track(results.sections.items(), "report"):
        steps = [results.symbolic(id) for id in ids if id in results]
        if steps:
            yield rf"\subsection{{{section}}}"
        for result in steps:
            printer = Latex(result.notation)
            words = prose(marked_title(results, result.id), result.notation)
            words += f" [{typeset.words(result.equation.strip('()'))}]" if result.equation else ""
            if result.limit:
                end = r"\infty" if result.limit.direction > 0 else "0"
                words += rf", as ${printer.doprint(result.limit.variable)} \to {end}$"
            formula = f"${result.latex()}$." if _is_short(result) else display(result.latex())
            yield rf"\step{{{result.id}}}{{{words}:}} {formula}"
            for definition in glossary.new_in(result):
                yield display(r"\text{where } " + printer.doprint(definition))


def _is_short(result: Result) -> bool:
    return result.lhs is None and len(result.regimes) == 1 and not result.identity


def _figures(entries: Sequence[Entry], subject: Subject, folder: Path) -> Iterator[str]:
    def saved(name: str, figure: Figure | Axes, caption: str) -> str:
        plots.save(figure, folder / "figures" / f"{name}.pdf")
        pyplot.close(cast(Figure, figure.figure))
        return rf"\evidence{{figures/{name}.pdf}}{{{caption}}}"

    if isinstance(subject.process, Process):
        with suppress(nm.NotConverged):  # the overview is no evidence, and the early times may be out of reach
            yield saved("loss", figures.overview(subject.lab), "The test loss of ensembles of $E$ members.")
    for place, entry in enumerate(track(entries, "figures"), start=1):
        own = entry.source == "user"
        title = typeset.words(entry.title or "your claim") if own else prose(entry._caption)
        caption = rf"\texttt{{{typeset.words(entry.id)}}}: {title}; {entry.verdict}."
        if entry.labels:
            evidence = figures.evidence(entry.witnesses, entry.labels, entry.guides)
            yield saved(f"user-{place}" if own else entry.id, evidence, caption)
        elif entry.id == "crossover" and not own and entry.measured is not None:
            with suppress(nm.NotConverged):
                yield saved(entry.id, figures.collapse(subject.lab, subject.results["crossover"]), caption)


def macro_name(id: str) -> str:
    """growth-P gives tauGrowthP. TeX allows letters only."""
    words = re.findall("[A-Za-z]+|[0-9]", id)
    return "tau" + "".join(_DIGITS[int(word)] if word.isdigit() else word[0].upper() + word[1:] for word in words)


def _macros(entries: Sequence[Entry], subject: Subject) -> Iterator[str]:
    yield f"% tauberian macros, format 1, at a = {subject.a:g}, b = {subject.b:g}, noise_std = {subject.noise_std:g}."
    yield "% They need amsmath, and work in text and in mathematics."
    results = _derived(subject)
    formulas = {macro_name(id): results.symbolic(id).latex() for id in results}
    for entry in entries:
        name = macro_name(entry.id) + "User" * (entry.source == "user")
        while name + "Verdict" in formulas:
            name += "Again"
        stated, derived, measured = entry.row[1:4]
        parts = {"Stated": stated, "Derived": derived, "Measured": measured, "Verdict": entry.verdict}
        for suffix, text in parts.items():
            formulas[name + suffix] = cell(text).strip("$") if text[-1:].isdigit() else rf"\text{{{text}}}"
    yield from (rf"\newcommand{{\{name}}}{{\ensuremath{{{latex}}}}}" for name, latex in formulas.items())


def write_report(
    entries: Sequence[Entry], skipped: Mapping[str, str], notes: Sequence[str], subject: Subject, folder: Path
) -> None:
    """No file is replaced until all are written, so an interrupted run leaves an earlier report whole."""
    with together():
        parts = {
            "setting": _setting(subject, notes),
            "ledger": _tables(entries, skipped),
            "corrections": _corrections(entries, subject),
            "derivation": _derivation(subject),
            "figures": _figures(entries, subject, folder),
        }
        values = {key: "\n\n".join(lines) for key, lines in parts.items()}
        values["figures"] = values["figures"] and _EVIDENCE + values["figures"]
        values |= {"task": _task(subject), "summary": tally(entries, skipped)}
        values["title"] = "The claims of" if subject.is_papers else "The laws of a process after"
        template = files(__package__).joinpath("report.tex").read_text(encoding="utf-8")
        documents = {
            "report.tex": re.sub("@([a-z]+)@", lambda key: values[key[1]], template),
            "macros.tex": "\n".join(_macros(entries, subject)) + "\n",
        }
        for name, text in documents.items():
            with replacing(folder / name) as draft:
                draft.write_text(text, encoding="utf-8")
