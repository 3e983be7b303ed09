"""The interpolation threshold, where R₁ = R₃ = R, and the expansions as R → 0 there."""

from dataclasses import dataclass
from functools import cache, cached_property

import sympy as sp

from asymptotics.engine.algebra import normal
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.laplace.inversion import SLOWNESS
from asymptotics.engine.regimes.regions import EVERYWHERE, Region, Undecided
from asymptotics.engine.roots.dominant import Implicit
from asymptotics.engine.series import Expander, Limit, Series, SeriesTerm
from asymptotics.theory.closure import WEIGHTS, Closure
from asymptotics.theory.spectral import FITTED, TRACES, UNLEARNED, Spectral, in_moments, on_diagonal
from asymptotics.theory.stability import LOW_FREQUENCY
from asymptotics.theory.symbols import R1, R3, K, K_prime, N, P, d, k, lam, p, p_prime, primed, r

ORDERS = 3  # enough for the floor with two corrections, and for the growth with one


def capacity_of(response: sp.Expr) -> sp.Expr:
    """The value of d at which a response vanishes."""
    if response.has(p) or not response.is_polynomial(d) or sp.degree(response, d) != 1:
        raise Unsupported(f"the response {response} is not linear in d = Σ λK/(1 + λK) with constant coefficients")
    return normal(-response.subs(d, 0) / response.diff(d))


