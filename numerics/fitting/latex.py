"""A fitted law in LaTeX."""

import re
from collections.abc import Mapping

from numerics.fitting.laws.forms import Law, Term
from numerics.fitting.search.identification import Parameter

_SPELLED = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}


def _text(words: str) -> str:
    escaped = re.sub(r"[\\^~{}$&#%_]", lambda found: _SPELLED.get(found[0], "\\" + found[0]), words)
    return rf"\text{{{' '.join(escaped.split())}}}"


def _number(value: float) -> str:
    digits, _, power = f"{value:.4g}".partition("e")
    return rf"{digits} \times 10^{{{int(power)}}}" if power else digits


def _term(term: Term, shown: Mapping[str, float]) -> str:
    coefficient = _number(shown[term.coefficient]) if term.coefficient in shown else term.latex
    powers = (
        f"{symbol}^{{{_number(power.at(shown)) if shown.keys() >= set(power.uses) else power.latex}}}"
        for symbol, power in term.powers.items()
    )
    return r"\, ".join([coefficient, *powers])


def law_latex(law: Law, parameters: Mapping[str, Parameter]) -> str:
    shown = {name: found.value for name, found in parameters.items() if found.flag in (None, "fixed")}
    lines = []
    for strategy in dict.fromkeys(term.strategy for term in law.terms if term.strategy) or [""]:
        terms = [_term(term, shown) for term in law.terms if term.knot is None and term.strategy in (None, strategy)]
        terms += [term.latex for term in law.terms if term.knot == 0]
        left = "y" if law.name == "power" else f"L_{{{_text(strategy)}}}" if strategy else "L"
        lines.append(f"{left} = {' + '.join(terms)}")
    return r", \quad ".join(lines)
