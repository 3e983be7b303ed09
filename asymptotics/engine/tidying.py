"""Rewrite a correct formula into the form in which a person would leave it."""

from collections import defaultdict
from functools import lru_cache
from itertools import combinations

import sympy as sp

from asymptotics.engine.algebra import factors, normal, raised, rational
from asymptotics.engine.regimes.regions import EVERYWHERE, Region


@lru_cache(maxsize=4096)
def tidy(expr: sp.Expr, region: Region = EVERYWHERE, beside: sp.Expr = sp.S.Zero) -> sp.Expr:
    """Factor into positive brackets, reflect Γ(x)Γ(1 − x) into a sine, and merge powers, preferably to `beside`."""
    if expr.is_Atom or expr.has(sp.Sum, sp.nan, sp.zoo):
        return expr
    expr = _reflect_logs(expr, region)
    if expr.is_Add and any(not power.exp.is_number for power in expr.atoms(sp.Pow)):
        apart = sp.Add(*(tidy(term, region, beside) for term in expr.args))
        return min(_product(expr, region, beside), apart, key=sp.count_ops)
    return _product(expr, region, beside)


def _reflect_logs(expr: sp.Expr, region: Region) -> sp.Expr:
    """log Γ(x) + log Γ(1 − x) as log π − log sin(πx)."""
    spread = {call: sp.expand_log(call, force=True) for call in expr.atoms(sp.log) if call.has(sp.gamma)}
    inside = [call.args[0] for call in sp.Tuple(*spread.values()).atoms(sp.log)]
    if any(region.known_sign(item) != 1 for item in inside):
        return expr
    calls = sorted((item for item in inside if isinstance(item, sp.gamma)), key=lambda call: len(str(call)))
    for first, second in combinations(calls, 2):
        if rational(first.args[0] + second.args[0]) == 1:
            rest = sp.log(sp.pi) - sp.log(sp.sin(sp.pi * first.args[0])) - sp.log(first)
            return expr.xreplace(spread).xreplace({sp.log(second): rest})
    return expr


def _product(expr: sp.Expr, region: Region, beside: sp.Expr) -> sp.Expr:
    constant, parts = factors(normal(expr))
    powers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for part, count in parts:
        if part.is_Add and sp.count_ops(part) < 8 and region.known_sign(part) == -1:
            part, constant = -part, constant * (-1) ** abs(count)
        for factor in sp.Mul.make_args(part**count):
            base, power = factor.as_base_exp()
            powers[base] += power
    constant *= _lift(powers)
    _reflect(powers)
    for base in [base for base, power in powers.items() if base.is_Integer and base > 1 and not power.is_number]:
        whole = sp.multiplicity(base, abs(constant.p)) - sp.multiplicity(base, constant.q)
        constant, powers[base] = constant / base**whole, powers[base] + whole
    rest = _grouped({base: rational(power) for base, power in powers.items() if power != 0}, beside)
    # Multiplying would spread the number over a lone bracket.
    return sp.Mul(constant, rest, evaluate=False) if rest.is_Add and constant != 1 else constant * rest


def _lift(powers: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """Beside Γ(x), write Γ(−x) as −Γ(1 − x)/x, ready for reflection. The number that this leaves is returned."""
    number = sp.S.One
    for base, power in list(powers.items()):
        if not (isinstance(base, sp.gamma) and power.is_Integer and (-base.args[0]).is_positive):
            continue
        if powers.get(sp.gamma(-base.args[0]), 0) == power:
            powers[sp.gamma(rational(1 + base.args[0]))] += powers.pop(base)
            constant, rest = (base.args[0] ** -power).as_coeff_Mul()
            number *= constant
            for factor, count in rest.as_powers_dict().items():
                powers[factor] += count
    return number


def _reflect(powers: dict[sp.Expr, sp.Expr]) -> None:
    for first in sorted((base for base in powers if isinstance(base, sp.gamma)), key=lambda base: len(str(base))):
        argument = first.args[0]
        second = sp.gamma(rational(1 - argument))
        if second == first or powers.get(first, 0) == 0 or powers.get(second, 0) == 0:
            continue
        if rational(powers[first] - powers[second]).is_Integer:
            shared = min(powers[first], powers[second], key=lambda power: abs(power.as_coeff_Add()[0]))
            for base, sign in ((first, -1), (second, -1), (sp.pi, 1), (sp.sin(sp.pi * argument), -1)):
                powers[base] += sign * shared


def _grouped(powers: dict[sp.Expr, sp.Expr], beside: sp.Expr) -> sp.Expr:
    """Gather constants under one symbolic exponent: (b sin(π/b)/π)^b."""
    result = sp.S.One
    while powers:
        base, power = next(iter(powers.items()))
        kin = {
            other: sign
            for other in powers
            for sign in (1, -1)
            if not power.is_number and rational(powers[other] - sign * power).is_Rational
        }
        if len(kin) < 2:
            result *= raised(base, powers.pop(base))
            continue
        choices = [rational(sign * powers[other]) for other, sign in kin.items()]
        costs = {
            choice: sum(abs(rational(own - choice)) for own in choices) - int(choice in (beside, -beside))
            for choice in (beside, rational(-beside), *choices)
            if rational(choice - choices[0]).is_Rational
        }
        shared = min(costs, key=costs.__getitem__)
        flip = 1 if sum(kin.values()) >= 0 else -1
        result *= sp.Pow(sp.Mul(*(other ** (flip * sign) for other, sign in kin.items())), rational(flip * shared))
        result *= sp.Mul(*(other ** rational(powers.pop(other) - sign * shared) for other, sign in kin.items()))
    return result


@lru_cache(maxsize=4096)
def arranged(expr: sp.Expr, *, pull_minus: bool = False) -> sp.Expr:
    """The shortest way to write an exponent or an argument: −(a − 1)/b, 1 − 1/b, 2 − (a − 1)/b.

    The result is for printing only, as sympy would multiply it out again.
    """
    if expr.is_Atom or not expr.is_rational_function() or sp.count_ops(expr) > 30:
        return expr
    if expr.is_polynomial():
        expanded = sp.expand(expr)
        if (product := sp.factor(expanded)).is_Mul and sum(bool(item.free_symbols) for item in product.args) > 1:
            return product
        symbolic = sorted((term for term in sp.Add.make_args(expanded) if term.free_symbols), key=_names)
        if pull_minus and expanded.is_Add and symbolic[0].could_extract_minus_sign():
            return sp.Mul(-1, -expanded, evaluate=False)
        return expanded
    shifted = (sp.Add(whole, sp.factor(expr - whole), evaluate=False) for whole in (1, -1, 2, -2, 3, -3, 4, 5))
    return min([sp.factor(expr), *shifted], key=lambda form: len(str(form).replace(" ", "")))


def _names(term: sp.Expr) -> list[str]:
    return sorted(item.name for item in term.free_symbols)
