"""The loss of one pass, term by term. No example is seen twice, so the train loss is the test loss."""

from dataclasses import dataclass
from functools import cached_property, partial

import sympy as sp

from asymptotics.engine.algebra import normal, rational
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.contour import Inverse
from asymptotics.engine.evaluation.evaluator import Evaluator, measured
from asymptotics.engine.parsing import exact, symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Limit, SeriesTerm
from asymptotics.engine.sums.expander import expansion
from asymptotics.engine.tidying import tidy
from asymptotics.theory.closure import WEIGHTS, over_modes
from asymptotics.theory.setting import Steps
from asymptotics.theory.sgd.setting import ResampledSetting
from asymptotics.theory.sgd.steps.kernels import FORCING, KERNEL, gain_at_late_times, solution
from asymptotics.theory.sgd.volterra import TEST, TRAIN, in_one_pass, one_exponential
from asymptotics.theory.steps.early import LATE, LOSS
from asymptotics.theory.symbols import N, eta, lam, nu, p, s, u

STEPS = Steps()
IN_STEPS = Limit(s)


def in_steps(term: sp.Expr) -> sp.Expr:
    return sp.expand_power_base(term.xreplace({u: eta * s}))


def power_in_time(term: sp.Expr) -> sp.Expr:
    return LATE.order(term).power


def largest(terms: list[sp.Expr], region: Region) -> sp.Expr:
    """The sum of those terms that have the highest power of u."""
    top = region.largest(power_in_time(term) for term in terms if term != 0)
    return sp.Add(*(term for term in terms if term != 0 and region.sign(power_in_time(term) - top) == 0))


def first_correction(setting: ResampledSetting, transform: sp.Expr, size: sp.Symbol, region: Region) -> SeriesTerm:
    """The leading term in u of the coefficient of 1/size, for a transform that is singular at zero frequency."""
    formula, summands = setting.volterra.first_order(transform, size)
    sums = {name: over_modes(summand) for name, summand in summands.items()}
    power, coefficient = setting.spectral.at_large_k(formula, region, sums).lead
    speed, _ = setting.volterra.relaxation
    # K^power is (speed/p)^power, and f(ν/2)/2 is the inverse of f at the time 2u.
    return SeriesTerm(rational(power - 1), coefficient * speed**power * 2 ** (power - 1) / sp.gamma(power))


def onset_power(setting: ResampledSetting, size: sp.Symbol, region: Region) -> sp.Expr:
    """The exponent in N or P of the time by which that many modes have been learned."""
    return setting.spectral.cutoff(size, size, region).lead.power


@dataclass(frozen=True)
class Terms:
    """The terms of the loss in one regime, in u and ρ. Each is right where it is the largest of those that change."""

    setting: ResampledSetting
    region: Region

    def _tail(self, size: sp.Expr, rate: sp.Expr) -> sp.Expr:
        total = over_modes(self.setting.spectral.explicit(size * sp.exp(-2 * rate * u)))
        return expansion(total, LATE, self.region, 1)[0]

    @cached_property
    def _flow(self) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        """The flow's final loss, and the size and the rate of the part that mode k holds."""
        volterra = self.setting.volterra
        require_one_loss(self.setting)
        outside, mode = volterra.per_mode(volterra.forcing)
        return normal(p * outside), *one_exponential(mode)

    @cached_property
    def _kernel(self) -> tuple[sp.Expr, sp.Expr]:
        return one_exponential(self.setting.volterra.per_mode(self.setting.volterra.kernels[TRAIN])[1])

    @cached_property
    def _amplified(self) -> sp.Expr:
        return gain_at_late_times(self.setting, TRAIN, FORCING[TRAIN])

    @cached_property
    def _through_kernel(self) -> sp.Expr:
        """What multiplies the kernel's tail, for each unit of the flow's transform."""
        return gain_at_late_times(self.setting, TRAIN, KERNEL[TRAIN]) / FORCING[TRAIN]

    @property
    def noisy(self) -> bool:
        return self.region.sign(self._flow[0]) > 0

    @property
    def floor(self) -> sp.Expr:
        return self._amplified * self._flow[0]

    @cached_property
    def bias(self) -> sp.Expr:
        """The modes that are still to be learned."""
        return self._amplified * self._tail(*self._flow[1:])

    @cached_property
    def build_up(self) -> sp.Expr:
        """The part of the floor that the noise has not yet had time to build: a constant against the kernel's tail."""
        size, rate = self._kernel
        return -self._through_kernel * self._flow[0] * self._tail(size / (2 * rate), rate)

    @cached_property
    def echo(self) -> sp.Expr:
        """The noise of the first steps, fading as the kernel does. It counts only if the bias has a finite integral."""
        if self.setting.heat == 0 or self.region.sign(power_in_time(self.bias) + 1) >= 0:
            return sp.S.Zero
        _, size, rate = self._flow
        integral = self.region.resolve(self.setting.total(normal(size / (2 * rate))))
        return self._through_kernel * integral * self._tail(*self._kernel)

    @property
    def width(self) -> list[sp.Expr]:
        """The part of the target that N random features cannot express."""
        law = sp.expand_mul(self.setting.flow.value_in("width-limit", self.region), deep=False)
        return [self._amplified * term for term in sp.Add.make_args(law)]

    @property
    def mixing(self) -> sp.Expr:
        """The random features mix strong modes into slow ones. It counts only if it overtakes the bias in time."""
        power, coefficient = first_correction(self.setting, self.setting.volterra.forcing, N, self.region)
        overtakes = 1 / (power - power_in_time(self.bias))
        if self.region.sign(rational(overtakes - onset_power(self.setting, N, self.region))) >= 0:
            return sp.S.Zero
        return self._amplified * coefficient * u**power / N

    @property
    def tail(self) -> sp.Expr:
        """The leading term of the loss less its floor, at infinite width."""
        slowest = self.build_up if self.noisy else self.echo
        return largest([self.bias, slowest], self.region)


