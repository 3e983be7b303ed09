"""Normal forms for exponents and coefficients, in which a cancellation shows as a zero."""

import math
from collections import defaultdict
from functools import lru_cache, reduce
from itertools import product
from operator import mul
from typing import Any

import sympy as sp
from sympy.polys.fields import FracField

from asymptotics.engine.errors import Unsupported

MAX_PRODUCTS = 500
MAX_FACTORED = 40  # the highest degree of a polynomial that is factored
# sympy takes exact roots of integers, which can need numbers with as many digits as the exponent's denominator.
MAX_DENOMINATOR = 1000
# As a polynomial in x^(1/q), x^(p/q) has the degree p. Past this q, it is a variable of its own.
MAX_ROOT = 60


@lru_cache(maxsize=65536)
def rational(expr: sp.Expr) -> sp.Expr:
    """One spelling for each rational function of the parameters."""
    if expr.is_Atom:
        return expr
    return -sp.oo if expr.has(-sp.oo) else normal(expr)


def raised(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """base^exponent, which stays cheap when the exponent is a long decimal."""
    number, rest = base.as_coeff_Mul()
    if not (exponent.is_Rational and exponent.q > MAX_DENOMINATOR and number.is_Rational and number > 0):
        return base**exponent
    primes = number.factors(limit=10**6).items()
    return sp.Mul(*(sp.Integer(prime) ** (count * exponent) for prime, count in primes)) * rest**exponent


def merged(product: sp.Expr) -> sp.Expr:
    """One power for each base."""
    powers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(product)):
        powers[base] += power
    return sp.Mul(*(raised(base, rational(power)) for base, power in powers.items()))


def summands(expr: sp.Expr, moving: set[sp.Symbol]) -> list[sp.Expr]:
    """Multiply out the brackets that hold a `moving` symbol, leaving denominators and arguments whole."""
    if not expr.free_symbols & moving:
        return [expr]
    if expr.is_Add:
        return [term for part in expr.args for term in summands(part, moving)]
    if expr.is_Mul:
        brackets = [summands(factor, moving) for factor in expr.args]
    elif expr.is_Pow and expr.base.is_Add and expr.exp.is_Integer and expr.exp > 0:
        brackets = [summands(expr.base, moving)] * int(expr.exp)
    else:
        return [expr]
    terms = [sp.S.One]
    for bracket in brackets:
        terms = list(sp.Add.make_args(sp.Add(*(x * y for x, y in product(terms, bracket)))))
        if len(terms) > MAX_PRODUCTS:
            raise Unsupported(f"multiplied out, the formula has over {MAX_PRODUCTS} terms; split it into parts")
    return terms


