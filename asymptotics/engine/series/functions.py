"""Special functions where Taylor's series fails: at a large argument, and at their singular points.

Each rule rewrites a function in simpler ones, with `count` terms and a BigO. The formulas are those of the NIST Digital
Library of Mathematical Functions.
"""

from collections.abc import Callable

import sympy as sp

from asymptotics.engine.algebra import rational
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.series.terms import BigO

# The argument in which each function is expanded. Its others are constants.
ARGUMENT = {
    **dict.fromkeys((sp.sin, sp.cos, sp.tan, sp.atan, sp.sinh, sp.cosh, sp.tanh, sp.asinh), 0),
    **dict.fromkeys((sp.erf, sp.erfc, sp.gamma, sp.loggamma), 0),
    **dict.fromkeys((sp.besselk, sp.besseli, sp.besselj, sp.expint, sp.uppergamma, sp.lowergamma, sp.polygamma), 1),
}
ODD = (sp.sin, sp.tan, sp.atan, sp.sinh, sp.tanh, sp.asinh, sp.erf)
EVEN = (sp.cos, sp.cosh)


class zeta_derivative(sp.Function):
    """The n-th derivative of ζ(z), or of Hurwitz's ζ(z, c). sympy's own cannot be evaluated at a number."""

    nargs = (2, 3)

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        return self.func(self.args[0] + 1, *self.args[1:]) if argindex == 2 else super().fdiff(argindex)

    def _eval_evalf(self, prec: int) -> sp.Expr | None:
        order, z, start = (*self.args, sp.S.One)[:3]
        if not self.is_number:
            return None
        with mp.workprec(prec):
            return sp.Expr._from_mpmath(mp.zeta(z._to_mpmath(prec), start._to_mpmath(prec), int(order)), prec)


def log_zeta(z: sp.Expr, logs: int, start: sp.Expr = sp.S.One) -> sp.Expr:
    """Σ k^-z (log k)^logs over k = start, start + 1, …, continued analytically; at the pole z = 1, its finite part."""
    if start.is_Integer and 1 < start <= 12:
        return log_zeta(z, logs) - sum(sp.log(k) ** logs * sp.Integer(k) ** -z for k in range(1, start))
    shift = () if start == 1 else (start,)
    if z == 1:
        return -sp.polygamma(0, start) if logs == 0 else sp.stieltjes(logs, *shift)
    if z == 0 and logs == 1:
        return sp.log(2 * sp.pi) / 2 - sp.loggamma(start)
    return (-1) ** logs * zeta_derivative(logs, z, *shift) if logs else sp.zeta(z, *shift)


def _power_series(coefficient: Callable[[int], sp.Expr], x: sp.Expr, count: int) -> sp.Expr:
    return sp.Add(*(coefficient(j) * x**j for j in range(count))) + BigO(x**count)


def _stirling(x: sp.Expr, count: int) -> sp.Expr:
    tail = _power_series(lambda j: sp.bernoulli(2 * j + 2) / ((2 * j + 2) * (2 * j + 1)), x**-2, count) / x
    return (x - sp.S.Half) * sp.log(x) - x + sp.log(2 * sp.pi) / 2 + tail


def _hurwitz(z: sp.Expr, x: sp.Expr, count: int) -> sp.Expr:
    """ζ(z, x) at large x, or its finite part at z = 1."""
    tail = _power_series(lambda j: sp.bernoulli(j + 1, 1) * sp.rf(z, j) / sp.factorial(j + 1), 1 / x, count)
    return (-sp.log(x) if z == 1 else x ** (1 - z) / (z - 1)) + x**-z * tail


def _hankel(order: sp.Expr, inverse: sp.Expr, count: int) -> sp.Expr:
    half = sp.S.Half
    return _power_series(
        lambda j: sp.rf(half - order, j) * sp.rf(half + order, j) / (sp.factorial(j) * (-2) ** j), inverse, count
    )


def _upper_gamma(shape: sp.Expr, x: sp.Expr, count: int) -> sp.Expr:
    return x ** (shape - 1) * sp.exp(-x) * _power_series(lambda j: sp.ff(shape - 1, j), 1 / x, count)


