"""Formulas as a person would typeset them, and as text that sympy reads back."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from keyword import iskeyword
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

import typeset
from asymptotics.engine.tidying import arranged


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
        return expr.name if expr.name.isidentifier() and not iskeyword(expr.name) else f"Symbol({expr.name!r})"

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
        order, argument, *shift = expr.args
        if expr.is_number:
            return f"({expr.evalf(30)})"
        call = f"zeta({', '.join(['z_', *map(self._print, shift)])})"
        return f"Subs(Derivative({call}, (z_, {order})), z_, {self._print(arranged(argument))})"


class Words(Text):
    """Text for a terminal, as people type it."""

    def __init__(self) -> None:
        super().__init__({"full_prec": False})

    def doprint(self, expr: Any) -> str:
        return re.sub(r"_prime\b", "'", super().doprint(expr)).replace("**", "^")

    def _print_Symbol(self, expr: sp.Symbol) -> str:
        return expr.name

    def _print_zeta_derivative(self, expr: sp.Expr) -> str:
        return "zeta" + "'" * int(expr.args[0]) + f"({', '.join(self._print(arranged(x)) for x in expr.args[1:])})"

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


def _is_name(expr: sp.Expr) -> bool:
    """A symbol, or a result that goes by one."""
    return getattr(expr, "label", expr).is_Symbol


class Latex(LatexPrinter):
    """`notation` maps the names of symbols to LaTeX."""

    def __init__(self, notation: Mapping[str, str]) -> None:
        super().__init__()
        self.notation = notation
        self.slashes = False
        self.in_summand = False

    @contextmanager
    def _slashed(self) -> Iterator[None]:
        before, self.slashes = self.slashes, True
        yield
        self.slashes = before

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        if expr.name in self.notation:
            return self.notation[expr.name]
        if expr.name.endswith("_prime"):
            return self._print(sp.Symbol(expr.name.removesuffix("_prime"))) + "'"
        stem, _, label = expr.name.partition("_")
        if stem not in self.notation or not label.isalnum():
            return typeset.name(expr.name)
        written = self.notation[stem]
        return (f"{{{written}}}" if "_" in written else written) + f"_{{{typeset.name(label)}}}"

    def _print_Dummy(self, expr: sp.Dummy) -> str:
        return self._print_Symbol(expr)

    def _print(self, expr: Any, **settings: Any) -> str:
        """Euler's constant would print itself as γ, which is the weight decay."""
        return r"\gamma_{\mathrm{E}}" if expr is sp.EulerGamma else super()._print(expr, **settings)

    def inline(self, expr: sp.Expr) -> str:
        """With a slash for each fraction."""
        with self._slashed():
            return self.doprint(expr)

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
        if self._compound(base) or not (_is_name(base) or base.is_NumberSymbol or (base.is_Integer and base > 0)):
            written = written if isinstance(base, sp.gamma | sp.zeta) else self._bracket(written)
        elif "'" in written or "^" in written:
            written = f"{{{written}}}" if written.endswith("'") else f"({written})"
        return f"{written}^{{{power}}}"

    def _product(self, factors: list[sp.Expr]) -> str:
        def place(factor: sp.Expr) -> tuple[bool, int]:
            """Numbers, then iω, symbols, brackets, functions and sums."""
            base = factor.as_base_exp()[0]
            kinds = (factor.is_Number, self._compound(base), _is_name(base), base.is_Add, base.is_Function)
            rank = 5 if factor.has(sp.Sum, sp.Integral) else kinds.index(True) if any(kinds) else 2
            return not factor.is_number or rank >= 4, rank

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
        if expr.args[0].is_Float and expr.args[0] < 0:
            return "-" + self._print(sp.Mul(-expr.args[0], *expr.args[1:], evaluate=False))
        number = sp.Mul(*(factor for factor in expr.args if factor.is_Rational))
        above = [sp.Integer(abs(number.p))] if abs(number.p) != 1 else []
        below = [sp.Integer(number.q)] if number.q != 1 else []
        after = []
        for factor in sorted((item for item in expr.args if not item.is_Rational), key=sp.default_sort_key):
            base, exponent = factor.as_base_exp()
            symbolic = factor.is_Pow and not exponent.is_Rational and not base.is_number
            if (factor.has(sp.Sum, sp.Integral) and exponent == 1) or (
                symbolic and not self.in_summand and not self.slashes
            ):
                after.append(factor)
            elif factor.is_Pow and (exponent.is_Rational or base.is_Add) and exponent.could_extract_minus_sign():
                below.append(base**-exponent)
            else:
                above.append(factor)
        sign = "-" * (number.p < 0)
        if below:
            return sign + self._fraction(above, below) + (rf"\, {self._product(after)}" if after else "")
        lone = len(above + after) == 1 and (above + after)[0].is_Add
        return sign + (self._bracket(self._product(above + after)) if lone else self._product(above + after))

    def _call(self, name: str, argument: sp.Expr, exp: str | None = None) -> str:
        arguments = argument if isinstance(argument, sp.Tuple) else [argument]
        with self._slashed():
            inner = ", ".join(self._print(arranged(item)) for item in arguments)
            return f"{name}{self._bracket(inner)}" + (f"^{{{exp}}}" if exp else "")

    def _print_gamma(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\Gamma", expr.args[0], exp)

    def _print_zeta(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\zeta", sp.Tuple(*expr.args), exp)

    def _print_zeta_derivative(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\zeta" + "'" * int(expr.args[0]), sp.Tuple(*expr.args[1:]), exp)

    def _print_sin(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\sin", sp.factor(expr.args[0]), exp)

    def _print_cos(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\cos", sp.factor(expr.args[0]), exp)

    def _print_log(self, expr: sp.Expr, exp: str | None = None) -> str:
        argument = expr.args[0]
        if argument.is_Atom and not self._compound(argument) and exp is None:
            return rf"\log {self._print(argument)}"
        return self._call(r"\log", argument, exp)

    def _print_exp(self, expr: sp.Expr, exp: str | None = None) -> str:
        return self._call(r"\exp", expr.args[0], exp)

    def _print_Sum(self, expr: sp.Expr) -> str:
        signs = (
            rf"\sum_{{{self._print(index)}}}"
            if (low, high) == (1, sp.oo)
            else rf"\sum_{{{self._print(index)} = {self.inline(low)}}}^{{{self.inline(high)}}}"
            for index, low, high in reversed(expr.limits)
        )
        return f"{' '.join(signs)} {self._summand(expr.function)}"

    def _print_Integral(self, expr: sp.Expr) -> str:
        signs = (rf"\int_{{{self.inline(low)}}}^{{{self.inline(high)}}}" for _, low, high in reversed(expr.limits))
        steps = "".join(rf"\, \mathrm{{d}}{self._print(index)}" for index in expr.variables)
        return f"{' '.join(signs)} {self._summand(expr.function)}{steps}"

    def _summand(self, term: sp.Expr) -> str:
        """One fraction, with its powers of the index inside."""
        before, self.in_summand = self.in_summand, True
        written = self._print(term)
        self.in_summand = before
        return self._bracket(written) if term.is_Add else written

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
