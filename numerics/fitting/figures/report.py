"""Which panels a fit has, and which runs each of them shows."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from numerics.fitting.figures import ensembles
from numerics.fitting.figures.curves import View, colour_bar, curves, residuals
from numerics.fitting.figures.style import label, short
from numerics.fitting.points import COLUMN_OF
from numerics.fitting.refits import Refits
from numerics.plots import panels, save

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OF_RUNS = {"curves": curves, "residuals": residuals}
_OF_ENSEMBLES = {"members": ensembles.members, "prefactor": ensembles.prefactor}
_MOST_PANELS, _CROWDED = 5, 12


def _kinds(refits: Refits) -> list[str]:
    if not refits.law.has_free_floor:
        return [*_OF_RUNS]
    return [*_OF_RUNS, "members", *(["prefactor"] if refits.points.varies("s") else [])]


def _view(refits: Refits, epochs: bool, setting: Mapping[str, Any]) -> View:
    """The runs at a setting, coloured by the first of N, P and E to have three values, or else two."""
    points, wanted = refits.points, refits.variables(setting)
    if epochs:
        refits.per_step("epochs", wanted)  # refuses runs whose epochs are not known
    keep = np.ones(points.observed.size, bool)
    titles = []
    for symbol, values in points.variables.items():
        if COLUMN_OF[symbol] in setting:
            keep &= values == wanted[symbol] if symbol == "strategy" else np.isclose(values, wanted[symbol], rtol=0.01)
            titles.append(label(symbol, wanted[symbol]))
    if not keep.any():
        raise ValueError(f"no run is at {setting}; plot a setting that was run, or use predict")
    view = View(refits, np.flatnonzero(keep), None, epochs, ", ".join(titles))
    sizes = [symbol for symbol in view.varying() if symbol != "strategy"]
    return replace(view, colour=min(sizes, key=lambda symbol: np.unique(view.column(symbol)).size < 3, default=None))


def _side_by_side(view: View) -> list[View]:
    """A crowded panel split by a second size: a panel for each of its commonest values, and one for the rest."""
    points = view.refits.points
    others = [symbol for symbol in view.varying() if symbol != view.colour]
    if view.refits.law.has_free_floor or not others or points.settings().max() < _CROWDED:
        return [view]
    symbol, column = others[0], view.column(others[0])
    values, counts = np.unique(column, return_counts=True)
    if values.size > _MOST_PANELS:
        values = np.sort(values[np.argsort(-counts, kind="stable")[: _MOST_PANELS - 1]])
    views = [replace(view, rows=view.rows[column == value], title=label(symbol, value)) for value in values]
    rest = view.rows[~np.isin(column, values)]
    return [*views, replace(view, rows=rest, title=f"other ${symbol}$")] if rest.size else views


def _plain_ticks(ax: "Axes") -> None:
    """Matplotlib's own labels collide on a short logarithmic axis."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    for axis in (ax.xaxis, ax.yaxis):
        low, high = axis.get_view_interval()
        if axis.get_scale() == "log" and high < 100 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > 8 * low else MaxNLocator(5))
            axis.set_major_formatter(lambda value, _: short(value, digits=5))
            axis.set_minor_locator(NullLocator())


def draw(refits: Refits, ax: "Axes | None", kind: str, epochs: bool, setting: Mapping[str, Any]) -> "Axes":
    if kind not in _kinds(refits):
        raise ValueError(f"the {refits.law.name} law has no plot {kind!r}; choose from {', '.join(_kinds(refits))}")
    if kind in _OF_ENSEMBLES and (epochs or setting):
        raise ValueError(f"the plot {kind!r} shows every run by its step; leave out epochs and the setting")
    view = _view(refits, epochs, setting)
    ax = panels(1)[1][0] if ax is None else ax
    if kind in _OF_ENSEMBLES:
        _OF_ENSEMBLES[kind](refits, ax)
    else:
        _OF_RUNS[kind](view, ax)
        colour_bar(view, [ax])
    if kind != "members":
        _plain_ticks(ax)
    return ax


def save_report(refits: Refits, path: Path, epochs: bool) -> None:
    whole = _view(refits, epochs, {})
    views, further = _side_by_side(whole), _kinds(refits)[len(_OF_RUNS) :]
    figure, axes = panels(len(views) + 1 + len(further))
    of_runs, of_ensembles = axes[: len(views) + 1], axes[len(views) + 1 :]
    for view, ax in zip(views, of_runs, strict=False):
        curves(view, ax)
    residuals(whole, of_runs[-1])
    for ax in of_runs:
        _plain_ticks(ax)
    colour_bar(whole, of_runs)
    for kind, ax in zip(further, of_ensembles, strict=True):
        draw(refits, ax, kind, False, {})
    save(figure, path)
