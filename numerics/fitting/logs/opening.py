"""Opening a table or a tracker's log as rows of named values."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerics.fitting.logs.columns import find, label_key, listed, numbers, size
from numerics.io.tables import read_table, read_text

if TYPE_CHECKING:
    import pandas as pd


def is_trainer_state(source: object) -> bool:
    return isinstance(source, str | Path) and Path(source).suffix.lower() == ".json"


def open_log(source: Any) -> "pd.DataFrame":
    import pandas as pd

    if not isinstance(source, str | Path):
        if not isinstance(source, pd.DataFrame | Mapping):
            raise ValueError(f"runs must be a DataFrame, a mapping of columns or files, got {type(source).__name__}")
        return pd.DataFrame(source).reset_index(drop=True)
    if not is_trainer_state(source):
        return _one_run_a_row(read_table(source))
    try:
        state = json.loads(read_text(source))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{source} is not valid JSON: {error}") from None
    history = state.get("log_history") if isinstance(state, dict) else state
    if not (isinstance(history, list) and history and all(isinstance(entry, dict) for entry in history)):
        raise ValueError(f"{source} has no log_history; give a Hugging Face trainer_state.json or a CSV file")
    return pd.DataFrame([{k: v for k, v in entry.items() if not isinstance(v, list | dict)} for entry in history])


def _one_run_a_row(table: "pd.DataFrame") -> "pd.DataFrame":
    """Stack the columns '<run> - <metric>' of a W&B export, and drop their __MIN and __MAX bands."""
    import pandas as pd

    named = {name: match for name in table if (match := re.fullmatch(r"(.+) - (.+)", str(name)))}
    shared = [name for name in table if name not in named]
    if len(shared) != 1 or not named:
        return table
    runs: dict[str, dict[str, Any]] = {}
    for name, match in named.items():
        if not name.upper().endswith(("__MIN", "__MAX")):
            runs.setdefault(match[1], {})[match[2]] = table[name]
    parts = [pd.DataFrame({"run": run, shared[0]: table[shared[0]], **metrics}) for run, metrics in runs.items()]
    return pd.concat(parts) if parts else table


def select(table: "pd.DataFrame", where: Mapping[str, Any]) -> "pd.DataFrame":
    """The rows in which each named column has the given value."""
    for name, wanted in where.items():
        column = table[find(table, name)]
        try:
            keep = numbers(column) == size(wanted)
        except ValueError:
            keep = column.map(label_key) == label_key(wanted)
        if not keep.any():
            raise ValueError(
                f"no row has {name} = {wanted}; its values are {listed(column.dropna().unique().tolist())}"
            )
        table = table[keep]
    return table
