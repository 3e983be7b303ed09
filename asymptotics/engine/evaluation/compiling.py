"""A formula as a Python function of the engine's own numbers."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import mpmath
import sympy as sp

from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.quantity import Quantity

OPAQUE = (sp.Sum, sp.Integral, Quantity)  # these are not compiled: their values are inputs
LARGEST_EXPONENT_BITS = 4096


def _exp(x: Any) -> Any:
    """mpmath would work out exp(−2^k) in full, with as many bits as the argument is large."""
    if mp.mag(x) > LARGEST_EXPONENT_BITS and not mp.im(x):
        return mp.zero if x < 0 else mp.inf
    return mp.exp(x)


@cache
def _namespace() -> dict[str, Any]:
    own = {name: getattr(mp, name) for name in dir(mpmath) if not name.startswith("_") and hasattr(mp, name)}
    return own | {"exp": _exp, "zeta_derivative": lambda n, z, shift=1: mp.zeta(z, shift, n), "polygamma": mp.psi}


@lru_cache(maxsize=4096)
def compiled(expr: sp.Expr) -> tuple[Callable[..., Any], tuple[sp.Expr, ...]]:
    """A function, and the symbols, sums, integrals and results that it takes.

    Only sympy's tree is compiled, never a user's text or names.
    """
    plain, meaning = without_opaque(expr)
    inputs = sorted(plain.free_symbols, key=sp.default_sort_key)
    # lambdify would let a symbol called gamma hide the function.
    nameless = {item: sp.Dummy(**item.assumptions0) for item in inputs}
    modules = [_namespace(), "mpmath"]
    function = sp.lambdify(list(nameless.values()), plain.xreplace(nameless), modules, cse=True, docstring_limit=0)
    return function, tuple(meaning.get(item, item) for item in inputs)


@lru_cache(maxsize=4096)
def without_opaque(expr: sp.Expr) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr]]:
    """`expr` with a symbol for each sum, integral and result, and what each of those symbols means."""
    names = {item: sp.Dummy() for item in expr.atoms(*OPAQUE)}
    return expr.xreplace(names), {name: item for item, name in names.items()}
