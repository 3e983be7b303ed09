"""The figures of the report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

import numerics as nm
from asymptotics.claims.witnesses.beyond import scaled_gap
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.witness import Witness
from asymptotics.engine.results.result import Result
from numerics import plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def points(
    witness: Witness, labels: tuple[str, str], guides: dict[str, float] | None, ax: "Axes | None" = None
) -> "Axes":
    """What a witness measured, under lines with the slopes `guides`."""
    xlabel, ylabel = labels
    return plots.scaling(
        witness.x,
        witness.y,
        slopes=guides,
        xlabel=xlabel,
        ylabel=ylabel,
        label=witness.method,
        limit=witness.limit,
        ax=ax,
    )


def evidence(witnesses: Sequence[Witness], labels: tuple[str, str], guides: dict[str, float] | None) -> "Figure":
    """The first witness's points and, if the claim is a slope, every witness's local slopes beside them."""
    figure, axes = plots.panels(1 if guides is None else 2)
    points(witnesses[0], labels, guides, axes[0])
    seen = [witness for witness in witnesses if witness.x.size and guides is not None]
    for witness in seen:
        slopes = guides if witness is seen[-1] else None
        plots.local_slope(witness.x, witness.y, slopes=slopes, xlabel=labels[0], label=witness.method, ax=axes[1])
    return figure


def collapse(lab: Lab, crossover: Result, ax: "Axes | None" = None) -> "Axes":
    """Curves for several P over the crossover function Φ."""
    x = np.geomspace(1e-2, 1e3, 16)
    for size in (1e2, 1e4, min(1e8, lab.largest())):
        gap = scaled_gap(lab, size, x)
        ax = plots.scaling(x[gap > 0], gap[gap > 0], label=rf"$P = 10^{{{np.log10(size):.0f}}}$", ax=ax)
    assert ax is not None
    ax.plot(x, [crossover.estimate({"x": at}) for at in x], "k", linewidth=1, label=r"derived $\Phi$")
    ax.set(
        xlabel="$x = u/r^2$" if lab.twin.order == 1 else rf"$x = u^{{{lab.twin.order:g}}}/r^2$",
        ylabel=r"$(\mathcal{L} - \mathcal{L}_{cross})/(S + \sigma^2)$",
    )
    ax.legend(frameon=False, fontsize=8)
    return ax


def overview(lab: Lab, ax: "Axes | None" = None) -> "Axes":
    """The whole loss curve at the threshold, for several ensemble sizes."""
    size = min(1e3, lab.largest())
    curve = lab.curve(lab.square(size), lab.twin.time(np.geomspace(0.1, 1e6 * lab.onset(size), 120)))
    ax = nm.plots.loss(curve, ensemble=[1, 4, 16, np.inf], ax=ax)
    ax.set_title(f"$N = {size * lab.twin.data_share / lab.twin.width_share:g}$, $P = {size:g}$", fontsize=9)
    return ax
