"""Opening a table or a tracker's log as rows of named values."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerics.fitting.logs.columns import KNOWN_FORMS, find, label_key, listed, numbers, size
from numerics.fitting.logs.printed import from_printed, is_printed
from numerics.fitting.logs.records import from_document, from_lines
from numerics.io.tables import NoNumbers, read_table, read_text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Log:
    table: "pd.DataFrame"
    notes: Sequence[str] = ()
    is_trainer: bool = False  # a bare `loss` is then the train loss
    axis: str | None = None  # the x-axis of a W&B chart


def open_log(source: Any) -> Log:
    """The form of a file is told from what it holds."""
    import pandas as pd

    if not isinstance(source, str | Path):
        if not isinstance(source, pd.DataFrame | Mapping):
            raise ValueError(f"runs must be a DataFrame, a mapping of columns or files, got {type(source).__name__}")
        return Log(pd.DataFrame(source).reset_index(drop=True))
    text, suffix = read_text(source), Path(source).suffix.lower()
    try:
        if re.match(r'\s*(\[\s*)?\{\s*["}]', text) or (text.strip() and suffix in (".json", ".jsonl", ".ndjson")):
            return _from_json(text)
        if suffix not in (".csv", ".tsv") and is_printed(text):
            return Log(*from_printed(text))
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    try:
        table = read_table(source)
    except NoNumbers:
        raise ValueError(f"{source} has no rows of numbers, or is in no known form; {KNOWN_FORMS}") from None
    return _one_run_a_row(table, table.attrs.pop("notes"))


def _from_json(text: str) -> Log:
    try:
        return Log(from_document(json.loads(text)), is_trainer=True)
    except RecursionError:
        raise ValueError("this JSON is nested too deeply to be a log") from None
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise ValueError(f"this is not valid JSON: {error}") from None
    return Log(*from_lines(text))


def _one_run_a_row(table: "pd.DataFrame", notes: Sequence[str]) -> Log:
    """Stack the columns '<run> - <metric>' of a W&B export, and drop their __MIN and __MAX bands."""
    import pandas as pd

    named = {name: match for name in table if (match := re.fullmatch(r"(.+) - (.+)", str(name)))}
    shared = [name for name in table if name not in named]
    runs: dict[str, dict[str, Any]] = {}
    for name, match in named.items():
        if not name.upper().endswith(("__MIN", "__MAX")):
            runs.setdefault(match[1], {})[match[2]] = table[name]
    if len(shared) != 1 or not runs:
        return Log(table, notes)
    (axis,) = shared
    parts = [pd.DataFrame({"run": run, **metrics, axis: table[axis]}) for run, metrics in runs.items()]
    return Log(pd.concat(parts), notes, axis=axis)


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
