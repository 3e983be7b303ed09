"""A fit over its runs, and its residuals. Colour shows one size, and the stroke of a curve another."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from numerics.fitting.figures.style import AXIS_NAMES, STROKES, label, legend_above, literal, short
from numerics.fitting.prediction import minima
from numerics.fitting.refits import Refits
from numerics.plots import PALETTE, ordered_colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable

_MOST_CURVES, _MOST_TICKS = 24, 6
_STOP: dict[str, Any] = {"markersize": 5, "markeredgecolor": "black", "markeredgewidth": 0.5, "zorder": 3}


@dataclass(frozen=True)
class View:
    """The `rows` of the points that a panel shows, and the variable that gives them their colour."""

    refits: Refits
    rows: NDArray[np.intp]
    colour: str | None
    epochs: bool
    title: str = ""

    def column(self, symbol: str) -> NDArray[Any]:
        return self.refits.points.variables[symbol][self.rows]

    def varying(self) -> list[str]:
        """The variables that tell this panel's curves apart."""
        points = self.refits.points
        along = (points.axis, "P") if points.fresh else (points.axis,)
        return [
            symbol for symbol in points.variables if symbol not in along and np.unique(self.column(symbol)).size > 1
        ]

    def across(self, variables: Any) -> Any:
        points = self.refits.points
        return variables["s"] * self.refits.per_step("epochs", variables) if self.epochs else variables[points.axis]

    def scale(self) -> "ScalarMappable":
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import LinearSegmentedColormap, LogNorm

        values = self.refits.points.variables[self.colour or "E"]
        return ScalarMappable(
            LogNorm(values.min(), values.max()), LinearSegmentedColormap.from_list("", ordered_colors(9))
        )

    def colours(self) -> Any:
        return self.scale().to_rgba(self.column(self.colour)) if self.colour else [PALETTE[0]] * self.rows.size


def colour_bar(view: View, axes: "list[Axes]") -> None:
    if view.colour is None:
        return
    values = np.unique(view.refits.points.variables[view.colour])
    # Ticks stand at sizes that were run, evenly in the logarithm.
    wanted = np.linspace(np.log(values[0]), np.log(values[-1]), _MOST_TICKS)
    ticks = np.unique(values[np.abs(np.log(values) - wanted[:, None]).argmin(axis=1)])
    bar = axes[0].figure.colorbar(view.scale(), ax=axes, aspect=30, pad=0.02)
    bar.set_ticks(ticks.tolist(), labels=[short(tick) for tick in ticks], fontsize=7)
    bar.set_label(AXIS_NAMES[view.colour], fontsize=9)
    bar.minorticks_off()


def _scatter(view: View, ax: "Axes", heights: Any) -> None:
    points = view.refits.points
    ax.scatter(view.across(points.variables)[view.rows], heights[view.rows], 9, view.colours(), linewidths=0)
    name = "epochs" if view.epochs else AXIS_NAMES.get(points.axis) or literal(points.labels[0])
    ax.set(xscale="log", xlabel=name)


def _curve(view: View, ax: "Axes", rows: NDArray[np.intp], **style: Any) -> bool:
    """Draw the law over the points of one setting. Returns whether its best stop was there to mark."""
    refits, points = view.refits, view.refits.points
    first, last = points.variables[points.axis][rows].min(), points.variables[points.axis][rows].max()
    setting = {symbol: values[rows[0]] for symbol, values in points.variables.items()}
    grid = np.geomspace(first, last, 100)
    along = refits.at_step(setting, grid, holds_data=False) if points.axis == "s" else setting | {points.axis: grid}
    fitted = np.broadcast_to(refits.best(along), grid.shape)
    ax.plot(view.across(along), fitted, linewidth=1, marker="" if first < last else "_", **style)
    if points.axis != "s" or first == last or fitted.min() >= min(fitted[0], fitted[-1]):
        return False
    steps, losses = minima(refits, setting)
    ax.plot(view.across(setting | {"s": steps[0]}), losses[0], "v", color=style["color"], **_STOP)
    return True


def curves(view: View, ax: "Axes") -> None:
    points, varying, colours = view.refits.points, view.varying(), view.colours()
    _scatter(view, ax, points.observed)
    codes = {symbol: np.unique(view.column(symbol), return_inverse=True)[1] for symbol in varying}
    setting = np.unique(np.transpose([0 * view.rows, *codes.values()]), axis=0, return_inverse=True)[1].ravel()
    stroked = next((symbol for symbol in varying if symbol != view.colour and codes[symbol].max() < len(STROKES)), None)
    if view.colour in codes and setting.max() == codes[view.colour].max():
        stroked = None  # the colours tell every curve apart
    sizes, marked = np.bincount(setting), []
    longest = np.argsort(-sizes, kind="stable")[:_MOST_CURVES]
    for chosen in {*longest, *np.flatnonzero(sizes == 1)[: 10 * _MOST_CURVES]}:
        own = np.flatnonzero(setting == chosen)
        stroke = STROKES[codes[stroked][own[0]] if stroked else 0][0]
        marked.append(_curve(view, ax, view.rows[own], color=colours[own[0]], linestyle=stroke))
    if view.title:
        ax.plot([], [], " ", label=view.title)
    if stroked:
        for (stroke, _), value in zip(STROKES, np.unique(view.column(stroked)), strict=False):
            ax.plot([], [], stroke, color="0.3", linewidth=1, label=label(stroked, value))
    if any(marked):
        ax.plot([], [], "v", color="white", label="best stop", **_STOP)
    legend_above(ax)
    ax.set(yscale="log", ylabel=literal(points.labels[1]))


def residuals(view: View, ax: "Axes") -> None:
    points = view.refits.points
    _scatter(view, ax, 100 * (points.observed / view.refits.best(points.variables) - 1))
    ax.axhline(0, color="0.4", linewidth=0.8)
    ax.set_ylabel("observed / fitted − 1 (%)")
