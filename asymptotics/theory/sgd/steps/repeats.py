"""Repeated data: the late losses at the threshold N = P, and the best stopping time at infinite width."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, rational
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Limit
from asymptotics.theory.setting import Steps
from asymptotics.theory.sgd.setting import ResampledSetting
from asymptotics.theory.sgd.steps.budgets import least
from asymptotics.theory.sgd.steps.kernels import FORCING, gain_at_late_times
from asymptotics.theory.sgd.steps.one_pass import (
    IN_STEPS,
    Terms,
    first_correction,
    in_steps,
    largest,
    onset_power,
    power_in_time,
)
from asymptotics.theory.sgd.symbols import L_train, rho, rho_c
from asymptotics.theory.sgd.volterra import TEST, TRAIN
from asymptotics.theory.steps.early import LOSS
from asymptotics.theory.symbols import K, N, P, d, p, s, sigma, u

STEPS = Steps()


def _flow_lead(setting: ResampledSetting, id: str, region: Region) -> sp.Expr:
    return largest(list(sp.Add.make_args(setting.flow.value_in(id, region))), region)


def _from_train_loss(setting: ResampledSetting, loss: str, region: Region) -> sp.Expr:
    """What the flow's late train loss becomes in a loss of SGD, at the threshold."""
    volterra, flow = setting.volterra, _flow_lead(setting, "train-law", region)
    at_threshold = {N: setting.threshold.width, p: volterra.frequency(K).xreplace({N: setting.threshold.width})}
    gap = normal((volterra.kernels[TEST] - volterra.kernels[TRAIN]).xreplace(at_threshold))
    if normal(gap.subs(d, setting.threshold.capacity)) != 0 or region.sign(power_in_time(flow) + 1) <= 0:
        raise Unsupported("the kernels are not short beside the train loss, or their integrals differ")
    return gain_at_late_times(setting, loss, FORCING[TRAIN]) * flow


def _like_flow(setting: ResampledSetting, id: str, lhs: sp.Expr, term: Callable[[Region], sp.Expr]) -> Result:
    """A law in s that holds where the flow's law `id` does."""
    flow = setting.flow[id]
    fields = {"lhs": lhs, "limit": IN_STEPS, "leading": True, "assumes": tuple(map(in_steps, flow.assumes))}
    return setting.stable_law(lambda region: (in_steps(term(region)),), flow.where, **fields)


def _growth(setting: ResampledSetting, region: Region) -> sp.Expr:
    flow = gain_at_late_times(setting, TEST, FORCING[TEST]) * _flow_lead(setting, "growth-law", region)
    return largest([flow, _from_train_loss(setting, TEST, region)], region)


@STEPS.add("train-law", "the late train loss at N = P")
def train_law(setting: ResampledSetting) -> Result:
    return _like_flow(setting, "train-law", L_train, lambda region: _from_train_loss(setting, TRAIN, region))


@STEPS.add("train-s", "its exponent in s")
def train_exponent(setting: ResampledSetting) -> Result:
    return setting.result(lambda region: (power_in_time(_from_train_loss(setting, TRAIN, region)),))


@STEPS.add("sgd-excess", "what SGD adds to the flow's late test loss at N = P")
def excess(setting: ResampledSetting) -> Result:
    lhs = LOSS - symbol("F_test")
    return _like_flow(setting, "train-law", lhs, lambda region: _from_train_loss(setting, TEST, region))


@STEPS.add("sgd-growth", "the late test loss at N = P")
def growth(setting: ResampledSetting) -> Result:
    return _like_flow(setting, "growth-law", LOSS, lambda region: _growth(setting, region))


@STEPS.add("sgd-growth-s", "its exponent in s")
def growth_exponent(setting: ResampledSetting) -> Result:
    return setting.result(lambda region: (power_in_time(_growth(setting, region)),))


