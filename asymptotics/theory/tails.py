"""The power laws that a spectrum and its target approach at large k, which set every exponent."""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from asymptotics.engine.algebra import monomial, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import EVERYWHERE, LOG, Region, explore
from asymptotics.engine.series import Expander, Limit, SeriesTerm
from asymptotics.theory.symbols import k, lam, w

FAR_MODES = Limit(k)


@dataclass(frozen=True)
class Tail:
    """The leading terms of λ_k and λ_k w_k². What they leave out is smaller by k^-gap, for one of the `gaps`."""

    eigenvalue: SeriesTerm
    target: SeriesTerm
    gaps: tuple[sp.Expr, ...]

    @property
    def decay(self) -> sp.Expr:
        """The spectrum's exponent, which the paper calls b."""
        return -self.eigenvalue.power

    def explicit(self, expr: sp.Expr) -> sp.Expr:
        eigenvalue, target = FAR_MODES.term(self.eigenvalue), FAR_MODES.term(self.target)
        return expr.xreplace({w: sp.sqrt(target / eigenvalue), lam: eigenvalue})


@lru_cache(maxsize=1024)
def tail_of(eigenvalue: sp.Expr, target: sp.Expr, region: Region) -> Tail:
    leads, gaps = [], set()
    for name, law in (("eigenvalue", region.resolve(eigenvalue)), ("target", region.resolve(target))):
        if exact := monomial(law, k):
            leads.append(SeriesTerm(exact[1], exact[0]))
            continue
        series = Expander(FAR_MODES, region, 1).deepen(lambda deeper, law=law: deeper.expand(law))  # type: ignore[misc]
        if not series.terms or series.lead.coefficient.has(LOG) or region.sign(series.lead.coefficient) <= 0:
            raise Unsupported(f"the {name} {law} does not tend to a power of k, so there is no power law in P or time")
        leads.append(series.lead)
        # Whatever the first modes do moves the count of modes by O(1), which is a gap of 1.
        gaps |= {
            sp.S.One,
            *(rational(series.lead.power - item.power) for item in series.errors if item.power != -sp.oo),
        }
    return Tail(leads[0], leads[1], tuple(sorted(gaps, key=sp.default_sort_key)))


def summable_where(law: sp.Expr) -> list[sp.Expr]:
    """Margins that must be positive for Σ law to be finite: one for each term whose power at large k is known."""
    margins = []
    for term in sp.Add.make_args(law):
        if exact := monomial(term, k):
            margins.append(-exact[1] - 1)
        elif (power := _power_at_large_k(term)) is not None:
            margins.append(-power - 1)
    return margins


def _power_at_large_k(term: sp.Expr) -> sp.Expr | None:
    try:
        pieces = explore(lambda region: Expander(FAR_MODES, region, 2).expand(region.resolve(term)), [EVERYWHERE])
    except Unsupported:
        return None
    powers = {series.terms[0].power if series.terms else None for _, series in pieces}
    return powers.pop() if len(powers) == 1 else None
