"""Asymptotic series in one variable, with symbolic exponents, logarithms and a remainder that is part of the value.

Read `terms` (what a series is), `arithmetic` (its sums, products and powers) and `formulas` (the series of a formula),
which looks up special functions in `functions`. `ranges` and `scales` follow a formula along a second variable, such as
the index of a sum. `settling` makes a formula ready for one regime.
"""

from asymptotics.engine.series.arithmetic import MAX_TERMS, SPARE_TERMS
from asymptotics.engine.series.formulas import Expander
from asymptotics.engine.series.terms import BigO, Cancelled, Limit, Order, Series, SeriesTerm

__all__ = ["MAX_TERMS", "SPARE_TERMS", "BigO", "Cancelled", "Expander", "Limit", "Order", "Series", "SeriesTerm"]
