"""A result inside a formula."""

from typing import Any

import sympy as sp


class Quantity(sp.Function):
    """A root, a minimum, an inverse or a law, as a function of its symbols: κ(P, λ, b).

    It stands for the exact value, not for an expansion of it. Each result makes a subclass of its own.
    """

    def series(self, expander: Any) -> Any:
        """Its Series in the limit and the region of an Expander."""
        raise NotImplementedError

    def number(self, known: Any) -> Any:
        """Its value at the point of an Evaluator."""
        raise NotImplementedError
