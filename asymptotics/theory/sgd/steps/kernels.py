"""From the process to the Volterra equations, their kernels and their limit of stability, for any N and P."""

from functools import partial
from typing import Any

import sympy as sp

from asymptotics.engine.algebra import monomial, normal
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import symbol
from asymptotics.engine.results.result import Result
from asymptotics.theory.closure import over_modes
from asymptotics.theory.setting import Steps
from asymptotics.theory.sgd.process import Resampled
from asymptotics.theory.sgd.setting import POSITIVE, ResampledSetting
from asymptotics.theory.sgd.symbols import rho
from asymptotics.theory.sgd.volterra import SOURCE, SUMMANDS, TEST, TRACE, TRAIN, one_exponential
from asymptotics.theory.steps import closure as flow_closure
from asymptotics.theory.symbols import R1, P, d, eta, k, lam, nu, p

STEPS = Steps()
LOSSES = (TRAIN, TEST)
KERNEL, FORCING, LOSS = ({loss: symbol(f"{name}hat_{loss}") for loss in LOSSES} for name in "kFL")


class Convolution(sp.Function):
    """The integral of k(u − u') L(u') over the earlier times u'."""

    nargs = 2

    def _sympystr(self, printer: Any) -> str:
        return "conv({}, {})".format(*map(printer.doprint, self.args))

    def _latex(self, printer: Any) -> str:
        return r"({} \ast {})".format(*map(printer.doprint, self.args))


def solution(setting: ResampledSetting) -> dict[str, sp.Expr]:
    """The transform of each loss, in those of the flow's losses and of the kernels."""
    equations = [FORCING[loss] + setting.heat * KERNEL[loss] * LOSS[TRAIN] - LOSS[loss] for loss in LOSSES]
    train = normal(equations[0].subs(LOSS[TRAIN], 0) / -equations[0].diff(LOSS[TRAIN]))
    return {TRAIN: train, TEST: (equations[1] + LOSS[TEST]).xreplace({LOSS[TRAIN]: train})}


def gain_at_late_times(setting: ResampledSetting, loss: str, cause: sp.Expr) -> sp.Expr:
    """∂(loss)/∂(cause) at zero frequency, where both kernels integrate to ρ over the heat.

    A transform's singularity at zero frequency is the function's tail. So a slow tail in a cause, a kernel or a loss
    of the flow, reaches the loss multiplied by this.
    """
    integral = setting.rho / setting.heat if setting.heat != 0 else sp.S.Zero
    return sp.factor(solution(setting)[loss].diff(cause).xreplace(dict.fromkeys(KERNEL.values(), integral)))


@STEPS.add("process", "the single-site process, with the white noise of SGD")
def process(setting: ResampledSetting) -> Result:
    return setting.formula(Resampled(setting.process, setting.strength).statement, identity=True)


STEPS.extend(step for step in flow_closure.STEPS if step.id in ("H", "R1", "R3"))  # the noise leaves these as they are


@STEPS.add("sgd-volterra", "the losses of SGD, from those of the flow, F, and two kernels")
def volterra_equations(setting: ResampledSetting) -> Result:
    def equation(loss: str) -> sp.Eq:
        noise = setting.heat * Convolution(symbol(f"k_{loss}"), symbol(f"L_{TRAIN}"))
        return sp.Eq(symbol(f"L_{loss}"), symbol(f"F_{loss}") + noise, evaluate=False)

    setting.volterra.kernels  # noqa: B018 (they show that the noise acts in this way)
    return setting.formula(sp.Tuple(*map(equation, LOSSES)), identity=True)


def _at_half_frequency(setting: ResampledSetting, lhs: sp.Expr, transform: sp.Expr) -> Result:
    (data,) = sp.solve(setting.closure.responses[R1] - R1, P)
    parts = sp.collect(sp.expand(normal(transform.xreplace({P: data}))), TRACE, sp.factor)
    value = sp.Add(*(part / 2 for part in sp.Add.make_args(parts))).xreplace({TRACE: over_modes(lam)})
    where = (Definition(p, nu / 2), Definition(SOURCE, over_modes(SUMMANDS[SOURCE])), *setting.closure.definitions)
    return setting.formula(value, lhs=lhs, where=where, identity=True)


def _kernel(loss: str, setting: ResampledSetting) -> Result:
    return _at_half_frequency(setting, KERNEL[loss], setting.volterra.kernels[loss])


for _loss in LOSSES:
    STEPS.add(f"sgd-kernel-{_loss}", f"the transform of the {_loss} kernel at ν, with the responses at p = `nu/2`")(
        partial(_kernel, _loss)
    )


@STEPS.add("sgd-forcing", "the transform of the flow's train loss, in the same way")
def forcing(setting: ResampledSetting) -> Result:
    return _at_half_frequency(setting, FORCING[TRAIN], setting.volterra.forcing)


@STEPS.add("sgd-solution", "the Volterra equations, solved")
def solved(setting: ResampledSetting) -> Result:
    setting["sgd-volterra"]
    equations = (sp.Eq(LOSS[loss], value, evaluate=False) for loss, value in solution(setting).items())
    return setting.formula(sp.Tuple(*equations), identity=True)


def _at_zero_frequency(setting: ResampledSetting, lhs: sp.Expr, value: sp.Expr) -> Result:
    where = (Definition(p, sp.S.Zero), *setting.closure.definitions) if value.has(d) else ()
    return setting.formula(value, lhs=lhs, where=where, identity=True)


@STEPS.add("sgd-rho", "the share `rho` of the train loss that the noise gives back, at a small rate")
def feedback(setting: ResampledSetting) -> Result:
    return _at_zero_frequency(setting, rho, setting.feedback)


def solved_for(variable: sp.Symbol, setting: ResampledSetting, feedback: sp.Expr) -> sp.Expr:
    """The rate or the batch at which ρ is `feedback`."""
    if setting.heat == 0:
        raise Divergent(f"with no noise, nothing limits {variable}")
    found = monomial(setting.feedback, variable)
    if found is None or found[1] == 0:
        raise Unsupported(f"rho = {setting.feedback} is not a power of {variable}")
    return (feedback / found[0]) ** (1 / found[1])


@STEPS.add("sgd-threshold", "the rate at which `rho` reaches 1; SGD is stable for `rho < 1`")
def threshold(setting: ResampledSetting) -> Result:
    """The kernel is positive, so 1 − heat·k̂ first vanishes on the real axis, and it does so at zero frequency."""
    (critical,) = sp.solve(sp.denom(gain_at_late_times(setting, TRAIN, FORCING[TRAIN])), rho) or [sp.oo]
    return _at_zero_frequency(setting, symbol("eta_max"), solved_for(eta, setting, critical))


@STEPS.add("sgd-rho-step", "`rho` for steps of a finite size, in one pass at infinite width")
def finite_feedback(setting: ResampledSetting) -> Result:
    """The kernel's integral becomes a sum over steps, in which exp(−rate·η) is 1 − rate·η."""
    size, rate = one_exponential(setting.volterra.per_mode(setting.volterra.kernels[TRAIN])[1])
    lost = 1 - (1 - eta * rate) ** 2  # the share of the kernel that one step removes
    value = setting.heat * over_modes(setting.spectral.explicit(size / rate / sp.expand(lost / (eta * rate))))
    margin = 2 - eta * setting.spectral.explicit(rate).subs(k, 1)
    return setting.result(lambda region: (region.resolve(value),), [(margin, POSITIVE)], lhs=symbol("rho_step"))
