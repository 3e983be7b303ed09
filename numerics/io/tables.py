"""Reading a delimited table as people save it: any usual separator, a title, units, empty rows, decimal commas."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from numerics.io.numerals import MISSING, NUMBER, with_numbers

if TYPE_CHECKING:
    import pandas as pd

MOST_BYTES = 100_000_000
_SAMPLE_ROWS = 200
_SEPARATORS = ("\t", ";", "|", ",", " ")
_UNIT = re.compile(r"\[.*\]|\(.*\)|[#%]|counts?|units?|steps?|tokens?|epochs?|nats?|bits?|(nats|bits)/\w+|m?s|min|h")

Row = tuple[int, list[str]]  # a line number and its cells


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
    """
    import pandas as pd

    text = read_text(path)
    try:
        rows = _split(text, _separator(text))
    except csv.Error as error:
        raise ValueError(f"{path} is not a table ({error}); check its quotes") from None
    header, body = _header_and_body(rows)
    if not body:
        raise ValueError(f"{path} has no rows of numbers")
    if len(body) > 1 and _is_summary(body[-1][1]) and not _is_summary(body[-2][1]):
        body.pop()
    width = len(header) if header else len(body[0][1])
    for line, cells in body:
        if any(cells[width:]):
            raise ValueError(f"{path}, line {line}: more than {width} cells; quote any cell that holds the separator")
    padded = [(cells + [""] * width)[:width] for _, cells in body]
    table = pd.DataFrame(padded, index=[line for line, _ in body], dtype=object)
    table = table[[place for place in table if (header and header[place]) or table[place].any()]]
    names = [header[place] or f"column {place + 1}" for place in table] if header else range(table.shape[1])
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"{path} has two columns named {repeated[0]!r}; rename one")
    return with_numbers(table.set_axis(names, axis=1))


def _split(text: str, separator: str, most: int | None = None) -> list[Row]:
    """The rows that are not empty. A remark that starts with '# ' counts only above the numbers, as a header may."""
    lines = (line.replace("\t", " ").strip() if separator == " " else line for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)
    rows: list[Row] = []
    in_numbers = False
    for raw in islice(reader, most):
        cells = [cell.strip() for cell in raw]
        if cells and (cells[0].startswith("# ") or (cells[0] == "#" and separator == " ")):
            cells = cells[1:] if cells[0] == "#" else [cells[0][1:].strip(), *cells[1:]]
            if in_numbers or _numbers_in(cells):
                continue
        if any(cells):
            in_numbers = in_numbers or _numbers_in(cells) > 0
            rows.append((reader.line_num, cells))
    return rows


def _numbers_in(cells: list[str]) -> int:
    return sum(NUMBER.fullmatch(cell) is not None for cell in cells)


def _is_summary(cells: list[str]) -> bool:
    """Whether this is the row of totals that a spreadsheet puts last."""
    return next(filter(None, cells)).lower().rstrip(":") in ("total", "totals", "grand total", "sum", "average")


def _separator(text: str) -> str:
    """The first separator that splits at least half of the rows and leaves a number in one of them."""
    for separator in _SEPARATORS:
        rows = [cells for _, cells in _split(text, separator, _SAMPLE_ROWS)]
        split = [cells for cells in rows if len(cells) > 1]
        if 2 * len(split) >= len(rows) and any(map(_numbers_in, split)):
            decimals = separator == "," and all(re.fullmatch(r"-?\d+,\d+([eE].\d+)?", ",".join(row)) for row in split)
            # One name above "0,25" heads one column of decimals.
            if not (decimals and len(rows[0]) == 1):
                return separator
    return "\t"


def _header_and_body(rows: list[Row]) -> tuple[list[str] | None, list[Row]]:
    """The header is the fullest row of words above the numbers; titles and notes fill fewer cells."""
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    numeric = [cells for cells in sample if _numbers_in(cells)]
    if not numeric:
        return None, []
    filled = [sum(map(bool, cells)) for cells in sample]
    usual = Counter(sum(map(bool, cells)) for cells in numeric).most_common(1)[0][0]
    first = next(place for place, cells in enumerate(sample) if _numbers_in(cells) and filled[place] >= usual)
    above = [place for place in range(first) if not _numbers_in(sample[place]) and 2 * filled[place] > usual]
    if not above:
        return None, rows[first:]
    # Names such as "step" are units too, so units count as such only under a row as full as the rows of numbers.
    units = [at for at in range(1, first) if at - 1 in above and filled[at - 1] >= usual and _are_units(sample[at])]
    place = max(set(above) - set(units), key=lambda at: (len(sample[at]) == len(sample[first]), filled[at], at))
    skipped = [sample[place], *(sample[at] for at in units)]
    return sample[place], [row for row in rows[place + 1 :] if row[1] not in skipped]


def _are_units(cells: list[str]) -> bool:
    return all(cell in MISSING or _UNIT.fullmatch(cell) for cell in map(str.lower, cells))
