"""The judged claims of one task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from asymptotics.claims.entry import HEADER, Entry, tally
from asymptotics.claims.witnesses.lab import Lab
from numerics.problem.spectra import PowerLaw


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
        return tally(self.entries)

    def write_report(self, folder: str | Path) -> None:
        """Write report.tex, macros.tex and figures/ into `folder`."""
        from asymptotics.claims.report import write_report

        write_report(self.entries, Lab(PowerLaw(self.a, self.b), self.noise_std), Path(folder))

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.entries))

    def _repr_html_(self) -> str:
        rows = [("th", HEADER), *(("td", entry.row) for entry in self.entries)]
        lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) for tag, cells in rows)
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
