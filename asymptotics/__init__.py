"""Exact mathematics: derive scaling laws with sympy, and judge them against the solvers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asymptotics.claims.claim import Claim
    from asymptotics.claims.derive import derive
    from asymptotics.claims.entry import Entry
    from asymptotics.claims.ledger import Ledger
    from asymptotics.claims.tied_law import tied_law
    from asymptotics.claims.verification import verify
    from asymptotics.claims.witnesses.witness import Witness
    from asymptotics.engine.errors import Contradictory, Divergent, OutOfTime, Unsupported
    from asymptotics.engine.expand import expand
    from asymptotics.engine.laplace.inversion import invert
    from asymptotics.engine.minima.balancing import Optimum, Phase, balance
    from asymptotics.engine.results.checking import Check
    from asymptotics.engine.results.rendering import OpenBoundary, Regime
    from asymptotics.engine.results.result import Result
    from asymptotics.engine.roots.implicit import solve_implicit
    from asymptotics.engine.sums.expand import expand_sum
    from asymptotics.theory.derivation import Derivation
    from asymptotics.theory.process import Process, gradient_flow
    from asymptotics.theory.sgd.process import FixedOrder, Resampled, sgd

__all__ = [
    "Check",
    "Claim",
    "Contradictory",
    "Derivation",
    "Divergent",
    "Entry",
    "FixedOrder",
    "Ledger",
    "OpenBoundary",
    "Optimum",
    "OutOfTime",
    "Phase",
    "Process",
    "Regime",
    "Resampled",
    "Result",
    "Unsupported",
    "Witness",
    "balance",
    "derive",
    "expand",
    "expand_sum",
    "gradient_flow",
    "invert",
    "sgd",
    "solve_implicit",
    "tied_law",
    "verify",
]

# Names are imported on first use, because the command line lives in this package and --help must not load sympy.
_HOMES = {
    "Check": "engine.results.checking",
    "Claim": "claims.claim",
    "Contradictory": "engine.errors",
    "Derivation": "theory.derivation",
    "Divergent": "engine.errors",
    "Entry": "claims.entry",
    "FixedOrder": "theory.sgd.process",
    "Ledger": "claims.ledger",
    "OpenBoundary": "engine.results.rendering",
    "Optimum": "engine.minima.balancing",
    "OutOfTime": "engine.errors",
    "Phase": "engine.minima.balancing",
    "Process": "theory.process",
    "Regime": "engine.results.rendering",
    "Resampled": "theory.sgd.process",
    "Result": "engine.results.result",
    "Unsupported": "engine.errors",
    "Witness": "claims.witnesses.witness",
    "balance": "engine.minima.balancing",
    "derive": "claims.derive",
    "expand": "engine.expand",
    "expand_sum": "engine.sums.expand",
    "gradient_flow": "theory.process",
    "invert": "engine.laplace.inversion",
    "sgd": "theory.sgd.process",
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
