"""A whole statement, with its regimes and remainder, as text or LaTeX."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cmp_to_key
from typing import Any, NamedTuple, Protocol

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, rational, summands
from asymptotics.engine.evaluation.compiling import OPAQUE
from asymptotics.engine.parsing import spelled
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.results.presenting import (
    NamedConstant,
    gathered,
    in_decimals,
    readable,
    recurring_constant,
    unused,
    wants_decimals,
    with_short_rates,
)
from asymptotics.engine.results.printing import Latex, Text, Words, joined
from asymptotics.engine.series import Limit
from asymptotics.engine.series.terms import log_degrees
from asymptotics.engine.tidying import arranged, tidy

LINE_WIDTH = 190  # characters of LaTeX that fill about one line of a page
LONG_EXPONENT = 20  # an exponent that is a result itself is rounded beyond this denominator
LONG_LEFT_SIDE = 50  # characters; a longer one is not repeated for each regime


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
        bounds = [] if self.remainder in (0, None) else [self.remainder]
        terms = list(self._printable)
        if self.is_exponent and self.expr.is_Rational:
            terms = [readable(self.expr, LONG_EXPONENT) if self.expr.q >= 10 else self.expr]
        elif wants_decimals(terms):
            terms, bounds = list(map(in_decimals, terms)), list(map(in_decimals, bounds))
        return [*map(printer.doprint, terms), *(order.format(printer.doprint(bound)) for bound in bounds)]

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


class OpenBoundary(NamedTuple):
    """A boundary between regimes, or a whole regime, in which no answer was found."""

    when: sp.Basic
    reason: str

    def __repr__(self) -> str:
        return f"open if {words(self.when)}: {self.reason}"


class Shown(Protocol):
    """What is shown of a result."""

    @property
    def regimes(self) -> tuple[Regime, ...]: ...
    @property
    def lhs(self) -> sp.Expr | None: ...
    @property
    def limit(self) -> Limit | None: ...
    @property
    def leading(self) -> bool: ...
    @property
    def id(self) -> str: ...
    @property
    def definitions(self) -> tuple[sp.Basic, ...]: ...
    @property
    def open(self) -> tuple[OpenBoundary, ...]: ...
    @property
    def assumes(self) -> tuple[sp.Expr, ...]: ...
    @property
    def symbols(self) -> Mapping[str, sp.Symbol]: ...
    @property
    def own_symbols(self) -> Mapping[sp.Symbol, sp.Symbol]: ...


def ordered_terms(value: sp.Basic, limit: Limit | None, region: Region) -> tuple[sp.Basic, ...]:
    """One tidy term for each power of the limit variable and of its logarithm, largest first."""
    if not isinstance(value, sp.Expr) or value.is_Matrix or value == 0:
        return (value,)
    if limit is None:
        return tuple(
            sorted(sp.Add.make_args(value), key=lambda term: (term.could_extract_minus_sign(), sp.count_ops(term)))
        )
    variable, log = limit.variable, sp.Dummy(real=True)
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
        for coefficient, logs in _by_logarithm(sp.Add(*like[power]), log, limit.direction):
            whole = tidy(coefficient, region, power).xreplace({log: sp.log(variable)})
            terms.append(whole * (variable ** rational(power) * logs.xreplace({log: sp.log(variable)})))
    return tuple(terms) or (sp.S.Zero,)


def _by_logarithm(total: sp.Expr, log: sp.Symbol, direction: int) -> list[tuple[sp.Expr, sp.Expr]]:
    """Each function of the logarithm in a coefficient, largest first, after what multiplies it."""
    if any(power.base.is_Add and power.base.has(log) and not power.exp.is_positive for power in total.atoms(sp.Pow)):
        return [(total, sp.S.One)]
    like: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for part in summands(total, {log}):
        coefficient, logs = part.as_independent(log, as_Add=False)
        like[logs] += coefficient

    def place(logs: sp.Expr) -> tuple[Any, ...]:
        degrees = log_degrees(logs.xreplace({log: direction * LOG}))
        return *(-item if item.is_number else 0 for item in degrees), logs.has(sp.Sum)

    return [(like[logs], logs) for logs in sorted(like, key=place) if normal(like[logs]) != 0]


def _sample(term: sp.Expr, limit: Limit) -> sp.Expr:
    values = dict.fromkeys(term.free_symbols, sp.Float(1.5)) | dict.fromkeys(
        (limit.variable, *limit.along), sp.Float(1e6) ** limit.direction
    )
    return term.xreplace(dict.fromkeys(term.atoms(*OPAQUE), sp.S.One)).xreplace(values).evalf()


def words(expr: Any) -> str:
    return Words().doprint(expr)


def renamed(notation: Mapping[str, str], symbols: Mapping[Any, str] | None) -> dict[str, str]:
    return {**notation, **{spelled(str(name)): written for name, written in (symbols or {}).items()}}


def _stacked(lines: Sequence[str]) -> str:
    return lines[0] if len(lines) == 1 else r"\begin{aligned} & " + r" \\ & ".join(lines) + r" \end{aligned}"


class _Presented(NamedTuple):
    regimes: Sequence[Regime]
    constant: NamedConstant | None
    rate: sp.Symbol | None  # the name of a positive constant in the remainder


def _presented(result: Shown) -> _Presented:
    regimes = result.regimes
    if result.limit is None or not all(isinstance(term, sp.Expr) for regime in regimes for term in regime.terms):
        return _Presented(regimes, None, None)
    variable = result.limit.variable.xreplace(result.own_symbols)
    constant = recurring_constant([term for regime in regimes for term in regime.terms], variable, result.symbols)
    rate = unused("c", result.symbols)
    shown = [
        replace(
            regime,
            terms=tuple(gathered(constant.put_into(term) if constant else term, variable) for term in regime.terms),
            remainder=regime.remainder and with_short_rates(regime.remainder, variable, rate),
        )
        for regime in regimes
    ]
    return _Presented(
        shown, constant, rate if any(item.remainder and item.remainder.has(rate) for item in shown) else None
    )


def statement_latex(result: Shown, notation: Mapping[str, str]) -> str:
    printer, (regimes, constant, rate) = Latex(notation), _presented(result)
    write = printer.doprint
    start = "" if result.lhs is None else write(result.lhs) + (r" \simeq " if result.leading else " = ")
    notes = [rf"\text{{where }} {write(constant.name)} = {write(constant.value)}"] if constant else []
    notes += [rf"\text{{where }} {write(item)}" for item in _shown_definitions(result)]
    notes += [rf"\text{{for some }} {write(rate)} > 0"] if rate else []
    notes += [rf"\text{{for }} {printer.inline(ratio)} \gg 1" for ratio in _shown_ratios(result)]
    notes += [rf"\text{{open if }} {write(item.when)}" for item in result.open]
    formula = _regimes_latex(start, regimes, printer)
    if not notes:
        return formula
    return r"\begin{gathered} " + formula + r" \\ " + r",\quad ".join(notes) + r" \end{gathered}"


def _regimes_latex(start: str, regimes: Sequence[Regime], printer: Latex) -> str:
    lines = [regime.latex_lines(printer.notation) for regime in regimes]
    if len(regimes) == 1:
        when = "" if regimes[0].when == sp.true else rf", \qquad {printer.doprint(regimes[0].when)}"
        if len(lines[0]) == 1:
            return start + lines[0][0] + when
        return r"\begin{aligned} " + start + "{} & " + r" \\ & ".join(lines[0]) + when + r" \end{aligned}"
    rows = (rf"{_stacked(part)} & {printer.doprint(item.when)}" for part, item in zip(lines, regimes, strict=True))
    return start + r"\begin{cases} " + r" \\[3pt] ".join(rows) + r" \end{cases}"


def _shown_definitions(result: Shown) -> tuple[sp.Basic, ...]:
    """The steps of a derivation share their definitions, which are given once, beside them."""
    return () if result.id else result.definitions


def _shown_ratios(result: Shown) -> list[sp.Expr]:
    return [ratio for ratio in result.assumes if ratio.free_symbols]


def statement_text(result: Shown) -> str:
    regimes, constant, rate = _presented(result)
    start = "" if result.lhs is None else words(result.lhs) + (" ≈ " if result.leading else " = ")
    if len(regimes) > 1 and len(start) > LONG_LEFT_SIDE:
        lines = [start.rstrip(), *(f"    {regime!r}" for regime in regimes)]
    else:
        lines = [start + repr(regime) for regime in regimes]
    lines += map(repr, result.open)
    lines += [f"where {words(constant.name)} = {words(constant.value)}"] if constant else []
    lines += [f"where {words(item)}" for item in _shown_definitions(result)]
    ends = [f"{words(ratio)} >> 1" for ratio in _shown_ratios(result)] + ([f"some {words(rate)} > 0"] if rate else [])
    closing = [f"for {' and '.join(ends)}"] if ends else []
    if result.limit:
        moving = " ~ ".join(map(words, (result.limit.variable, *result.limit.along)))
        closing.insert(0, f"as {moving} -> {'oo' if result.limit.direction > 0 else 0}")
    return "\n".join(lines + ([", ".join(closing)] if closing else []))
