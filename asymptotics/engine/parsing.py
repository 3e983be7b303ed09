"""Formulas and conditions as people type them. Text is read by this grammar alone, and never run as Python."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple, NoReturn, Protocol, TypeAlias, runtime_checkable

import sympy as sp

MAX_LENGTH = 2000
MAX_DEPTH = 40
MAX_POWER = 400

Condition = tuple[sp.Expr, frozenset[int]]  # an expression, and the signs that it may have
Functions = Mapping[str, Callable[..., sp.Expr]]


@runtime_checkable
class Symbolic(Protocol):
    """What sympy can take for a formula, as it takes the engine's results."""

    def _sympy_(self) -> sp.Expr: ...


Formula: TypeAlias = str | float | Fraction | sp.Expr | Symbolic
Name: TypeAlias = str | sp.Symbol
Conditions: TypeAlias = str | sp.Basic | Iterable[str | sp.Basic] | None


def _logarithm(argument: sp.Expr, base: sp.Expr = sp.E) -> sp.Expr:
    return sp.log(argument) / sp.log(base)


_FUNCTIONS: Functions = {
    **{name: getattr(sp, name) for name in ("exp", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh")},
    **{name: getattr(sp, name) for name in ("erf", "erfc", "besselk", "expint", "gamma", "zeta")},
    **{name: getattr(sp, name) for name in ("asinh", "besseli", "besselj", "loggamma", "polygamma", "polylog")},
    **{name: getattr(sp, name) for name in ("uppergamma", "lowergamma")},
    "digamma": lambda argument: sp.polygamma(0, argument),
    "abs": sp.Abs,
    "Abs": sp.Abs,
    "sqrt": lambda argument: sp.sqrt(argument),
    "log": _logarithm,
    "ln": _logarithm,
    "log2": lambda argument: _logarithm(argument, 2),
    "log10": lambda argument: _logarithm(argument, 10),
    "log1p": lambda argument: sp.log(1 + argument),
    "expm1": lambda argument: sp.exp(argument) - 1,
    "coth": lambda argument: 1 / sp.tanh(argument),
    "sech": lambda argument: 1 / sp.cosh(argument),
    "arctan": sp.atan,
    "Gamma": sp.gamma,
    "factorial": lambda n: sp.gamma(n + 1),
    "binomial": lambda n, m: sp.gamma(n + 1) / (sp.gamma(m + 1) * sp.gamma(n - m + 1)),
    "min": sp.Min,
    "max": sp.Max,
    "Min": sp.Min,
    "Max": sp.Max,
}
_TOTALS = dict.fromkeys(("sum", "Sum"), sp.Sum) | dict.fromkeys(
    ("integral", "Integral", "integrate", "int"), sp.Integral
)
# These need their bracket. The other functions' names are symbols where no bracket touches them.
_NEVER_SYMBOLS = frozenset(
    "exp log ln sqrt sin cos tan atan arctan sinh cosh tanh erf erfc besselk expint min max sum Sum".split()  # noqa: SIM905
)
_INFINITY = ("oo", "inf", "infinity", "∞")
_CONSTANTS = {"pi": sp.pi, "e": sp.E}
_SIGNS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "=": {0}, "==": {0}, "!=": {-1, 1}}
_SPELLINGS = str.maketrans(
    {"−": "-", "·": "*", "×": "*", "≤": "<=", "≥": ">=", "≠": "!=", "²": "^2 ", "³": "^3 ", "′": "'"}
    | dict.fromkeys("[{", "(")
    | dict.fromkeys("]}", ")")
)
_TOKEN = re.compile(
    r"(?P<gap>\s*)(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[A-Za-z][A-Za-z0-9_]*'?|[α-ωΑ-Ω]'?)|(?P<mark>\*\*|[<>=!]=|\S))"
)


class _Token(NamedTuple):
    kind: str
    text: str
    spaced: bool


def symbol(name: str) -> sp.Symbol:
    """The symbol of this name. Every symbol stands for a positive number."""
    return sp.Symbol(spelled(name), positive=True)


def spelled(name: str) -> str:
    """The ASCII name of a symbol: λ is lambda, and p' is p_prime."""
    if name.endswith("'"):
        return spelled(name[:-1]) + "_prime"
    if len(name) != 1 or name.isascii():
        return name
    words = unicodedata.name(name, name).replace("LAMDA", "LAMBDA").split()
    return words[-1].capitalize() if "CAPITAL" in words else words[-1].lower()


class _Parser:
    def __init__(self, text: str, functions: Functions) -> None:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
        self.text = " ".join(text.split())
        self.functions = {**_FUNCTIONS, **functions}
        self.reserved = _NEVER_SYMBOLS | set(functions)
        self.depth = 0
        self.tokens = [_Token("end", "", True)]
        for match in reversed(list(_TOKEN.finditer(self.text.translate(_SPELLINGS)))):
            kind = "mark" if match["name"] == "and" else str(match.lastgroup)
            self.tokens.append(_Token(kind, match[0].strip(), bool(match["gap"])))

    def fail(self, reason: str) -> NoReturn:
        raise ValueError(f"cannot read {self.text[:80]!r}: {reason}")

    def take(self, *marks: str) -> str | None:
        return self.tokens.pop().text if self.tokens[-1].text in marks else None

    def expect(self, mark: str) -> None:
        if self.take(mark) is None:
            self.unexpected(f"'{mark}'" if mark else "an operator or the end")

    def unexpected(self, wanted: str) -> NoReturn:
        found = self.tokens[-1].text
        self.fail(f"expected {wanted}, found {repr(found) if found else 'the end'}")

    def chain(self) -> list[Condition]:
        left, found = self.sum(), []
        while relation := self.take(*_SIGNS):
            right = self.sum()
            found.append((left - right, frozenset(_SIGNS[relation])))
            left = right
        return found or self.unexpected("a comparison such as '>' or '='")

    def sum(self) -> sp.Expr:
        total = self.product()
        while sign := self.take("+", "-"):
            total += self.product() if sign == "+" else -self.product()
        return total

    def product(self) -> sp.Expr:
        total = self.signed()
        while True:
            if self.take("/"):
                total /= self.unambiguous()
            elif self.take("*") or self.juxtaposed():
                total *= self.signed()
            else:
                return total

    def juxtaposed(self) -> bool:
        return self.tokens[-1].kind == "name" or self.tokens[-1].text == "("

    def unambiguous(self) -> sp.Expr:
        """A divisor or an exponent. In 1/2b and k^-2b, people disagree about where it ends."""
        value = self.signed()
        if value.is_Number and self.juxtaposed() and not self.tokens[-1].spaced:
            self.fail(
                f"it is unclear whether '{self.tokens[-1].text}' is part of the exponent or divisor; add brackets"
            )
        return value

    def signed(self) -> sp.Expr:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"it is nested more than {MAX_DEPTH} deep")
        if sign := self.take("+", "-"):
            value = self.signed() if sign == "+" else -self.signed()
        else:
            value = self.atom()
            if self.take("^", "**"):
                value **= self.modest(self.unambiguous())
        self.depth -= 1
        if any(max(abs(n.p), n.q).bit_length() > 4 * MAX_POWER for n in value.atoms(sp.Rational)):
            self.fail(f"it holds a number of more than {MAX_POWER} digits")
        return value

    def modest(self, value: sp.Expr) -> sp.Expr:
        """sympy would work out 9^9^9 or gamma(10^9) in full."""
        if value.is_Rational and abs(value) > MAX_POWER:
            self.fail(f"exponents and function arguments are limited to {MAX_POWER}")
        return value

    def atom(self) -> sp.Expr:
        if self.take("("):
            value = self.sum()
            self.expect(")")
            return value
        if self.tokens[-1].kind not in ("number", "name"):
            self.unexpected("a number, a name or '('")
        kind, text, _ = self.tokens.pop()
        if kind == "number":
            self.modest(sp.Integer(text.lower().partition("e")[2] or 0))
            return sp.Rational(Fraction(text))
        name = spelled(text)
        called = self.tokens[-1].text == "(" and not self.tokens[-1].spaced
        if called or name in self.reserved:
            if name in _TOTALS:
                return self.total(name)
            if name in self.functions:
                return self.call(name)
        if called:
            self.fail(f"'{text}' is not a known function; for a product, write {text}*(…)")
        return _CONSTANTS.get(name) or symbol(name)

    def call(self, name: str) -> sp.Expr:
        self.expect("(")
        arguments = [self.modest(self.sum())]
        while self.take(","):
            arguments.append(self.modest(self.sum()))
        self.expect(")")
        try:
            return self.functions[name](*arguments)
        except TypeError:
            self.fail(f"wrong arguments for {name}")

    def total(self, name: str) -> sp.Expr:
        """sum(term, k, 1, M), or with (k, 1, M) in brackets as sympy has it. With no ends, k runs from 1 to ∞."""
        usage = f"wrong arguments for {name}; write {name}(term, k, 1, M), with oo for no upper end"
        self.expect("(")
        term = self.sum()
        if not self.take(","):
            self.fail(usage)
        bracketed = self.take("(")
        index, ends = self.sum(), []
        while self.take(","):
            ends.append(sp.oo if self.take(*_INFINITY) else self.sum())
        if bracketed:
            self.expect(")")
        self.expect(")")
        if not ends:
            ends = [sp.S.One, sp.oo]
        if not index.is_Symbol or len(ends) != 2 or ends[0] == sp.oo or any(end.has(index) for end in ends):
            self.fail(usage)
        return _TOTALS[name](term, (index, *ends))


