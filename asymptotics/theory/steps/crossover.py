"""The crossover function of (29): L_self − L_cross → (S + σ²) Φ(u/r²) as P → ∞."""

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit
from asymptotics.theory.scaling_limit import in_scaled_time, scaled_transform
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.steps.guards import growing
from asymptotics.theory.symbols import kappa, p, p_prime, primed

STEPS = Steps()


@STEPS.add("crossover-transform", "the transform of Φ, with κ = `K/r^2` and time in the units of x", "(29)")
def crossover_transform(setting: Setting) -> Result:
    closure = growing(setting).closure
    return scaled_transform(
        setting, {normal(closure.loss(False) - closure.loss(True)): sp.S.One}, sp.S.One, symbol("Phihat")
    )


@STEPS.add(
    "crossover",
    "the crossover function, in `L - L_cross` = `Phi (S + {noise})` with x = `{clock}/r^2`; "
    "in each regime it is the inverse of `Phihat` in both frequencies, at equal times",
    "(29)",
)
def crossover(setting: Setting) -> Result:
    return in_scaled_time(setting, setting["crossover-transform"], symbol("Phi"))


@STEPS.add("crossover-x", "exponent of Φ at small x; the paper has Φ tend to 0", "(29)")
def crossover_start(setting: Setting) -> Result:
    """At high frequency the responses are 1, so κ ~ Θ ~ x."""

    def compute(region: Region) -> Answer:
        transform = setting.value_in("crossover-transform", region) * p * p_prime
        if transform == 0:
            raise Unsupported("the members do not differ, so Φ vanishes")
        small = Expander(Limit(kappa, -1), region, 1)
        return (rational(-small.expand(transform.xreplace({primed(kappa): 2 * kappa})).lead.power),)

    return setting.result(compute)
