"""The last touches before a formula is printed: decimals, names for constants, and short remainders.

They change what is read, and nothing that is computed or stored.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import sympy as sp

from asymptotics.engine.algebra import rational
from asymptotics.engine.evaluation.compiling import OPAQUE

DIGITS = 6
PLAIN_DENOMINATOR = 4  # Γ(1/4) and 2^(2/3) read well, and 17^(17/20) does not
LONG_DENOMINATOR = 1000
LONG_NUMBER = 48  # characters
LONG_RATE = 5  # operations


def _is_constant(expr: sp.Basic) -> bool:
    return isinstance(expr, sp.Expr) and expr.is_number and not expr.has(*OPAQUE, sp.I, sp.oo, -sp.oo)


def _is_decimal(number: sp.Expr) -> bool:
    return number.is_Rational and 10**12 % number.q == 0


def wants_decimals(terms: Iterable[sp.Basic]) -> bool:
    """Whether the exponents were given as decimals, or a constant is too long to be read."""
    for term in terms:
        if not isinstance(term, sp.Expr) or term.is_Matrix:
            return False
        if any(_is_decimal(power.exp) and power.exp.q >= 10 for power in term.atoms(sp.Pow)):
            return True
        if any(_cleared(factor) != 1 for factor in sp.Mul.make_args(term)):
            return True
        constant = sp.Mul(*filter(_is_constant, sp.Mul.make_args(term)))
        inner = [power.exp for power in constant.atoms(sp.Pow)]
        inner += [item for call in constant.atoms(sp.Function) for item in call.atoms(sp.Rational)]
        if any(item.is_Rational and item.q > PLAIN_DENOMINATOR for item in inner) or len(str(constant)) > LONG_NUMBER:
            return True
    return False


def readable(number: sp.Expr, longest: int = LONG_DENOMINATOR) -> sp.Expr:
    """1.3 for 13/10. Halves stay, for the sake of square roots, and so do fractions up to the `longest` denominator."""
    if _is_decimal(number) and number.q > 2:
        return sp.Float(number, 15)
    return sp.Float(number, DIGITS) if number.is_Rational and number.q > longest else number


def _cleared(expr: sp.Basic) -> sp.Expr:
    """10000 for 10000 S + 9, which was S + 0.0009 before its denominator was cleared; else 1."""
    sizes = [term.as_coeff_Mul()[0] for term in expr.args] if expr.is_Add and expr.free_symbols else []
    return max((size for size in sizes if size.is_Integer and size >= 100 and _is_decimal(1 / size)), default=sp.S.One)


def in_decimals(expr: sp.Expr) -> sp.Expr:
    """Constants to six digits. An exponent stays exact unless it is very long."""
    if _is_constant(expr):
        return expr if expr.is_Integer else expr.evalf(DIGITS)
    if expr.is_Pow:
        return sp.Pow(in_decimals(expr.base), readable(expr.exp), evaluate=False)
    if isinstance(expr, sp.exp):
        return sp.exp(in_decimals(expr.exp), evaluate=False)
    if not (expr.is_Add or expr.is_Mul):
        return expr
    parts = expr.args
    if expr.is_Mul:
        parts = [part for item in parts for part in (_cleared(item), item / _cleared(item))]
    constant = expr.func(*filter(_is_constant, parts))
    rest = [in_decimals(item) for item in parts if not _is_constant(item)]
    return expr.func(*([] if constant == expr.func.identity else [in_decimals(constant)]), *rest, evaluate=False)


def unused(stem: str, taken: Collection[str]) -> sp.Symbol:
    names = (stem + "_prime" * primes for primes in count())
    return sp.Symbol(next(name for name in names if name not in taken), positive=True)


@dataclass(frozen=True)
class NamedConstant:
    """name = value, a product that holds the function `pivot`."""

    name: sp.Symbol
    value: sp.Expr
    pivot: sp.Expr

    def put_into(self, term: sp.Expr) -> sp.Expr:
        through_name = self.name * self.pivot / self.value
        bases = {power.base for power in term.atoms(sp.Pow)} | {call.args[0] for call in term.atoms(sp.log)}
        term = term.xreplace({base: base.subs(self.pivot, through_name) for base in bases if _holds(base, self.pivot)})
        if not term.has(log := sp.log(self.pivot)):
            return term
        spread = {log: sp.expand_log(sp.log(through_name))}
        return term.replace(
            lambda part: part.is_Add and part.has(log), lambda part: sp.expand_mul(part.xreplace(spread))
        )


def _holds(base: sp.Expr, pivot: sp.Expr) -> bool:
    return base.is_Mul and any(factor in (pivot, 1 / pivot) for factor in base.args)


def recurring_constant(terms: Sequence[sp.Expr], variable: sp.Symbol, taken: Collection[str]) -> NamedConstant | None:
    """A product such as b sin(π/b)/π that is raised to a symbolic power, named after its symbols."""
    bases = [
        power.base
        for term in terms
        for power in sorted(term.atoms(sp.Pow), key=sp.default_sort_key)
        if power.base.is_Mul and not power.exp.is_number and not power.base.has(variable, *OPAQUE)
    ]
    calls = Counter(item for base in bases for item in base.args if item.is_Function and item.free_symbols)
    if not calls:
        return None
    pivot = calls.most_common(1)[0][0]
    shared = set.intersection(*(set(base.args) for base in bases if pivot in base.args))
    value = sp.Mul(*(factor for factor in shared if factor.free_symbols <= pivot.free_symbols))
    label = min(map(str, pivot.free_symbols)) if len(pivot.free_symbols) == 1 else "0"
    return NamedConstant(unused(f"c_{label}", taken), value, pivot) if value != pivot else None


def gathered(term: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """(cP)^b for c^b P^b."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(term)]
    own = next((power for base, power in powers if base == variable), sp.S.Zero)
    inside, outside = [variable], []
    for base, power in powers:
        if base == variable:
            continue
        simple = not (power.is_number or own.is_number or base.has(variable, sp.Add, sp.Function) or base == sp.E)
        side = next((side for side in (1, -1) if simple and rational(power - side * own).is_Integer), 0)
        inside.append(base**side)
        outside.append(base ** rational(power - side * own) if side else base**power)
    return term if sp.Mul(*inside) == variable else sp.Mul(*outside, sp.Pow(sp.Mul(*inside), own, evaluate=False))


def with_short_rates(remainder: sp.Expr, variable: sp.Symbol, rate: sp.Symbol) -> sp.Expr:
    """exp(−c u^x), where the constant of a decaying exponential is long."""
    shorter = {}
    for call in remainder.atoms(sp.exp):
        constant, moving = sp.expand_power_base(call.exp).as_independent(variable, as_Add=False)
        if sp.count_ops(constant) > LONG_RATE and constant.could_extract_minus_sign() and not moving.is_Add:
            shorter[call] = sp.exp(-rate * moving)
    return remainder.xreplace(shorter)
