"""Every step of SGD's derivation, one file a section. Each is computed from the process; none is typed in.

For resampled SGD read `kernels`, `one_pass`, `budgets` and `repeats`, in that order. `fixed_order` stands alone.
"""

import sympy as sp

from asymptotics.theory.setting import Setting, Step
from asymptotics.theory.sgd.process import FixedOrder, Resampled, SGDProcess
from asymptotics.theory.sgd.setting import FixedOrderSetting, ResampledSetting
from asymptotics.theory.sgd.steps import budgets, fixed_order, kernels, one_pass, repeats

_RESAMPLED: dict[str, list[Step]] = {
    "The Volterra equations": kernels.STEPS,
    "One pass": one_pass.STEPS,
    "The best width, rate and batch": budgets.STEPS,
    "Repeated data": repeats.STEPS,
}
_FIXED_ORDER: dict[str, list[Step]] = {
    "The closure in matrices": fixed_order.MATRICES,
    "The closure in power series": fixed_order.SERIES,
}


def sections_of(process: SGDProcess) -> dict[str, list[Step]]:
    return _FIXED_ORDER if isinstance(process, FixedOrder) else _RESAMPLED


def setting_of(process: SGDProcess, noise: sp.Expr, point: dict[sp.Symbol, sp.Expr]) -> Setting:
    steps = {step.id: step for section in sections_of(process).values() for step in section}
    if isinstance(process, FixedOrder):
        return FixedOrderSetting(process.flow, noise, steps, point, discrete=process)
    assert isinstance(process, Resampled)
    return ResampledSetting(process.flow, noise, steps, point, strength=process.strength)
