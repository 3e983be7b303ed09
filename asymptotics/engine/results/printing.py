"""Formulas as a person would typeset them, and as text that sympy reads back."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from keyword import iskeyword
from typing import Any

import sympy as sp
from sympy.core.alphabets import greeks
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from asymptotics.engine.tidying import arranged

_SPECIAL = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
_SPECIAL |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {c: "\\" + c for c in "#$%&_{}"}
_GREEK = {"γ": "gamma", "δ": "delta", "κ": "kappa", "ν": "nu", "σ": "sigma", "ω": "omega", "Φ": "Phi", "λ": "lambda"}
_SPECIAL |= {letter: f"$\\{name}$" for letter, name in _GREEK.items()} | {"−": "$-$"}


def escaped(words: str) -> str:
    """Words that stay words in LaTeX. A character that pdflatex may lack is shown by its code."""
    plain = " ".join(words.split()).translate(str.maketrans(_SPECIAL))
    return "".join(c if " " <= c <= "~" or "À" <= c <= "ÿ" else f"{{[U+{ord(c):04X}]}}" for c in plain)


def joined(terms: Iterable[str]) -> str:
    return " ".join(
        term if not place else f"- {term[1:].lstrip()}" if term.startswith("-") else f"+ {term}"
        for place, term in enumerate(terms)
    )


def _gains_first(expr: sp.Expr) -> list[sp.Expr]:
    """b − 1 and 1 − b, never −b + 1."""
    return sorted(expr.as_ordered_terms(), key=lambda term: term.as_coeff_Mul()[0].is_negative)


class Text(StrPrinter):
    """Text that sympy parses."""

    def _print_Symbol(self, expr: sp.Symbol) -> str:
        return f"Symbol('{expr.name}')" if iskeyword(expr.name) else expr.name

    def _print_Dummy(self, expr: sp.Dummy) -> str:
        return self._print_Symbol(expr)

    def _print_Exp1(self, expr: sp.Expr) -> str:
        return "exp(1)"  # E is a symbol here

    def _print_Add(self, expr: sp.Expr, order: None = None) -> str:
        return joined(self._print(term) for term in _gains_first(expr))

    def _print_Mul(self, expr: sp.Expr) -> str:
        if len(expr.args) == 2 and expr.args[0] == -1 and expr.args[1].is_Add:
            return f"-({self._print(expr.args[1])})"
        return super()._print_Mul(expr)

    def _print_Pow(self, expr: sp.Expr, rational: bool = False) -> str:
        if expr.exp.is_number:
            return super()._print_Pow(expr, rational)
        exponent = arranged(expr.exp, pull_minus=True)
        power = self._print(exponent) if exponent.is_Symbol else f"({self._print(exponent)})"
        return f"{self.parenthesize(expr.base, PRECEDENCE['Pow'])}**{power}"

    def _print_Function(self, expr: sp.Expr) -> str:
        return f"{expr.func.__name__}({', '.join(self._print(arranged(item)) for item in expr.args)})"

    def _print_zeta_derivative(self, expr: sp.Expr) -> str:
        """sympy can parse a derivative of zeta but cannot evaluate it, so a number is written out."""
        order, argument = expr.args
        if argument.is_number:
            return f"({expr.evalf(30)})"
        return f"Subs(Derivative(zeta(z_), (z_, {order})), z_, {self._print(arranged(argument))})"


class Words(Text):
    """Text for a terminal, as people type it."""

    def doprint(self, expr: Any) -> str:
        return re.sub(r"_prime\b", "'", super().doprint(expr)).replace("**", "^")

    def _print_Symbol(self, expr: sp.Symbol) -> str:
        return expr.name

    def _print_zeta_derivative(self, expr: sp.Expr) -> str:
        return "zeta" + "'" * int(expr.args[0]) + f"({self._print(arranged(expr.args[1]))})"

    def _print_Sum(self, expr: sp.Expr) -> str:
        written = self._print(expr.function)
        for index, low, high in expr.limits:
            whole = isinstance(expr, sp.Sum) and (low, high) == (1, sp.oo)
            parts = [written, *map(self._print, [index] if whole else [index, low, high])]
            written = f"{'sum' if isinstance(expr, sp.Sum) else 'integral'}({', '.join(parts)})"
        return written

    _print_Integral = _print_Sum

    def _print_Relational(self, expr: sp.Expr) -> str:
        return f"{self._print(expr.lhs)} {expr.rel_op.replace('==', '=')} {self._print(expr.rhs)}"

    def _print_And(self, expr: sp.Expr) -> str:
        return ", ".join(_chained(expr, self, {"<": "<", "<=": "<="}))

    def _print_Tuple(self, expr: sp.Expr) -> str:
        return "\n".join(map(self._print, expr))

    def _print_BooleanTrue(self, expr: sp.Expr) -> str:
        return "yes"

    def _print_BooleanFalse(self, expr: sp.Expr) -> str:
        return "no"


def _chained(conditions: sp.And, printer: Any, signs: Mapping[str, str]) -> Iterator[str]:
    """b + 1 < a < 2b for a lower and an upper bound on one symbol."""
    waiting = sorted(conditions.args, key=lambda item: (str(item.lhs), item.rel_op[0] != ">"))
    while waiting:
        first = waiting.pop(0)
        upper = next((item for item in waiting if item.lhs == first.lhs and item.rel_op in signs), None)
        if upper is None or first.reversed.rel_op not in signs:
            yield printer._print(first)
        else:
            waiting.remove(upper)
            yield f"{printer._print(first.rhs)} {signs[first.reversed.rel_op]} {printer._print(upper)}"


class Latex(LatexPrinter):
    """`notation` maps the names of symbols to LaTeX."""

    def __init__(self, notation: Mapping[str, str]) -> None:
        super().__init__()
        self.notation = notation
        self.slashes = False

    @contextmanager
    def _slashed(self) -> Iterator[None]:
        before, self.slashes = self.slashes, True
        yield
        self.slashes = before

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        name, primed = expr.name.removesuffix("_prime"), expr.name.endswith("_prime")
        if expr.name in self.notation:
            return self.notation[expr.name]
        stem, _, label = name.partition("_")
        if len(label) > 2 and label.isalpha() and label.lower() not in greeks:  # a word, as in L_cross
            mark = r"\star" if label == "star" else rf"\mathrm{{{label}}}"
            written = self._print(sp.Symbol(stem))
            return (f"{{{written}}}" if "_" in written else written) + f"_{{{mark}}}" + "'" * primed
        plain = self.notation.get(name) or super()._print_Symbol(sp.Symbol(name))
        return plain + "'" * primed

    def _compound(self, expr: sp.Expr) -> bool:
        """Whether a symbol is written as a product, as iω is."""
        return expr.is_Symbol and bool(re.match(r"[A-Za-z] ?\\", self._print(expr)))

    def _bracket(self, inner: str) -> str:
        return rf"\left({inner}\right)" if r"\frac" in inner or r"\sum" in inner or "^" in inner else f"({inner})"

    def _print_Add(self, expr: sp.Expr, order: None = None) -> str:
        return joined(self._print(term) for term in _gains_first(expr))

    def _print_Pow(self, expr: sp.Expr) -> str:
        base, exponent = expr.args
        if exponent.is_Rational and exponent < 0 and (self.slashes or not base.is_Symbol or exponent == -1):
            return self._fraction([], [base**-exponent])
        if exponent == sp.S.Half:
            return rf"\sqrt{{{self._print(base)}}}"
        with self._slashed():
            power = self._print(arranged(exponent, pull_minus=True))
        written = self._print(base)
        if self._compound(base) or not (base.is_Symbol or base.is_NumberSymbol or (base.is_Integer and base > 0)):
            written = written if isinstance(base, sp.gamma | sp.zeta) else self._bracket(written)
        elif "'" in written or "^" in written:
            written = f"{{{written}}}" if written.endswith("'") else f"({written})"
        return f"{written}^{{{power}}}"

    def _product(self, factors: list[sp.Expr]) -> str:
        def place(factor: sp.Expr) -> tuple[bool, int]:
            base = factor.as_base_exp()[0]
            kind = 0 if factor.is_Number else 5 if factor.has(sp.Sum) else 4 if base.is_Function else 2 + base.is_Add
            return not factor.is_number or kind == 4, kind - self._compound(base)

        factors = sorted(factors, key=place)
        crowded = sum(map(self._compound, factors)) > 1
        written = ""
        for factor in factors:
            part = self._print(factor)
            part = (
                self._bracket(part)
                if (factor.is_Add and len(factors) > 1) or (crowded and self._compound(factor))
                else part
            )
            written += (r" \cdot " if part[0].isdigit() else " ") + part if written else part
        return written or "1"

    def _fraction(self, above: list[sp.Expr], below: list[sp.Expr]) -> str:
        top, bottom = self._product(above), self._product(below)
        if not self.slashes:
            return rf"\frac{{{top}}}{{{bottom}}}"
        top = f"({top})" if len(above) == 1 and above[0].is_Add else top
        return f"{top}/" + (f"({bottom})" if len(below) > 1 or below[0].is_Add else bottom)

    def _print_Rational(self, expr: sp.Rational) -> str:
        if expr.q == 1:
            return str(expr.p)
        return "-" * (expr.p < 0) + self._fraction([sp.Integer(abs(expr.p))], [sp.Integer(expr.q)])

    def _print_Mul(self, expr: sp.Expr) -> str:
        number = sp.Mul(*(factor for factor in expr.args if factor.is_Rational))
        above = [sp.Integer(abs(number.p))] if abs(number.p) != 1 else []
        below = [sp.Integer(number.q)] if number.q != 1 else []
        after = []
        for factor in sorted((item for item in expr.args if not item.is_Rational), key=sp.default_sort_key):
            base, exponent = factor.as_base_exp()
            if factor.has(sp.Sum) or (factor.is_Pow and not exponent.is_number and not base.is_number):
                after.append(factor)
            elif factor.is_Pow and exponent.is_Rational and exponent < 0:
                below.append(base**-exponent)
            else:
                above.append(factor)
        sign = "-" * (number.p < 0)
        if below:
            return sign + self._fraction(above, below) + (rf"\, {self._product(after)}" if after else "")
        lone = len(above + after) == 1 and (above + after)[0].is_Add
        return sign + (self._bracket(self._product(above + after)) if lone else self._product(above + after))

    def _call(self, name: str, argument: sp.Expr, exp: str | None = None) -> str:
        with self._slashed():
            return f"{name}{self._bracket(self._print(arranged(argument)))}" + (f"^{{{exp}}}" if exp else "")

    def _print_gamma(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\Gamma", expr.args[0], exp)

    def _print_zeta(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\zeta", expr.args[0], exp)

    def _print_zeta_derivative(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\zeta" + "'" * int(expr.args[0]), expr.args[1], exp)

    def _print_sin(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\sin", sp.factor(expr.args[0]), exp)

    def _print_log(self, expr: sp.Expr, exp: str | None = None) -> str:
        argument = expr.args[0]
        if argument.is_Atom and not self._compound(argument) and exp is None:
            return rf"\log {self._print(argument)}"
        return self._call(r"\log", argument, exp)

    def _print_exp(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\exp", expr.args[0], exp)

    def _print_Sum(self, expr: sp.Expr) -> str:
        summand = self._print(expr.function)
        return rf"\sum_{{{self._print(expr.variables[0])}}} " + (
            self._bracket(summand) if expr.function.is_Add else summand
        )

    def _print_EulerGamma(self, expr: sp.Expr) -> str:
        return r"\gamma_E"

    def _print_Min(self, expr: sp.Expr, exp: str | None = None) -> str:
        return rf"\min({', '.join(map(self._print, expr.args))})"

    def _print_Function(self, expr: sp.Expr, exp: str | None = None) -> str:
        if expr.func.__name__ == "dot":
            return rf"\partial_u {self._print(expr.args[0])}"
        return super()._print_Function(expr, exp)

    def _print_And(self, expr: sp.Expr) -> str:
        return r",\ ".join(_chained(expr, self, {"<": "<", "<=": r"\leq"}))

    def _print_Tuple(self, expr: sp.Expr) -> str:
        rows = r" \\ ".join(self._print(row).replace(" = ", " &= ", 1) for row in expr)
        return rf"\begin{{aligned}} {rows} \end{{aligned}}"

    def _print_BooleanTrue(self, expr: sp.Expr) -> str:
        return r"\text{yes}"

    def _print_BooleanFalse(self, expr: sp.Expr) -> str:
        return r"\text{no}"
