"""A fitted law, and the table of its parameters, in LaTeX."""

import math
from collections.abc import Mapping

import typeset
from numerics.fitting.laws.forms import Law, Term
from numerics.fitting.search.identification import Parameter


def _number(value: float) -> str:
    if math.isinf(value):
        return r"\infty"
    digits, _, power = f"{value:.4g}".partition("e")
    return rf"{digits} \times 10^{{{int(power)}}}" if power else digits


def _term(law: Law, term: Term, shown: Mapping[str, float]) -> str:
    coefficient = _number(shown[term.coefficient]) if term.coefficient in shown else term.latex
    powers = (
        f"{law.symbols.get(symbol, symbol)}"
        f"^{{{_number(power.at(shown)) if shown.keys() >= set(power.uses) else power.latex}}}"
        for symbol, power in term.powers.items()
    )
    return r"\, ".join([coefficient, *powers])


def law_latex(law: Law, parameters: Mapping[str, Parameter]) -> str:
    shown = {name: found.value for name, found in parameters.items() if found.flag in (None, "fixed")}
    lines = []
    for strategy in dict.fromkeys(term.strategy for term in law.terms if term.strategy) or [""]:
        own = [term for term in law.terms if term.strategy in (None, strategy)]
        terms = [term.latex if term.knots else _term(law, term, shown) for term in own if not term.knot]
        left = "y" if law.name == "power" else f"L_{{{typeset.text(strategy)}}}" if strategy else "L"
        lines.append(f"{left} = {' + '.join(terms)}")
    in_terms = {name for term in law.terms for name in term.uses}
    lines += [
        f"{_symbols(law)[name]} = {_number(shown[name])}" for name in law.bounds if name in shown.keys() - in_terms
    ]
    return r", \quad ".join(lines)


def _symbols(law: Law) -> dict[str, str]:
    """Each parameter of the law as it is written in the formula."""
    symbols = {name: law.symbols.get(name) or typeset.name(name) for name in law.parameters}
    for term in law.terms:
        tag = rf"\ ({typeset.text(term.strategy)})" if term.strategy else ""
        step = rf"\ (s = {_number(term.knots[term.knot or 0])})" if term.knots else ""
        symbols[term.coefficient] = term.latex + step + tag
        for power in term.powers.values():
            # Only an exponent that is a parameter, or minus one, spells that parameter.
            if len(power.uses) == 1 and all(abs(power.value(probe)) == probe for probe in (0.3, 0.7)):
                symbols[power.uses[0]] = power.latex.removeprefix("-") + tag
    return symbols


def table_latex(law: Law, parameters: Mapping[str, Parameter], level: float) -> str:
    """As in the printed table, a value that is no finding is in parentheses. Folded parameters have no row."""
    rows = []
    for name, symbol in _symbols(law).items():
        found = parameters[name]
        if found.identified:
            value = _number(found.value)
            interval = "" if math.isnan(found.low) else f"$[{_number(found.low)}, {_number(found.high)}]$"
        elif found.flag == "fixed":
            value, interval = _number(found.value), "fixed"
        else:
            value, interval = f"({_number(found.value)})", "not identified"
        rows.append(rf"${symbol}$ & ${value}$ & {interval} \\")
    header = rf"parameter & value & {100 * level:g}\% interval \\"
    return "\n".join([r"\begin{tabular}{lrl}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])
