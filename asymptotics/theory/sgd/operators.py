"""Matrices over the steps of a run, as symbols that do not commute, and equations between them."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics.engine.errors import Unsupported
from asymptotics.engine.results.printing import Latex, Words, joined


def matrix(name: str | sp.Symbol) -> sp.Symbol:
    return sp.Symbol(str(name), commutative=False)


ONES = matrix("one")  # the vector of ones
_GIVEN = frozenset({"Theta", "R1", "R3", "R02", "R24", "C0", "C1", "C2", "C3"})  # the matrices that a process may use
_BOLD = {"one": r"\mathbf{1}", "Theta": r"\boldsymbol{\Theta}", "Hbar": r"\bar{\mathbf{H}}", "M": r"\mathbf{M}_k"}


class SameBatch(sp.Function):
    """𝒟, which keeps the entries whose two steps use the same batch."""

    @classmethod
    def eval(cls, inner: sp.Expr) -> sp.Expr | None:
        number = sp.Mul(*inner.args_cnc()[0])
        return None if inner.is_commutative or number == 1 else number * cls(inner / number)


class Transposed(sp.Function):
    nargs = 1


class OverModes(sp.Function):
    """The sum over k."""

    nargs = 1


def transposed(expr: sp.Expr) -> sp.Expr:
    if expr.is_commutative:
        return expr
    if expr.is_Add or expr.is_Mul:
        return expr.func(*map(transposed, reversed(expr.args)))
    return expr.args[0] if isinstance(expr, Transposed) else Transposed(expr)


def as_operator(formula: sp.Expr, vectors: Sequence[sp.Symbol] = ()) -> sp.Expr:
    """A formula as it was typed, with its matrices made not to commute and `vectors` put on their right."""
    total = sp.S.Zero
    for term in sp.Add.make_args(sp.expand(formula)):
        rest, vector = term.as_independent(*vectors, as_Add=False) if vectors else (term, sp.S.One)
        number, operator = rest.as_independent(*(x for x in rest.free_symbols if x.name in _GIVEN), as_Add=False)
        inner = operator.args[0] if isinstance(operator, SameBatch) else operator
        if operator != 1 and not inner.is_Symbol:
            raise Unsupported(f"a term may hold one matrix, or D of one, as text fixes no order for more; got {term}")
        names = operator.free_symbols | vector.free_symbols
        total += (
            number * operator.xreplace({x: matrix(x) for x in names}) * vector.xreplace({x: matrix(x) for x in names})
        )
    return total


def linear_terms(formula: sp.Expr, vectors: Sequence[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
    """The matrix that multiplies each of `vectors` in a formula as it was typed."""
    found = {vector: formula.diff(vector) for vector in vectors if formula.has(vector)}
    if formula.xreplace(dict.fromkeys(vectors, sp.S.Zero)) != 0 or sp.Tuple(*found.values()).has(*vectors):
        raise Unsupported(f"{Words().doprint(formula)} is not linear in the fields and the noises")
    return {vector: as_operator(share) for vector, share in found.items()}


class Equations(sp.Basic):
    """Pairs of a left and a right side, which are printed with their matrices in order."""

    @classmethod
    def of(cls, sides: Mapping[sp.Expr, sp.Expr]) -> "Equations":
        return cls(*(sp.Tuple(left, right) for left, right in sides.items()))

    @property
    def sides(self) -> dict[sp.Expr, sp.Expr]:
        return dict(pair.args for pair in self.args)

    def _sympystr(self, printer: Any) -> str:
        write = _MatrixWords().doprint
        return "\n".join(f"{write(left)} = {write(right)}" for left, right in self.sides.items())

    def _latex(self, printer: Any) -> str:
        write = _MatrixLatex(getattr(printer, "notation", {})).doprint
        rows = (f"{write(left)} &= {write(right)}" for left, right in self.sides.items())
        return r"\begin{aligned} " + r" \\ ".join(rows) + r" \end{aligned}"


def _simplest_first(total: sp.Expr) -> list[sp.Expr]:
    return sorted(total.args, key=lambda term: (term.could_extract_minus_sign(), sp.count_ops(term), str(term)))


class _MatrixWords(Words):
    def _print_Add(self, expr: sp.Expr, order: None = None) -> str:
        return joined(map(self._print, _simplest_first(expr)))

    def _print_Pow(self, expr: sp.Expr, rational: bool = False) -> str:
        if expr.is_commutative or expr.exp != -1:
            return super()._print_Pow(expr, rational)
        return f"({self._print(expr.base)})^-1"

    def _print_Function(self, expr: sp.Expr) -> str:
        forms = {SameBatch: "D({})", Transposed: "{}^T", OverModes: "sum({}, k)"}
        return forms.get(expr.func, expr.func.__name__ + "({})").format(self._print(expr.args[0]))


class _MatrixLatex(Latex):
    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        if not expr.is_commutative and expr.name in _BOLD:
            return _BOLD[expr.name]
        written = super()._print_Symbol(expr, style)
        if expr.is_commutative:
            return written
        letter = written.lstrip("{")[0]
        return written.replace(letter, rf"\mathbf{{{letter}}}", 1) if letter.isalpha() else written

    def _print_Add(self, expr: sp.Expr, order: None = None) -> str:
        if expr.is_commutative:
            return super()._print_Add(expr)
        return joined(r"\mathbf{I}" if term == 1 else self._print(term) for term in _simplest_first(expr))

    def _print_Mul(self, expr: sp.Expr) -> str:
        if expr.is_commutative:
            return super()._print_Mul(expr)
        numbers, matrices = expr.args_cnc()
        number = sp.Mul(*numbers)
        size = -number if number.could_extract_minus_sign() else number
        factors = [self._factor(item) for item in ([] if size == 1 else [size]) + matrices]
        return "-" * (size != number) + " ".join(factors)

    def _factor(self, expr: sp.Expr) -> str:
        return rf"\left[{self._print(expr)}\right]" if expr.is_Add else self._print(expr)

    def _print_Pow(self, expr: sp.Expr) -> str:
        if expr.is_commutative:
            return super()._print_Pow(expr)
        return f"{{{self._factor(expr.base)}}}^{{{self._print(expr.exp)}}}"

    def _print_Function(self, expr: sp.Expr, exp: str | None = None) -> str:
        inner = expr.args[0]
        if isinstance(expr, Transposed):
            return rf"{{{self._print(inner)}}}^\top"
        if isinstance(expr, OverModes):
            return rf"\sum_k {self._factor(inner)}"
        if isinstance(expr, SameBatch):
            return rf"\mathcal{{D}}\!\left({self._print(inner)}\right)"
        return super()._print_Function(expr, exp)
