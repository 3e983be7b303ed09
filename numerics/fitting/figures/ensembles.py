"""The two views of the ensemble law, as in Figure 4 of the paper."""

from typing import TYPE_CHECKING, Any

import numpy as np

from numerics.fitting.figures.style import STROKES, label, legend_above, literal
from numerics.fitting.refits import Refits
from numerics.plots import PALETTE, ordered_colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_STEPS = 4
_DOTS: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 3, "markeredgewidth": 0, "alpha": 0.8}


def _above_floor(refits: Refits, variables: Any, loss: Any = None) -> Any:
    return (refits.best(variables) if loss is None else loss) - refits.best({**variables, "E": np.inf})


def _by_strategy(refits: Refits) -> list[tuple[str, dict[str, Any], Any]]:
    """The label, the variables and the observed excess over the floor, for each strategy."""
    points = refits.points
    excess = _above_floor(refits, points.variables, points.observed)
    names = points.variables.get("strategy", np.full(excess.size, "fit"))
    return [
        (
            literal(name),
            {symbol: values[names == name] for symbol, values in points.variables.items()},
            excess[names == name],
        )
        for name in np.unique(names)
    ]


def members(refits: Refits, ax: "Axes") -> None:
    steps = np.unique(refits.points.variables.get("s", 1))
    shown = steps[np.linspace(0, steps.size - 1, min(_MOST_STEPS, steps.size)).round().astype(int)]
    strategies = _by_strategy(refits)
    for place, (name, variables, excess) in enumerate(strategies):
        line, marker = STROKES[place % len(STROKES)]
        for colour, step in zip(ordered_colors(shown.size), shown, strict=True):
            rows = np.flatnonzero(variables.get("s", np.ones(excess.size)) == step)
            rows = rows[np.argsort(variables["E"][rows])]
            here = {symbol: values[rows] for symbol, values in variables.items()}
            ax.loglog(here["E"], excess[rows], color=colour, **_DOTS | {"marker": marker})
            title = None if place or steps.size == 1 else label("s", step)
            ax.loglog(here["E"], _above_floor(refits, here), line, color=colour, linewidth=1, label=title)
        if len(strategies) > 1:
            ax.plot([], [], line, marker=marker, markersize=3, color="0.4", linewidth=1, label=name)
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="members $E$", ylabel=r"$L_{s,E} - L_{s,\infty}$")
    legend_above(ax)


def prefactor(refits: Refits, ax: "Axes") -> None:
    for place, (name, variables, excess) in enumerate(_by_strategy(refits)):
        colour, order = PALETTE[place % len(PALETTE)], np.argsort(variables["s"])
        fitted = _above_floor(refits, {**variables, "E": 1.0})
        # Each point gives α_s once its fitted power of E is divided out.
        with np.errstate(divide="ignore", invalid="ignore"):
            ax.loglog(variables["s"], excess * fitted / _above_floor(refits, variables), color=colour, **_DOTS)
        ax.loglog(variables["s"][order], fitted[order], color=colour, linewidth=1, label=name)
    ax.set(xlabel=refits.points.labels[0], ylabel=r"prefactor $\alpha_s$")
    legend_above(ax)
