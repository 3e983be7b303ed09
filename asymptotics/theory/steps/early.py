"""The test loss before the onset, while the responses are still 1 and each mode relaxes on its own."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.regions import EVERYWHERE, LOG, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Order
from asymptotics.engine.sums.expander import expansion
from asymptotics.theory.closure import WEIGHTS, over_modes
from asymptotics.theory.fractional import DECAY, NOISE, early_integral
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.stability import at_low_frequency
from asymptotics.theory.steps.guards import undamped, unfiltered
from asymptotics.theory.symbols import K, K_prime, N, P, lam, p, p_prime, sigma, u, w
from asymptotics.theory.tails import Tail

STEPS = Steps()
LATE = Limit(u)
LOSS = symbol("L")
_PAIR = (1 + lam * K) * (1 + lam * K_prime)
# The two summands that a fractional derivative can invert: the target that is left, and the noise that is fitted.
_LEFT, _FITTED = lam * w**2 / _PAIR, lam**2 * K * K_prime / _PAIR


def at_large(expr: sp.Expr, size: sp.Symbol, order: int = 0) -> sp.Expr:
    """The coefficient of size^-order in a rational function of `size`."""
    inverse = sp.Dummy(positive=True)
    found = normal(expr.xreplace({size: 1 / inverse})).diff(inverse, order).subs(inverse, 0)
    if found.has(sp.zoo, sp.nan):
        raise Unsupported(f"the loss has no limit at infinite {size}")
    return normal(found)


def _summand(reduced: sp.Expr) -> sp.Expr:
    """What one mode adds to a loss that is linear in the reduced sums."""
    shares = {name: normal(reduced.diff(name)) for name in WEIGHTS}
    if any(share.has(*WEIGHTS) for share in shares.values()):
        raise Unsupported("the modes stay coupled at infinite size, so they do not relax on their own")
    return normal(sp.Add(*(share * WEIGHTS[name] for name, share in shares.items())) / _PAIR)


def _by_residues(summand: sp.Expr, rate: sp.Expr) -> sp.Sum:
    """The sum in time, when K = rate/p."""
    term = summand.xreplace({K: 1 / p, K_prime: 1 / p_prime}) / (p * p_prime)
    for frequency in (p, p_prime):
        top, bottom = sp.fraction(sp.cancel(term))
        poles = sp.roots(bottom, frequency)
        term = sum(sp.cancel((top / bottom.diff(frequency)).subs(frequency, pole)) * sp.exp(pole * u) for pole in poles)
    return over_modes(sp.factor(term).xreplace({u: rate * u}))


def _mellin_power(summand: sp.Expr, tail: Tail) -> sp.Expr:
    """q, for a sum that falls as K^-q when the tail sets it."""
    return rational((-tail.target.power - 1 if summand.has(w) else sp.S.NegativeOne) / tail.decay)


def _exponential(setting: Setting, summand: sp.Expr, region: Region) -> Answer:
    tail = setting.spectral.tail(region)
    has_memory = any(power.has(p) and not power.exp.is_Integer for power in setting.closure.propagator.atoms(sp.Pow))
    if has_memory and region.sign(_mellin_power(summand, tail) - 2) >= 0:
        raise Unsupported("the first modes keep a power-law memory, which may outlast the decay of the rest")
    total = tail.explicit(_by_residues(summand, setting.threshold.leading_gain.coefficient))
    value, remainder, *_ = expansion(total, LATE, region, 1)
    power = LATE.order(value).power
    return value, remainder + LATE.bound(Order(rational(power - gap / tail.decay)) for gap in tail.gaps)


def _fractional(setting: Setting, summand: sp.Expr, region: Region) -> Answer:
    """A mode is left with the share E_α(−λcu^α), which ends as 1/(Γ(1 − α) λcu^α) and not exponentially."""
    order, rate = setting.threshold.leading_gain
    shape = _LEFT if summand.has(w) else _FITTED
    share, tail = normal(summand / shape), setting.spectral.tail(region)
    if share.has(K, lam):
        raise Unsupported(f"the sum of {summand} is not inverted for a fractional derivative")
    # At equal real frequencies the sum has the same powers, and beyond q = 2 the same constant.
    series = setting.spectral.expanded(over_modes(shape.xreplace({K_prime: K})), region)
    (power, constant), errors = series.lead, series.errors
    q = _mellin_power(summand, tail)
    if region.sign(q - 2) < 0:
        amplitude = tail.target.coefficient * DECAY if summand.has(w) else NOISE
        constant = amplitude * tail.eigenvalue.coefficient**-q / tail.decay
    else:
        if constant.has(LOG):
            constant, errors = constant.diff(LOG) * order * sp.log(u), (Order(power),)
        constant /= sp.gamma(1 - order) ** 2
    # Mittag-Leffler's tail has every whole power, and the sum's own terms may vanish by accident.
    following = (-3 if power == -2 else -2) if summand.has(w) else 0
    errors += (Order(sp.Integer(following)),)
    in_time = Expander(LATE, region, 1).collect([], [Order(rational(order * item.power), item.logs) for item in errors])
    return share * constant * rate**power * u ** rational(order * power), LATE.bound(in_time.errors)


def _definitions(setting: Setting, summand: sp.Expr, law: Result) -> tuple[Definition, ...]:
    spectral, used = setting.spectral, set().union(*(case.value.free_symbols for case in law.cases))
    found: list[Definition] = []
    for name in used & {DECAY, NOISE}:
        regions = [case.region for case in law.cases if case.value.has(name)]
        q = spectral.shared(lambda tail: _mellin_power(summand, tail), regions)
        found += early_integral(name, setting.threshold.order, q)
    return tuple(found)


def _before_onset(setting: Setting, lhs: sp.Expr, reduced: sp.Expr) -> Result:
    summand, (order, rate) = _summand(reduced), setting.threshold.leading_gain
    # Θ is taken at leading order, so the law has the relative error that Θ has at p ~ 1/u.
    theta = at_low_frequency(setting.closure.propagator, EVERYWHERE)
    relative = LATE.bound(Order(error.power - order) for error in theta.errors)

    def compute(region: Region) -> Answer:
        value, remainder = (_exponential if order == 1 else _fractional)(setting, summand, region)
        bounds = sp.Add.make_args(remainder + sp.expand(LATE.bound([LATE.order(value)]) * relative))
        powers = [bound for bound in bounds if not bound.has(sp.exp)]
        return region.resolve(value), sp.Add(*(powers or bounds))

    law = setting.result(compute, lhs=lhs, limit=LATE)
    is_exact = order == 1 and monomial(setting.closure.propagator, p)
    exact = setting.spectral.explicit(_by_residues(summand, rate)) if is_exact else None
    # At a finite size the law cannot outlast the onset.
    early = 1 / setting.threshold.lateness.xreplace({p: 1 / u})
    return replace(
        law, where=(*_definitions(setting, summand, law), *setting.where()), reference=exact, assumes=(early,)
    )


@STEPS.add("early-law", "the early decay, at infinite N and P")
def early_law(setting: Setting) -> Result:
    closure = unfiltered(undamped(setting)).closure
    return _before_onset(setting, LOSS - closure.floor, at_large(at_large(closure.loss(False), N), P))


@STEPS.add("noise-law", "what label noise adds before the onset, at first order in `1/P`")
def noise_law(setting: Setting) -> Result:
    noisy = replace(unfiltered(undamped(setting)), noise=sigma)
    first = at_large(noisy.closure.loss(False).xreplace({N: setting.threshold.width}), P, 1)
    return _before_onset(setting, P * symbol("L_noise") / sigma**2, first.diff(sigma, 2) / 2)
