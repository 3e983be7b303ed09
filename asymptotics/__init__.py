"""Exact mathematics: derive scaling laws with sympy, and judge them against the solvers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asymptotics.claims.claim import Claim
    from asymptotics.claims.derive import derive
    from asymptotics.claims.tied_law import tied_law
    from asymptotics.claims.verification import verify
    from asymptotics.engine.errors import Contradictory, Divergent, Unsupported
    from asymptotics.engine.laplace.inversion import invert
    from asymptotics.engine.minima.balancing import balance
    from asymptotics.engine.roots.implicit import solve_implicit
    from asymptotics.engine.sums.expand import expand_sum
    from asymptotics.theory.process import gradient_flow

__all__ = [
    "Claim",
    "Contradictory",
    "Divergent",
    "Unsupported",
    "balance",
    "derive",
    "expand_sum",
    "gradient_flow",
    "invert",
    "solve_implicit",
    "tied_law",
    "verify",
]

# Names are imported on first use, because the command line lives in this package and --help must not load sympy.
_HOMES = {
    "Claim": "claims.claim",
    "Contradictory": "engine.errors",
    "Divergent": "engine.errors",
    "Unsupported": "engine.errors",
    "balance": "engine.minima.balancing",
    "derive": "claims.derive",
    "expand_sum": "engine.sums.expand",
    "gradient_flow": "theory.process",
    "invert": "engine.laplace.inversion",
    "solve_implicit": "engine.roots.implicit",
    "tied_law": "claims.tied_law",
    "verify": "claims.verification",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
