"""Weight decay at the threshold. These steps come from the process with that one term added."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer, answer
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Series
from asymptotics.engine.tidying import tidy
from asymptotics.theory.process import with_weight_decay
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.spectral import SOURCES, on_diagonal
from asymptotics.theory.steps.guards import critical
from asymptotics.theory.steps.late_time import LOSS, at_large
from asymptotics.theory.steps.stopping import best_scale
from asymptotics.theory.symbols import N, P, r

STEPS = Steps()


def _damped(setting: Setting) -> Setting:
    """The user's own damping if the process has one, else weight decay."""
    critical(setting)
    return setting if setting.threshold.damping else replace(setting, process=with_weight_decay(setting.process))


def _ridge(damped: Setting) -> sp.Expr:
    return on_diagonal(damped.closure.loss(False)).xreplace({N: damped.threshold.width})


def _small_decay(damped: Setting) -> Series:
    return damped.threshold.expansion(damped.closure.loss(False))


@STEPS.add("plateau", "the loss at which the growth stops, at any decay; here `r^2` is K at zero frequency")
def plateau(setting: Setting) -> Result:
    damped = _damped(setting)
    return setting.formula(tidy(_ridge(damped)), lhs=LOSS, where=damped["response"].where)


@STEPS.add("plateau-law", "the plateau at small decay")
def plateau_law(setting: Setting) -> Result:
    damped = _damped(setting)
    limit = damped.threshold.slow[0]
    # The exact plateau needs the sums at its own root, so they are written out under another name.
    own, exact = symbol("r_decay"), setting["plateau"]
    sums = {item.symbol: item.expr for item in setting.spectral.definitions}
    reference = _ridge(damped).xreplace(sums).xreplace({r: own})
    where = (exact.where[0].substituted({r: own}), *setting.where())
    return setting.formula(
        *answer(limit, _small_decay(damped)), lhs=LOSS, limit=limit, where=where, reference=reference
    )


STEPS.exponent("plateau-gamma", "exponent of the plateau in the weight decay", "plateau-law")


@STEPS.add("decay-P", "exponent of the best weight decay in P")
def best_decay(setting: Setting) -> Result:
    """The same balance as for the stopping time, with 1/γ for u and the ridge's bias for the early decay."""
    damped = _damped(setting)

    def compute(region: Region) -> Answer:
        infinite = at_large(_ridge(damped), P)
        bias = normal(infinite - infinite.xreplace(dict.fromkeys(SOURCES.values(), sp.S.Zero)))
        gain = damped.threshold.gain(region).power
        decay = rational(gain * setting.spectral.at_large_k(bias, region).lead.power)
        onset = rational(damped.in_data(r**2, region).lead.power / gain)
        return (rational(-best_scale(damped, decay, _small_decay(damped).lead, onset, region)),)

    return setting.result(compute)
