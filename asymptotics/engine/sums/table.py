"""Mellin transforms ∫ x^(s−1) f(x) dx in closed form, for the functions that `mellin` does not list."""

from collections.abc import Callable

import sympy as sp

from asymptotics.engine.algebra import monomial, normal
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.sums.mellin import S

_X = sp.Dummy("x", positive=True)
_DECAY = sp.Dummy("decay", positive=True)  # exp(−x)
_HYPERBOLIC = (sp.sinh, sp.cosh, sp.tanh)
# Each takes the function's parameter, if it has one.
_ONE_FUNCTION: dict[type, Callable[..., sp.Expr]] = {
    sp.erfc: lambda: sp.gamma((S + 1) / 2) / (S * sp.sqrt(sp.pi)),
    sp.erf: lambda: -sp.gamma((S + 1) / 2) / (S * sp.sqrt(sp.pi)),
    sp.atan: lambda: -sp.gamma((1 + S) / 2) * sp.gamma((1 - S) / 2) / (2 * S),
    sp.besselk: lambda order: 2 ** (S - 2) * sp.gamma((S + order) / 2) * sp.gamma((S - order) / 2),
    sp.expint: lambda order: sp.gamma(S) / (S + order - 1),
    sp.uppergamma: lambda shape: sp.gamma(S + shape) / S,
    sp.lowergamma: lambda shape: -sp.gamma(S + shape) / S,
}


def looked_up(factors: list[sp.Expr], index: sp.Symbol, region: Region) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """The transform of f, y and b, if the product of `factors` is f(y·index^-b) and f is in the table.

    A constant has no transform, so f may differ from the product by one.
    """
    function = sp.Mul(*factors)
    calls = [call for call in function.atoms(sp.Function) if call.has(index) and not isinstance(call, sp.log)]
    calls.sort(key=lambda call: (not isinstance(call, sp.exp), sp.default_sort_key(call)))
    found = monomial(calls[0].args[-1], index) if calls else None
    if found is None:
        return None
    scale, power = region.sign(found[0]) * found[0], found[1]

    def in_x(part: sp.Expr) -> sp.Expr:
        if part.has(index) and (term := monomial(part, index)):
            times = normal(term[1] / power)
            return normal(term[0] / region.power(scale, times)) * _X**times
        return part.func(*map(in_x, part.args)) if part.has(index) else part

    shape = in_x(function)
    transform = _single(shape) or _of_exponentials(shape) or _damped(shape, region)
    return None if transform is None else (transform, scale, -power)


def _single(shape: sp.Expr) -> sp.Expr | None:
    if shape.func in _ONE_FUNCTION and shape.args[-1] == _X:
        return _ONE_FUNCTION[shape.func](*shape.args[:-1])
    return None


def _dirichlet(sign: sp.Expr, s: sp.Expr) -> sp.Expr:
    """Σ sign^j j^-s over j ≥ 1."""
    return sp.zeta(s) if sign == 1 else (2 ** (1 - s) - 1) * sp.zeta(s)


def _of_exponentials(shape: sp.Expr) -> sp.Expr | None:
    """Bose and Fermi factors, hyperbolic functions and their logarithms, as series in exp(−x)."""
    shape = shape.replace(lambda part: isinstance(part, _HYPERBOLIC), lambda part: part.rewrite(sp.exp))
    rates = {call: call.exp / _X for call in shape.atoms(sp.exp) if call.has(_X)}
    if not rates or not all(rate.is_Rational for rate in rates.values()):
        return None
    unit = sp.gcd([abs(rate) for rate in rates.values()])
    shape = shape.xreplace({call: _DECAY ** (-rate / unit) for call, rate in rates.items()})
    if shape.has(_X):
        return None
    if isinstance(shape, sp.log) and (shape.args[0] - 1 in (_DECAY, -_DECAY)):
        return -sp.gamma(S) * _dirichlet((1 - shape.args[0]) / _DECAY, S + 1) * unit**-S
    if not shape.is_rational_function(_DECAY) or shape.free_symbols != {_DECAY}:
        return None
    if (shape := sp.cancel(shape)) == sp.cancel(shape.subs(_DECAY, -_DECAY)):  # as tanh is
        shape, unit = shape.subs(_DECAY, sp.sqrt(_DECAY)), 2 * unit
    j, parts = sp.Dummy(), []
    for term in sp.Add.make_args(sp.apart(shape, _DECAY)):
        weight, rest = term.as_independent(_DECAY, as_Add=False)
        base, power = rest.as_base_exp()
        if base == _DECAY and power > 0:
            parts.append(weight * power**-S)
        elif base - _DECAY in (1, -1):
            pole = _DECAY - base  # base^power = (−pole)^power (1 − pole·exp(−x))^power
            counts = sp.Poly(sp.expand_func(sp.binomial(j - power - 1, -power - 1)), j)
            parts += [weight * (-pole) ** power * size * _dirichlet(pole, S - i) for (i,), size in counts.terms()]
        elif rest != 1:
            return None
    return sp.Add(*(sp.gamma(S) * unit**-S * part for part in parts))


def _damped(shape: sp.Expr, region: Region) -> sp.Expr | None:
    """exp(−x) times a sine, a cosine or a whole power of 1/(1 + cx)."""
    rest = shape / sp.exp(-_X)
    if isinstance(rest, sp.sin | sp.cos) and not (slope := rest.args[0] / _X).has(_X):
        return sp.gamma(S) * rest.func(S * sp.atan(slope)) * (1 + slope**2) ** (-S / 2)
    base, power = rest.as_base_exp()
    slope = (base - 1) / _X
    if slope.has(_X) or not (power.is_Integer and power < 0) or region.sign(slope) <= 0:
        return None
    z = sp.Dummy(positive=True)  # the transform of exp(−x)/(z + x), whose derivatives in z give the higher powers
    simple = z ** (S - 1) * sp.exp(z) * sp.uppergamma(1 - S, z)
    higher = simple.diff(z, -power - 1) * (-1) ** (-power - 1) / sp.factorial(-power - 1) * z**-power
    return sp.Add(*(sp.gamma(S) * part for part in sp.Add.make_args(sp.expand_mul(higher).subs(z, 1 / slope))))
