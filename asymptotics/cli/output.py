"""What every command prints: a table for people, or strict JSON."""

import json
import math
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

JSON_FORMAT = 1
GAP = 3  # spaces between columns
NO_BREAK = "\N{NO-BREAK SPACE}"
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


def say(text: str, stream: TextIO | None = None) -> None:
    """Print prose. On a terminal its lines break between words, where the terminal itself would cut a number."""
    stream = stream or sys.stdout
    for paragraph in text.split("\n"):
        print(*_wrapped(paragraph, _room(stream)), sep="\n", file=stream)


def print_remarks(notes: Iterable[str], warnings: Iterable[str]) -> None:
    for kind, lines in (("note", notes), ("warning", warnings)):
        for line in lines:
            say(f"{kind}: {line}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """Print cells as plain text, and never cut a word or a number.

    A table that is piped keeps its full width. On a terminal, long cells wrap between words, and the columns that
    still do not fit go on in a further table, beside the first column again.
    """
    if title:
        say(title)
    room = _room(sys.stdout)
    columns = list(zip(header, *rows, strict=True))
    for index, block in enumerate(_blocks(columns, room)):
        if index:
            print()
        widths = _widths(block, room)
        for number, row in enumerate(zip(*block, strict=True)):
            for line in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
                print((" " * GAP).join(map(str.ljust, line, widths)).rstrip())
            if number == 0:
                print("─" * _span(widths))


def _room(stream: TextIO) -> int:
    return shutil.get_terminal_size().columns if stream.isatty() else sys.maxsize


def _wrapped(text: str, width: int) -> list[str]:
    """At least one line. A value stays with its uncertainty."""
    if len(text) <= width:
        return [text]
    joined = text.replace(" ± ", f"{NO_BREAK}±{NO_BREAK}")
    lines = textwrap.wrap(joined, width, break_long_words=False, break_on_hyphens=False)
    return [line.replace(NO_BREAK, " ") for line in lines] or [""]


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def _narrowest(column: Sequence[str]) -> int:
    return max(len(word) for cell in column for word in _wrapped(cell, 1))


def _blocks(columns: Sequence[Sequence[str]], room: int) -> list[list[Sequence[str]]]:
    """Groups of columns that can each be made to fit."""
    first, *others = columns
    blocks = [[first]]
    for column in others:
        if len(blocks[-1]) > 1 and _span([_narrowest(held) for held in (*blocks[-1], column)]) > room:
            blocks.append([first])
        blocks[-1].append(column)
    return blocks


def _widths(columns: Sequence[Sequence[str]], room: int) -> list[int]:
    """Narrow the column with the most to spare, until they fit or none can give."""
    widths = [max(map(len, column)) for column in columns]
    least = [_narrowest(column) for column in columns]
    while _span(widths) > room and widths != least:
        widths[max(range(len(widths)), key=lambda index: widths[index] - least[index])] -= 1
    return widths
