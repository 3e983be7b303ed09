"""The observations that a law is fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.validation import Floats

MOST_POINTS = 100_000
ONE_PASS = 1.05  # epochs; a last batch may spill over
COLUMN_OF = {"s": "step", "N": "params", "P": "unique_tokens", "E": "members", "strategy": "strategy", "x": "x"}


@dataclass(frozen=True)
class Points:
    variables: Mapping[str, NDArray[Any]]  # by symbol; a variable that the runs do not give is absent
    observed: Floats
    run: NDArray[np.intp]  # numbered from 0
    labels: tuple[str, str]  # of the two axes
    notes: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    tokens_per_step: float | None = None
    data_per_step: float | None = None  # in the unit of P, or in epochs if there is no P
    pooled: Mapping[str, NDArray[np.intp]] = field(default_factory=dict)  # the rank of each value in an ignored column

    def __post_init__(self) -> None:
        if self.observed.size > MOST_POINTS:
            raise ValueError(f"{self.observed.size} points are more than {MOST_POINTS}; keep fewer steps of each run")

    @property
    def axis(self) -> str:
        """The variable along a curve. Final losses that come with no step are drawn against a size."""
        along = [symbol for symbol in "xs" if symbol in self.variables]
        return [*along, *filter(self.varies, "ENP"), "E"][0]

    @property
    def runs(self) -> int:
        return int(self.run.max()) + 1

    def varies(self, symbol: str) -> bool:
        return symbol in self.variables and bool((self.variables[symbol] != self.variables[symbol][0]).any())

    def epochs(self, variables: Mapping[str, Any]) -> Any:
        """The passes over the data at these variables, or NaN if the logs do not tell."""
        return variables.get("s", np.nan) * (self.data_per_step or np.nan) / variables.get("P", 1.0)

    @property
    def fresh(self) -> bool:
        """Whether each point has seen its data exactly once, so that P is only another name for the step."""
        return "P" in self.variables and bool(np.all(np.abs(self.epochs(self.variables) - 1) < ONE_PASS - 1))

    def settings(self) -> NDArray[np.intp]:
        """A number for each point, shared by the runs that differ only in their seed."""
        keys = [values for symbol, values in self.variables.items() if symbol != "s"]
        codes = [np.unique(values, return_inverse=True)[1] for values in keys]
        return np.unique(np.transpose(codes), axis=0, return_inverse=True)[1].ravel()
