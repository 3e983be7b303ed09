"""Laurent coefficients of products of Gamma and zeta functions."""

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.series.functions import log_zeta

MAX_POLE = 3  # the highest order of a pole that multiplies a zeta function


def laurent(expr: sp.Expr, small: sp.Symbol, last: int) -> dict[int, sp.Expr]:
    """The coefficients of small^j up to j = `last`.

    A symbolic argument of Γ counts as regular, so the caller's region must already have pinned any collision.
    """

    def regular(argument: sp.Expr) -> sp.Expr:
        centre, shift = rational(argument.subs(small, 0)), rational(argument.diff(small)) * small
        if not (centre.is_Integer and centre <= 0):
            return sp.gamma(centre + shift)
        return sp.gamma(1 + shift) / sp.Mul(*(shift - j for j in range(1 - centre)))

    def taylor(argument: sp.Expr) -> sp.Expr:
        centre, shift = rational(argument.subs(small, 0)), rational(argument.diff(small)) * small
        orders = range(max(last, 0) + MAX_POLE + 1)
        series = sp.Add(*(log_zeta(centre, j) * (-shift) ** j / sp.factorial(j) for j in orders))
        return (1 + shift * series) / shift if centre == 1 else series

    expr = expr.replace(lambda x: isinstance(x, sp.zeta) and x.has(small), lambda x: taylor(x.args[0]))
    first, smooth = 0, sp.S.One
    for factor in sp.Mul.make_args(expr.replace(sp.gamma, regular)):
        base, power = factor.as_base_exp()
        if power.is_Integer and base.has(small) and base.is_polynomial(small) and rational(base.subs(small, 0)) == 0:
            first, factor = first + int(power), sp.cancel(base / small) ** power
        smooth *= factor
    found = {}
    for step, j in enumerate(range(first, last + 1)):
        value = smooth.diff(small, step).subs(small, 0) / sp.factorial(step)
        if value.has(sp.zoo, sp.nan, sp.Derivative):
            raise Unsupported(f"the poles of {expr} cannot be expanded")
        found[j] = normal(value)
    return {j: value for j, value in found.items() if value != 0}


def derivative(expr: sp.Expr, small: sp.Symbol, order: int) -> sp.Expr:
    """The finite part of (−∂)^order at small = 0, which turns x^-small into (log x)^order."""
    return (-1) ** order * sp.factorial(order) * laurent(expr, small, order).get(order, sp.S.Zero)
