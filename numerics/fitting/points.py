"""The observations that a law is fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.validation import Floats

MOST_POINTS = 100_000
COLUMN_OF = {"s": "step", "N": "params", "P": "unique_tokens", "E": "members", "strategy": "strategy", "x": "x"}


@dataclass(frozen=True)
class Points:
    variables: Mapping[str, NDArray[Any]]  # by symbol; a variable that the runs do not give is absent
    observed: Floats
    run: NDArray[np.intp]  # numbered from 0
    labels: tuple[str, str]  # of the two axes
    notes: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.observed.size > MOST_POINTS:
            raise ValueError(f"{self.observed.size} points are more than {MOST_POINTS}; keep fewer steps of each run")

    @property
    def axis(self) -> str:
        return "x" if "x" in self.variables else "s"

    @property
    def runs(self) -> int:
        return int(self.run.max()) + 1

    def varies(self, symbol: str) -> bool:
        return symbol in self.variables and bool((self.variables[symbol] != self.variables[symbol][0]).any())

    def settings(self) -> NDArray[np.intp]:
        """A number for each point, shared by the runs that differ only in their seed."""
        keys = [values for symbol, values in self.variables.items() if symbol != "s"]
        codes = [np.unique(values, return_inverse=True)[1] for values in keys]
        return np.unique(np.transpose(codes), axis=0, return_inverse=True)[1].ravel()
