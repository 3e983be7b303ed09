"""Theorem 2 as a law that the fitter takes, with its exponents read off the derivation."""

from functools import cache
from typing import TYPE_CHECKING

import sympy as sp

if TYPE_CHECKING:
    from numerics.fitting.laws.forms import Exponent, Law

# The theory needs a > 1 and b > 0; the other ends only keep the powers within floating point.
BOUNDS = {"a": (1.0, 5.0), "b": (0.2, 8.0)}
_VARIABLES = ("s", "N", "P", "E")
_IF_WRONG = "free exponents fit far better than tied ones, so Theorem 2 does not hold here; use the global law"
_IF_FLOOR = (
    "the fit has a floor, but Theorem 2 holds only without label noise, which overfits by a term of its own; "
    "a and b may be far from those of the spectrum"
)


def _exponent(formula: sp.Expr) -> "Exponent":
    from numerics.fitting.laws.forms import Exponent

    symbols = sorted(formula.free_symbols, key=str)
    return Exponent(tuple(map(str, symbols)), sp.lambdify(symbols, formula, "numpy"), sp.latex(formula))


def law_from(expr: sp.Expr) -> "Law":
    """Give each term of a sum of powers of s, N, P and E a free coefficient, and add a floor."""
    from numerics.fitting.laws.forms import FLOOR, Law, Term
    from numerics.fitting.laws.slowrunning import additive

    named = {str(symbol): symbol for symbol in expr.free_symbols}
    variables = {name: named[name] for name in _VARIABLES if name in named}
    products = []
    for term in sp.Add.make_args(expr):
        powers = {name: sp.simplify(symbol * term.diff(symbol) / term) for name, symbol in variables.items()}
        if any(str(symbol) not in BOUNDS for power in powers.values() for symbol in power.free_symbols):
            raise ValueError(f"{term} is not a product of powers of s, N, P and E with exponents in a and b")
        products.append({name: power for name, power in powers.items() if power != 0})
    # This order numbers the coefficients as the global law does.
    products.sort(key=lambda powers: (len(powers), [_VARIABLES.index(name) for name in powers]))
    terms = [
        Term(
            f"c{place}",
            f"c_{place}",
            {name: _exponent(power) for name, power in powers.items()},
            overfitting="E" in powers,
        )
        for place, powers in enumerate(products, 1)
    ]
    return Law("tied", (*terms, FLOOR), BOUNDS, looser=additive(), if_wrong=_IF_WRONG, if_floor=_IF_FLOOR)


@cache
def tied_law() -> "Law":
    """The law of Theorem 2, in which a and b set every exponent: `nm.fit(runs, law=asy.tied_law())`."""
    from asymptotics.theory.derivation import derive

    return law_from(derive()["theorem-2"].expr)
