"""Logs printed as names and numbers, such as nanoGPT's "step 100: train loss 2.9, val loss 3.0"."""

import re
import unicodedata
from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING

from numerics.fitting.logs.columns import HELD_OUT, clock_role, plain
from numerics.fitting.logs.records import as_table
from numerics.io.numerals import stripped, with_numbers

if TYPE_CHECKING:
    import pandas as pd

_MOST_NAMES = 200
_COUNT = re.compile(
    r"(?:steps?|it|iters?|iterations?|iter_num|updates?|epochs?|tokens|seen)['\"]?[^\S\n]*[:=#\[ \t\xa0][^\w\n]*\d",
    re.I,
)
_DECORATION = re.compile(r"\x1b\[[\d;]*[A-Za-z]|\b(?:tensor|Array|np\.float\d+)\(|['\"](?!\d{3}\b)")
_VALUE = re.compile(
    r"""(?<![\w.])
    ( [-+]? (?: \d{1,3} (?:[ '’_]\d{3})+ (?![\d/:-]) | \d+ | (?=\.\d) ) (?:[.,]\d+)* (?:e[-+]?\d+)? (?:[kmbt]\b)?
    | [-+]? (?:nan|inf)\b )
    (?: \s*/\s*\d[\d,]* | [a-zµ%/]+ )?     # a total, as in 100/5000, or a unit""",
    re.IGNORECASE | re.VERBOSE,
)
_LABEL = re.compile(  # run=small, or "run: small" before a separator
    r"\b(?P<name>[a-z]\w*)(?:=|:\s*(?=[\w.+/-]+\s*(?:[,|;}]|$)))(?!nan|inf)(?P<word>[a-z][\w.+/-]*)", re.IGNORECASE
)
_BREAK = re.compile(r"[|,;\[\](){}<>]|\s-+\s|\.\s")
_LEVEL = re.compile(r"^.*\b(?:INFO|DEBUG|WARNING)\b(?::[\w.]+:)?")
_LEAD_IN = re.compile(r"^.*\b(?:at|after|on|end of|finished|completed)\s+(?=(?:global.)?(?:step|iter|epoch))", re.I)


def is_printed(text: str) -> bool:
    """Whether a count of steps follows its name on at least two lines."""
    return len(list(islice(_COUNT.finditer(text), 2))) == 2


def _name(words: str) -> str:
    """The name that ends the text before a number."""
    last = _BREAK.split(_LEVEL.sub("", words).rstrip(" \t:=#[("))[-1]
    name = " ".join(re.findall(r"[^\W\d][\w/.-]*", _LEAD_IN.sub("", last))).lower()
    # In "eval step 100" the first word marks the line, and is no part of the name.
    marker, _, rest = name.partition(" ")
    return rest if (HELD_OUT.search(marker) or marker in ("train", "training")) and clock_role(rest) else name


def _record(line: str) -> dict[str, str]:
    record = {found["name"].lower(): found["word"] for found in _LABEL.finditer(line)}
    *pieces, _ = _VALUE.split(_LABEL.sub("|", line))
    for words, value in zip(pieces[::2], pieces[1::2], strict=True):
        if name := _name(words):
            record[f"{name} again" if name in record else name] = value
    # A line such as "[eval] step 100: loss 2.5" says only once which loss it holds.
    if "loss" in record and not any(HELD_OUT.search(plain(name)) for name in record):
        marks = [word for word in plain(line[: line.lower().find("loss")]).split("_") if HELD_OUT.search(word)]
        if marks:
            record[f"{marks[0]} loss"] = record.pop("loss")
    return record


def from_printed(text: str) -> tuple["pd.DataFrame", list[str]]:
    """A row for each line that has a name which recurs, and a note if some of them take their step from above."""
    text = _DECORATION.sub("", unicodedata.normalize("NFKC", text).replace("−", "-"))
    records = {number: _record(line) for number, line in enumerate(text.split("\n"), 1)}
    counts = Counter(name for record in records.values() for name in record)
    recurring = {name for name, count in counts.most_common(_MOST_NAMES) if count > 1}
    clocks = set(filter(clock_role, recurring))
    rows, latest, borrowed = {}, {}, []
    for number, record in records.items():
        if not (record := {name: value for name, value in record.items() if name in recurring}):
            continue
        if own := {name: value for name, value in record.items() if name in clocks}:
            latest = own
        elif latest and any("loss" in name for name in record):
            borrowed.append(number)
        rows[number] = latest | record
    notes = [f"{len(borrowed)} lines, from line {first}, take the count printed above them" for first in borrowed[:1]]
    return with_numbers(as_table(rows).apply(stripped)), notes
