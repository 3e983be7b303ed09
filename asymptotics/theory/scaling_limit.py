"""The limit P → ∞ at fixed x = u^α/r², in which the closure needs no sum and is inverted numerically."""

from dataclasses import dataclass, replace

import sympy as sp

from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.contour import Inverse
from asymptotics.engine.evaluation.evaluator import Root
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.merging import Case
from asymptotics.engine.regimes.regions import EVERYWHERE, LOG, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.engine.tidying import tidy
from asymptotics.theory.closure import WEIGHTS, causal_root, over_modes
from asymptotics.theory.setting import Setting
from asymptotics.theory.spectral import FITTED, SOURCES
from asymptotics.theory.symbols import PRIMED, R1, R3, K, K_prime, N, P, d, kappa, lam, p, p_prime, primed, r, x


def limiting_value(series: Series, region: Region) -> sp.Expr:
    """The limit of a series: a falling power of P, or of its logarithm, leaves nothing."""
    power, coefficient = series.lead
    logs, constant = Expander(Limit(LOG), EVERYWHERE, 1).expand(coefficient).lead
    growth = region.sign(power) or region.sign(logs)
    if growth > 0:
        raise Unsupported("the curves for different P have no common limit")
    return constant if growth == 0 else sp.S.Zero


def scaled_transform(setting: Setting, shares: dict[sp.Expr, sp.Expr], ratio: sp.Expr, lhs: sp.Expr) -> Result:
    """The transform of Σ share·loss over S + σ², in κ = K/r², at `ratio` times the threshold's width."""
    roots = _roots(setting, ratio)
    pair = (1 + lam * K * kappa) * (1 + lam * K * primed(kappa))
    known = {name: over_modes(weight / pair) for name, weight in WEIGHTS.items()}
    known[P] = FITTED * P / setting.threshold.capacity
    slow = {p: 0, p_prime: 0, K: r**2 * kappa, K_prime: r**2 * primed(kappa), N: ratio * setting.threshold.width}
    unit = SOURCES[1] + setting.closure.floor

    def compute(region: Region) -> Answer:
        total = sp.S.Zero
        for loss, share in shares.items():
            value = limiting_value(setting.spectral.at_large_k(loss.xreplace(slow) / unit, region, known), region)
            # On the contour (κκ')^c is not κ^c κ'^c, so such powers are kept apart.
            total += share * sp.expand_power_base(tidy(value)) / (p * p_prime)
        return (total,)

    # The formula is analytic in κ and κ', so one side of κ = κ' gives it.
    found = setting.result(compute, [(kappa - primed(kappa), frozenset({1}))], lhs=lhs)
    cases = tuple(Case(_without(case.region, kappa), case.value) for case in found.cases)
    return replace(found, cases=cases, given=setting.given, where=roots)


def _without(region: Region, name: sp.Symbol) -> Region:
    decisions = tuple(decision for decision in region.decisions if not decision[0].has(name))
    return Region(decisions, region.pinned, frozenset(item for item in region.positive if not item.has(name)))


def _roots(setting: Setting, ratio: sp.Expr) -> tuple[Root, ...]:
    """The response equations, with d(κr²) = κ^growth·d(r²)."""
    threshold = setting.threshold
    growth = setting.spectral.shared(lambda tail: 1 / tail.decay, [case.region for case in setting["r"].cases])
    order, coefficient = threshold.leading_gain
    if not (order - 1).is_nonpositive:
        raise Unsupported("Talbot's contour misses the oscillation of a derivative whose order may be above 1")
    scaled = {d: threshold.capacity * kappa**growth, N: ratio * threshold.width}
    first, third = (setting.closure.responses[name].xreplace(scaled) for name in (R1, R3))
    root = causal_root(kappa, p**order / coefficient, first, third)
    return root, root.substituted(PRIMED)


@dataclass(frozen=True)
class InverseOfStep(Inverse):
    """An inverse that is shown by the name of its transform, which the step before has written out."""

    name: sp.Expr = sp.S.Zero

    @property
    def equation(self) -> sp.Basic:
        return sp.Eq(self.symbol, sp.Function("InverseLaplace")(self.name), evaluate=False)


def in_scaled_time(setting: Setting, transform: Result, lhs: sp.Symbol) -> Result:
    """Give each regime's inverse a name, which `evaluate` works out at x."""
    forms = dict.fromkeys(case.value for case in transform.cases)
    names = {form: symbol(f"{lhs}_{place}") for place, form in enumerate(forms, start=1)}
    carried = sp.Tuple((kappa,), (primed(kappa),))
    time = x ** (1 / setting.threshold.order)
    inverses = [
        InverseOfStep(name, form, sp.Tuple(p, p_prime), time, carried, transform.lhs) for form, name in names.items()
    ]
    cases = tuple(Case(case.region, names[case.value]) for case in transform.cases)
    return replace(transform, cases=cases, lhs=lhs, where=(*inverses, *transform.where))
