"""The pieces of the report: cells, tables, prose with formulas in it, and displayed formulas."""

import re
from collections.abc import Mapping, Sequence

from sympy import Basic, Min

import typeset
from asymptotics.engine import parsing
from asymptotics.engine.regimes.merging import relation
from asymptotics.engine.results.printing import Latex
from asymptotics.engine.tidying import arranged
from asymptotics.theory.symbols import NOTATION

ROWS_A_PAGE = 40


def cell(text: str) -> str:
    is_number = re.fullmatch(r"[-0-9.±< ]+", text)
    return "$" + text.replace("±", r"\pm").replace("<", "{<}") + "$" if is_number else typeset.words(text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    # The braces keep a user's leading bracket from being read as an option of the line break before it.
    lines = ["{}" + " & ".join(map(cell, row)) + r" \\" for row in rows]
    top = rf"\begin{{tabular}}{{{'l' * len(header)}}} \toprule {' & '.join(header)} \\ \midrule"
    pages = (lines[start : start + ROWS_A_PAGE] for start in range(0, len(lines), ROWS_A_PAGE))
    return "\n".join(display("\n".join([top, *page, r"\bottomrule \end{tabular}"])) for page in pages)


def prose(words: str, notation: Mapping[str, str] = NOTATION) -> str:
    """Our own words, in which lone letters and what stands between backticks are mathematics."""
    printer = Latex(notation)
    parts = re.split(r"`([^`]*)`|\b([A-Zb-z]|[BCR][0-3])\b(?<!'s)(?![.][0-9])", words)
    return "".join(
        " " * part.startswith(" ") + typeset.words(part) + " " * part.endswith(" ")
        if place % 3 == 0
        else f"${printer.doprint(_mathematics(part))}$"
        for place, part in enumerate(parts)
        if part
    )


def _mathematics(text: str) -> Basic:
    return relation(*parsing.conditions(text)) if re.search("[<>]", text) else parsing.formula(text)


def exponent(stated: Basic) -> str:
    return Latex({}).doprint(stated if stated.has(Min) else arranged(stated, pull_minus=True))


def display(latex: str) -> str:
    """The template scales a formula down if it is wider than the page."""
    return rf"\formula{{{latex}}}"
