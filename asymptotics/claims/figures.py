"""The figures of the report."""

from typing import TYPE_CHECKING

import numpy as np

import numerics as nm
from asymptotics.claims.catalogue import CATALOGUE, EXPONENT
from asymptotics.claims.witnesses.beyond import scaled_gap
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.engine.results.result import Result
from numerics import plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from asymptotics.claims.ledger import Entry


def _guides(entry: "Entry") -> dict[str, float]:
    values = {"derived": entry.derived, "stated": entry.stated}
    if entry.stated is not None and entry.derived is not None and abs(entry.stated - entry.derived) < 1e-9:
        values = {"stated and derived": entry.derived}
    return {f"{name}: {value:.3g}": value for name, value in values.items() if value is not None}


def _labels(entry: "Entry") -> tuple[str, str]:
    listed = None if entry.witnesses[0].method == "user" else CATALOGUE[entry.id]
    return listed.axes if listed and listed.axes else ("$x$", "$y$")


def drawable(entry: "Entry") -> bool:
    return entry.witnesses[0].x.size > 0 and (entry.witnesses[0].method == "user" or bool(CATALOGUE[entry.id].axes))


def points(entry: "Entry", ax: "Axes | None" = None) -> "Axes":
    """What the first witness measured, under the stated and the derived slope."""
    if not drawable(entry):
        raise ValueError(f"the claim {entry.id!r} has no curve to draw")
    first, (xlabel, ylabel) = entry.witnesses[0], _labels(entry)
    guides = _guides(entry) if entry.kind == EXPONENT else None
    return plots.scaling(
        first.x, first.y, slopes=guides, xlabel=xlabel, ylabel=ylabel, label=first.method, limit=first.limit, ax=ax
    )


def evidence(entry: "Entry") -> "Figure":
    """The points, and beside them every witness's local slopes."""
    figure, axes = plots.panels(2 if entry.kind == EXPONENT else 1)
    points(entry, axes[0])
    seen = [witness for witness in entry.witnesses if witness.x.size and entry.kind == EXPONENT]
    for witness in seen:
        guides = _guides(entry) if witness is seen[-1] else None
        plots.local_slope(
            witness.x, witness.y, slopes=guides, xlabel=_labels(entry)[0], label=witness.method, ax=axes[1]
        )
    return figure


def collapse(lab: Lab, crossover: Result, ax: "Axes | None" = None) -> "Axes":
    """Curves for several P over the crossover function Φ."""
    x = np.geomspace(1e-2, 1e3, 16)
    for size in (1e2, 1e4, min(1e8, lab.largest())):
        gap = scaled_gap(lab, size, x)
        ax = plots.scaling(x[gap > 0], gap[gap > 0], label=rf"$P = 10^{{{np.log10(size):.0f}}}$", ax=ax)
    assert ax is not None
    ax.plot(x, [crossover.estimate({"x": at}) for at in x], "k", linewidth=1, label=r"derived $\Phi$")
    ax.set(xlabel="$x = u/r^2$", ylabel=r"$(\mathcal{L} - \mathcal{L}_{cross})/(S + \sigma^2)$")
    ax.legend(frameon=False, fontsize=8)
    return ax


def overview(lab: Lab, ax: "Axes | None" = None) -> "Axes":
    """The whole loss curve at N = P, for several ensemble sizes."""
    size = min(1e3, lab.largest())
    curve = lab.curve(lab.square(size), np.geomspace(0.1, 1e6 * lab.onset(size), 120))
    ax = nm.plots.loss(curve, ensemble=[1, 4, 16, np.inf], ax=ax)
    ax.set_title(f"$N = P = {size:g}$", fontsize=9)
    return ax
