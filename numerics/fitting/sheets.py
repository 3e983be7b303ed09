"""The words and tables in which a fit and its answers are shown."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from numerics.results.display import Sheet
from numerics.results.estimates import Estimate


def number_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if math.isnan(value) else f"{value:.4g}"


def interval_text(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"[{low:.4g}, {high:.4g}]"


def setting_text(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {number_text(value)}" for name, value in setting.items())


def parameter_row(name: str, value: float, low: float, high: float, flag: str | None) -> list[str]:
    """A value that is no finding is put in parentheses."""
    if flag in (None, "fixed", "folded", "left out"):
        return [name, number_text(value), interval_text(low, high), flag or ""]
    return [name, f"({value:.4g})", "", f"not identified: {flag}"]


def fit_title(law: str, points: int, runs: int, r2: float) -> str:
    quality = "undefined" if math.isnan(r2) else f"{r2:.4f}"
    return f"The {law} law on {points} points of {runs} {'run' if runs == 1 else 'runs'}: R² = {quality}"


def estimates_sheet(
    title: str, setting: Mapping[str, Any], estimates: Mapping[str, Estimate], warnings: Iterable[str]
) -> Sheet:
    rows = [
        [name, number_text(found.value), interval_text(found.low, found.high)]
        for name, found in estimates.items()
        if not math.isnan(found.value)
    ]
    remarks = [f"warning: {warning}" for warning in warnings]
    return Sheet(f"{title} at {setting_text(setting)}", ("", "value", "interval"), rows, remarks)
