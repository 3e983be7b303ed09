"""The expander of sums, under its earlier name."""

from asymptotics.engine.sums.expander import SumExpander

__all__ = ["SumExpander"]
