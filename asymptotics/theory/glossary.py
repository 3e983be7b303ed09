"""The definitions that a reader of the steps in order needs, each when it is first used."""

import sympy as sp

from asymptotics.engine.parsing import symbol
from asymptotics.engine.results.result import Result
from asymptotics.theory.symbols import C0, C1, C2, C3, PRIMED, R1, R3, H, R, lam, w

# Earlier steps are the equations of these, the process gives λ and w, and a prime means "at the second frequency".
_KNOWN = {C0, C1, C2, C3, H, R, symbol("R'"), R1, R3, lam, w, *PRIMED.values()}


class Glossary:
    def __init__(self) -> None:
        self._meanings: dict[sp.Symbol, sp.Basic] = {}

    def new_in(self, result: Result) -> list[sp.Basic]:
        """The definitions of the symbols in a result, but for those that mean what they did when last defined."""
        found = []
        wanted = set().union(*(case.value.free_symbols for case in result.cases)) - _KNOWN - {result.lhs}
        while waiting := [item for item in result.where if item.symbol in wanted]:
            item = waiting[0]
            wanted.remove(item.symbol)
            if self._meanings.get(item.symbol) != item.equation:
                self._meanings[item.symbol] = item.equation
                found.append(item.equation)
                wanted |= item.expr.free_symbols - _KNOWN - {item.symbol}
        return found
