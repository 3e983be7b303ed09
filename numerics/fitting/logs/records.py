"""Logs in JSON: JSON Lines, a Hugging Face trainer_state.json, a list of records, or a list for each column."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

MOST_CELLS = 100_000_000


def as_table(records: Mapping[int, Mapping[str, Any]]) -> "pd.DataFrame":
    """A table from the named values of each line."""
    import pandas as pd

    names = {name for record in records.values() for name in record}
    if len(names) * len(records) > MOST_CELLS:
        raise ValueError(f"{len(records)} lines with {len(names)} names are too many; keep only the values you need")
    return pd.DataFrame(list(records.values()), index=list(records))


def _flat(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The single values of a record, with {"val": {"loss": …}} as val/loss."""
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}/")
        elif not isinstance(value, list):
            yield prefix + name, value


def from_document(document: Any) -> "pd.DataFrame":
    history = document.get("log_history") if isinstance(document, dict) else document
    if history is None and isinstance(document, dict):
        columns = {name: values for name, values in document.items() if isinstance(values, list)}
        if len(set(map(len, columns.values()))) == 1:
            history = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if not (isinstance(history, list) and history and all(isinstance(entry, dict) for entry in history)):
        raise ValueError("this JSON has no log_history, and is neither a list of records nor lists of one length")
    return as_table({place: dict(_flat(entry)) for place, entry in enumerate(history, 1)})


def from_lines(text: str) -> tuple["pd.DataFrame", list[str]]:
    """The table, and a note if the last line is cut short, as it is while a run still writes."""
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    records, notes = {}, []
    for number, line in lines.items():
        try:
            record = json.loads(line.strip().removesuffix(","))
        except json.JSONDecodeError as error:
            if number < max(lines) or line.count("{") == line.count("}") > 0:
                raise ValueError(f"line {number} is not valid JSON ({error.msg}); correct or remove it") from None
            notes.append(f"dropped line {number}, the last, which is not complete JSON")
            continue
        if not isinstance(record, dict):
            raise ValueError(f"line {number} is not a JSON object of names and values; correct or remove it")
        records[number] = dict(_flat(record))
    return as_table(records), notes
