"""The laws that people compare with, under their authors' names for the parameters. D counts tokens."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from numerics.fitting.laws.forms import Exponent, Law, Term, Variables
from numerics.fitting.points import Points

_TINY = 1e-100  # stands in for a zero under a logarithm


def chinchilla(points: Points) -> Law:
    """L = A/N^α + B/D^β + E, from Hoffmann et al., "Training Compute-Optimal Large Language Models".

    If the logs do not tell how many tokens a step holds, D is the step.
    """
    terms = (
        Term("A", "A", {"N": Exponent(("alpha",), np.negative, r"-\alpha")}),
        Term("B", "B", {"s": Exponent(("beta",), np.negative, r"-\beta")}),
        Term("E", "E"),
    )
    bounds = {"alpha": (0.0, 3.0), "beta": (0.0, 3.0)}
    symbols = {"s": "D"} if points.tokens_per_step else {}
    return Law("chinchilla", terms, bounds, step_scale=points.tokens_per_step or 1.0, symbols=symbols)


def _worth(total: Any, useful: Any, decay: Any) -> Any:
    """What a total is worth, if each further multiple of its useful part counts for less than the one before."""
    return useful * (1 - decay * np.expm1((1 - total / useful) / decay))


def _effective(values: Mapping[str, Any], variables: Variables, tokens_per_datum: float) -> Variables:
    unique = np.minimum(variables["s"], variables["P"] * tokens_per_datum)
    alpha, beta, A, B = (np.maximum(values[name], _TINY) for name in ("alpha", "beta", "A", "B"))
    # The size for which the unique tokens would be the compute-optimal number.
    log_optimal = (np.log(alpha * A / (beta * B)) + beta * np.log(unique)) / alpha
    useful = np.exp(np.clip(log_optimal, np.log(_TINY), np.log(variables["N"])))
    return {"N": _worth(variables["N"], useful, values["R_N"]), "s": _worth(variables["s"], unique, values["R_D"])}


def muennighoff(points: Points) -> Law:
    """Chinchilla's law of an effective N and D, from Muennighoff et al., "Scaling Data-Constrained Language Models".

    Repeats lose their worth over R_D epochs, and parameters beyond what the unique data can use over R_N multiples.
    """
    if not (points.variables.keys() >= {"N", "P"} and points.tokens_per_step and points.data_per_step):
        raise ValueError("the muennighoff law needs params, unique_tokens, and tokens, epochs or `tokens_per_step`")
    plain = chinchilla(points)
    return replace(
        plain,
        name="muennighoff",
        bounds={**plain.bounds, "R_N": (0.1, 200.0), "R_D": (0.1, 200.0)},
        effective=partial(_effective, tokens_per_datum=points.tokens_per_step / points.data_per_step),
        symbols={"N": r"N_{\text{eff}}", "s": r"D_{\text{eff}}", "R_N": "R_N^*", "R_D": "R_D^*"},
    )
