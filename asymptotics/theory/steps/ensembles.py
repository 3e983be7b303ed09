"""E members of width N against one model of width EN, at the same compute."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine.algebra import factors, normal
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.regions import EVERYWHERE, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.engine.tidying import tidy
from asymptotics.theory.closure import WEIGHTS, over_modes
from asymptotics.theory.scaling_limit import in_scaled_time, limiting_value, scaled_transform
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.spectral import TRACES
from asymptotics.theory.steps.early import at_large
from asymptotics.theory.steps.guards import critical, growing, unfiltered
from asymptotics.theory.steps.off_threshold import settled, settled_at_large_size
from asymptotics.theory.symbols import E, K, K_prime, N, P, lam, nu, p, p_prime, r, w

STEPS = Steps()
SEVERAL = [(E - 1, frozenset({1}))]


@STEPS.add(
    "ensemble-ratio", "the final loss of the ensemble over that of the wide model, at N = `nu {width}` and large P"
)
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
    own, cross = (_diagonal(unfiltered(critical(setting)).closure.loss(sector)) for sector in (False, True))
    return normal(own / E + (1 - 1 / E) * cross - own.xreplace({N: E * N}))


@STEPS.add("ensemble-gap", "what the ensemble loses to the wide model when both are regularised to the same K")
def gap(setting: Setting) -> Result:
    sums = tuple(Definition(name, over_modes(weight / (1 + lam * K) ** 2)) for name, weight in WEIGHTS.items())
    sums += tuple(item for item in setting.closure.definitions if item.symbol in (lam, w))
    return setting.formula(tidy(_gap(setting)), lhs=symbol("L_ensemble") - symbol("L_wide"), where=sums, identity=True)


def _can_win(setting: Setting, gap: sp.Expr, inside: dict[sp.Symbol, sp.Expr], width: sp.Symbol) -> Result:
    """No if the gap is never negative, and yes if it is negative for all members that are wide enough.

    `inside` writes the sizes in symbols that are free to take any positive value, of which `width` is one.
    """

    def compute(region: Region) -> Answer:
        constant, parts = factors(region.resolve(gap))
        signs = [(region.known_sign(part.xreplace(inside)), abs(count)) for part, count in parts]
        if all(sign for sign, _ in signs) and constant * sp.Mul(*(sp.S(sign) ** count for sign, count in signs)) >= 0:
            return (sp.false,)
        if region.known_sign(at_large(region.resolve(gap).xreplace(inside), width)) == -1:
            return (sp.true,)
        raise Unsupported("the sign of the ensemble's gain depends on the spectrum")

    return setting.result(compute)


@STEPS.add("ensemble-tuned", "whether an ensemble beats the wide model when each has its best weight decay")
def wins_when_tuned(setting: Setting) -> Result:
    """The gap is taken where det G is positive, as it is at every K that is reached.

    The wide model reaches every K that a member reaches.
    """
    closure = setting.closure
    spare = {item: sp.Dummy(positive=True) for item in (N, P, E)}
    determinant = _diagonal(closure.reduced(closure.determinant(False)))
    least_width = sp.solve_linear(at_large(determinant, P), symbols=[N])[1]
    least_data = sp.solve_linear(determinant, symbols=[P])[1]
    width = least_width + spare[N]
    inside = {N: width, P: normal(least_data.xreplace({N: width})) + spare[P], E: 1 + spare[E]}
    return _can_win(setting, _gap(setting), inside, spare[N])


@STEPS.add("ensemble-wide", "whether an ensemble ends below the wide model when `N > {width}`")
def wins_past_the_threshold(setting: Setting) -> Result:
    """From the final losses with no decay. The fitted modes number more than r²𝒯₁, by Σ (λr²/(1 + λr²))²."""
    spare = {item: sp.Dummy(positive=True) for item in (nu, E, P)}
    ratio, members = 1 + spare[nu], 1 + spare[E]
    (own, capacity), (cross, _) = (settled(setting, ratio, sector, EVERYWHERE) for sector in (False, True))
    wide, _ = settled(setting, members * ratio, False, EVERYWHERE)
    gap = own / members + (1 - 1 / members) * cross - wide
    return _can_win(setting, gap, {P: (r**2 * TRACES[2] + spare[P]) * P / capacity}, spare[nu])


@STEPS.add(
    "ensemble-transform",
    "the transform of the loss of E members over S, at N = `nu {width}` and large P, without noise",
)
def ensemble_transform(setting: Setting) -> Result:
    quiet = growing(replace(setting, noise=sp.S.Zero))
    own, cross = quiet.closure.loss(False), quiet.closure.loss(True)
    return scaled_transform(quiet, {cross: sp.S.One, normal(own - cross): 1 / E}, nu, symbol("Fhat"))


@STEPS.add(
    "ensemble-stopped",
    "its inverse in both frequencies, at x = `{clock}/r^2`. "
    "With early stopping, its minimum is set against that of one model at `E nu`",
)
def ensemble_curve(setting: Setting) -> Result:
    return in_scaled_time(setting, setting["ensemble-transform"], symbol("F"))
