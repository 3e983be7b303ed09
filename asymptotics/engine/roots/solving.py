"""The root of an equation in one regime."""

import sympy as sp

from asymptotics.engine.algebra import summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.roots.dominant import Implicit
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.engine.series.settling import settled
from asymptotics.engine.series.terms import Scaled
from asymptotics.engine.sums.expander import SumExpander


def without_poles(residual: sp.Expr, unknown: sp.Symbol) -> sp.Expr:
    """A root may approach a pole, where no balance of powers would find it."""
    for power in residual.xreplace(dict.fromkeys(residual.atoms(sp.Sum, sp.Integral), sp.Dummy())).atoms(sp.Pow):
        signs = {term.could_extract_minus_sign() for term in sp.Add.make_args(power.base)}
        if power.base.has(unknown) and len(signs) > 1 and power.exp.is_Integer and power.exp < 0:
            residual = sp.Add(*(term / power for term in summands(residual, {unknown})))
    return residual


def scaled_root(residual: sp.Expr, unknown: sp.Symbol, expander: Expander) -> Scaled:
    """The root, in the limit and to the number of terms of an expander that takes sums."""
    limit, region = expander.limit, expander.region
    residual = settled(residual, (unknown, limit.variable), expander)
    if residual.has(sp.Min, sp.Max, sp.Abs) or unknown in (slope := residual.diff(unknown)).free_symbols or slope == 0:
        problem = Implicit(residual, unknown, limit, region)
        return problem.series(problem.only_balance(), expander.keep, expander.sharp)
    root = expander.deepen_scaled(lambda deeper: deeper.scaled(-residual.subs(unknown, 0) / slope, {}))
    if root.series == Series() or expander.sign(root.series.lead.coefficient) < 0:
        raise Unsupported(f"the equation has no dominant balances with {unknown} positive, and needs one")
    return root


def root_series(residual: sp.Expr, unknown: sp.Symbol, limit: Limit, region: Region, terms: int) -> Series:
    """The root, if it is a series in powers and logarithms."""
    expander = SumExpander(limit, region, terms)
    return expander.in_powers(scaled_root(residual, unknown, expander))
