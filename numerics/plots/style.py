"""Panels, colours and axes."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from numerics.plots.legends import legend
from numerics.validation import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GUIDE_DASHES = ("--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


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


def ordered_colors(n: int, scale: str = "viridis") -> list[str]:
    """Colours for a family of `n` that has an order, from light to dark along a Matplotlib colour map."""
    from matplotlib import colormaps, colors

    # The lightest part of a map is lost on white paper.
    return [colors.to_hex(color) for color in colormaps[scale](np.linspace(0.8, 0.05, count("n", n)))]


def guide(index: int) -> dict[str, Any]:
    return {"color": "0.25", "linewidth": 1, "linestyle": GUIDE_DASHES[index % len(GUIDE_DASHES)]}


def _plain_ticks(axis: "Axis") -> None:
    """On a short log axis Matplotlib writes 2×10², 3×10², … over one another; write a few plain numbers."""
    from matplotlib import ticker

    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high < 30 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if high > 5 * low else ticker.MaxNLocator(5))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(ticker.NullLocator())


def finish(ax: "Axes", xlabel: str | None, ylabel: str | None, yscale: str = "log") -> "Axes":
    ax.set(xscale="log", yscale=yscale)
    ax.autoscale_view()
    for axis in (ax.xaxis, ax.yaxis):
        _plain_ticks(axis)
    ax.set_xlabel(xlabel or ax.get_xlabel(), fontsize=9)
    ax.set_ylabel(ylabel or ax.get_ylabel(), fontsize=9)
    if ax.get_legend_handles_labels()[0]:
        legend(ax)
    return ax
