"""A sum or an integral as a number: where its term changes its behaviour, and how many digits the term loses."""

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Any

import sympy as sp

from asymptotics.engine.algebra import monomial
from asymptotics.engine.evaluation.compiling import compiled, without_opaque
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.evaluation.quadrature import Function, Landmarks, integral
from asymptotics.engine.evaluation.summation import summed

SEARCHED_LOGS = (0.0, 3.0, 8.0, 100.0, 2000.0)
# Poisson's formula: a sum differs from its integral by about exp(−2π² w), if its term changes over w values of k.
POISSON_RATE = 19.7


def total_value(total: sp.Sum | sp.Integral, value_of: Callable[[sp.Expr], Any], at: Callable[..., Any]) -> Any:
    """`value_of` evaluates what is free of the index, and at(k) gives the same for one value of the index."""
    *inner, (index, low, high) = total.limits
    term = total.func(total.function, *inner) if inner else total.function
    ends = [mp.inf if end == sp.oo else value_of(end) for end in (low, high)]
    if any(item != index and index in item.free_symbols for item in compiled(term)[1]):
        return _added(total.func, lambda k: at({index: k})(term), ends, Landmarks([], 1))
    numbers = tuple((item, value_of(item)) for item in compiled(term)[1] if item != index)
    return _remembered(total.func, term, index, numbers, tuple(ends), mp.prec)


def _added(kind: type, term: Function, ends: Any, landmarks: Landmarks, rough_until: float = 0) -> Any:
    if kind is sp.Integral:
        return integral(term, ends[0], ends[1], landmarks)
    return summed(term, ends[0], ends[1], landmarks, rough_until)


@lru_cache(maxsize=1024)
def _remembered(
    kind: type, term: sp.Expr, index: sp.Symbol, numbers: tuple[Any, ...], ends: tuple[Any, ...], precision: int
) -> Any:
    """The precision is an argument for the sake of the cache."""
    plain, meaning = without_opaque(term)
    known = dict(numbers)
    known |= {name: known[item] for name, item in meaning.items() if item in known}

    def in_index(expr: sp.Expr) -> Function:
        function, inputs = compiled(expr)
        return lambda k: mp.mpmathify(function(*(k if item == index else known[item] for item in inputs)))

    # A power such as (1 − ηλ)^s multiplies the rounding of its base by s.
    exponents = {item.exp for item in plain.atoms(sp.Pow) if item.base.is_Add and not item.exp.has(index)}
    spare = max([0, *(mp.mag(in_index(item)(mp.one)) - 4 for item in exponents if not item.is_number)])
    places, steepness, rough_until = [], 0.0, 0.0
    for rival, shape in _rivals(plain, index):
        if shape is None:
            with mp.extraprec(spare):
                crossings = _crossings(in_index(rival))
            places += [place for place, _ in crossings]
            steepness = max(steepness, 1.0)
            sharp = [place for place, slope in crossings if POISSON_RATE * mp.exp(place) < 3 * mp.dps * slope]
            rough_until = max([rough_until, *(float(mp.exp(place)) for place in sharp)])
            continue
        size, power = abs(in_index(shape[0])(mp.one)), float(in_index(shape[1])(mp.one))
        steepness = max(steepness, abs(power))
        if power and 0 < size < mp.inf:
            places.append(-float(mp.log(size)) / power)
    # 1 − exp(−x) and the like lose digits in proportion to log k, a few times over.
    cancels = plain.has(sp.log) or any(_subtracts(part, index) for part in plain.atoms(sp.Add))
    loss, farthest = 3 * max(steepness, 1) * cancels, max(map(abs, places), default=0.0)
    exact, first = in_index(plain), min([0.0, *places])

    def careful(k: Any) -> Any:
        distance = mp.mag(k) - 1.5 * first if abs(k) >= 1 else 1.5 * farthest - mp.mag(k or 1)
        with mp.extraprec(spare + int(loss * distance)):
            return exact(k)

    return _added(kind, careful if loss or spare else exact, ends, Landmarks(places, steepness), rough_until)


def _subtracts(total: sp.Add, index: sp.Symbol) -> bool:
    return total.has(index) and any(term.could_extract_minus_sign() for term in total.args)


@lru_cache(maxsize=1024)
def _rivals(term: sp.Expr, index: sp.Symbol) -> list[tuple[sp.Expr, tuple[sp.Expr, sp.Expr] | None]]:
    """What changes the term's behaviour as it passes through 1, with its c and e if it is c·k^e."""
    rivals = {x / y for total in term.atoms(sp.Add) for x, y in combinations(total.args, 2)}
    rivals |= {part for call in term.atoms(sp.Function) for item in call.args for part in sp.Add.make_args(item)}
    rivals |= {
        power.exp * sp.log(power.base)
        for power in term.atoms(sp.Pow)
        if power.exp.has(index) or (power.base.is_Add and power.exp.free_symbols)
    }
    return [(rival, monomial(rival, index)) for rival in rivals if rival.has(index)]


def _crossings(rival: Function) -> list[tuple[float, float]]:
    """Each log k at which the size of `rival` is seen to pass through 1, with the slope of its logarithm there."""

    def level(log: float) -> Any:
        try:
            return mp.log(abs(rival(mp.exp(log))))
        except ZeroDivisionError:
            return mp.inf

    found = []
    for low, high in pairwise(SEARCHED_LOGS):
        if (above := level(low) > 0) == (level(high) > 0):
            continue
        while high - low > 1e-3:
            middle = (low + high) / 2
            low, high = (middle, high) if (level(middle) > 0) == above else (low, middle)
        slope = abs(level(high) - level(low)) / (high - low)
        found.append((high, float(slope) if mp.isfinite(slope) else 1.0))
    return found
