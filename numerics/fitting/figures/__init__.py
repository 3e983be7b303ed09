"""The figures of a fit: `report` chooses the panels, `curves` and `ensembles` draw them, and `style` is shared."""

from numerics.fitting.figures.report import draw, save_report

__all__ = ["draw", "save_report"]
