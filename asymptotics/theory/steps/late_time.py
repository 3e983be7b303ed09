"""The test and train losses after the onset, and the two bottlenecks."""

from dataclasses import replace
from functools import partial

import sympy as sp

from asymptotics.engine.algebra import normal
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer, answer
from asymptotics.engine.regimes.regions import EVERYWHERE, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.engine.tidying import tidy
from asymptotics.theory.closure import WEIGHTS, over_modes
from asymptotics.theory.fractional import at_late_time
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.spectral import SOURCES, TRACES, on_diagonal
from asymptotics.theory.steps.early import LATE, LOSS, at_large
from asymptotics.theory.steps.guards import growing
from asymptotics.theory.steps.threshold import two_frequency
from asymptotics.theory.symbols import R1, R3, E, K, K_prime, N, P, R, lam, p, p_prime, r, t1, t2, u
from asymptotics.theory.threshold import ORDERS, capacity_of

STEPS = Steps()
CROSS_LOSS, TRAIN_LOSS = symbol("L_cross"), symbol("L_train")


def _transform(cross: bool, setting: Setting) -> Result:
    closure = growing(setting).closure
    # The response equation eliminates t₂, so that what cancels as R → 0 cancels in the algebra and not in the digits.
    fitted = setting.threshold.capacity * (1 - R)
    exact = normal(closure.loss(cross).xreplace({t2: (fitted / K - t1) / K_prime, N: setting.threshold.width}))
    sums = {name: over_modes(weight / ((1 + lam * K) * (1 + lam * K_prime))) for name, weight in WEIGHTS.items()}
    exact = exact.xreplace(sums | {R: sp.sqrt(K / closure.propagator)}) / (p * p_prime)
    series = setting.threshold.transform(closure.loss(cross)).first(2 if cross else 1)
    return two_frequency(setting, symbol("Lhat_cross" if cross else "Lhat"), series, exact)


STEPS.add("loss-low", "the transform of the test loss, at two low frequencies")(partial(_transform, False))
STEPS.add("loss-cross-low", "the same for the infinite ensemble")(partial(_transform, True))


def _in_time(setting: Setting, transform: Series) -> Series:
    return at_late_time(transform, setting.threshold.order, Expander(LATE, EVERYWHERE, ORDERS))


def late_series(setting: Setting, cross: bool) -> Series:
    return _in_time(setting, growing(setting).threshold.transform(setting.closure.loss(cross)))


def _late_law(setting: Setting, lhs: sp.Symbol, series: Series) -> Result:
    late = setting.threshold.lateness.xreplace({p: 1 / u})
    return setting.formula(*answer(LATE, series), lhs=lhs, limit=LATE, where=setting.where(), assumes=(late,))


def _settling_series(setting: Setting) -> Series:
    series = late_series(setting, True)
    if series.lead.power != 0:
        raise Unsupported("the infinite ensemble's loss grows too, so it has no floor")
    return series


@STEPS.add("growth-law", "the late loss of one model, with its first correction", "(28)")
def growth_law(setting: Setting) -> Result:
    return _late_law(setting, LOSS, late_series(setting, False))


@STEPS.add("floor-law", "the late loss of the infinite ensemble, with its corrections")
def floor_law(setting: Setting) -> Result:
    return _late_law(setting, CROSS_LOSS, late_series(setting, True))


@STEPS.add("train-law", "the late train loss of one model")
def train_law(setting: Setting) -> Result:
    return _late_law(setting, TRAIN_LOSS, _in_time(setting, growing(setting).threshold.train_transform().first(1)))


@STEPS.add("growth-amplitude", "the amplitude A of the growing term", "(28)")
def growth_amplitude(setting: Setting) -> Result:
    return setting.data_law(symbol("A"), late_series(setting, False).lead.coefficient)


@STEPS.add("floor", "the floor of the infinite ensemble")
def floor(setting: Setting) -> Result:
    return setting.data_law(symbol("L_floor"), _settling_series(setting).lead.coefficient)