def require_one_loss(setting: ResampledSetting) -> None:
    volterra = setting.volterra
    pairs = (volterra.kernels.values(), [volterra.flow_loss(loss) for loss in (TRAIN, TEST)])
    if any(in_one_pass(volterra.without_responses(first - second)) != 0 for first, second in pairs):
        raise Unsupported("the train and the test loss differ even in one pass")


@STEPS.add("sgd-floor", "the final loss of one pass, at infinite width")
def floor(setting: ResampledSetting) -> Result:
    require_one_loss(setting)
    volterra = setting.volterra
    _, decay = volterra.relaxation
    # With weight decay each mode keeps a share of its error for good.
    kept = 1 / (1 + lam * setting.closure.propagator.subs(p, 0)) if decay != 0 else sp.S.Zero
    sums = {name: setting.total(weight * kept**2) if kept != 0 else kept for name, weight in WEIGHTS.items()}
    final = in_one_pass(volterra.flow_loss(TEST)).xreplace(sums)
    value = gain_at_late_times(setting, TRAIN, FORCING[TRAIN]) * final
    return setting.stable_law(lambda region: (tidy(region.resolve(value), region),), lhs=LOSS)


def _exact_loss(setting: ResampledSetting, values: dict[str, float]) -> tuple[float, float]:
    """The loss of one pass at infinite width, by inverting its transform numerically, and its error."""
    volterra = setting.volterra

    def transform(single: sp.Expr) -> sp.Expr:
        outside, mode = volterra.per_mode(single)
        return (outside + over_modes(setting.spectral.explicit(mode))).xreplace({p: nu / 2}) / 2

    known = {FORCING[TRAIN]: transform(volterra.forcing), KERNEL[TRAIN]: transform(volterra.kernels[TRAIN])}
    inverse = Inverse(LOSS, solution(setting)[TRAIN].xreplace(known), sp.Tuple(nu), eta * s)
    return measured(LOSS, Evaluator({symbol(name): exact(value) for name, value in values.items()}, [inverse]), 8)


@STEPS.add("sgd-tail", "the late loss of one pass, at infinite width and without label noise")
def tail(setting: ResampledSetting) -> Result:
    quiet = setting.quiet

    def compute(region: Region) -> Answer:
        terms = Terms(quiet, region)
        return (in_steps(terms.bias + terms.echo),)

    return quiet.stable_law(
        compute,
        lhs=LOSS,
        limit=IN_STEPS,
        reference=partial(_exact_loss, quiet),
        leading=True,
        assumes=(eta * s,),
    )


@STEPS.add("sgd-tail-s", "exponent of that loss in s")
def tail_exponent(setting: ResampledSetting) -> Result:
    quiet = setting.quiet
    return quiet.result(lambda region: (power_in_time(Terms(quiet, region).tail),))


@STEPS.add("sgd-loss", "the loss of one pass, term by term, for large `eta s` and N")
def loss(setting: ResampledSetting) -> Result:
    """The terms in s die out once every mode is learned, by which time the term in N alone has overtaken them."""

    def compute(region: Region) -> Answer:
        quiet = Terms(setting.quiet, region)
        parts = (Terms(setting, region).floor, quiet.bias, *quiet.width, quiet.mixing, quiet.echo)
        return (sp.Add(*(tidy(in_steps(part), region) for part in parts)),)

    return setting.stable_law(compute, lhs=LOSS, leading=True, assumes=(eta * s, N))


@STEPS.add("sgd-build-up", "the part of the floor that the noise has not yet built up, at infinite width")
def build_up(setting: ResampledSetting) -> Result:
    def compute(region: Region) -> Answer:
        terms = Terms(setting.noisy, region)
        return (in_steps(-terms.build_up / setting.noisy.noise**2),)

    lhs = symbol("L_shortfall") / setting.noisy.noise**2
    return setting.stable_law(compute, lhs=lhs, limit=IN_STEPS, leading=True, assumes=(eta * s,))
