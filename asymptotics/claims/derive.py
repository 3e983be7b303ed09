"""`derive`, with the solver as the reference for those laws that mpmath cannot afford to check."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from asymptotics.engine import parsing
from asymptotics.engine.parsing import Formula
from asymptotics.engine.results.result import Result
from asymptotics.theory import derivation
from asymptotics.theory.derivation import AnyProcess
from asymptotics.theory.process import Process, gradient_flow

CHECKED_BY_SOLVER = frozenset(
    {"early-law", "noise-law", "growth-law", "floor-law", "train-law", "growth-end", "stop-law", "plateau"}
    | {"final-loss", "final-cross", "final-train", "final-gap"}
)


def _solver(process: Process, id: str, known: dict[str, float], values: dict[str, float]) -> tuple[float, float]:
    from asymptotics.claims.references import solver_reference  # a derivation alone loads no solver

    return solver_reference(process, id, known, values)


def derive(
    process: AnyProcess | None = None,
    a: Formula | None = None,
    b: Formula | None = None,
    noise_std: Formula | None = 0,
    *,
    values: Mapping[str, Formula] | None = None,
) -> derivation.Derivation:
    """Derive the closure, det G and the scaling laws from a single-site process, gradient flow by default.

    The result maps ids to steps and claims, each worked out when it is asked for. A parameter left as None stays
    symbolic, and results then have one regime for each form that they take. So do the process's own parameters, unless
    `values` gives them.

    >>> derive()["width-N"].regimes
    (-(a - 1)   if a <= b + 1, -b   if a > b + 1)
    """
    process = gradient_flow() if process is None else process
    results = derivation.derive(process, a, b, noise_std, values)
    if not isinstance(process, Process):
        return results
    given = {"a": a, "b": b, "sigma": noise_std, **(values or {})}
    known = {parsing.spelled(str(name)): float(parsing.formula(x)) for name, x in given.items() if x is not None}

    def with_solver(result: Result) -> Result:
        if result.id not in CHECKED_BY_SOLVER:
            return result
        return replace(result, reference=partial(_solver, process, result.id, known))

    return derivation.finished_by(results, with_solver)
