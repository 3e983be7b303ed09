"""The test loss in time: before the onset, after it, and in the two bottlenecks."""

from dataclasses import replace
from functools import partial

import sympy as sp

from asymptotics.engine.algebra import monomial, normal
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.laplace.inversion import in_time
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer, answer
from asymptotics.engine.regimes.regions import EVERYWHERE, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Order, Series
from asymptotics.engine.sums.expand import sum_expansion
from asymptotics.engine.tidying import tidy
from asymptotics.theory.closure import WEIGHTS, over_modes
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.spectral import SOURCES, TRACES, on_diagonal
from asymptotics.theory.steps.guards import critical, undamped
from asymptotics.theory.steps.threshold import two_frequency
from asymptotics.theory.symbols import (
    B0,
    B2,
    R1,
    R3,
    T1,
    T2,
    E,
    K,
    K_prime,
    N,
    P,
    lam,
    p,
    p_prime,
    primed,
    r,
    s1,
    s2,
    sigma,
    t1,
    t2,
    u,
)
from asymptotics.theory.threshold import ORDERS, capacity_of

STEPS = Steps()
LATE = Limit(u)
LOSS, CROSS_LOSS = symbol("L"), symbol("L_cross")


def at_large(expr: sp.Expr, size: sp.Symbol, order: int = 0) -> sp.Expr:
    """The coefficient of size^-order in a rational function of `size`."""
    inverse = sp.Dummy(positive=True)
    return normal(normal(expr.xreplace({size: 1 / inverse})).diff(inverse, order).subs(inverse, 0))


def _mode_by_mode(setting: Setting, reduced: sp.Expr) -> sp.Sum:
    """Invert a loss that is linear in the reduced sums, before the responses leave 1, by residues in each mode."""
    power, coefficient = setting.threshold.gain(EVERYWHERE)
    if power != 1:
        raise Unsupported("a mode relaxes exponentially only if Θ goes as 1/p at low frequency")
    summands = {name: weight / ((1 + lam * K) * (1 + lam * K_prime)) for name, weight in WEIGHTS.items()}
    term = reduced.xreplace(summands).xreplace({K: coefficient / p, K_prime: coefficient / p_prime}) / (p * p_prime)
    for frequency in (p, p_prime):
        top, bottom = sp.fraction(sp.cancel(term))
        poles = sp.roots(bottom, frequency)
        term = sum(sp.cancel((top / bottom.diff(frequency)).subs(frequency, pole)) * sp.exp(pole * u) for pole in poles)
    return over_modes(setting.spectral.explicit(sp.factor(term)))


def _before_onset(setting: Setting, lhs: sp.Expr, reduced: sp.Expr) -> Result:
    total = _mode_by_mode(undamped(setting), reduced)
    law = setting.result(lambda region: sum_expansion(total, LATE, region, 1), lhs=lhs, limit=LATE, reference=total)
    if monomial(setting.closure.propagator, p):
        return law
    # Θ was taken at leading order, so the law has the relative error that Θ has at p ~ 1/u.
    theta = Expander(setting.threshold.slow[0], EVERYWHERE, 2).expand(setting.closure.propagator).first(1)
    relative = LATE.bound(Order(error.power - theta.lead.power) for error in theta.errors)
    cases = tuple(
        replace(case, remainder=case.remainder + sp.expand(LATE.bound([LATE.order(case.value)]) * relative))
        for case in law.cases
    )
    return replace(law, cases=cases, reference=None)


@STEPS.add("early-law", "the early decay, at infinite N and P")
def early_law(setting: Setting) -> Result:
    loss = at_large(at_large(setting.closure.loss(False), N), P)
    floor = loss.xreplace(dict.fromkeys(WEIGHTS, sp.S.Zero))
    return _before_onset(setting, LOSS - floor, normal(loss - floor))


@STEPS.add("noise-law", "what label noise adds before the onset, at first order in `1/P`")
def noise_law(setting: Setting) -> Result:
    noisy = replace(setting, noise=sigma)
    first = at_large(noisy.closure.loss(False).xreplace({N: setting.threshold.width}), P, 1)
    return _before_onset(setting, P * symbol("L_noise") / sigma**2, first.diff(sigma, 2) / 2)


def _transform(cross: bool, setting: Setting) -> Result:
    closure = critical(undamped(setting)).closure
    bare = closure.stiffness[0] * primed(closure.stiffness[0])
    sums = {t1: T1 * bare, t2: T2 * bare, s1: B0 * bare, s2: B2 * bare / (R1 * primed(R1))}
    exact = closure.loss(cross).xreplace(sums | {N: setting.threshold.width}) / (p * p_prime)
    series = setting.threshold.transform(cross).first(2 if cross else 1)
    return two_frequency(setting, symbol("Lhat_cross" if cross else "Lhat"), series, exact)


