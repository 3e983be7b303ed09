"""E members of width N against one model of width EN, at the same compute."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine.algebra import normal
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.engine.tidying import tidy
from asymptotics.theory.closure import WEIGHTS, over_modes
from asymptotics.theory.scaling_limit import in_scaled_time, limiting_value, scaled_transform
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.steps.guards import critical, undamped
from asymptotics.theory.steps.off_threshold import settled_at_large_size
from asymptotics.theory.symbols import E, K, K_prime, N, P, lam, nu, p, p_prime, w

STEPS = Steps()
SEVERAL = [(E - 1, frozenset({1}))]


@STEPS.add("ensemble-ratio", "the final loss of the ensemble over that of the wide model, at N = `nu P` and large P")
def ratio(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        expander = Expander(Limit(P), region, 1)
        wide = settled_at_large_size(setting, E * nu, False, region)
        members = [
            expander.multiply(Series.of(share), settled_at_large_size(setting, nu, cross, region))
            for share, cross in ((1 / E, False), (1 - 1 / E, True))
        ]
        quotient = expander.multiply(expander.add(*members), expander.power(wide, sp.S.NegativeOne))
        return (tidy(limiting_value(quotient, region), region),)

    return setting.result(compute, SEVERAL, lhs=symbol("L_ensemble") / symbol("L_wide"), leading=True)


def _diagonal(expr: sp.Expr) -> sp.Expr:
    return normal(expr.xreplace({K_prime: K, p_prime: p})).subs(p, 0)


def _gap(setting: Setting) -> sp.Expr:
    own, cross = (_diagonal(critical(undamped(setting)).closure.loss(sector)) for sector in (False, True))
    return normal(own / E + (1 - 1 / E) * cross - own.xreplace({N: E * N}))


@STEPS.add("ensemble-gap", "what the ensemble loses to the wide model when both are regularised to the same K")
def gap(setting: Setting) -> Result:
    sums = tuple(Definition(name, over_modes(weight / (1 + lam * K) ** 2)) for name, weight in WEIGHTS.items())
    sums += tuple(item for item in setting.closure.definitions if item.symbol in (lam, w))
    return setting.formula(tidy(_gap(setting)), lhs=symbol("L_ensemble") - symbol("L_wide"), where=sums, identity=True)


@STEPS.add("ensemble-tuned", "whether an ensemble beats the wide model when each has its best weight decay")
def wins_when_tuned(setting: Setting) -> Result:
    """Whether the gap can be negative where both determinants are positive, as they are at every K that is reached.

    The wide model reaches every K that a member reaches.
    """
    closure = setting.closure
    spare = {item: sp.Dummy(positive=True) for item in (N, P, E)}
    least_width, least_data = (
        sp.solve_linear(_diagonal(closure.reduced(closure.determinant(cross))), symbols=[size])[1]
        for cross, size in ((False, N), (True, P))
    )
    inside = _gap(setting).xreplace({N: least_width + spare[N], E: 1 + spare[E]}).xreplace({P: least_data + spare[P]})
    return setting.result(lambda region: (sp.sympify(region.sign(region.resolve(inside)) < 0),))


@STEPS.add("ensemble-wide", "whether an ensemble ends below the wide model when `N > P`")
def wins_past_the_threshold(setting: Setting) -> Result:
    """There both end at the same K."""
    return setting["ensemble-tuned"]


@STEPS.add(
    "ensemble-transform", "the transform of the loss of E members over S, at N = `nu P` and large P, without noise"
)
def ensemble_transform(setting: Setting) -> Result:
    quiet = critical(undamped(replace(setting, noise=sp.S.Zero)))
    own, cross = quiet.closure.loss(False), quiet.closure.loss(True)
    return scaled_transform(quiet, {cross: sp.S.One, normal(own - cross): 1 / E}, nu, symbol("Fhat"))


@STEPS.add(
    "ensemble-stopped",
    "its inverse at x = `u/r^2`. With early stopping, its minimum is set against that of one model at `E nu`",
)
def ensemble_curve(setting: Setting) -> Result:
    return in_scaled_time(setting["ensemble-transform"], symbol("F"))
