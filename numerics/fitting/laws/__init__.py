"""The laws that can be fitted, and the pieces from which to build your own.

Read `forms` first. `folding` removes the terms that a set of runs cannot tell from a constant.
"""

from numerics.fitting.laws.forms import FLOOR, LAW_NAMES, Exponent, Law, Term, free, law_for

__all__ = ["FLOOR", "LAW_NAMES", "Exponent", "Law", "Term", "free", "law_for"]
