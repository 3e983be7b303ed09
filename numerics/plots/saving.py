"""A figure as a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerics.io.files import replacing, require_file
from numerics.plots.legends import settle

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# With no date in it, the same figure gives the same bytes.
METADATA: dict[str, dict[str, None]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}


def save(figure: "Figure | Axes", path: str | Path) -> None:
    """Write a figure, or the one that holds a panel, as .pdf, .svg or .png. The same figure gives the same bytes."""
    from matplotlib import rc_context

    path = Path(path)
    metadata = metadata_for(path)
    whole: Any = figure.figure
    settle(whole)
    # Journals refuse the Type 3 fonts that Matplotlib embeds by default.
    with replacing(path) as draft, rc_context({"svg.hashsalt": "tauberian", "pdf.fonttype": 42}):
        whole.savefig(draft, dpi=200, metadata=metadata, bbox_inches=None if whole.get_layout_engine() else "tight")


def metadata_for(path: Path) -> dict[str, None]:
    """What `save` stores with a figure at `path`, or a ValueError if it cannot write one there."""
    require_file(path)
    if path.suffix.lower() not in METADATA:
        raise ValueError(f"cannot tell the format of {path.name}; end it in .pdf, .svg or .png")
    return METADATA[path.suffix.lower()]
