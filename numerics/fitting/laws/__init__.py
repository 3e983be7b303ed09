"""The laws that can be fitted, and the pieces from which to build your own.

Read `forms` (what a law is), then `slowrunning` (the paper's laws) and `published` (those that people compare with).
`named` looks them up, and `folding` removes the terms that a set of runs cannot tell from a constant.
"""

from numerics.fitting.laws.forms import FLOOR, Exponent, Law, Term, free
from numerics.fitting.laws.named import LAW_NAMES, law_for

__all__ = ["FLOOR", "LAW_NAMES", "Exponent", "Law", "Term", "free", "law_for"]
