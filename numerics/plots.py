"""Figures fit for a paper. Each function draws on `ax`, or on a new panel, and returns it.

Labels are Matplotlib text, so mathematics goes between dollar signs. No global style is changed.
"""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from numerics.exponents import local_slopes
from numerics.io.files import replacing, require_file
from numerics.results.curve import Curve
from numerics.validation import count, vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

    from numerics.planning import Plan
    from numerics.simulator.runs import Means

__all__ = ["PALETTE", "frontier", "local_slope", "loss", "panels", "save", "scaling"]

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GUIDE_DASHES = ("--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
# With no date in it, the same figure gives the same bytes.
METADATA: dict[str, dict[str, None]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
LOSSES = ("test", "train", "minibatch")
TIME_LABELS = {"step": "step $s$", "epoch": r"epochs $\mathcal{E}$", "time": "time $u$"}


def panels(n: int = 1) -> tuple["Figure", list["Axes"]]:
    """A figure and a list of its `n` panels, at most three in a row, each as wide as a journal's column."""
    from matplotlib import pyplot

    n = count("n", n)
    rows = math.ceil(n / 3)
    columns = math.ceil(n / rows)
    figure = pyplot.figure(figsize=(3.6 * columns, 2.9 * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(n)]
    for ax in axes:
        ax.set_prop_cycle(color=PALETTE)
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(which="both", labelsize=8)
        ax.grid(color="0.92", linewidth=0.6)
        ax.set_axisbelow(True)
    return figure, axes


def loss(
    curve: "Curve | Means",
    *,
    ensemble: float | Iterable[float] = 1,
    which: str = "test",
    label: str | None = None,
    color: str | None = None,
    dashed: bool = False,
    ax: "Axes | None" = None,
) -> "Axes":
    """A loss against time, for one or several ensemble sizes. Times 0 and inf have no place on the log axis.

    A solver's curve is a line in a band of its error; simulated runs are dots in a band of two standard errors.
    """
    if which not in LOSSES:
        raise ValueError(f"which must be one of {', '.join(LOSSES)}; got {which!r}")
    sizes = vector("ensemble", list(ensemble) if isinstance(ensemble, Iterable) else ensemble, least=1, infinite=True)
    if which == "minibatch" and sizes.tolist() != [1]:
        raise ValueError("the minibatch loss belongs to one member; leave ensemble at 1")
    shown = np.flatnonzero((curve.at > 0) & np.isfinite(curve.at))
    if not shown.size:
        raise ValueError("there is nothing to draw on a log axis; ask for a time between 0 and inf")
    shown = shown[np.argsort(curve.at[shown])]
    errors, widths = (curve.error, 1) if isinstance(curve, Curve) else (curve.stderr, 2)
    style: dict[str, Any] = {"linewidth": 1.4, "linestyle": "--" if dashed else "-"}
    if not isinstance(curve, Curve) or shown.size == 1:
        style.update(marker="o", markersize=2.5, linestyle="--" if dashed else "none")
    ax = ax or panels()[1][0]
    for size in sizes:
        arguments = () if which == "minibatch" else (size,)
        value, error = (getattr(source, which)(*arguments)[shown] for source in (curve, errors))
        value = np.where(value > 0, value, np.nan)
        names = [label] if label else []
        if sizes.size > 1 or (size != 1 and not label):
            names.append(r"$E = \infty$" if math.isinf(size) else f"$E = {size:g}$")
        (line,) = ax.plot(curve.at[shown], value, color=color, label=", ".join(names) or None, **style)
        low, high = np.maximum(value - widths * error, value / 10), value + widths * error
        ax.fill_between(curve.at[shown], low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    # A panel that holds two kinds of loss is labelled with neither.
    ylabel = rf"{which} loss $\mathcal{{L}}$"
    return _finish(ax, TIME_LABELS[curve.unit], ylabel if ax.get_ylabel() in ("", ylabel) else r"loss $\mathcal{L}$")


def scaling(
    x: ArrayLike,
    y: ArrayLike,
    *,
    prediction: ArrayLike | None = None,
    slopes: Mapping[str, float] | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    label: str | None = None,
    limit: float = math.inf,
    ax: "Axes | None" = None,
) -> "Axes":
    """Measured points on log-log axes, with the `prediction` at the same x as a line.

    `slopes` maps labels to exponents. Their guides pass through the point nearest `limit`, which is inf or 0.
    """
    x, y = vector("x", x), vector("y", y)
    predicted = y if prediction is None else vector("prediction", prediction)
    if not x.size == y.size == predicted.size or min(x.min(), y.min()) <= 0:
        raise ValueError("log axes need positive x and y, with one y and one prediction for each x")
    ax = ax or panels()[1][0]
    order = np.argsort(x)
    (dots,) = ax.plot(x, y, "o", markersize=4, markerfacecolor="none", label=label, zorder=3)
    if prediction is not None:
        ax.plot(x[order], predicted[order], color=dots.get_color(), linewidth=1.2, label=None if label else "derived")
    _finish(ax, xlabel, ylabel)
    anchor = order[-1 if limit else 0]
    span = np.geomspace(x.min(), x.max(), 200)
    for index, (name, slope) in enumerate((slopes or {}).items()):
        # A guide stops at the range of the data, so that a wrong slope cannot stretch the axes.
        height = math.log(y[anchor]) + float(slope) * (np.log(span) - math.log(x[anchor]))
        inside = (height > math.log(y.min()) - 0.5) & (height < math.log(y.max()) + 0.5)
        ax.plot(span[inside], np.exp(height[inside]), label=name, **_guide(index))
    return _finish(ax, xlabel, ylabel)


def local_slope(
    x: ArrayLike,
    y: ArrayLike,
    *,
    slopes: Mapping[str, float] | None = None,
    xlabel: str | None = None,
    label: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """d log|y| / d log x between neighbouring points, with a level line for each exponent in `slopes`."""
    at, values = local_slopes(x, y)
    ax = ax or panels()[1][0]
    ax.plot(at, values, "o-", markersize=3, linewidth=1, label=label, zorder=3)
    for index, (name, slope) in enumerate((slopes or {}).items()):
        ax.axhline(float(slope), label=name, **_guide(index))
    # Without a least height, rounding noise on a settled slope would fill the panel.
    low, high = ax.dataLim.intervaly
    ax.update_datalim([(at[0], (low + high) / 2 + shift) for shift in (-0.025, 0.025)])
    return _finish(ax, xlabel, "local slope", yscale="linear")


def frontier(plan: "Plan", ax: "Axes | None" = None) -> "Axes":
    """The lowest loss against compute, with the best ensemble size written wherever it has doubled."""
    ax = ax or panels()[1][0]
    compute, losses = np.array([(point.compute, point.loss) for point in plan.frontier]).T
    (line,) = ax.plot(compute, losses, "o-", markersize=3, linewidth=1.4, label="best plan")
    written = 0.0
    for point in plan.frontier:
        if point.ensemble >= 2 * written:
            written = point.ensemble
            where = (point.compute, point.loss)
            ax.annotate(f"$E = {written:g}$", where, (2, 5), textcoords="offset points", fontsize=7, rotation=45)
    ax.axhline(plan.floor, label="unlimited compute", **_guide(0))
    if plan.enough is not None:
        enough = plan.enough
        ax.plot(enough.compute, enough.loss, "s", color=line.get_color(), fillstyle="none", label="more stops paying")
    ax.margins(0.1)
    return _finish(ax, "compute $C$", r"test loss $\mathcal{L}$")


def save(figure: "Figure | Axes", path: str | Path) -> None:
    """Write a figure, or the one that holds a panel, as .pdf, .svg or .png. The same figure gives the same bytes."""
    from matplotlib import rc_context

    path = Path(path)
    metadata = metadata_for(path)
    whole: Any = figure.figure
    # Journals refuse the Type 3 fonts that Matplotlib embeds by default.
    with replacing(path) as draft, rc_context({"svg.hashsalt": "tauberian", "pdf.fonttype": 42}):
        whole.savefig(draft, dpi=200, metadata=metadata)


def metadata_for(path: Path) -> dict[str, None]:
    """What `save` stores with a figure at `path`, or a ValueError if it cannot write one there."""
    require_file(path)
    if path.suffix.lower() not in METADATA:
        raise ValueError(f"cannot tell the format of {path.name}; end it in .pdf, .svg or .png")
    return METADATA[path.suffix.lower()]


def _guide(index: int) -> dict[str, Any]:
    return {"color": "0.25", "linewidth": 1, "linestyle": GUIDE_DASHES[index % len(GUIDE_DASHES)]}


def _plain_ticks(axis: "Axis") -> None:
    """On a short log axis Matplotlib writes 2×10², 3×10², … over one another; write a few plain numbers."""
    from matplotlib import ticker

    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high < 30 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if high > 5 * low else ticker.MaxNLocator(5))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(ticker.NullLocator())


def _finish(ax: "Axes", xlabel: str | None, ylabel: str | None, yscale: str = "log") -> "Axes":
    ax.set(xscale="log", yscale=yscale)
    ax.autoscale_view()
    for axis in (ax.xaxis, ax.yaxis):
        _plain_ticks(axis)
    ax.set_xlabel(xlabel or ax.get_xlabel(), fontsize=9)
    ax.set_ylabel(ylabel or ax.get_ylabel(), fontsize=9)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize=8)
    return ax