def _constant_term(series: Series) -> sp.Expr:
    if any(EVERYWHERE.sign(error.power) >= 0 for error in series.errors):
        raise Unsupported("the corrections to Θ outweigh the constant that follows the growing term")
    return dict(series.terms).get(sp.S.Zero, sp.S.Zero)


@STEPS.add("growth-correction", "the constant that follows the growing term, in units of `S + {noise}`")
def growth_correction(setting: Setting) -> Result:
    constant = _constant_term(late_series(setting, False)) / (SOURCES[1] + setting.closure.floor)
    return setting.formula(tidy(constant), lhs=symbol("c_0"), where=setting.where())


@STEPS.add("floor-correction", "the first correction to the floor, as `{c}` in floor times `1 + {c} r/sqrt({clock})`")
def floor_correction(setting: Setting) -> Result:
    series = _settling_series(setting)
    correction = dict(series.terms).get(-setting.threshold.order / 2)
    if correction is None:
        raise Unsupported("the floor has no correction of this order")
    relative = correction / (r * series.lead.coefficient)
    return setting.formula(tidy(relative), lhs=symbol("c"), where=setting.where())


@STEPS.add("approach", "the same at large P")
def approach(setting: Setting) -> Result:
    return setting.data_law(symbol("c"), normal(setting["floor-correction"].cases[-1].value))


def final_loss(setting: Setting, cross: bool, capacity: sp.Expr) -> sp.Expr:
    """The loss at u = ∞, for any N and P, once d(r²) has reached `capacity`."""
    return on_diagonal(growing(setting).closure.loss(cross)).xreplace({TRACES[1]: capacity / r**2})


def _bottleneck(size: sp.Symbol, other: sp.Symbol, setting: Setting) -> Result:
    """The response that still depends on d is the one that vanishes."""
    quiet = growing(replace(setting, noise=sp.S.Zero))
    responses = [at_large(quiet.closure.responses[name], other) for name in (R1, R3)]
    capacities = [capacity_of(response) for response in responses if response != 1]
    if len(capacities) != 1:
        raise Unsupported(f"{size} is a bottleneck of its own only if it sets exactly one of the responses")
    capacity = capacities[0]
    exact, limit = at_large(final_loss(quiet, False, capacity), other), Limit(size)

    def compute(region: Region) -> Answer:
        return answer(limit, setting.spectral.at_large_size(exact, capacity, size, region))

    return setting.result(compute, lhs=LOSS, limit=limit, where=setting.where(capacity), reference=exact)


STEPS.add("data-limit", "the final loss at infinite N, without noise", "Theorem 2")(partial(_bottleneck, P, N))
STEPS.add("width-limit", "the final loss at infinite P, without noise", "Theorem 2")(partial(_bottleneck, N, P))
STEPS.exponent("early-s", "exponent of the early decay in s", "early-law", "Theorem 2")
STEPS.exponent("data-P", "exponent of the final loss in P, at infinite N", "data-limit", "Theorem 2")
STEPS.exponent("width-N", "exponent of the final loss in N, at infinite P", "width-limit", "Theorem 2")
STEPS.exponent("train-s", "exponent of the late train loss in s", "train-law")
STEPS.exponent("growth-s", "exponent of the late loss in s", "growth-law", "(28)")


@STEPS.add("growth-E", "exponent of the growing term in E", "(28)")
def ensemble_exponent(setting: Setting) -> Result:
    """By (9) it is −1 only if the cross loss has no term that grows as the loss of one model does."""
    expander = Expander(LATE, EVERYWHERE, 1)
    shares = ((1 / E, False), (1 - 1 / E, True))
    total = expander.add(*(expander.multiply(Series.of(share), late_series(setting, cross)) for share, cross in shares))
    return setting.formula(Expander(Limit(E), EVERYWHERE, 1).expand(total.lead.coefficient).lead.power)


STEPS.exponent("growth-P", "exponent of the growing term's amplitude in P", "growth-amplitude", "(28)")
