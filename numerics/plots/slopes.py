"""Power laws, and their slopes on log-log axes."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from numerics.exponents import local_slopes
from numerics.plots.style import finish, guide, panels
from numerics.validation import vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    finish(ax, xlabel, ylabel)
    anchor = order[-1 if limit else 0]
    span = np.geomspace(x.min(), x.max(), 200)
    for index, (name, slope) in enumerate((slopes or {}).items()):
        # A guide stops at the range of the data, so that a wrong slope cannot stretch the axes.
        height = math.log(y[anchor]) + float(slope) * (np.log(span) - math.log(x[anchor]))
        inside = (height > math.log(y.min()) - 0.5) & (height < math.log(y.max()) + 0.5)
        ax.plot(span[inside], np.exp(height[inside]), label=name, **guide(index))
    return finish(ax, xlabel, ylabel)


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
        ax.axhline(float(slope), label=name, **guide(index))
    # Without a least height, rounding noise on a settled slope would fill the panel.
    low, high = ax.dataLim.intervaly
    ax.update_datalim([(at[0], (low + high) / 2 + shift) for shift in (-0.025, 0.025)])
    return finish(ax, xlabel, "local slope", yscale="linear")
