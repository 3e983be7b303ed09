"""The judged claims of one task."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from asymptotics.claims.entry import Entry, filled_columns, omissions, tally
from asymptotics.claims.subject import Subject
from asymptotics.theory.process import gradient_flow


@dataclass(frozen=True, eq=False)
class Ledger:
    """The entries in order. `ledger["stop-E"]` gives one by its id.

    `skipped` has each claim that could not be derived, with the reason, and `notes` what to know of the measurements.
    """

    a: float
    b: float
    noise_std: float
    entries: Sequence[Entry]
    skipped: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    _subject: Subject | None = None

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, id: str) -> Entry:
        if id in self.skipped:
            raise KeyError(f"{id} was skipped: {self.skipped[id]}")
        return {entry.id: entry for entry in self.entries}[id]

    @property
    def passed(self) -> bool:
        """No claim failed, and none of the user's was refuted."""
        return not any(entry.verdict in ("failed", "refuted") for entry in self.entries)

    @property
    def summary(self) -> str:
        """How many claims have each verdict, in words."""
        return tally(self.entries, self.skipped)

    def write_report(self, folder: str | Path) -> None:
        """Write report.tex, macros.tex and figures/ into `folder`."""
        from asymptotics.claims.report import write_report

        subject = self._subject or Subject(gradient_flow(), self.a, self.b, self.noise_std)
        write_report(self.entries, self.skipped, self.notes, subject, Path(folder))

    def __repr__(self) -> str:
        lines = (f"{entry!r}: {entry.about}" if entry.about else repr(entry) for entry in self.entries)
        return "\n".join([*lines, *omissions(self.skipped), *self.notes])

    def _repr_html_(self) -> str:
        header, rows = filled_columns(self.entries)
        cells = [("th", header), *(("td", row) for row in rows)]
        lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in cells)
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in (*omissions(self.skipped), *self.notes))
        return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>" + remarks
