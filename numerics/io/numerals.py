"""Numbers as people write them in a table: decimal commas, thousands marks, and the words for a missing value."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

MISSING = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null")
NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*(e[-+−]?\d+)?", re.IGNORECASE)


def not_a_number(cell: object) -> str:
    """Why a cell was left as text, and what to do about it."""
    if NUMBER.fullmatch(str(cell)):
        return f"{cell!r} could have a decimal mark or a thousands mark; write numbers like 1234.5"
    return f"{cell!r} is not a number; correct it or leave the cell empty"


def is_word(cell: str) -> bool:
    """Whether a cell is text however numbers are written, so that its column holds no numbers."""
    return cell.lower().lstrip("+-") not in (*MISSING, "inf", "infinity") and bool(re.search(r"[^\W\deE_]", cell))


def stripped(cells: "pd.Series") -> "pd.Series":
    """Text without the spaces around it, and NaN for each word that means a missing value."""
    spellings = {cell: cell.strip() for cell in cells.dropna().unique()}
    return cells.map({cell: text for cell, text in spellings.items() if text.lower() not in MISSING}).astype(object)


def _decimal_marks(cells: "pd.Series") -> set[str]:
    """The marks that some cell uses in a way that shows which one is the decimal mark."""
    marks = set()
    for mark, other in (".,", ",."):
        holding = cells[cells.str.contains(mark, regex=False)]
        grouped = holding.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+")
        if holding[~grouped].str.fullmatch(rf"[-+]?[\d\{other}]*\{mark}\d+([eE][-+]?\d+)?").any():
            marks.add(mark)
    return marks


def with_numbers(table: "pd.DataFrame") -> "pd.DataFrame":
    """A table of text and NaN, with floats in each column whose cells are all numbers that can be read one way."""
    import pandas as pd

    cleaned = {
        name: table[name].dropna().str.replace("−", "-").str.replace(r"(?<=\d)[\s'’_](?=\d{3}(?!\d))", "", regex=True)
        for name in table
    }
    own_marks = {name: _decimal_marks(cells) for name, cells in cleaned.items()}
    table_marks = set().union(*own_marks.values())
    for name, cells in cleaned.items():
        marks = own_marks[name] or table_marks
        if not marks:
            marks = {","} if cells.str.fullmatch(r"\d{1,3}(\.\d{3}){2,}").any() else {"."}
            if cells.str.contains(",").any() and not cells.str.contains(r",\d{3},").any():
                continue
        if len(marks) == 1:
            (mark,) = marks
            other = "," if mark == "." else "."
            grouped = cells.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(\{other}\d{{3}})+(\{mark}\d*)?")
            cells = cells.mask(grouped, cells.str.replace(other, "", regex=False)).str.replace(mark, ".", regex=False)
        if pd.to_numeric(cells, errors="coerce").notna().all():
            table[name] = cells.astype(float).reindex(table.index)
    return table
