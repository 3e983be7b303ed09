"""A legend that covers no data: inside its panel if there is room, and under it if not."""

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend
    from matplotlib.transforms import Bbox

STYLE = {"frameon": False, "fontsize": 8, "title_fontsize": 8, "handlelength": 1.6, "labelspacing": 0.35}
UNDER_THE_AXIS = 0.45  # inches, which clear the ticks and the label
MOST_COLUMNS = 4

# The settings of each legend that is still inside its panel.
_inside: "WeakKeyDictionary[Legend, dict[str, Any]]" = WeakKeyDictionary()


def legend(ax: "Axes", **settings: Any) -> "Legend":
    """`ax.legend(**settings)`, moved under the panel if it would cover a line, a point, a band or a note."""
    settings = STYLE | settings
    drawn = ax.legend(**settings)
    if covers_data(drawn, ax) and _still_covers(drawn, ax):
        return _under(ax, settings)
    _inside[drawn] = {name: value for name, value in settings.items() if name not in ("handles", "labels")}
    return drawn


def settle(figure: "Figure") -> None:
    """Look again at the legends in the final layout, and at whatever has been drawn since they were placed."""
    while inside := [(ax, drawn) for ax in figure.axes if (drawn := ax.get_legend()) and drawn in _inside]:
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        covering = [(ax, drawn) for ax, drawn in inside if covers_data(drawn, ax)]
        if not covering:
            return
        for ax, drawn in covering:
            entries = {"handles": drawn.legend_handles, "labels": [text.get_text() for text in drawn.get_texts()]}
            _under(ax, _inside.pop(drawn) | entries)


def covers_data(drawn: "Legend", ax: "Axes") -> bool:
    from matplotlib.collections import PathCollection, PolyCollection
    from matplotlib.transforms import Bbox

    ax.autoscale_view()
    box = Bbox.intersection(drawn.get_window_extent(), ax.bbox)
    if box is None:
        return False
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        joined = line.get_linestyle() != "None"
        if _holds(box, path.vertices) or (joined and path.intersects_bbox(box, filled=False)):
            return True
    for group in ax.collections:
        if isinstance(group, PathCollection):
            if _holds(box, group.get_offset_transform().transform(group.get_offsets())):
                return True
        else:
            paths = (group.get_transform().transform_path(path) for path in group.get_paths())
            if any(path.intersects_bbox(box, filled=isinstance(group, PolyCollection)) for path in paths):
                return True
    return any(box.overlaps(text.get_window_extent()) for text in ax.texts)


def _still_covers(drawn: "Legend", ax: "Axes") -> bool:
    """A panel gets its true size only when the figure is laid out, which is slow."""
    figure: Any = ax.figure.figure
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    return covers_data(drawn, ax)


def _holds(box: "Bbox", points: Any) -> bool:
    return bool(np.all((box.min <= points) & (points <= box.max), axis=1).any())


def _under(ax: "Axes", settings: dict[str, Any]) -> "Legend":
    """In as many columns as fit the panel."""
    from matplotlib.transforms import ScaledTranslation

    below = ax.transAxes + ScaledTranslation(0, -UNDER_THE_AXIS, ax.figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below, "borderaxespad": 0}
    for columns in range(MOST_COLUMNS, 0, -1):
        drawn = ax.legend(**settings | place | {"ncols": columns})
        if drawn.get_window_extent().width <= ax.bbox.width:
            break
    return drawn
