"""A whole statement, with its regimes and remainder, as text or LaTeX."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cmp_to_key
from typing import Any, Protocol

import sympy as sp

from asymptotics.engine.algebra import monomial, rational
from asymptotics.engine.parsing import spelled
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.printing import Latex, Text, Words, joined
from asymptotics.engine.series import Limit
from asymptotics.engine.tidying import arranged, tidy

LINE_WIDTH = 190  # characters of LaTeX that fill about one line of a page


@dataclass(frozen=True, repr=False)
class Regime:
    """The answer under the conditions `when`: the sum of `terms`, largest first, plus O(remainder).

    The remainder is None for a result that claims its leading order alone.
    """

    when: sp.Basic
    terms: tuple[sp.Basic, ...]
    remainder: sp.Expr | None
    notation: Mapping[str, str]
    is_exponent: bool

    @property
    def expr(self) -> sp.Basic:
        return self.terms[0] if len(self.terms) == 1 else sp.Add(*self.terms)

    @property
    def formula(self) -> str:
        """`expr` as text that sympy parses."""
        return joined(map(Text().doprint, self._printable))

    @property
    def _printable(self) -> tuple[sp.Basic, ...]:
        return (arranged(self.expr, pull_minus=True),) if self.is_exponent else self.terms

    def _parts(self, printer: Any, order: str) -> list[str]:
        parts = list(map(printer.doprint, self._printable))
        return parts + ([order.format(printer.doprint(self.remainder))] if self.remainder not in (0, None) else [])

    def latex_lines(self, notation: Mapping[str, str]) -> list[str]:
        lines: list[list[str]] = [[]]
        for part in self._parts(Latex(notation), r"O\!\left({}\right)"):
            if lines[-1] and len(joined(lines[-1])) + len(part) > LINE_WIDTH:
                lines.append([r"\quad {}"])
            lines[-1].append(part)
        return [joined(line) for line in lines]

    def latex(self, symbols: Mapping[Any, str] | None = None) -> str:
        return _stacked(self.latex_lines(renamed(self.notation, symbols)))

    def __str__(self) -> str:
        return joined(self._parts(Words(), "O({})"))

    def __repr__(self) -> str:
        return f"{self}" + ("" if self.when == sp.true else f"   if {words(self.when)}")


class Statement(Protocol):
    """What is shown of a result."""

    @property
    def regimes(self) -> tuple[Regime, ...]: ...
    @property
    def lhs(self) -> sp.Expr | None: ...
    @property
    def limit(self) -> Limit | None: ...
    @property
    def leading(self) -> bool: ...


def ordered_terms(value: sp.Basic, limit: Limit | None, region: Region) -> tuple[sp.Basic, ...]:
    """One tidy term for each power of the limit variable and of its logarithm, largest first."""
    if not isinstance(value, sp.Expr) or value.is_Matrix or value == 0:
        return (value,)
    if limit is None:
        return tuple(
            sorted(sp.Add.make_args(value), key=lambda term: (term.could_extract_minus_sign(), sp.count_ops(term)))
        )
    variable, log = limit.variable, sp.Dummy()
    shared = set.intersection(*(set(sp.Mul.make_args(term)) for term in sp.Add.make_args(value)))
    if (outside := sp.Mul(*(item for item in shared if isinstance(item, sp.exp) and item.has(variable)))) != 1:
        inner = sp.Add(*(term / outside for term in sp.Add.make_args(value)))
        return tuple(outside * term for term in ordered_terms(inner, limit, region))
    like = defaultdict(list)
    for term in sp.Add.make_args(value):
        found = monomial(term.xreplace({sp.log(variable): log}), variable)
        if found is None:
            return tuple(sorted(sp.Add.make_args(value), key=lambda item: -abs(_sample(item, limit))))
        like[found[1]].append(found[0])

    def compare(first: sp.Expr, second: sp.Expr) -> int:
        return limit.direction * (region.known_sign(second - first) or 0)

    terms = []
    for power in sorted(like, key=cmp_to_key(compare)):
        total = sp.Add(*like[power])
        by_log = sp.Poly(total, log).all_coeffs() if total.has(log) and total.is_polynomial(log) else [total]
        for degree, coefficient in reversed(list(enumerate(reversed(by_log)))):
            scale = variable ** rational(power) * sp.log(variable) ** degree
            terms += (
                [tidy(coefficient, region, power).xreplace({log: sp.log(variable)}) * scale] if coefficient != 0 else []
            )
    return tuple(terms)


def _sample(term: sp.Expr, limit: Limit) -> sp.Expr:
    values = dict.fromkeys(term.free_symbols, sp.Float(1.5)) | dict.fromkeys(
        (limit.variable, *limit.along), sp.Float(1e6) ** limit.direction
    )
    return term.xreplace(values).evalf()


def words(expr: Any) -> str:
    return Words().doprint(expr)


def renamed(notation: Mapping[str, str], symbols: Mapping[Any, str] | None) -> dict[str, str]:
    return {**notation, **{spelled(str(name)): written for name, written in (symbols or {}).items()}}


def _stacked(lines: Sequence[str]) -> str:
    return lines[0] if len(lines) == 1 else r"\begin{aligned} & " + r" \\ & ".join(lines) + r" \end{aligned}"


def statement_latex(result: Statement, notation: Mapping[str, str]) -> str:
    printer, regimes = Latex(notation), result.regimes
    start = "" if result.lhs is None else printer.doprint(result.lhs) + (r" \simeq " if result.leading else " = ")
    lines = [regime.latex_lines(notation) for regime in regimes]
    if len(regimes) == 1:
        when = "" if regimes[0].when == sp.true else rf", \qquad {printer.doprint(regimes[0].when)}"
        if len(lines[0]) == 1:
            return start + lines[0][0] + when
        return r"\begin{aligned} " + start + "{} & " + r" \\ & ".join(lines[0]) + when + r" \end{aligned}"
    rows = (rf"{_stacked(part)} & {printer.doprint(item.when)}" for part, item in zip(lines, regimes, strict=True))
    return start + r"\begin{cases} " + r" \\[3pt] ".join(rows) + r" \end{cases}"


def statement_text(result: Statement) -> str:
    start = "" if result.lhs is None else words(result.lhs) + (" ≈ " if result.leading else " = ")
    lines = [start + repr(regime) for regime in result.regimes]
    if result.limit:
        moving = " ~ ".join(map(words, (result.limit.variable, *result.limit.along)))
        lines.append(f"as {moving} -> {'oo' if result.limit.direction > 0 else 0}")
    return "\n".join(lines)
