"""`derive`, with the solver as the reference for those laws in time that mpmath cannot afford to check."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from asymptotics.engine.results.result import Result
from asymptotics.theory import derivation
from asymptotics.theory.process import Process, gradient_flow

_ENSEMBLE_OF = {"growth-law": 1, "floor-law": math.inf}


def _solver(ensemble: float, values: dict[str, float]) -> tuple[float, float]:
    import numerics as nm

    if missing := [name for name in ("a", "b", "P", "sigma") if name not in values]:
        raise ValueError(f"give a value for {missing[0]}")
    model = nm.Model(nm.PowerLaw(values["a"], values["b"]), values["P"], values["P"], values["sigma"])
    curve = nm.solve(model, nm.GradientFlow(), values["u"])
    return curve.test(ensemble)[0], curve.error.test(ensemble)[0]


def _with_solver(result: Result) -> Result:
    return replace(result, reference=partial(_solver, _ENSEMBLE_OF[result.id])) if result.id in _ENSEMBLE_OF else result


def derive(process: Process | None = None, a: Any = None, b: Any = None, noise_std: Any = 0) -> derivation.Derivation:
    """Derive the closure, det G and the scaling laws from a single-site process, gradient flow by default.

    The result maps ids to steps and claims, each worked out when it is asked for. A parameter left as None stays
    symbolic, and results then have one regime for each form that they take.

    >>> derive()["width-N"].regimes
    (-(a - 1)   if a <= b + 1, -b   if a > b + 1)
    """
    results = derivation.derive(process, a, b, noise_std)
    return derivation.finished_by(results, _with_solver) if process in (None, gradient_flow()) else results
