"""A fit over its runs, its residuals, and the two views of the ensemble law."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from numerics.fitting.prediction import Refits
from numerics.plots import PALETTE, panels, save

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES, _MOST_STEPS = 60, 4
_DOTS: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3, "markeredgewidth": 0, "alpha": 0.8}
_ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3, "frameon": False}
_ABOVE |= {"fontsize": 7, "columnspacing": 1, "borderaxespad": 0}
_STROKES = (("-", "o"), ("--", "s"), (":", "^"), ("-.", "v"))


def _literal(words: str) -> str:
    return words.replace("$", r"\$")


def _label(symbol: str, value: Any) -> str:
    if symbol == "strategy":
        return _literal(value)
    scale, suffix = next((pair for pair in ((1e12, "T"), (1e9, "B"), (1e6, "M")) if value >= pair[0]), (1, ""))
    return f"${symbol}$ = {float(f'{value / scale:.3g}'):g}{suffix}"


def _colours(refits: Refits) -> tuple[Any, dict[str, Any]]:
    """A colour for each point, by the variable with the most values, and a legend of at most six of them."""
    from matplotlib import colormaps

    points = refits.points
    varying = [symbol for symbol in ("P", "E", "N") if points.varies(symbol)]
    if not varying:
        return np.tile(colormaps["viridis"](0.25), (points.observed.size, 1)), {}
    symbol = max(varying, key=lambda symbol: np.unique(points.variables[symbol]).size)
    values, rank = np.unique(points.variables[symbol], return_inverse=True)
    shades = colormaps["viridis"](np.linspace(0, 0.9, values.size))
    listed = np.linspace(0, values.size - 1, min(6, values.size)).round().astype(int)
    return shades[rank], {_label(symbol, values[place]): shades[place] for place in listed}


def _scatter(refits: Refits, ax: "Axes", heights: Any) -> None:
    points = refits.points
    ax.scatter(points.variables[points.axis], heights, 9, _colours(refits)[0], linewidths=0, alpha=0.8)
    ax.set(xscale="log", xlabel=_literal(points.labels[0]))


def _curves(refits: Refits, ax: "Axes") -> None:
    from matplotlib.ticker import LogFormatter

    points = refits.points
    along = points.variables[points.axis]
    colours, legend = _colours(refits)
    _scatter(refits, ax, points.observed)
    setting = points.settings() if points.axis == "s" else np.zeros_like(points.run)
    for chosen in np.argsort(-np.bincount(setting), kind="stable")[:_MOST_CURVES]:
        rows = np.flatnonzero(setting == chosen)
        grid = np.geomspace(along[rows].min(), along[rows].max(), 100)
        variables = {symbol: values[rows[0]] for symbol, values in points.variables.items()} | {points.axis: grid}
        fitted = np.broadcast_to(refits.best(variables), grid.shape)
        ax.plot(grid, fitted, color=colours[rows[0]], linewidth=1, marker="" if np.ptp(along[rows]) else "_")
    for label, colour in legend.items():
        ax.plot([], [], color=colour, label=label)
    if legend:
        ax.legend(**_ABOVE)
    ax.set(yscale="log", ylabel=_literal(points.labels[1]))
    if points.observed.max() < 10 * points.observed.min():
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("{x:g}" if points.observed.max() < 5 * points.observed.min() else LogFormatter())


def _residuals(refits: Refits, ax: "Axes") -> None:
    _scatter(refits, ax, 100 * (refits.points.observed / refits.best(refits.points.variables) - 1))
    ax.axhline(0, color="0.4", linewidth=0.8)
    ax.set_ylabel("observed / fitted − 1 (%)")


def _above_floor(refits: Refits, variables: Any, loss: Any = None) -> Any:
    return (refits.best(variables) if loss is None else loss) - refits.best({**variables, "E": np.inf})


def _by_strategy(refits: Refits) -> list[tuple[str, dict[str, Any], Any]]:
    """The label, the variables and the observed excess over the floor, for each strategy."""
    points = refits.points
    excess = _above_floor(refits, points.variables, points.observed)
    names = points.variables.get("strategy", np.full(excess.size, "fit"))
    return [
        (
            _literal(name),
            {symbol: values[names == name] for symbol, values in points.variables.items()},
            excess[names == name],
        )
        for name in np.unique(names)
    ]


def _members(refits: Refits, ax: "Axes") -> None:
    steps = np.unique(refits.points.variables["s"])
    shown = steps[np.linspace(0, steps.size - 1, min(_MOST_STEPS, steps.size)).round().astype(int)]
    strategies = _by_strategy(refits)
    for place, (name, variables, excess) in enumerate(strategies):
        line, marker = _STROKES[place % len(_STROKES)]
        for colour, step in zip(PALETTE, shown, strict=False):
            rows = np.flatnonzero(variables["s"] == step)
            rows = rows[np.argsort(variables["E"][rows])]
            here = {symbol: values[rows] for symbol, values in variables.items()}
            ax.loglog(here["E"], excess[rows], color=colour, **_DOTS | {"marker": marker})
            label = None if place else _label("s", step)
            ax.loglog(here["E"], _above_floor(refits, here), line, color=colour, linewidth=1, label=label)
        if len(strategies) > 1:
            ax.plot([], [], line, marker=marker, markersize=3, color="0.4", linewidth=1, label=name)
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="members $E$", ylabel=r"$L_{s,E} - L_{s,\infty}$")
    ax.legend(**_ABOVE)


def _prefactor(refits: Refits, ax: "Axes") -> None:
    for place, (name, variables, excess) in enumerate(_by_strategy(refits)):
        colour, order = PALETTE[place % len(PALETTE)], np.argsort(variables["s"])
        fitted = _above_floor(refits, {**variables, "E": 1.0})
        # Each point gives α_s once its fitted power of E is divided out.
        with np.errstate(divide="ignore", invalid="ignore"):
            ax.loglog(variables["s"], excess * fitted / _above_floor(refits, variables), color=colour, **_DOTS)
        ax.loglog(variables["s"][order], fitted[order], color=colour, linewidth=1, label=name)
    ax.set(xlabel=refits.points.labels[0], ylabel=r"prefactor $\alpha_s$")
    ax.legend(**_ABOVE)


def _kinds(refits: Refits) -> dict[str, Any]:
    kinds = {"curves": _curves, "residuals": _residuals}
    return kinds | {"members": _members, "prefactor": _prefactor} if refits.law.knots else kinds


def draw(refits: Refits, ax: "Axes | None", kind: str) -> "Axes":
    from matplotlib.ticker import LogFormatterSciNotation, LogLocator

    kinds = _kinds(refits)
    if kind not in kinds:
        raise ValueError(f"the {refits.law.name} law has no plot {kind!r}; choose from {', '.join(kinds)}")
    ax = panels(1)[1][0] if ax is None else ax
    kinds[kind](refits, ax)
    first, last = ax.get_xlim()
    if kind != "members" and last < 100 * first:
        # Matplotlib's own minor labels collide on a short logarithmic axis.
        ax.xaxis.set_minor_locator(LogLocator(subs=(2, 5), numticks=4))
        ax.xaxis.set_minor_formatter(LogFormatterSciNotation(minor_thresholds=(np.inf, np.inf)))
    return ax


def save_report(refits: Refits, path: Path) -> None:
    """Save every plot of the fit, side by side."""
    kinds = _kinds(refits)
    figure, axes = panels(len(kinds))
    for ax, kind in zip(axes, kinds, strict=True):
        draw(refits, ax, kind)
    save(figure, path)