def exact(value: Any) -> sp.Rational:
    """A float as the fraction that was meant: 1.5 is 3/2, and 2/3 is 2/3."""
    if not math.isfinite(value):
        raise ValueError(f"expected a finite number, got {value}")
    if isinstance(value, int | Fraction | sp.Rational):
        return sp.Rational(value)
    simple = Fraction(float(value)).limit_denominator(1000)
    close = math.isclose(simple, value, rel_tol=1e-14)
    return sp.Rational(simple if close else Fraction(repr(float(value))))


def formula(source: Formula, functions: Functions | None = None) -> sp.Expr:
    """Text, a number, a sympy expression or a result, with exact numbers and positive symbols.

    >>> formula("2 lambda k^-1.5")
    2*lambda/k**(3/2)
    """
    if isinstance(source, str):
        parser = _Parser(source, functions or {})
        value = parser.sum()
        parser.expect("")
    elif isinstance(source, sp.Expr):
        for old in source.atoms(sp.Symbol):
            if old.is_positive is False:
                raise ValueError(f"every symbol stands for a positive number; write -{old} for a negative one")
        renamed = {old: symbol(old.name) for old in source.atoms(sp.Symbol) - source.atoms(sp.Dummy)}
        value = source.xreplace(renamed | {number: exact(number) for number in source.atoms(sp.Float)})
    elif isinstance(source, Symbolic):
        value = source._sympy_()
    elif isinstance(source, Real) and not isinstance(source, bool):
        value = exact(source)
    else:
        raise ValueError(f"a formula must be text, a number or a sympy expression, got {type(source).__name__}")
    if value.has(sp.nan, sp.zoo):
        raise ValueError(f"{source!r} is undefined; look for a division by zero")
    return value