def monomial(expr: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """(c, e) if `expr` is c·variable^e, else None."""
    if not expr.has(variable):
        return expr, sp.S.Zero
    if expr == variable:
        return sp.S.One, sp.S.One
    if expr.is_Pow and not expr.exp.has(variable):
        inner = monomial(expr.base, variable)
        return inner and (raised(inner[0], expr.exp), rational(inner[1] * expr.exp))
    if not (expr.is_Mul or expr.is_Add):
        return None
    parts = [part for item in expr.args if (part := monomial(item, variable))]
    if len(parts) < len(expr.args):
        return None
    coefficients, powers = zip(*parts, strict=True)
    if expr.is_Mul:
        return sp.Mul(*coefficients), rational(sp.Add(*powers))
    return (sp.Add(*coefficients), powers[0]) if len(set(powers)) == 1 else None


def _align_gammas(expr: sp.Expr) -> sp.Expr:
    """Write Γ(x + n) through the lowest Γ(x) present, which adds no removable singularity."""
    arguments = {item: rational(item.args[0]) for item in expr.atoms(sp.gamma)}
    aligned = {}
    for item, argument in arguments.items():
        steps = max(gap for other in arguments.values() if (gap := rational(argument - other)).is_Integer)
        lowest = rational(argument - steps)
        aligned[item] = sp.gamma(lowest) * sp.Mul(*(lowest + step for step in range(steps)))
    return expr.xreplace(aligned)


def _primitive_bases(expr: sp.Expr) -> sp.Expr:
    """Write (x/2 − 1/2)^b as (x − 1)^b/2^b."""
    powers = [item for item in expr.atoms(sp.Pow) if item.base.is_Add and not item.exp.is_Integer]
    split = {item: item.base.primitive() for item in powers}
    return expr.xreplace(
        {
            item: raised(sp.Integer(size.p), item.exp) * raised(sp.Integer(size.q), -item.exp) * rest**item.exp
            for item, (size, rest) in split.items()
            if size != 1
        }
    )


@lru_cache(maxsize=4096)
def _exponent_parts(exponent: sp.Expr) -> dict[sp.Expr, sp.Rational]:
    """The independent parts of an exponent, with their sizes: b²/(b − 1) is b + 1 + 1/(b − 1)."""
    top, bottom = sp.fraction(exponent := rational(exponent))
    if bottom.is_Add and exponent.is_rational_function() and not exponent.atoms(sp.Function, sp.NumberSymbol):
        whole, rest = sp.div(top, bottom, *sorted(exponent.free_symbols, key=str), domain=sp.QQ)
        several_poles = len(exponent.free_symbols) == 1 and sp.degree(bottom) > 1
        exponent = whole + (sp.apart(rest / bottom) if several_poles else rest / bottom)
    parts = {}
    for part, size in sp.expand(exponent).as_coefficients_dict().items():
        unit = abs(size) if _is_long(size) else sp.S.One
        parts[part * unit] = size / unit
    return parts


def _is_long(number: sp.Expr) -> bool:
    return bool(number.is_Rational and number.q > MAX_ROOT)


_field = lru_cache(maxsize=256)(lambda size: FracField(sp.symbols(f"x:{size}"), sp.ZZ))


class _Fraction:
    """An expression as a ratio of polynomials in its symbols, functions and non-integer powers."""

    def __init__(self, expr: sp.Expr) -> None:
        self.roots: dict[tuple[sp.Expr, sp.Expr], int] = defaultdict(lambda: 1)
        expr = _primitive_bases(_align_gammas(expr))
        self._survey(expr)
        keys = sorted(self.roots, key=sp.default_sort_key)
        self.field = _field(max(len(keys), 1))
        self.generators = dict(zip(keys, self.field.ring.gens, strict=False))
        self.meanings = [raised(base, part / self.roots[base, part]) for base, part in keys]
        self.value = self.field.new(*self._convert(expr))

    @staticmethod
    @lru_cache(maxsize=65536)
    def _pieces(expr: sp.Expr) -> tuple[sp.Expr, int, dict[sp.Expr, sp.Rational]]:
        """The base, the whole power to multiply out, and the parts of the exponent that become generators."""
        base, exponent = expr.as_base_exp()
        parts = dict(_exponent_parts(exponent))
        if not (base.is_Add or base.is_Mul or base.is_Rational):
            return base, 0, parts
        if exponent.is_negative and any(_is_long(power.exp) for power in base.atoms(sp.Pow)):
            return base, 0, parts  # once multiplied out, this denominator could not be factored again
        whole = int(sp.floor(parts.get(sp.S.One, 0)))
        parts[sp.S.One] = parts.get(sp.S.One, sp.S.Zero) - whole
        return base, whole, {part: size for part, size in parts.items() if size}

    def _survey(self, expr: sp.Expr) -> None:
        if expr.is_Add or expr.is_Mul:
            for item in expr.args:
                self._survey(item)
        elif not expr.is_Rational:
            base, whole, parts = self._pieces(expr)
            if whole:
                self._survey(base)
            for part, size in parts.items():
                self.roots[base, part] = math.lcm(self.roots[base, part], sp.Rational(size).q)

    def _convert(self, expr: sp.Expr) -> tuple[Any, Any]:
        """A numerator and a denominator. Common factors are left for the end, as a gcd is the costly step."""
        ring = self.field.ring
        if expr.is_Rational:
            return ring(expr.p), ring(expr.q)
        if expr.is_Mul:
            tops, bottoms = zip(*map(self._convert, expr.args), strict=True)
            return reduce(mul, tops), reduce(mul, bottoms)
        if expr.is_Add:
            shared: dict[Any, Any] = defaultdict(lambda: ring.zero)
            for top, bottom in map(self._convert, expr.args):
                shared[bottom] += top
            common, total = shared.popitem()
            for bottom, top in shared.items():
                _, missing, surplus = bottom.cofactors(common)
                total, common = total * missing + top * surplus, common * missing
            return total, common
        base, whole, parts = self._pieces(expr)
        top, bottom = ring.one, ring.one
        if whole:
            top, bottom = (side ** abs(whole) for side in self._convert(base))
        if whole < 0:
            top, bottom = bottom, top
        for part, size in parts.items():
            generator, power = self.generators[base, part], int(size * self.roots[base, part])
            top, bottom = top * generator ** max(power, 0), bottom * generator ** max(-power, 0)
        if not bottom:
            raise ZeroDivisionError(f"{expr} divides by zero")
        return top, bottom

    def restore(self, polynomial: Any) -> sp.Expr:
        return sp.Add(
            *(
                sp.Mul(int(size), *(item**power for item, power in zip(self.meanings, powers, strict=False) if power))
                for powers, size in polynomial.terms()
            )
        )


@lru_cache(maxsize=65536)
def normal(expr: sp.Expr) -> sp.Expr:
    """`expr` as one fraction in lowest terms."""
    if expr.is_Atom:
        return expr
    fraction = _Fraction(expr)
    return fraction.restore(fraction.value.numer) / fraction.restore(fraction.value.denom)


@lru_cache(maxsize=65536)
def factors(expr: sp.Expr) -> tuple[sp.Rational, tuple[tuple[sp.Expr, int], ...]]:
    """A rational number and the irreducible factors, with their powers, whose product is `expr`."""
    if expr.is_Rational:
        return expr, ()
    fraction = _Fraction(expr)
    constant, found = sp.S.One, []
    for polynomial, side in ((fraction.value.numer, 1), (fraction.value.denom, -1)):
        for part in _split(polynomial):
            content, irreducible = _factor_list(part)
            constant *= sp.Integer(int(content)) ** side
            found += [(fraction.restore(base), side * power) for base, power in irreducible]
    return constant, tuple(found)


def _split(polynomial: Any) -> list[Any]:
    """Take out the common monomial first: factoring works on dense polynomials, where high degrees are slow."""
    if not polynomial:
        return [polynomial]
    common = tuple(map(min, zip(*polynomial.monoms(), strict=True)))
    return [polynomial.ring({common: 1}), polynomial.quo_term((common, 1))]


def _factor_list(polynomial: Any) -> tuple[int, list[tuple[Any, int]]]:
    if len(polynomial) <= 1:
        powers = zip(polynomial.ring.gens, polynomial.LM, strict=True)
        return polynomial.LC, [(base, power) for base, power in powers if power]
    if max(polynomial.degrees()) <= MAX_FACTORED:
        return polynomial.factor_list()
    strides, (deflated,) = polynomial.deflate()
    if max(deflated.degrees()) > MAX_FACTORED:
        return 1, [(polynomial, 1)]
    content, parts = deflated.factor_list()
    return content, [(part.inflate(strides), power) for part, power in parts]


def same(first: sp.Basic, second: sp.Basic) -> bool:
    """True only if the two are shown to be equal."""
    if first == second:
        return True
    if isinstance(first, sp.Tuple) and isinstance(second, sp.Tuple):
        return len(first) == len(second) and all(map(same, first, second))
    scalars = all(isinstance(item, sp.Expr) and not item.is_Matrix for item in (first, second))
    return (
        scalars
        and not sp.Tuple(first, second).has(sp.nan, sp.zoo)
        and normal(sp.expand_power_base(first - second)) == 0
    )
