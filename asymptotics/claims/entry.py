"""One judged claim, and how it is shown."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from asymptotics.claims.catalogue import CATALOGUE
from asymptotics.claims.listing import EXPONENT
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

    @property
    def labels(self) -> tuple[str, str] | None:
        """The axes of the measured curve, or None if the claim has no curve."""
        if self.witnesses[0].x.size == 0:
            return None
        return ("$x$", "$y$") if self.witnesses[0].method == "user" else CATALOGUE[self.id].axes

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


def tally(entries: Sequence[Entry]) -> str:
    """How many entries have each verdict, in words."""
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(entry.verdict for entry in entries).items())
