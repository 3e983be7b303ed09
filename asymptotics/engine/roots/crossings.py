"""A search for the pairs of roots that the signs at the two ends of an equation do not show."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice, product

import numpy as np
import sympy as sp

from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Evaluator, measured
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.quantity import Quantity
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.series import Expander
from asymptotics.engine.series.ranges import INFINITY, ORIGIN, Along

_GRID = np.geomspace(1e-12, 1e12, 9601)
_COARSE_GRID = tuple(sp.Integer(2) ** power for power in range(-6, 7))
_TRIAL_VALUES = tuple(map(sp.Rational, ("3/2", "1/2", "3", "1/10", "10", "1/100", "100")))
_LARGE_LOG = sp.Integer(1000)
_MAX_TRIALS = 7**3
_ROUNDING = 1e-9

Point = dict[sp.Symbol, sp.Expr]
Counts = Iterator[tuple[Point, int]]


def refuse_several_roots(function: sp.Expr, unknown: sp.Symbol, expander: Expander) -> None:
    """Raise if the function is seen to change sign twice or more."""
    parameters = sorted(function.free_symbols - {unknown}, key=sp.default_sort_key)
    search = _search_with_sums if function.has(sp.Sum, sp.Integral, Quantity) else _search
    for point, count in search(function, unknown, parameters, expander):
        if count > 1:
            place = "".join(f", at {item} = {point[item]}" for item in parameters if item != LOG)
            remedy = "; give values or conditions" if place else ""
            raise Unsupported(f"the equation has {count} or more positive roots{place}, and needs one{remedy}")


def _search_with_sums(function: sp.Expr, unknown: sp.Symbol, parameters: list[sp.Symbol], expander: Expander) -> Counts:
    """Sums are slow to evaluate, so the grid is coarse, and only a function with no parameters is searched."""
    if parameters or Along.of(expander, unknown).known_sign(function.diff(unknown)):
        return
    signs = [ORIGIN.sign(function, unknown, expander)]
    for place in _COARSE_GRID:
        with suppress(ValueError):  # the sum may diverge there
            value, error = measured(function, Evaluator({unknown: place}), 16)
            if abs(value) > 100 * error and not mp.im(value):
                signs.append(int(mp.sign(value)))
    signs.append(INFINITY.sign(function, unknown, expander))
    yield {}, len(list(groupby(signs))) - 1


def _search(function: sp.Expr, unknown: sp.Symbol, parameters: list[sp.Symbol], expander: Expander) -> Counts:
    terms = sp.lambdify([unknown, *parameters], list(sp.Add.make_args(function)), "scipy", dummify=True)
    for point in _trial_points(parameters, expander.region):
        try:
            with np.errstate(all="ignore"):
                values = np.array(np.broadcast_arrays(*terms(_GRID, *(float(point[item]) for item in parameters))))
        except (NameError, TypeError, ArithmeticError):  # scipy lacks the function, or the point is singular
            continue
        if len(peaks := _peaks(values)) > 2:
            yield point, _crossings(function, unknown, point, peaks)


def _trial_points(parameters: list[sp.Symbol], region: Region) -> Iterator[Point]:
    """Values of the parameters that lie in the region."""
    names = sorted(set(parameters).union(*(item.free_symbols for item in region.positive)), key=sp.default_sort_key)
    choices = ((_LARGE_LOG,) if name == LOG else _TRIAL_VALUES for name in names)
    for values in islice(product(*choices), _MAX_TRIALS):
        point = dict(zip(names, values, strict=True))
        if not region.curves and all(item.xreplace(point) > 0 for item in region.positive):
            yield point


def _peaks(terms: np.ndarray) -> list[float]:
    """For each stretch of the grid on which the terms add up to one sign, the place where that sign is clearest."""
    with np.errstate(all="ignore"):
        share = np.where(np.isreal(terms).all(axis=0), terms.sum(axis=0).real / np.abs(terms).sum(axis=0), 0)
    clear = np.flatnonzero(np.abs(share) > _ROUNDING)
    stretches = np.split(clear, np.flatnonzero(np.diff(share[clear] > 0)) + 1)
    return [_GRID[stretch[np.abs(share[stretch]).argmax()]] for stretch in stretches if stretch.size]


def _crossings(function: sp.Expr, unknown: sp.Symbol, point: Point, peaks: list[float]) -> int:
    """The changes of sign between the peaks that survive in high precision."""
    values = (function.xreplace({**point, unknown: sp.Float(peak, 60)}).evalf(60) for peak in peaks)
    return len(list(groupby(bool(value > 0) for value in values if value.is_comparable and value != 0))) - 1