def at_infinity(call: sp.Function, x: sp.Expr, count: int) -> sp.Expr | None:
    """`call` at a large positive argument x."""
    order = call.args[0]
    rules: dict[type, Callable[[], sp.Expr]] = {
        sp.sin: lambda: BigO(1),
        sp.cos: lambda: BigO(1),
        sp.sinh: lambda: (sp.exp(x) - sp.exp(-x)) / 2,
        sp.cosh: lambda: (sp.exp(x) + sp.exp(-x)) / 2,
        sp.tanh: lambda: 1 - 2 / (sp.exp(2 * x) + 1),
        sp.asinh: lambda: sp.log(x + sp.sqrt(x**2 + 1)),
        sp.atan: lambda: sp.pi / 2 - sp.atan(1 / x),
        sp.erf: lambda: 1 - sp.erfc(x),
        sp.erfc: lambda: _upper_gamma(sp.S.Half, x**2, count) / sp.sqrt(sp.pi),
        sp.gamma: lambda: sp.exp(sp.loggamma(x, evaluate=False), evaluate=False),
        sp.loggamma: lambda: _stirling(x, count),
        sp.polygamma: lambda: (-1) ** (order + 1) * sp.factorial(order) * _hurwitz(order + 1, x, count),
        sp.besselk: lambda: sp.sqrt(sp.pi / (2 * x)) * sp.exp(-x) * _hankel(order, 1 / x, count),
        sp.besseli: lambda: sp.exp(x) / sp.sqrt(2 * sp.pi * x) * _hankel(order, -1 / x, count),
        sp.besselj: lambda: BigO(1 / sp.sqrt(x)),
        sp.expint: lambda: x ** (order - 1) * _upper_gamma(1 - order, x, count),
        sp.uppergamma: lambda: _upper_gamma(order, x, count),
        sp.lowergamma: lambda: sp.gamma(order) - _upper_gamma(order, x, count),
        sp.zeta: lambda: _hurwitz(order, x, count) if x == call.args[-1] != order else 1 + 2**-x + BigO(3**-x),
    }
    return rules[call.func]() if call.func in rules else None


def _whole(value: sp.Expr, count: int, region: Region) -> bool:
    """Whether the value is a whole number. One below `count`, where two series collide, is a regime of its own."""
    for candidate in range(count + 1):
        if region.sign(value - candidate) <= 0:
            break
    return bool(rational(region.resolve(value)).is_Integer)


def _bessel_i(order: sp.Expr, x: sp.Expr, count: int, sign: int = 1) -> sp.Expr:
    series = _power_series(lambda j: sign**j / (sp.factorial(j) * sp.gamma(order + j + 1)), x**2 / 4, count)
    return (x / 2) ** order * series


def _bessel_k(order: sp.Expr, x: sp.Expr, count: int, region: Region) -> sp.Expr:
    def singular(order: sp.Expr, terms: int) -> sp.Expr:
        parts = (sp.gamma(order - j) / sp.factorial(j) * (-(x**2) / 4) ** j for j in range(terms))
        return (x / 2) ** -order * sp.Add(*parts) / 2

    order *= region.sign(order) or 1
    if not _whole(order, count, region):
        return sum(singular(side * order, count) for side in (1, -1)) + BigO(x ** (2 * count - order))

    def regular(j: int) -> sp.Expr:
        digammas = sp.polygamma(0, j + 1) + sp.polygamma(0, order + j + 1)
        return (digammas / 2 - sp.log(x / 2)) / (sp.factorial(j) * sp.factorial(order + j))

    rest = sp.Add(*(regular(j) * (x**2 / 4) ** j for j in range(count))) + BigO(x ** (2 * count) * sp.log(x))
    return singular(order, int(order)) + (-x / 2) ** order * rest


def _exponential_integral(order: sp.Expr, x: sp.Expr, count: int, region: Region) -> sp.Expr:
    if _whole(order, count, region) and order > 0:
        singular = (-x) ** (order - 1) / sp.factorial(order - 1) * (sp.polygamma(0, order) - sp.log(x))
    else:
        singular = x ** (order - 1) * sp.gamma(1 - order)
    return singular + _power_series(
        lambda j: sp.S.Zero if j == order - 1 else (-1) ** j / (sp.factorial(j) * (order - 1 - j)), x, count
    )


def at_singularity(call: sp.Function, x: sp.Expr, centre: sp.Expr, count: int, region: Region) -> sp.Expr | None:
    """`call` as its argument x tends to `centre`; None if it is analytic there."""
    order = call.args[0]
    if call.func in (sp.gamma, sp.loggamma, sp.polygamma) and centre.is_Integer and centre <= 0:
        if call.func is sp.polygamma:
            return sp.polygamma(order, x + 1) + (-1) ** (order + 1) * sp.factorial(order) / x ** (order + 1)
        return sp.gamma(x + 1) / x if call.func is sp.gamma else sp.loggamma(x + 1) - sp.log(x)
    if call.func is sp.tan and sp.cos(centre) == 0:
        return sp.sin(x) / sp.cos(x)
    if call.func is sp.zeta and x == order:
        pole = 1 / (x - 1) if region.sign(centre - 1) == 0 else 0
        return pole + _power_series(lambda j: log_zeta(centre, j, *call.args[1:]) / sp.factorial(j), centre - x, count)
    if centre != 0:
        return None
    rules: dict[type, Callable[[], sp.Expr]] = {
        sp.besselk: lambda: _bessel_k(order, x, count, region),
        sp.besseli: lambda: _bessel_i(order, x, count),
        sp.besselj: lambda: _bessel_i(order, x, count, -1),
        sp.expint: lambda: _exponential_integral(order, x, count, region),
        sp.uppergamma: lambda: x**order * _exponential_integral(1 - order, x, count, region),
        sp.lowergamma: lambda: x**order * _power_series(lambda j: 1 / (sp.factorial(j) * (order + j)), -x, count),
        sp.zeta: lambda: x**-order + sp.zeta(order, x + 1),
    }
    return rules[call.func]() if call.func in rules else None
