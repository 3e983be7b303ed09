"""At ν times the threshold's width: the final losses, their divergence, and the end of the growth."""

from functools import partial

import sympy as sp

from asymptotics.engine.algebra import normal, same
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer, answer
from asymptotics.engine.regimes.regions import EVERYWHERE, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.engine.tidying import tidy
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.steps.early import LOSS
from asymptotics.theory.steps.late_time import CROSS_LOSS, TRAIN_LOSS, final_loss, late_series
from asymptotics.theory.symbols import R1, R3, N, P, d, delta, nu
from asymptotics.theory.threshold import capacity_of

STEPS = Steps()
NEAR = Limit(delta, -1)


def _capacities(setting: Setting, ratio: sp.Expr) -> list[sp.Expr]:
    width = {N: ratio * setting.threshold.width}
    return [capacity_of(setting.closure.responses[name].xreplace(width)) for name in (R1, R3)]


def settled(setting: Setting, ratio: sp.Expr, cross: bool, region: Region) -> tuple[sp.Expr, sp.Expr]:
    """The final loss at `ratio` times the threshold's width, and the d at which a response first vanishes."""
    first, second = map(region.resolve, _capacities(setting, ratio))
    if (side := region.sign(first - second)) == 0:
        raise Divergent("at the threshold the loss grows without end")
    capacity = first if side < 0 else second
    loss = final_loss(setting, cross, capacity).xreplace({N: ratio * setting.threshold.width})
    return normal(region.resolve(loss)), capacity


def settled_at_large_size(setting: Setting, ratio: sp.Expr, cross: bool, region: Region) -> Series:
    return setting.spectral.at_large_size(*settled(setting, ratio, cross, region), P, region)


def _final(cross: bool, setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        loss = settled(setting, nu, cross, region)[0]
        if cross:
            return (tidy(loss, region),)
        shared = settled(setting, nu, True, region)[0]
        return (min(tidy(loss, region), tidy(shared, region) + tidy(loss - shared, region), key=sp.count_ops),)

    where = setting.where(sp.Min(*_capacities(setting, nu)))
    return setting.result(compute, lhs=CROSS_LOSS if cross else LOSS, where=where)


STEPS.add("final-loss", "the final loss of one model at N = `nu {width}`")(partial(_final, False))
STEPS.add("final-cross", "the final loss of the infinite ensemble at N = `nu {width}`")(partial(_final, True))


def _with_train(lhs: sp.Expr, is_gap: bool, setting: Setting) -> Result:
    """The train loss is R₁² times the test loss, at the d at which training ends."""

    def compute(region: Region) -> Answer:
        loss, capacity = settled(setting, nu, False, region)
        response = setting.closure.responses[R1].xreplace({d: capacity, N: nu * setting.threshold.width})
        return (tidy(normal((1 - response**2 if is_gap else response**2) * loss), region),)

    return setting.result(compute, lhs=lhs, where=setting["final-loss"].where)


STEPS.add("final-train", "the final train loss of one model at N = `nu {width}`")(
    partial(_with_train, TRAIN_LOSS, False)
)
STEPS.add("final-gap", "the final test loss less the train loss, at N = `nu {width}`")(
    partial(_with_train, LOSS - TRAIN_LOSS, True)
)


@STEPS.add("final-law", "the final loss of one model at N = `nu {width}` and large P")
def final_law(setting: Setting) -> Result:
    limit = Limit(P)
    exact = setting["final-loss"]
    sides = {case.region.known_sign(nu - 1): case.value for case in exact.cases}  # the last of each allows σ > 0

    def compute(region: Region) -> Answer:
        return answer(limit, settled_at_large_size(setting, nu, False, region))

    reference = sp.Piecewise((sides[-1], nu < 1), (sides[1], True)) if len(sides) > 1 else exact.cases[-1].value
    return setting.result(compute, lhs=LOSS, limit=limit, where=exact.where, reference=reference)


def _divergence(setting: Setting) -> Series:
    (close,) = EVERYWHERE.where(1 - delta, {1})

    def leading(side: int) -> Series:
        loss = settled(setting, 1 + side * delta, False, close)[0]
        return Expander(NEAR, close, 1).deepen(lambda deeper: deeper.expand(loss))

    below, above = leading(-1), leading(1)
    if not same(NEAR.expr(below), NEAR.expr(above)):
        raise Unsupported("the final loss diverges differently on the two sides of the threshold")
    return Series(below.terms, tuple(dict.fromkeys(below.errors + above.errors)))


@STEPS.add("divergence", "the final loss near the threshold, on either side, with δ = |ν − 1|")
def divergence(setting: Setting) -> Result:
    series = _divergence(setting)
    above = settled(setting, 1 + delta, False, EVERYWHERE)[0]
    return setting.formula(*answer(NEAR, series), lhs=LOSS, limit=NEAR, where=setting.where(), reference=above)


@STEPS.add("growth-end", "the time at which the growth law reaches the final loss")
def growth_end(setting: Setting) -> Result:
    growth, final = late_series(setting, False).lead, NEAR.term(_divergence(setting).lead)
    time = normal(final / growth.coefficient) ** (1 / growth.power)
    return setting.formula(time, lhs=symbol("u_end"), limit=NEAR, where=setting.where(), leading=True)


STEPS.exponent("final-P", "exponent of the final loss in P, at N = `nu {width}`", "final-law")
STEPS.exponent("final-nu", "exponent of the final loss in |ν − 1|", "divergence")
STEPS.exponent("growth-end-nu", "exponent in |ν − 1| of the time at which the growth stops", "growth-end")