def _overfitting(setting: ResampledSetting, region: Region) -> tuple[sp.Expr, sp.Expr]:
    """P/σ² times the first correction to the test loss at infinite width: the flow's, and that times SGD's factor.

    The flow's test loss rises as the labels' noise is fitted. Its train loss falls, and takes SGD's noise down with it.
    """
    rising = _flow_lead(setting, "noise-law", region)
    power, coefficient = first_correction(setting, setting.noisy.volterra.forcing.diff(sigma, 2) / 2, P, region)
    ratio = normal(coefficient * u**power / rising)
    if ratio.has(u):
        raise Unsupported("the train and the test loss do not answer the labels' noise at the same order")
    gains = {loss: gain_at_late_times(setting, TEST, FORCING[loss]) for loss in (TRAIN, TEST)}
    return rising, gains[TEST] + gains[TRAIN] * ratio


def _critical(setting: ResampledSetting, region: Region) -> sp.Expr:
    found = sp.solve(sp.numer(normal(_overfitting(setting, region)[1])), rho)
    if len(found) != 1:
        raise Divergent("with no noise from SGD, every run is cold")
    return sp.expand(normal(found[0]))


@STEPS.add("sgd-overfit", "what label noise adds at infinite width, at first order in `1/P`")
def overfitting(setting: ResampledSetting) -> Result:
    lhs = P * symbol("L_noise") / sigma**2
    return _like_flow(setting, "noise-law", lhs, lambda region: sp.Mul(*_overfitting(setting, region)))


@STEPS.add("sgd-stop-threshold", "the `rho` above which that term is negative: a hot run cools faster than it overfits")
def stop_threshold(setting: ResampledSetting) -> Result:
    return setting.result(lambda region: (_critical(setting, region),), lhs=rho_c)


def _best_step(setting: ResampledSetting, region: Region) -> tuple[sp.Expr, sp.Expr | None]:
    """The exponent in P of the last minimum of the test loss, and that step with its constant if there is one."""
    side = -1 if setting.heat == 0 else region.sign(rho - rho_c)
    if side == 0:
        raise Divergent("on the threshold the first correction in 1/P vanishes")
    if side > 0:  # the loss falls for as long as the expansion in 1/P holds, and rises to its end after that
        return onset_power(setting, P, region), None
    rising, factor = _overfitting(setting, region)
    falling = Terms(setting, region).tail
    found = monomial(falling, u)
    if found is None or (sign := region.sign(normal(found[0]))) == 0:
        raise Divergent("the bias and the noise that builds up cancel")
    if sign < 0:  # the noise builds up faster than the bias falls, so the loss rises from a time that P does not set
        return sp.S.Zero, None
    step, _ = least([in_steps(falling), in_steps(setting.noise**2 * rising * factor) / P], s, P, region)
    return rational(Limit(P).order(step).power), step


def _by_heat(setting: ResampledSetting, compute: Callable[[Region], Answer], **fields: Any) -> Result:
    where = [] if setting.heat == 0 else [Definition(rho_c, setting["sgd-stop-threshold"].cases[0].value)]
    return setting.stable_law(compute, where, **fields)


@STEPS.add("sgd-stop-P", "exponent in P of the last step at which the loss is least, at infinite N, with label noise")
def stop_in_data(setting: ResampledSetting) -> Result:
    return _by_heat(setting, lambda region: (_best_step(setting.noisy, region)[0],))


@STEPS.add("sgd-stop", "that step with its constant, for a cold run in which the bias outlasts the noise")
def stop_law(setting: ResampledSetting) -> Result:
    def compute(region: Region) -> Answer:
        if region.sign(setting.noise) == 0:
            raise Divergent("this law needs label noise; give noise_std")
        if (step := _best_step(setting, region)[1]) is None:
            raise Divergent("the minimum is not set by two powers of s, so its constant has no closed form")
        return (step,)

    return _by_heat(setting, compute, lhs=symbol("s_star"), limit=Limit(P), leading=True)
