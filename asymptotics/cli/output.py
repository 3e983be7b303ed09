"""What every command prints: a table for people, or strict JSON."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

JSON_FORMAT = 1
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return str(value) if isinstance(value, Path) else value


def to_json(given: Mapping[str, Any], payload: Mapping[str, Any]) -> str:
    """The JSON document of a command: infinity becomes "inf", and a missing number null."""
    return json.dumps(_plain({"format": JSON_FORMAT, "input": given, **payload}), indent=2, allow_nan=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """Print cells as plain text. No cell is cut, so a table that is piped keeps its full width."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    if title:
        print(title)
    console.print(table)
