"""A result as a table: aligned text in a terminal, and HTML in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

ROWS_AT_EACH_END = 10

Cell = str | float


@dataclass(frozen=True)
class Sheet:
    """`notes` are printed under the rows."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()

    def cells(self) -> list[Sequence[str]]:
        """The header and the rows as text, without the middle of a long table."""
        rows = self.rows
        if len(rows) > 2 * ROWS_AT_EACH_END + 1:
            rows = [*rows[:ROWS_AT_EACH_END], ["..."] * len(self.header), *rows[-ROWS_AT_EACH_END:]]
        return [self.header, *([_text(cell) for cell in row] for row in rows)]


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:.0f}" if float(cell).is_integer() and abs(cell) < 1e13 else f"{cell:.6g}"


class Tabular:
    """Gives both displays to a class that defines `_sheet`. A dataclass needs `repr=False`."""

    def _sheet(self) -> Sheet:
        raise NotImplementedError

    def __repr__(self) -> str:
        sheet = self._sheet()
        cells = sheet.cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in cells)
        return "\n".join([sheet.title, *lines, *sheet.notes])

    def _repr_html_(self) -> str:
        sheet = self._sheet()
        header, *rows = sheet.cells()
        table = _html_row("th", header) + "".join(_html_row("td", row) for row in rows)
        notes = "".join(f"<p>{escape(note)}</p>" for note in sheet.notes)
        return f"<table><caption>{escape(sheet.title)}</caption>{table}</table>{notes}"


def _html_row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
