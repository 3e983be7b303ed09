"""Exact inverse Laplace transforms of homogeneous terms in one or two frequencies, at equal times."""

import math
from collections.abc import Sequence

import sympy as sp

from asymptotics.engine.algebra import factors, monomial, normal, rational, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG
from asymptotics.engine.sums.laurent import derivative

_SHIFTS = (sp.Dummy("eta"), sp.Dummy("eta"))


def time_coefficient(term: sp.Expr, frequencies: Sequence[sp.Symbol]) -> sp.Expr:
    """The c of the inverse c·u^n of a homogeneous `term`; in c, LOG stands for log u."""
    numerator, differences, sums = _rationalised(term, frequencies)
    total = sp.S.Zero
    for part in summands(numerator, set(frequencies)):
        orders, logs = [], []
        for frequency in frequencies:
            part, count = part.as_coeff_exponent(sp.log(frequency)) if part.has(sp.log(frequency)) else (part, 0)
            found = monomial(part, frequency)
            if found is None or not sp.S(count).is_Integer or count < 0:
                raise Unsupported(f"{term} is not made of powers and whole powers of logarithms, so it is not inverted")
            part = found[0]
            orders.append(-found[1])
            logs.append(int(count))
        shifts = [shift if count else sp.S.Zero for shift, count in zip(_SHIFTS, logs, strict=False)]
        orders = [order + shift for order, shift in zip(orders, shifts, strict=True)]
        value = 1 / sp.gamma(orders[0]) if len(orders) == 1 else _over_difference(orders[0], orders[1], differences)
        # p + p' is the derivative along the diagonal.
        for step in range(sums):
            value /= rational(sum(orders) + differences - 1 + step)
        value *= sp.exp(sum(shifts) * LOG)
        for shift, count in zip(shifts, logs, strict=True):
            value = derivative(value, shift, count) if count else value
        total += part * value
    if total.has(sp.zoo, sp.nan):
        raise Unsupported(f"the inverse of {term} grows as a logarithm whose scale low frequencies do not fix")
    return normal(total)


def _rationalised(term: sp.Expr, frequencies: Sequence[sp.Symbol]) -> tuple[sp.Expr, int, int]:
    """n, i and j with term = n/((p − p')^i (p + p')^j), as in 1/(√p + √p') = (√p − √p')/(p − p')."""
    constant, parts = factors(term)
    numerator, counts = constant, [0, 0]
    for part, count in parts:
        if count > 0 or not part.is_Add or not part.free_symbols & set(frequencies):
            numerator *= part**count
            continue
        # A true pole at p' = −p would add a constant that low frequencies do not fix.
        for place, sign in enumerate((-1, 1) if len(frequencies) == 2 and part != sum(frequencies) else ()):
            cofactor = normal((frequencies[0] + sign * frequencies[1]) / part)
            if not sp.denom(cofactor).free_symbols & set(frequencies):
                numerator *= cofactor**-count
                counts[place] -= count
                break
        else:
            raise Unsupported(f"a term with the denominator {part} cannot be inverted in closed form")
    if counts[0] and normal(numerator.subs(*frequencies)) != 0:
        raise ValueError(f"{term} has a pole where the two frequencies are equal, so it is not a transform")
    return numerator, counts[0], counts[1]


def _over_difference(alpha: sp.Expr, beta: sp.Expr, count: int) -> sp.Expr:
    """The inverse of p^-α p'^-β/(p − p')^count at u = u' = 1, with the contour of p outside that of p'.

    The poles at p = p' cancel in the whole, so any choice of contours serves if all terms share it.
    """
    if count == 0:
        return 1 / (sp.gamma(alpha) * sp.gamma(beta))
    if count > 1:  # ∂/∂p becomes −u
        return (_over_difference(alpha, beta, count - 1) - alpha * _over_difference(alpha + 1, beta, count - 1)) / (
            count - 1
        )
    return _half_binomial(rational(alpha), rational(beta))


def _half_binomial(alpha: sp.Expr, beta: sp.Expr) -> sp.Expr:
    """Σ 1/(Γ(α + 1 + n) Γ(β − n)) over n ≥ 0. With α and β swapped, it gives the rest of a binomial series."""

    def first(count: int) -> sp.Expr:
        return sp.Add(*(1 / (sp.gamma(alpha + 1 + n) * sp.gamma(beta - n)) for n in range(count)))

    whole, gap = 2 ** (alpha + beta - 1) / sp.gamma(alpha + beta), rational(beta - alpha)
    if beta.is_Integer:
        return first(int(beta))
    if alpha.is_Integer or (gap.is_Integer and gap < 0):
        return whole - _half_binomial(beta, alpha)
    if gap.is_Integer:  # past its first `gap` terms, the series is its own mirror image
        return (whole + first(math.floor(gap))) / 2
    if sp.Tuple(alpha, beta).has(*_SHIFTS):
        raise Unsupported("a logarithm over p − p' is inverted only if the other frequency has a whole power")
    return sp.hyper([1, 1 - beta], [alpha + 1], -1) / (sp.gamma(alpha + 1) * sp.gamma(beta))
