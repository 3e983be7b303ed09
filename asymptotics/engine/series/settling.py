"""A formula as it reads in one regime: each minimum of parameters chosen, and each 0/0 replaced by its limit."""

from collections.abc import Collection

import sympy as sp

from asymptotics.engine.errors import Divergent
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.series.formulas import Expander
from asymptotics.engine.series.terms import Limit

_OFFSET = sp.Dummy("offset", positive=True)


def settled(expr: sp.Expr, moving: Collection[sp.Symbol], expander: Expander) -> sp.Expr:
    """`expr` in the region of `expander`. The symbols that are neither `moving` nor bound are its parameters."""
    region = expander.region
    parameters = expr.free_symbols - set(moving)
    expr = with_minima_chosen(expr, parameters, region)
    poles = [
        power.base
        for power in sorted(expr.atoms(sp.Pow), key=sp.default_sort_key)
        if power.exp.is_negative
        and power.base.free_symbols <= parameters
        and power.base.is_Add
        and power.base.is_polynomial()
        and not power.base.atoms(sp.Function, sp.NumberSymbol)
    ]
    if all(map(region.sign, poles)):
        return region.resolve(expr)
    return _limit(expr, type(expander)(Limit(_OFFSET, -1), region, 1))


def with_minima_chosen(expr: sp.Basic, parameters: set[sp.Symbol], region: Region) -> sp.Basic:
    def chosen(call: sp.Expr) -> sp.Expr:
        if isinstance(call, sp.Abs):
            return region.sign(call.args[0]) * call.args[0]
        side = 1 if isinstance(call, sp.Max) else -1
        return side * region.largest(side * item for item in call.args)

    if not expr.has(sp.Min, sp.Max, sp.Abs):
        return expr
    return expr.replace(lambda x: isinstance(x, sp.Min | sp.Max | sp.Abs) and x.free_symbols <= parameters, chosen)


def _limit(expr: sp.Expr, near: Expander) -> sp.Expr:
    """The limit of `expr` on a boundary at which one of its denominators vanishes."""
    if isinstance(expr, sp.Sum | sp.Integral):
        return expr.func(_limit(expr.function, near), *near.region.resolve(sp.Tuple(*expr.limits)))
    # Unequal steps leave every boundary at once, even one that two of the pinned symbols share.
    moved = {name: value + step * _OFFSET for step, (name, value) in enumerate(near.region.pinned, start=1)}
    series = near.in_powers(near.leading(expr.xreplace(moved)))
    if series.terms and not near.vanishes(series.lead.order) and series.lead.order != (0, 0, 0):
        raise Divergent("the formula divides by zero for these values")
    return dict(series.terms).get(sp.S.Zero, sp.S.Zero)
