"""The spectral sums at K = r², and what becomes of them when the spectrum tends to a power law and P is large."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp

from asymptotics.engine.algebra import normal, rational, same
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import Condition, symbol
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.roots.solving import root_series
from asymptotics.engine.series import Expander, Limit, Order, Series, SeriesTerm
from asymptotics.engine.sums.expander import SumExpander
from asymptotics.theory.closure import WEIGHTS, over_modes
from asymptotics.theory.process import Process
from asymptotics.theory.symbols import K, K_prime, lam, p, p_prime, r, w
from asymptotics.theory.tails import Tail, summable_where, tail_of

UNLEARNED = sp.Dummy("g", positive=True)  # 1/(1 + λ r²): the share of a mode that the fit leaves
# Σ λ g^m and Σ λw² g^m. No two of the latter share a zeta term, so none cancels between them.
TRACES = dict(enumerate(map(symbol, ["U1", "calT1", "U3", "U4", "U5", "U6"]), start=1))
SOURCES = dict(enumerate(map(symbol, ["S", "calB0", "S3", "S4", "S5", "S6"]), start=1))
# Σ w² λ^(1−m): what a source comes to when the first modes outweigh the tail. For power laws it is a zeta value.
HEADS = {w**2 * lam ** (1 - order): symbol(f"Z{order}") for order in SOURCES}
FITTED = over_modes(lam * K / (1 + lam * K))
IN_K = Limit(K)


def in_moments(weight: sp.Expr, polynomial: sp.Expr) -> sp.Expr:
    """Σ_k weight·polynomial(g) in the named sums; the weight is λ^q or λ^q w²."""
    names = SOURCES if weight.has(w) else TRACES
    extra = (weight.subs(w, 1) / lam).subs(lam, (1 - UNLEARNED) / (r**2 * UNLEARNED))
    top, bottom = sp.fraction(normal(extra * polynomial))
    return sp.Add(*(share * names[power] for (power,), share in sp.Poly(top, UNLEARNED).terms())) / bottom


def on_diagonal(reduced: sp.Expr) -> sp.Expr:
    """A reduced quantity at K = K' = r² and zero frequency: its late value, or that of ridge regression."""
    sums = {name: in_moments(weight, UNLEARNED**2) for name, weight in WEIGHTS.items()}
    found = normal(reduced.xreplace({K: r**2, K_prime: r**2, p_prime: p} | sums)).subs(p, 0)
    if found.has(sp.zoo, sp.nan):
        raise Unsupported("the loss has no limit at zero frequency with K held fixed")
    return found


@dataclass(frozen=True)
class Spectral:
    process: Process

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The trace and the target's power must be finite."""
        margins = summable_where(self.process.eigenvalue) + summable_where(self.process.target)
        return tuple((margin, frozenset({1})) for margin in margins)

    def tail(self, region: Region) -> Tail:
        return tail_of(self.process.eigenvalue, self.process.target, region)

    def shared(self, read: Callable[[Tail], sp.Expr], regions: Sequence[Region]) -> sp.Expr:
        """What `read` takes from the tail, as one formula for all the regions."""
        formula = read(self.tail(min(regions, key=lambda region: len(region.pinned))))
        if not all(same(region.resolve(formula), read(self.tail(region))) for region in regions):
            raise Unsupported("the spectrum has another tail in each regime; give its parameters values")
        return formula

    def explicit(self, expr: sp.Expr) -> sp.Expr:
        eigenvalue, target = self.process.eigenvalue, self.process.target
        return expr.xreplace({w: sp.sqrt(target / eigenvalue), lam: eigenvalue})

    @cached_property
    def sums(self) -> dict[sp.Symbol, sp.Sum]:
        return {
            name: over_modes(weight / (1 + lam * K) ** power)
            for weight, names in ((lam, TRACES), (lam * w**2, SOURCES))
            for power, name in names.items()
        }

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        sums = self.sums | {name: over_modes(weight) for weight, name in HEADS.items()}
        return tuple(Definition(name, total.xreplace({K: r**2})) for name, total in sums.items())

    @cached_property
    def dimension(self) -> sp.Sum:
        """d(K): the number of modes that are fitted."""
        return self.explicit(FITTED)

    def expanded(self, formula: sp.Expr, region: Region) -> Series:
        """The leading term in K of one sum over modes, written in λ and w. The tail of the spectrum gives it."""
        tail = self.tail(region)
        series = _leading(region.resolve(tail.explicit(formula)), region)
        if not tail.gaps or not formula.has(sp.Sum):
            return series
        power, coefficient = series.lead
        if formula.has(w):
            head = Expander(IN_K, region, 1).expand(formula.function).lead
            if coefficient.has(LOG):
                raise Unsupported("the first modes and the tail weigh the same here, which needs exact power laws")
            if region.sign(power - head.power) == 0:
                share, weight = head.coefficient.as_independent(lam, w, as_Add=False)
                coefficient = share * HEADS[weight]
        # A correction to the target may weigh the same as the first modes, and gain a logarithm.
        left_out = [
            Order(rational(power - gap / tail.decay), sp.S.One if formula.has(w) else sp.S.Zero) for gap in tail.gaps
        ]
        return Expander(IN_K, region, 1).collect([SeriesTerm(power, coefficient)], [*series.errors, *left_out])

    def at_large_k(self, expr: sp.Expr, region: Region, known: dict[sp.Symbol, sp.Expr] | None = None) -> Series:
        """The leading term in K = r² of a formula in the named sums; `known` gives other symbols in terms of K."""
        expr = region.resolve(expr)
        formulas = {r: sp.sqrt(K)} | self.sums | (known or {})
        series = {name: self.expanded(formula, region) for name, formula in formulas.items() if expr.has(name)}
        return Expander(IN_K, region, 1).expand(expr, series)

    def cutoff(self, capacity: sp.Expr, size: sp.Symbol, region: Region, terms: int = 1) -> Series:
        """K = r² from d(K) = capacity, equation (21), as `size` grows."""
        tail = self.tail(region)
        series = _cutoff(tail.explicit(FITTED) - capacity, size, region, terms)
        left_out = Series((), tuple(Order(rational(tail.decay - gap)) for gap in tail.gaps))
        return Expander(Limit(size), region, terms).add(series, left_out) if tail.gaps else series

    def at_large_size(self, expr: sp.Expr, capacity: sp.Expr, size: sp.Symbol, region: Region) -> Series:
        """The leading term in `size`, P or N, when d(r²) = capacity. It has no term if the leading order cancels."""
        in_k = self.at_large_k(expr, region, {size: FITTED * size / capacity})
        return Expander(Limit(size), region, 1).compose(in_k, self.cutoff(capacity, size, region))


@lru_cache(maxsize=4096)
def _leading(expr: sp.Expr, region: Region) -> Series:
    return SumExpander(IN_K, region, 1).deepen(lambda deeper: deeper.expand(expr))


@lru_cache(maxsize=1024)
def _cutoff(residual: sp.Expr, size: sp.Symbol, region: Region, terms: int) -> Series:
    return root_series(residual, K, Limit(size), region, terms)