STEPS.add("loss-low", "the transform of the test loss, at two low frequencies")(partial(_transform, False))
STEPS.add("loss-cross-low", "the same for the infinite ensemble")(partial(_transform, True))


def late_series(setting: Setting, cross: bool) -> Series:
    return in_time(
        critical(undamped(setting)).threshold.transform(cross), (p, p_prime), Expander(LATE, EVERYWHERE, ORDERS)
    )


@STEPS.add("growth-law", "the late loss of one model, with its first correction", "(28)")
def growth_law(setting: Setting) -> Result:
    return setting.formula(*answer(LATE, late_series(setting, False)), lhs=LOSS, limit=LATE, where=setting.where())


@STEPS.add("floor-law", "the late loss of the infinite ensemble, with its corrections")
def floor_law(setting: Setting) -> Result:
    return setting.formula(*answer(LATE, late_series(setting, True)), lhs=CROSS_LOSS, limit=LATE, where=setting.where())


@STEPS.add("growth-amplitude", "the amplitude A of the growing term", "(28)")
def growth_amplitude(setting: Setting) -> Result:
    return setting.data_law(symbol("A"), late_series(setting, False).lead.coefficient)


@STEPS.add("floor", "the floor of the infinite ensemble")
def floor(setting: Setting) -> Result:
    return setting.data_law(symbol("L_floor"), late_series(setting, True).lead.coefficient)


def _constant_term(series: Series) -> sp.Expr:
    return dict(series.terms).get(sp.S.Zero, sp.S.Zero)


@STEPS.add("growth-correction", "the constant that follows the growing term, in units of `S + sigma^2`")
def growth_correction(setting: Setting) -> Result:
    constant = _constant_term(late_series(setting, False)) / (SOURCES[1] + setting.noise**2)
    return setting.formula(tidy(constant), lhs=symbol("c_0"), where=setting.where())


@STEPS.add("floor-correction", "the first correction to the floor, as c in floor times `1 + c r/sqrt(u)`")
def floor_correction(setting: Setting) -> Result:
    level, correction, *_ = late_series(setting, True).terms
    relative = correction.coefficient * r ** (2 * correction.power) / level.coefficient
    return setting.formula(tidy(relative), lhs=symbol("c"), where=setting.where())


@STEPS.add("approach", "the same at large P")
def approach(setting: Setting) -> Result:
    return setting.data_law(symbol("c"), normal(setting["floor-correction"].cases[-1].value))


def final_loss(setting: Setting, cross: bool, capacity: sp.Expr) -> sp.Expr:
    """The loss at u = ∞, for any N and P, once d(r²) has reached `capacity`."""
    return on_diagonal(critical(undamped(setting)).closure.loss(cross)).xreplace({TRACES[1]: capacity / r**2})


def _bottleneck(size: sp.Symbol, other: sp.Symbol, setting: Setting) -> Result:
    """The response that still depends on d is the one that vanishes."""
    quiet = replace(setting, noise=sp.S.Zero)
    responses = [at_large(quiet.closure.responses[name], other) for name in (R1, R3)]
    (capacity,) = (capacity_of(response) for response in responses if response != 1)
    exact, limit = at_large(final_loss(quiet, False, capacity), other), Limit(size)

    def compute(region: Region) -> Answer:
        return answer(limit, setting.spectral.at_large_size(exact, capacity, size, region))

    return setting.result(compute, lhs=LOSS, limit=limit, where=setting.where(capacity), reference=exact)


STEPS.add("data-limit", "the final loss at infinite N, without noise", "Theorem 2")(partial(_bottleneck, P, N))
STEPS.add("width-limit", "the final loss at infinite P, without noise", "Theorem 2")(partial(_bottleneck, N, P))
STEPS.exponent("early-s", "exponent of the early decay in s", "early-law", "Theorem 2")
STEPS.exponent("data-P", "exponent of the final loss in P, at infinite N", "data-limit", "Theorem 2")
STEPS.exponent("width-N", "exponent of the final loss in N, at infinite P", "width-limit", "Theorem 2")
STEPS.exponent("growth-s", "exponent of the late loss in s", "growth-law", "(28)")


@STEPS.add("growth-E", "exponent of the growing term in E", "(28)")
def ensemble_exponent(setting: Setting) -> Result:
    """By (9) it is −1 only if the cross loss has no term that grows as the loss of one model does."""
    expander = Expander(LATE, EVERYWHERE, 1)
    shares = ((1 / E, False), (1 - 1 / E, True))
    total = expander.add(*(expander.multiply(Series.of(share), late_series(setting, cross)) for share, cross in shares))
    return setting.formula(Expander(Limit(E), EVERYWHERE, 1).expand(total.lead.coefficient).lead.power)


STEPS.exponent("growth-P", "exponent of the growing term's amplitude in P", "growth-amplitude", "(28)")
