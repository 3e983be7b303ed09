"""The crossover function of (29): L_self − L_cross → (S + σ²) Φ(u/r²) as P → ∞."""

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit
from asymptotics.theory.scaling_limit import in_scaled_time, scaled_transform
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.steps.guards import critical, undamped
from asymptotics.theory.symbols import kappa, p, p_prime, primed

STEPS = Steps()


@STEPS.add(
    "crossover-transform", "the transform of Φ, with κ = `K/r^2` and the frequencies in units of `1/r^2`", "(29)"
)
def crossover_transform(setting: Setting) -> Result:
    closure = critical(undamped(setting)).closure
    return scaled_transform(
        setting, {normal(closure.loss(False) - closure.loss(True)): sp.S.One}, sp.S.One, symbol("Phihat")
    )


@STEPS.add("crossover", "the crossover function, in `L - L_cross` = `Phi (S + sigma^2)` with x = `u/r^2`", "(29)")
def crossover(setting: Setting) -> Result:
    return in_scaled_time(setting["crossover-transform"], symbol("Phi"))


@STEPS.add("crossover-x", "exponent of Φ at small x; the paper has Φ tend to 0", "(29)")
def crossover_start(setting: Setting) -> Result:
    """At high frequency the responses are 1, so κ ~ 1/p ~ x."""

    def compute(region: Region) -> Answer:
        transform = setting.value_in("crossover-transform", region) * p * p_prime
        small = Expander(Limit(kappa, -1), region, 1)
        return (rational(-small.expand(transform.xreplace({primed(kappa): 2 * kappa})).lead.power),)

    return setting.result(compute)
