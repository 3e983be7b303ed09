"""The judged claims, and how they are shown."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asymptotics.claims.catalogue import CATALOGUE, EXPONENT
from asymptotics.claims.verdicts import Value, doubt
from asymptotics.claims.witnesses.witness import Witness

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEADER = ("claim", "stated", "derived", "measured", "constant", "verdict", "formula")
WITNESS_HEADER = ("claim", "derived", "witness", "measured", "DMFT at its size", "distance", "note")
SOURCES = {"paper": "The paper's claims", "ours": "Results that the paper leaves out", "user": "Your claims"}


@dataclass(frozen=True, eq=False)
class Entry:
    """`constant`, if the claim has one, measures the logarithm of the measured amplitude over the derived one.

    `source` is "paper", "ours" or "user", and `kind` is "exponent", "yes-or-no" or "value".
    """

    id: str
    title: str
    source: str
    kind: str
    stated: Value
    derived: Value
    formula: str | None
    witnesses: tuple[Witness, ...]
    constant: Witness | None
    verdict: str
    reason: str

    @property
    def measured(self) -> Value:
        return self.witnesses[0].measured

    @property
    def uncertainty(self) -> float:
        return self.witnesses[0].uncertainty

    @property
    def ratio(self) -> float | None:
        """The measured amplitude over the derived one."""
        return None if self.constant is None or self.constant.measured is None else math.exp(self.constant.measured)

    @property
    def row(self) -> tuple[str, ...]:
        formula = (self.formula or "").replace("**", "^") if self.kind == EXPONENT else ""
        ratio = "" if self.ratio is None else f"{self.ratio:.3f}"
        return (
            self.id,
            shown(self.stated),
            shown(self.derived),
            reading(self.witnesses[0]),
            ratio,
            self.verdict,
            formula,
        )

    @property
    def witness_rows(self) -> list[tuple[str, ...]]:
        return [
            (
                *(self.id, shown(self.derived), witness.method, reading(witness), shown(witness.dmft_slope)),
                "" if witness.distance is None else f"{witness.distance:.1%}",
                "" if witness.dmft_slope is not None else doubt(witness),
            )
            for witness in self.witnesses[1:]
        ]

    @property
    def finding(self) -> str:
        """The verdict in a sentence."""
        if self.verdict != "corrected" or self.source != "paper":
            return self.verdict + (f", as {self.reason}." if self.reason else ".")
        return f"{shown(self.derived)}, not {shown(self.stated)}. {CATALOGUE[self.id].correction.replace('`', '')}"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The measured points, under guides of the stated and the derived slope."""
        from asymptotics.claims.figures import points

        return points(self, ax)

    def to_dict(self) -> dict[str, Any]:
        names = (
            "id",
            "title",
            "source",
            "kind",
            "stated",
            "derived",
            "measured",
            "formula",
            "uncertainty",
            "verdict",
            "reason",
        )
        kept = ("method", "measured", "uncertainty", "sizes", "drifting", "dmft_slope", "distance", "note")
        return {name: getattr(self, name) for name in names} | {
            "constant": self.constant and {"ratio": self.ratio, "uncertainty": self.constant.uncertainty},
            "witnesses": [{name: getattr(witness, name) for name in kept} for witness in self.witnesses],
        }

    def __repr__(self) -> str:
        values = ", ".join(f"{name} {cell}" for name, cell in zip(HEADER[1:4], self.row[1:4], strict=True) if cell)
        return f"{self.id}: {self.verdict} ({values})"


def shown(value: Value) -> str:
    if value is None or isinstance(value, bool):
        return {None: "", True: "yes", False: "no"}[value]
    return f"{round(value, 3) + 0.0:.3f}"


def reading(witness: Witness) -> str:
    if witness.measured is None or isinstance(witness.measured, bool):
        return shown(witness.measured)
    return f"{shown(witness.measured)} ± {math.ceil(1000 * witness.uncertainty) / 1000:.3f}"


@dataclass(frozen=True, eq=False)
class Ledger:
    """The entries in order. `ledger["stop-E"]` gives one by its id."""

    a: float
    b: float
    noise_std: float
    entries: Sequence[Entry]

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, id: str) -> Entry:
        return {entry.id: entry for entry in self.entries}[id]

    @property
    def passed(self) -> bool:
        """No claim failed, and none of the user's was refuted."""
        return not any(entry.verdict in ("failed", "refuted") for entry in self.entries)

    @property
    def summary(self) -> str:
        return ", ".join(f"{count} {verdict}" for verdict, count in Counter(entry.verdict for entry in self).items())

    def write_report(self, folder: str | Path) -> None:
        """Write report.tex, macros.tex and figures/ into `folder`."""
        from asymptotics.claims.report import write_report

        write_report(self, Path(folder))

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.entries))

    def _repr_html_(self) -> str:
        rows = [("th", HEADER), *(("td", entry.row) for entry in self.entries)]
        lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) for tag, cells in rows)
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
