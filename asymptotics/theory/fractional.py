"""Late times when Θ goes as p^-α: the exponents come from scaling, and for α ≠ 1 the constants are integrals.

The integrals are Mellin's, along the line on which the integrand is a squared modulus, so they are positive.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Definition, Evaluator
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.laplace.inversion import in_time
from asymptotics.engine.parsing import symbol
from asymptotics.engine.series import Expander, Order, Series, SeriesTerm
from asymptotics.theory.symbols import p, p_prime

GROWTH, TRAIN, DECAY, NOISE = map(symbol, ["I_growth", "I_train", "I_decay", "I_noise"])
_Q = symbol("q_tail")
_Y = sp.Symbol("y", real=True)


@dataclass(frozen=True)
class LineIntegral(Definition):
    """The integral of `expr` over y > 0, where it is smooth and falls exponentially."""

    @property
    def inputs(self) -> set[sp.Symbol]:
        return self.expr.free_symbols - {_Y}

    @property
    def equation(self) -> sp.Basic:
        return sp.Eq(self.symbol, sp.Integral(self.expr, (_Y, 0, sp.oo)), evaluate=False)

    def compute(self, known: Evaluator) -> Any:
        return _integrated(self.expr, tuple((item, known(item)) for item in self.inputs), mp.prec)


@lru_cache(maxsize=256)
def _integrated(integrand: sp.Expr, values: tuple[tuple[sp.Symbol, Any], ...], precision: int) -> Any:
    """The precision is an argument for the sake of the cache."""
    # A pole may lie close to y = 0, and the tail is long near α = 2.
    edges = [0, *(mp.mpf(8) ** power for power in range(-3, 4)), mp.inf]
    return mp.quad(lambda y: mp.re(Evaluator({**dict(values), _Y: y})(integrand)), edges)


def _squared_modulus(z: sp.Expr) -> sp.Expr:
    return sp.Abs(z, evaluate=False) ** 2


def late_integrals(order: sp.Expr) -> tuple[LineIntegral, ...]:
    """The inverses at u = u' = 1 of 1/(pp'(z + z')) and of zz' times that, with z = p^(α/2).

    The first is 2(2 − √2)/√π at α = 1.
    """
    return tuple(
        LineIntegral(name, 1 / (sp.cosh(sp.pi * _Y) * _squared_modulus(sp.gamma(1 + shift + sp.I * order * _Y / 2))))
        for name, shift in ((GROWTH, order / 4), (TRAIN, -order / 4))
    )


def early_integral(name: sp.Symbol, order: sp.Expr, q: sp.Expr) -> tuple[Definition, ...]:
    """∫ x^(q−1) E_α(−x)² dx for 0 < q < 2, and the same of (1 − E_α(−x))² for −2 < q < 0, by Parseval's formula.

    E_α is Mittag-Leffler's function, and E_α(−x) the share of a mode that is left at x = λu^α.
    """
    sine = sp.sin(sp.pi * _Q / 2) ** 2 + sp.sinh(sp.pi * _Y) ** 2
    integrand = sp.pi / (sine * _squared_modulus(sp.gamma(1 - order * _Q / 2 + sp.I * order * _Y)))
    return LineIntegral(name, integrand), Definition(_Q, q)


def at_late_time(transform: Series, order: sp.Expr, expander: Expander) -> Series:
    """Invert a low-frequency series for as long as its terms can be inverted; the rest joins the remainder."""
    terms: list[SeriesTerm] = []
    for term in transform.terms:
        try:
            terms += _inverted(term, order, expander)
        except Unsupported:
            if not terms:
                raise
            return expander.collect(terms, [Order(rational(term.power - 2))])
    return expander.collect(terms, [error.times(Order(sp.Integer(-2))) for error in transform.errors])


def _inverted(term: SeriesTerm, order: sp.Expr, expander: Expander) -> tuple[SeriesTerm, ...]:
    denominator = sp.factor_terms(sp.denom(normal(term.coefficient)))
    if order == 1 or not any(part.has(p) for part in denominator.atoms(sp.Add)):
        return in_time(Series((term,)), (p, p_prime), expander).terms
    root, root_prime = p ** (order / 2), p_prime ** (order / 2)
    for name, numerator in ((GROWTH, sp.S.One), (TRAIN, root * root_prime)):
        share = normal(term.coefficient * p * p_prime * (root + root_prime) / numerator)
        if not share.has(p, p_prime):
            return (SeriesTerm(rational(term.power - 2), share * name),)
    raise Unsupported(f"the term {term.coefficient} is not inverted for a derivative of order {order}")
