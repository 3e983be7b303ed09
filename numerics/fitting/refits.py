"""A fitted law and its refits on resampled runs, and the settings at which they are evaluated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.fitting.laws.forms import Law, Variables
from numerics.fitting.logs.clocks import FLOPS_PER_TOKEN
from numerics.fitting.logs.columns import size
from numerics.fitting.points import COLUMN_OF, Points
from numerics.fitting.search.bootstrap import estimate
from numerics.fitting.search.identification import Parameter
from numerics.results.estimates import Estimate
from numerics.validation import Floats, vector

DURATIONS = ("step", "tokens", "epochs", "flops")


def _positive(name: str, value: Any) -> Any:
    """One size or a list of them, as numbers or as text such as "7B"."""
    if isinstance(value, list | tuple):
        value = [size(each) if isinstance(each, str) else each for each in value]
    given = size(value) if isinstance(value, str) else value
    numbers = vector(name, given, least=1 if name == "members" else 1e-300, infinite=name == "members")
    return numbers if np.ndim(given) else float(numbers[0])


@dataclass(frozen=True)
class Refits:
    """Each parameter's `values` are those of the best fit and then of the draws."""

    law: Law
    points: Points
    values: Mapping[str, Floats]
    beyond: float  # the share of the draws beyond each end of an interval
    parameters: Mapping[str, Parameter]
    ignored_by_stop: tuple[str, ...]  # columns on which the residuals depend

    @property
    def best_values(self) -> dict[str, float]:
        return {name: column[0] for name, column in self.values.items()}

    def best(self, variables: Variables) -> Floats:
        return self.law.evaluate(self.best_values, variables)

    def every(self, variables: Variables) -> Floats:
        """The law with one row for each refit."""
        return self.law.evaluate({name: column[:, None] for name, column in self.values.items()}, variables)

    def estimate(self, samples: Floats, warnings: tuple[str, ...] = ()) -> Estimate:
        return estimate(samples, self.beyond, warnings)

    def variables(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        """The setting by symbols. What it leaves out is taken from the point that repeats its data most."""
        known = self.points.variables
        most = np.argmax(known[self.points.axis] / (1 if self.points.fresh else known.get("P", 1)))
        variables = {symbol: values[most].item() for symbol, values in known.items()}
        symbols = {COLUMN_OF[symbol]: symbol for symbol in known}
        durations = [name for name in DURATIONS if name in setting and "s" in known]
        if len(durations) > 1:
            raise ValueError(f"{' and '.join(durations)} both say how long to train; give one of them")
        for name, value in setting.items():
            if name in durations:
                continue
            if name not in symbols:
                raise ValueError(f"the fitted runs have no {name!r}; they have {', '.join(symbols)}")
            if name == "strategy" and value not in known[name]:
                raise ValueError(f"unknown strategy {value!r}; the runs have {', '.join(np.unique(known[name]))}")
            variables[symbols[name]] = value if name == "strategy" else _positive(name, value)
        for name in durations:
            steps = _positive(name, setting[name]) / self.per_step(name, variables)
            variables = self.at_step(variables, steps, holds_data="unique_tokens" in setting or name == "epochs")
        return variables

    def at_step(self, variables: Variables, steps: Any, holds_data: bool) -> dict[str, Any]:
        """If every run saw only fresh data, so does this one, unless its data are held."""
        data = {"P": steps * self.points.data_per_step} if self.points.fresh and not holds_data else {}
        return {**variables, "s": steps, **data}

    def per_step(self, duration: str, variables: Variables) -> Any:
        """How much of one of the DURATIONS a step is."""
        if duration == "step":
            return 1.0
        if duration == "epochs":
            if self.points.data_per_step is None:
                raise ValueError(
                    "these runs do not tell how long an epoch is; give them epochs, or tokens and unique_tokens"
                )
            return self.points.epochs({**variables, "s": 1.0})
        if self.points.tokens_per_step is None:
            raise ValueError("these runs do not tell how many tokens a step holds; read them with `tokens_per_step`")
        if duration == "tokens":
            return self.points.tokens_per_step
        if "N" not in variables or np.isinf(variables["E"]).any():
            raise ValueError("FLOPs need a model size and a finite ensemble; read the runs with `params`")
        return FLOPS_PER_TOKEN * variables["N"] * variables["E"] * self.points.tokens_per_step


def named(variables: Variables, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """The variables under their columns' names."""
    return {COLUMN_OF[symbol]: value for symbol, value in variables.items() if symbol not in without}