def variable(source: Name, role: str) -> sp.Symbol:
    value = formula(source)
    if not value.is_Symbol:
        raise ValueError(f"{role} must be a single symbol, got {source!r}")
    return value


def conditions(source: Any, functions: Functions | None = None) -> list[Condition]:
    """Comparisons joined by commas, '&' or 'and', as text, sympy relations or a list of either."""
    if source is None or source is True or source is sp.true:
        return []
    if source is False or source is sp.false:
        return [(sp.S.One, frozenset({0}))]
    if isinstance(source, str):
        parser = _Parser(source, functions or {})
        found = parser.chain()
        while parser.take(",", ";", "&", "and"):
            found += parser.chain()
        parser.expect("")
        return found
    if isinstance(source, sp.Rel):
        return [(formula(source.lhs - source.rhs), frozenset(_SIGNS[source.rel_op]))]
    parts = source.args if isinstance(source, sp.And) else source
    if not isinstance(parts, Iterable):
        raise ValueError(f"a condition must be a comparison such as 'b > 1', got {source!r}")
    return [condition for part in parts for condition in conditions(part, functions)]


def equation(source: Any, functions: Functions | None = None) -> sp.Expr:
    """The left side of one equation, minus its right side. A result stands for the equation result = 0."""
    if isinstance(source, Symbolic):
        return formula(source)
    found = conditions(source, functions)
    if len(found) != 1 or found[0][1] != {0}:
        raise ValueError(f"expected one equation, with '=', got {source!r}")
    return found[0][0]


def own_symbols(*sources: Any) -> dict[sp.Symbol, sp.Symbol]:
    """The way back to the symbols of those sources that are sympy objects, whatever their assumptions."""
    return {symbol(old.name): old for item in sources if isinstance(item, sp.Basic) for old in item.atoms(sp.Symbol)}
