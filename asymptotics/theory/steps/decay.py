"""Weight decay at the threshold. These steps come from the process with that one term added."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.evaluation.evaluator import Root
from asymptotics.engine.laplace.singularities import require_decay
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer, answer
from asymptotics.engine.regimes.regions import EVERYWHERE, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Series
from asymptotics.engine.tidying import tidy
from asymptotics.theory.process import with_weight_decay
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.spectral import SOURCES, on_diagonal
from asymptotics.theory.steps.early import LOSS, at_large
from asymptotics.theory.steps.guards import critical, unfiltered
from asymptotics.theory.steps.stopping import best_scale
from asymptotics.theory.symbols import K, N, P, d, p, p_prime, r, t1, t2

STEPS = Steps()


def _damped(setting: Setting) -> Setting:
    """The user's own damping if the process has one, else weight decay."""
    critical(setting)
    if not setting.threshold.damped:
        return replace(unfiltered(setting), process=with_weight_decay(setting.process, setting.taken))
    # The target may pass through a filter here, and then has to settle too.
    require_decay(
        sp.factor(setting.closure.loss(False).xreplace(dict.fromkeys((t1, t2), sp.S.Zero))), [p, p_prime], EVERYWHERE
    )
    return setting


def _root(damped: Setting) -> Root:
    """r² is K at zero frequency, where R = r/√Θ."""
    fitted = damped.spectral.dimension.xreplace({K: r**2})
    return Root(r, r * sp.sqrt(damped.closure.ridge) - damped.threshold.response.xreplace({d: fitted}))


def _ridge(damped: Setting) -> sp.Expr:
    return on_diagonal(damped.closure.loss(False)).xreplace({N: damped.threshold.width})


def _small_decay(damped: Setting) -> Series:
    return damped.threshold.expansion(damped.closure.loss(False))


@STEPS.add("plateau", "the loss at which the growth stops, at any decay; here `r^2` is K at zero frequency")
def plateau(setting: Setting) -> Result:
    damped = _damped(setting)
    return setting.formula(tidy(_ridge(damped)), lhs=LOSS, where=(_root(damped), *damped.where()))


@STEPS.add("plateau-law", "the plateau at small decay")
def plateau_law(setting: Setting) -> Result:
    damped = _damped(setting)
    limit = damped.threshold.slow[0]
    # The exact plateau needs the sums at its own root, so they are written out under another name.
    own = symbol("r_decay")
    sums = {item.symbol: item.expr for item in setting.spectral.definitions}
    reference = _ridge(damped).xreplace(sums).xreplace({r: own})
    where = (_root(damped).substituted({r: own}), *setting.where())
    small = {"limit": limit, "assumes": (damped.threshold.lateness,)}
    return setting.formula(*answer(limit, _small_decay(damped)), lhs=LOSS, where=where, reference=reference, **small)


STEPS.exponent("plateau-gamma", "exponent of the plateau in the weight decay", "plateau-law")


@STEPS.add("decay-P", "exponent of the best weight decay in P")
def best_decay(setting: Setting) -> Result:
    """The same balance as for the stopping time, with 1/γ for u and the ridge's bias for the early decay."""
    damped = unfiltered(_damped(setting))

    def compute(region: Region) -> Answer:
        infinite = at_large(_ridge(damped), P)
        bias = normal(infinite - infinite.xreplace(dict.fromkeys(SOURCES.values(), sp.S.Zero)))
        gain = damped.threshold.gain(region).power
        decay = rational(gain * setting.spectral.at_large_k(bias, region).lead.power)
        onset = rational(damped.in_data(r**2, region).lead.power / gain)
        return (rational(-best_scale(damped, decay, _small_decay(damped).lead, onset, region)),)

    return setting.result(compute)
