"""One judged claim, and how it is shown."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from asymptotics.claims.listing import EXPONENT
from asymptotics.claims.verdicts import Value, doubt
from asymptotics.claims.witnesses.witness import Witness

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEADER = ("claim", "stated", "derived", "measured", "constant", "verdict", "formula", "about")
WITNESS_HEADER = ("claim", "derived", "witness", "measured", "DMFT at its size", "distance", "note")
SOURCES = {
    "paper": "The paper's claims",
    "literature": "Claims from the literature",
    "ours": "Results that the paper leaves out",
    "process": "The laws of your process",
    "user": "Your claims",
}


@dataclass(frozen=True, eq=False)
class Entry:
    """One claim with its values, its witnesses and its verdict. `about` says in plain words what it concerns.

    `constant`, if the claim has one, measures the logarithm of the measured amplitude over the derived one. `source` is
    "paper", "literature", "ours", "process" or "user", and `kind` is "exponent", "yes-or-no" or "value".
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
    _: KW_ONLY
    about: str = ""
    citation: str = ""
    _axes: tuple[str, str] | None = None
    _correction: str = ""
    _caption: str = ""  # the title, with its formulas between backticks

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
        if self.constant and doubt(self.constant):
            ratio += "?"
        first = self.witnesses[0]
        numbers = (shown(self.stated, first.size), shown(self.derived, first.size), reading(first))
        return (self.id, *numbers, ratio, self.verdict, formula, self.about)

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
        if self.verdict != "corrected" or self.reason:
            return self.verdict + (f", as {self.reason}." if self.reason else ".")
        return f"{shown(self.derived)}, not {shown(self.stated)}. {self._correction.replace('`', '')}".strip()

    @property
    def labels(self) -> tuple[str, str] | None:
        """The axes of the measured curve, or None if the claim has no curve."""
        return self._axes if self.witnesses[0].x.size else None

    @property
    def guides(self) -> dict[str, float] | None:
        """The stated and the derived slope by their labels, or None if the claim is not a slope."""
        if self.kind != EXPONENT:
            return None
        values = {"derived": self.derived, "stated": self.stated}
        if self.stated is not None and self.derived is not None and abs(self.stated - self.derived) < 1e-9:
            values = {"stated and derived": self.derived}
        return {f"{name}: {value:.3g}": value for name, value in values.items() if value is not None}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The measured points, under guides of the stated and the derived slope."""
        from asymptotics.claims.figures import points

        if self.labels is None:
            raise ValueError(f"the claim {self.id!r} has no curve to draw")
        return points(self.witnesses[0], self.labels, self.guides, ax)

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
            "about",
            "citation",
        )
        kept = ("method", "measured", "uncertainty", "sizes", "drifting", "dmft_slope", "distance", "note")
        return {name: getattr(self, name) for name in names} | {
            "constant": self.constant and {"ratio": self.ratio, "uncertainty": self.constant.uncertainty},
            "witnesses": [{name: getattr(witness, name) for name in kept} for witness in self.witnesses],
        }

    def __repr__(self) -> str:
        values = ", ".join(f"{name} {cell}" for name, cell in zip(HEADER[1:4], self.row[1:4], strict=True) if cell)
        return f"{self.id}: {self.verdict} ({values})"


def _decimals(size: float) -> int:
    """Three, and more for a quantity that is itself small."""
    return min(9, max(3, 2 - math.floor(math.log10(size)))) if size else 3


def shown(value: Value, size: float = 1.0) -> str:
    if value is None or isinstance(value, bool):
        return {None: "", True: "yes", False: "no"}[value]
    return f"{round(value, _decimals(size)) + 0.0:.{_decimals(size)}f}"


def reading(witness: Witness) -> str:
    """The measurement with its uncertainty, which is rounded up."""
    if witness.measured is None or isinstance(witness.measured, bool):
        return shown(witness.measured)
    last = 10.0 ** -_decimals(witness.size)
    bound = "< " if witness.uncertainty < last else ""
    uncertainty = max(1, math.ceil(witness.uncertainty / last)) * last
    return f"{shown(witness.measured, witness.size)} ± {bound}{shown(uncertainty, witness.size)}"


def tally(entries: Sequence[Entry], skipped: Mapping[str, str]) -> str:
    """How many entries have each verdict, in words."""
    counts = Counter(entry.verdict for entry in entries) + Counter(skipped=len(skipped))
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())


def omissions(skipped: Mapping[str, str]) -> list[str]:
    """One sentence for each reason for which claims were skipped."""
    ids = {reason: [id for id in skipped if skipped[id] == reason] for reason in skipped.values()}
    return [f"Skipped {', '.join(ids[reason])}: {reason}." for reason in ids]


def filled_columns(entries: Sequence[Entry], without: Sequence[str] = ()) -> tuple[list[str], list[list[str]]]:
    """The header and rows of a table of entries, less the columns that are empty."""
    rows = [entry.row for entry in entries]
    kept = [place for place, name in enumerate(HEADER) if name not in without and any(row[place] for row in rows)]
    return [HEADER[place] for place in kept], [[row[place] for place in kept] for row in rows]
