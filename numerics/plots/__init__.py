"""Figures fit for a paper. Each function draws on `ax`, or on a new panel, and returns it.

`curves` draws losses against time, `slopes` power laws, and `plans` what the planner found. `style` has the panels and
the colours, `legends` keeps a legend off the data, and `saving` writes the file.

Labels are Matplotlib text, so mathematics goes between dollar signs. No global style is changed.
"""

from numerics.plots.curves import loss
from numerics.plots.legends import legend
from numerics.plots.plans import choices, frontier
from numerics.plots.saving import metadata_for as metadata_for
from numerics.plots.saving import save
from numerics.plots.slopes import local_slope, scaling
from numerics.plots.style import PALETTE, ordered_colors, panels

__all__ = [
    "PALETTE",
    "choices",
    "frontier",
    "legend",
    "local_slope",
    "loss",
    "ordered_colors",
    "panels",
    "save",
    "scaling",
]
