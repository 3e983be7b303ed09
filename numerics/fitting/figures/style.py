"""Labels, strokes and the legend that the figures of a fit share."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STROKES = (("-", "o"), ("--", "s"), (":", "^"), ("-.", "v"))
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
AXIS_NAMES = {"N": "parameters $N$", "P": "unique tokens $P$", "E": "members $E$"}


def literal(words: str) -> str:
    return words.replace("$", r"\$")


def short(value: float, digits: int = 3) -> str:
    scale, suffix = next((pair for pair in _SUFFIXES if value >= pair[0]), (1, ""))
    return f"{float(f'{value / scale:.{digits}g}'):g}{suffix}"


def label(symbol: str, value: Any) -> str:
    return literal(value) if symbol == "strategy" else f"${symbol}$ = {short(value)}"


def legend_above(ax: "Axes") -> None:
    """Outside the panel, where it covers no data."""
    if ax.get_legend_handles_labels()[0]:
        place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0}
        ax.legend(ncols=3, frameon=False, fontsize=7, columnspacing=1, **place)