@dataclass(frozen=True)
class Threshold:
    closure: Closure
    spectral: Spectral

    @cached_property
    def width(self) -> sp.Expr:
        """The N at which the two responses agree."""
        _, found = sp.solve_linear(normal(self.closure.responses[R1] - self.closure.responses[R3]), symbols=[N])
        if found == 0 or normal(found / P).has(N, P, d, p):
            raise Unsupported("no width proportional to P makes R1 and R3 equal, so there is no threshold")
        return normal(found)

    @cached_property
    def response(self) -> sp.Expr:
        return self.closure.responses[R1].xreplace({N: self.width})

    @cached_property
    def capacity(self) -> sp.Expr:
        return capacity_of(self.response)

    def balance(self, region: Region) -> sp.Expr:
        """The equation for K as p → 0, from (12) with R = √(K/Θ). Every dominant balance is tried.

        All that matters of d(K) is that it rises from 0 to ∞, so one spectrum stands in for all.
        """
        fitted = FITTED.xreplace({lam: k**-2})
        residual = sp.sqrt(K) * sp.sqrt(1 / self.closure.propagator) - self.response.xreplace({d: fitted})
        found = Implicit(region.resolve(residual), K, LOW_FREQUENCY, region).only_balance()
        if found.heading:
            raise Unsupported("K = R²Θ has no finite limit at low frequency")
        return found.equation.replace(sp.Sum, lambda *_: self.spectral.dimension)

    @property
    def damped(self) -> bool:
        """Whether something, such as weight decay, keeps R from vanishing at p = 0."""
        return self.closure.ridge != 0

    @cached_property
    def slow(self) -> tuple[Limit, sp.Expr]:
        """The small variable that takes R to zero, p or the damping, and 1/Θ as a function of it."""
        closure = self.closure
        if not self.damped:
            return LOW_FREQUENCY, normal(1 / closure.propagator)
        if closure.damping is None:
            raise Unsupported(
                f"1/Θ tends to {closure.ridge} at low frequency; write that as one symbol, to expand in it"
            )
        return Limit(closure.damping, -1), closure.ridge

    @cached_property
    def order(self) -> sp.Expr:
        """α in Θ ~ p^-α, which is 1 for gradient flow."""
        return self.leading_gain.power

    @cached_property
    def leading_gain(self) -> SeriesTerm:
        try:
            Expander(self.slow[0], EVERYWHERE, ORDERS + 1).expand(1 / self.slow[1])
        except Undecided:
            raise Unsupported(
                f"which powers lead in {self.slow[1]} depends on its parameters; give them values"
            ) from None
        return self.gain(EVERYWHERE)

    @cached_property
    def lateness(self) -> sp.Expr:
        """Θ/r² in the slow variable. The expansions as R → 0 need it to be large."""
        return self.slow[0].term(self.leading_gain) / r**2

    def gain(self, region: Region) -> SeriesTerm:
        """Θ at leading order in the slowness, 1/p or 1/damping. It is K until the finite size is felt."""
        return Expander(self.slow[0], region, 1).deepen(lambda deeper: deeper.expand(1 / self.slow[1])).lead

    @cached_property
    def critical(self) -> bool:
        """Whether det G vanishes together with R, as it does when the covariances match the responses."""
        return normal(self.saturated(on_diagonal(self.closure.reduced(self.closure.determinant(False))))) == 0

    def saturated(self, expr: sp.Expr) -> sp.Expr:
        """Use N = P and equation (21)."""
        return expr.xreplace({N: self.width, TRACES[1]: self.capacity / r**2})

    @cached_property
    def _stretch(self) -> Series:
        """e = K/r² − 1 in the slow variable: r √(1 + e)/√Θ = R(e), reverted by Lagrange's formula."""
        e, slopes = sp.Dummy("e"), {}
        for j in range(1, ORDERS):
            # The Taylor series of d about r². R vanishes there, so it is a multiple of e.
            taylor = r**2 * in_moments(lam, UNLEARNED**2 * (UNLEARNED - 1) ** (j - 1))
            slopes[sp.Dummy()] = self.saturated(self.response.diff(d) * taylor)
        ratio = r * sp.sqrt(1 + e) / sum(slope * e**j for j, slope in enumerate(slopes))

        def coefficient(n: int) -> sp.Expr:
            return (ratio**n).diff(e, n - 1).subs(e, 0).xreplace(slopes) / sp.factorial(n) if n else sp.S.Zero

        limit, rate = self.slow
        expander = Expander(limit, EVERYWHERE, ORDERS - 1)
        return expander.taylor(coefficient, expander.deepen(lambda deeper: deeper.expand(sp.sqrt(rate))))

    @cache  # noqa: B019 (thresholds are few, and kept anyway)
    def _near(self, paired: bool) -> dict[sp.Expr, Series]:
        """K, K' and the reduced sums near r². When `paired`, both frequencies are divided by the slowness."""
        expander = Expander(SLOWNESS, EVERYWHERE, ORDERS)
        stretches = [self._stretch] * 2
        if paired:
            terms = [
                [SeriesTerm(power, c * frequency**-power) for power, c in self._stretch.terms]
                for frequency in (p, p_prime)
            ]
            stretches = [Series(tuple(part), self._stretch.errors) for part in terms]
        shares = [expander.taylor(lambda j: UNLEARNED * (UNLEARNED - 1) ** j, stretch) for stretch in stretches]
        pair = expander.multiply(*shares)
        known = {
            name: expander.collect(
                [SeriesTerm(power, self.saturated(in_moments(weight, c))) for power, c in pair.terms], pair.errors
            )
            for name, weight in WEIGHTS.items()
        }
        for name, stretch in zip((K, K_prime), stretches, strict=True):
            known[name] = expander.multiply(Series.of(r**2), expander.add(Series.of(sp.S.One), stretch))
        return known

    @cache  # noqa: B019
    def expansion(self, reduced: sp.Expr) -> Series:
        """A reduced quantity as R → 0: in both frequencies, or at zero frequency in the damping if there is one."""
        slowness = SLOWNESS.variable
        if not self.damped:
            slowed = {p: p / slowness, p_prime: p_prime / slowness}
        else:
            reduced, slowed = normal(reduced.subs(p_prime, p)).subs(p, 0), {self.slow[0].variable: 1 / slowness}
        expr = normal(self.saturated(reduced)).xreplace(slowed)
        return Expander(SLOWNESS, EVERYWHERE, ORDERS).expand(expr, self._near(not self.damped))

    def transform(self, reduced: sp.Expr) -> Series:
        """The two-frequency transform of a loss, for a process with no damping."""
        step = Series.of(1 / (p * primed(p)), sp.Integer(2))
        return Expander(SLOWNESS, EVERYWHERE, ORDERS).multiply(step, self.expansion(reduced))

    def train_transform(self) -> Series:
        """That of the train loss: the test loss's times RR', with R = √(K/Θ)."""
        expander, slowness = Expander(SLOWNESS, EVERYWHERE, ORDERS), SLOWNESS.variable
        rates = (self.slow[1] * primed(self.slow[1])).xreplace({p: p / slowness, p_prime: p_prime / slowness})
        responses = expander.power(expander.expand(K * K_prime * rates, self._near(True)), sp.S.Half)
        return expander.multiply(responses, self.transform(self.closure.loss(False)))
