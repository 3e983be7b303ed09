"""What a regression returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.results.display import Sheet, Tabular


@dataclass(frozen=True, repr=False)
class Estimate(Tabular):
    """A value with its interval, and what to know before relying on them. A list of settings gives arrays."""

    value: Any
    low: Any
    high: Any
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        if np.ndim(self.value):
            return super().__repr__()
        interval = "no interval" if np.isnan([self.low, self.high]).all() else f"{self.low:.4g} to {self.high:.4g}"
        return f"Estimate({'; '.join([f'{self.value:.4g}, {interval}', *self._remarks()])})"

    def _remarks(self) -> list[str]:
        return [f"warning: {warning}" for warning in self.warnings]

    def _sheet(self) -> Sheet:
        columns = np.broadcast_arrays(self.value, self.low, self.high)
        rows = np.column_stack([column.ravel() for column in columns]).tolist()
        return Sheet("Estimate", ("value", "low", "high"), rows, self._remarks())
