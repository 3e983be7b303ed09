"""What a regression returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """A value with its interval, and what to know before relying on them. A list of settings gives arrays."""

    value: Any
    low: Any
    high: Any
    warnings: tuple[str, ...] = ()
