"""Reading a delimited table as people save it: any usual separator, a title, units, empty rows, decimal commas.

The first rows show where the header is and how the cells are split. pandas parses the rest.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerics.io.numerals import MISSING, NUMBER, is_word, stripped, with_numbers

if TYPE_CHECKING:
    import pandas as pd

MOST_BYTES = 100_000_000
_SAMPLE_ROWS = 200
_SEPARATORS = ("\t", ";", "|", ",", " ")
_REMARKS = ("# ", "#")
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "avg", "mean", "median")
_UNIT = re.compile(r"\[.*\]|\(.*\)|[#%]|counts?|units?|steps?|tokens?|epochs?|nats?|bits?|(nats|bits)/\w+|m?s|min|h")

Row = tuple[int, list[str]]  # a line number and its cells


class NoNumbers(ValueError):
    """The file has no row with a number in it, so it may be no table at all."""


def read_text(path: str | Path) -> str:
    """The contents of a UTF-8 file of at most MOST_BYTES."""
    path = Path(path)
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is larger than {MOST_BYTES // 10**6} MB; keep only the rows and columns you need")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from None


def read_table(path: str | Path) -> "pd.DataFrame":
    """Read a table. Its index holds the line numbers; without a header its columns are named 0, 1, ….

    A column of numbers comes back as floats, with NaN in its empty cells. Any other column stays text, and so does one
    whose commas could mark either decimals or thousands: `not_a_number` words the complaint about such a cell.
    `attrs["notes"]` names the rows that were dropped.
    """
    import pandas as pd

    lines = read_text(path).split("\n")
    try:
        separator = _separator(lines)
        header, units, sample = _header_and_body(_sample(lines, separator))
        if not sample:
            raise NoNumbers(f"{path} has no rows of numbers")
        headings = [header, *units] if header else []
        start = headings[-1][0] if headings else sample[0][0] - 1
        body, notes = _without_asides(lines, start, separator, headings)
        table = _parse(body, separator, [cells for line, cells in sample if body[line - start - 1]])
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{path} is not a table ({str(error).strip()}); check its quotes") from None
    table = table.set_axis(table.index + start + 1).dropna(how="all")
    width = len((header or sample[0])[1])
    if (overlong := table.iloc[:, width:].notna().any(axis=1)).any():
        raise ValueError(
            f"{path}, line {overlong.idxmax()}: more than {width} cells; quote any cell that holds the separator"
        )
    titles = header[1] if header else [""] * width
    table = table.reindex(columns=range(width))
    table = table[[place for place in table if titles[place] or table[place].notna().any()]]
    names = [titles[place] or f"column {place + 1}" for place in table] if header else range(table.shape[1])
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"{path} has two columns named {repeated[0]!r}; rename one")
    table = table.set_axis(names, axis=1)
    table.attrs["notes"] = notes
    return table


def _without_asides(lines: list[str], start: int, separator: str, headings: list[Row]) -> tuple[list[str], list[str]]:
    """The lines from `start` on, with remarks, repeated headings and last rows of totals emptied; and notes on them."""
    body = lines[start:]
    repeats = {lines[line - 1].strip() for line, _ in headings}
    asides = [at for at, line in enumerate(map(str.strip, body)) if line in repeats or line[:2] in _REMARKS]
    for at in asides:
        body[at] = ""
    notes = [f"dropped {len(asides)} remarks or repeated headers, from line {start + at + 1}" for at in asides[:1]]
    backwards = ((at, _cells(body[at], separator)) for at in reversed(range(len(body))))
    labels = ((at, next(filter(None, cells))) for at, cells in backwards if any(cells))
    for (at, label), (_, above) in pairwise(labels):
        # Several rows of one name are a run, whatever it is called.
        if label.lower().rstrip(":") not in _SUMMARIES or label == above:
            break
        body[at] = ""
        notes.append(f"dropped line {start + at + 1}, named {label!r}, as a summary; rename it to keep it")
    return body, notes


def _parse(body: list[str], separator: str, sample: list[list[str]]) -> "pd.DataFrame":
    """One row for each line. Numbers that the `sample` shows to be written plainly are left to pandas."""
    import pandas as pd

    # pandas must be told of the longest row, which may end in empty cells.
    counts = map(len, map(str.split, body)) if separator == " " else map(str.count, body, repeat(separator))
    width = max([max(counts) + 1, *map(len, sample)])
    if width * len(body) > MOST_BYTES:
        raise ValueError(f"{len(body)} rows of up to {width} cells are too many; keep only the columns you need")

    def read(types: Any) -> "pd.DataFrame":
        table = pd.read_csv(
            io.StringIO("\n".join(body)),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=types,
            na_values=[spelled for word in MISSING for spelled in (word, word.upper(), word.title(), "NaN")],
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
        for place in table.select_dtypes(exclude="number"):
            table[place] = stripped(table[place])
        return table

    words = {place for cells in sample for place, cell in enumerate(cells) if is_word(cell)}
    with suppress(ValueError):
        return read({place: object if place in words else float for place in range(width)})
    return with_numbers(read(object))


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    lines = (line.replace("\t", " ").strip() if separator == " " else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def _cells(line: str, separator: str) -> list[str]:
    return next(_rows([line], separator))[1]


def _sample(lines: list[str], separator: str) -> list[Row]:
    """The first rows that are not empty. A remark that starts with '# ' counts only above the numbers, as a header."""
    rows: list[Row] = []
    in_numbers = False
    for line, cells in _rows(lines, separator):
        if cells and (cells[0].startswith("# ") or (cells[0] == "#" and separator == " ")):
            cells = cells[1:] if cells[0] == "#" else [cells[0][1:].strip(), *cells[1:]]
            if in_numbers or _numbers_in(cells):
                continue
        if any(cells):
            in_numbers = in_numbers or _numbers_in(cells) > 0
            rows.append((line, cells))
        if len(rows) == _SAMPLE_ROWS:
            break
    return rows


def _numbers_in(cells: list[str]) -> int:
    return sum(NUMBER.fullmatch(cell) is not None for cell in cells)


def _separator(lines: list[str]) -> str:
    """The first separator that splits at least half of the rows and leaves a number in one of them."""
    for separator in _SEPARATORS:
        rows = [cells for _, cells in _sample(lines, separator)]
        split = [cells for cells in rows if len(cells) > 1]
        if 2 * len(split) >= len(rows) and any(map(_numbers_in, split)):
            decimals = separator == "," and all(re.fullmatch(r"-?\d+,\d+([eE].\d+)?", ",".join(row)) for row in split)
            # One name above "0,25" heads one column of decimals.
            if not (decimals and len(rows[0]) == 1):
                return separator
    return "\t"


def _header_and_body(rows: list[Row]) -> tuple[Row | None, list[Row], list[Row]]:
    """The header, the rows of units and the rest.

    The header is the fullest row of words above the numbers; titles and notes fill fewer cells.
    """
    sample = [cells for _, cells in rows]
    numeric = [cells for cells in sample if _numbers_in(cells)]
    if not numeric:
        return None, [], []
    filled = [sum(map(bool, cells)) for cells in sample]
    usual = Counter(sum(map(bool, cells)) for cells in numeric).most_common(1)[0][0]
    first = next(place for place, cells in enumerate(sample) if _numbers_in(cells) and filled[place] >= usual)
    above = [place for place in range(first) if not _numbers_in(sample[place]) and 2 * filled[place] > usual]
    if not above:
        return None, [], rows[first:]
    # Names such as "step" are units too, so units count as such only under a row as full as the rows of numbers.
    units = [at for at in range(1, first) if at - 1 in above and filled[at - 1] >= usual and _are_units(sample[at])]
    place = max(set(above) - set(units), key=lambda at: (len(sample[at]) == len(sample[first]), filled[at], at))
    units = [at for at in units if at > place]
    return rows[place], [rows[at] for at in units], rows[max([place, *units]) + 1 :]


def _are_units(cells: list[str]) -> bool:
    return all(cell in MISSING or _UNIT.fullmatch(cell) for cell in map(str.lower, cells))
