"""The crossover function of (29): L_self − L_cross → (S + σ²) Φ(u/r²) as P → ∞."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.contour import Inverse
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation import Root
from asymptotics.engine.merging import Case
from asymptotics.engine.parsing import symbol
from asymptotics.engine.problem import Answer
from asymptotics.engine.regions import LOG, Region
from asymptotics.engine.result import Result
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.engine.tidying import tidy
from asymptotics.theory.closure import WEIGHTS, over_modes
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.spectral import SOURCES, on_diagonal
from asymptotics.theory.steps.late_time import at_large
from asymptotics.theory.steps.threshold import undamped
from asymptotics.theory.symbols import PRIMED, K, K_prime, N, P, d, kappa, lam, p, p_prime, primed, r, x

STEPS = Steps()


def without_logs(series: Series) -> sp.Expr:
    """The limit of a series whose leading power is zero."""
    power, coefficient = series.lead
    if power != 0:
        raise Unsupported("the curves for different P have no common limit")
    return Expander(Limit(LOG), Region(), 1).expand(coefficient).lead.coefficient


def _own_part(setting: Setting) -> sp.Expr:
    closure = undamped(setting).closure
    return normal((closure.loss(False) - closure.loss(True)).xreplace({N: setting.threshold.width}))


@STEPS.add("crossover-transform", "the transform of Φ, with κ = K/r^2 and the frequencies in units of 1/r^2", "(29)")
def crossover_transform(setting: Setting) -> Result:
    pair = (1 + lam * K * kappa) * (1 + lam * K * primed(kappa))
    known = {name: over_modes(weight / pair) for name, weight in WEIGHTS.items()}
    known[P] = setting.spectral.dimension * P / setting.threshold.capacity
    own = _own_part(setting).xreplace({p: 0, p_prime: 0}).xreplace({K: r**2 * kappa, K_prime: r**2 * primed(kappa)})
    scaled = own / (SOURCES[1] + setting.noise**2)

    def compute(region: Region) -> Answer:
        return (tidy(without_logs(setting.spectral.at_large_k(scaled, region, known))) / (p * p_prime),)

    # The formula is analytic in κ and κ', so one side of κ = κ' gives it.
    found = setting.result(compute, [(kappa - primed(kappa), frozenset({1}))], lhs=symbol("Phihat"))
    cases = [Case(_without(case.region, kappa), case.value) for case in found.cases]
    return replace(found, cases=tuple(cases), given=setting.given, where=_scaled_roots(setting))


def _without(region: Region, name: sp.Symbol) -> Region:
    decisions = tuple(decision for decision in region.decisions if not decision[0].has(name))
    return Region(decisions, region.pinned, frozenset(item for item in region.positive if not item.has(name)))


def _scaled_roots(setting: Setting) -> tuple[Root, ...]:
    """Equation (12) with d(κr²) = κ^power·d(r²)."""
    threshold = setting.threshold
    region = setting["r"].cases[0].region
    growth = setting.spectral.at_large_k(d, region, {d: setting.spectral.dimension}).lead.power
    power, coefficient = threshold.gain(region)
    if power != 1:
        raise Unsupported("time scales as r² only if Θ goes as 1/p at low frequency")
    response = threshold.response.xreplace({d: threshold.capacity * kappa**growth})
    root = Root(kappa, sp.sqrt(kappa) * sp.sqrt(p / coefficient) - response)
    return root, root.substituted(PRIMED)


@STEPS.add("crossover", "the crossover function, in L_self - L_cross = (S + σ^2) Φ(x) with x = u/r^2", "(29)")
def crossover(setting: Setting) -> Result:
    transform = setting["crossover-transform"]
    forms = dict.fromkeys(case.value for case in transform.cases)
    names = {form: symbol(f"Phi_{place}") for place, form in enumerate(forms, start=1)}
    carried = sp.Tuple((kappa,), (primed(kappa),))
    inverses = [Inverse(name, form, sp.Tuple(p, p_prime), x, carried) for form, name in names.items()]
    cases = tuple(Case(case.region, names[case.value]) for case in transform.cases)
    return replace(transform, cases=cases, lhs=symbol("Phi"), where=(*inverses, *transform.where))


@STEPS.add("crossover-x", "exponent of Φ at small x; the paper has Φ tend to 0", "(29)")
def crossover_start(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        first = at_large(on_diagonal(_own_part(setting)), P, 1)
        return (rational(setting.spectral.at_large_k(first, region).lead.power * setting.threshold.gain(region).power),)

    return setting.result(compute)
