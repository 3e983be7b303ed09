"""The two Volterra equations of resampled SGD, and their kernels, for any N and P.

A white noise of strength S(u) adds k * S to a loss, where k(u) is the equal-time part of its two-frequency gain.
That part is found exactly when the gain is a divided difference, (f(p) − f(p'))/(p' − p). Such a gain is a sum of terms
1/((p + x)(p' + x)), each of which is exp(−2xu) at equal times, so the transform of k is f(ν/2)/2.
"""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from asymptotics.engine.algebra import normal
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.regions import EVERYWHERE
from asymptotics.theory import symbols as sy
from asymptotics.theory.closure import Closure
from asymptotics.theory.steps.early import at_large
from asymptotics.theory.symbols import C0, C1, R1, R3, K, K_prime, N, P, d, lam, p, p_prime, w

TRAIN, TEST = "train", "test"
# The sums over modes of one frequency, and what each has for one mode.
TRACE, SOURCE = sp.Dummy("trace", positive=True), symbol("S")
SUMMANDS = {TRACE: lam, d: lam * K / (1 + lam * K), SOURCE: lam * w**2 / (1 + lam * K)}
_SOURCE_PRIME = sp.Dummy("S'", positive=True)


def _primed(expr: sp.Expr) -> sp.Expr:
    return sy.primed(expr).xreplace({SOURCE: _SOURCE_PRIME})


def _divided_difference(function: sp.Expr) -> sp.Expr:
    return (function - _primed(function)) / (K - K_prime)


# By partial fractions, each reduced sum of two frequencies is a divided difference of a sum of one.
_REDUCED = {
    sy.t1: _divided_difference(d),
    sy.t2: _divided_difference(-d / K),
    sy.s1: _divided_difference(K * SOURCE),
    sy.s2: _divided_difference(-SOURCE),
}


def in_one_pass(expr: sp.Expr) -> sp.Expr:
    """At infinite N and P."""
    return at_large(at_large(expr, P), N)


@dataclass(frozen=True)
class Volterra:
    """Each transform is f(p), in p, d, S and the trace, and is to be read as f(ν/2)/2."""

    closure: Closure

    @cached_property
    def relaxation(self) -> tuple[sp.Expr, sp.Expr]:
        """The speed c and the decay γ in Θ = c/(p + γ)."""
        inverse = normal(1 / self.closure.propagator)
        if inverse.diff(p) == 0 or inverse.diff(p).has(p):
            raise Unsupported(f"the kernels need each mode to relax as one exponential, but 1/Θ = {inverse}")
        speed, decay = 1 / inverse.diff(p), normal(inverse.subs(p, 0) / inverse.diff(p))
        if EVERYWHERE.known_sign(speed) != 1 or EVERYWHERE.known_sign(decay) not in (0, 1):
            raise Unsupported(f"with 1/Θ = {inverse} a mode may grow, so the process is not shown to be stable")
        return speed, decay

    @cached_property
    def gain(self) -> sp.Expr:
        """K = ΘR₁R₃, in p and d."""
        return self.closure.propagator * self.closure.responses[R1] * self.closure.responses[R3]

    @cached_property
    def _losses(self) -> dict[str, tuple[sp.Expr, sp.Expr]]:
        """For each loss, the flow's two-frequency transform, and what a white noise of unit strength adds to it."""
        closure = self.closure
        if closure.responses[R1].subs(d, 0) != 1 or closure.process.noises[sy.u1] != C0:
            raise Unsupported("an example's residual must start as its test error, so u1 must enter v1 as it is")
        matrix, source = closure.system(False)
        examples = normal(lam * C1 / closure.process.noises[sy.u2])
        if not examples.is_finite or examples.has(C1, lam, p):
            raise Unsupported("the noise of the gradient, u2, must be lambda C1 over a number of examples")
        # The noise enters an example beside u1, so it drives the modes as a C₀ that is not their own would.
        sides = closure.correlations(False)
        kick = sp.Matrix([sides[name].diff(C1) * sides[C1].diff(C0) * examples for name in (C0, sy.C2)])
        flow, noise = (
            (matrix[1, 1] * drive[0] - matrix[0, 1] * drive[1]) / closure.determinant(False) for drive in (source, kick)
        )
        both = R1 * sy.primed(R1)
        fresh = closure.reduced(sides[C1].xreplace({C0: flow}) / both)
        # An example's train residual leaves the noise itself out, and keeps its echo.
        echo = (R1 - 1) * sy.primed(R1 - 1) * examples
        noise = closure.reduced(noise)
        return {TEST: (fresh, noise), TRAIN: (both * fresh, both * noise + echo)}

    def frequency(self, gain: sp.Expr) -> sp.Expr:
        """The p at which K = `gain`, in d."""
        speed, decay = self.relaxation
        return speed * self.closure.responses[R1] * self.closure.responses[R3] / gain - decay

    def _one_frequency(self, transform: sp.Expr, name: str) -> sp.Expr:
        """The f of which `transform` is the divided difference."""
        # f is the limit of p' times the transform. At high frequency nothing has been learned, and K' is Θ(p').
        speed, _ = self.relaxation
        gain = speed / p_prime
        high = {K_prime: gain, sy.primed(R1): self.closure.responses[R1].xreplace({d: TRACE * gain})}
        sums = {key: value.xreplace({sy.primed(d): TRACE * K_prime}) for key, value in _REDUCED.items()}
        sums = {key: normal(value).xreplace({K_prime: sp.S.Zero}) for key, value in sums.items()}
        own = {p: self.frequency(K), p_prime: sy.primed(self.frequency(K))}
        found = at_large(p_prime * transform.xreplace(high), p_prime).xreplace(sums).xreplace(own)
        found = normal(self.without_responses(found))
        top, bottom = (side.xreplace(_REDUCED) for side in sp.fraction(transform))
        gap = ((p_prime - p) * top - (found - _primed(found)) * bottom).xreplace(own)
        if found.has(sp.zoo, sp.nan) or normal(self.without_responses(gap)) != 0:
            raise Unsupported(f"{name} is not a sum of decaying exponentials, so its transform has no closed form")
        return normal(found.xreplace({K: self.gain}))

    @cached_property
    def kernels(self) -> dict[str, sp.Expr]:
        return {loss: self._one_frequency(noise, f"the {loss} kernel") for loss, (_, noise) in self._losses.items()}

    @cached_property
    def forcing(self) -> sp.Expr:
        """The flow's train loss. In one pass that is its test loss too."""
        if self.relaxation[1] != 0:
            raise Unsupported(f"{self.relaxation[1]} makes the loss settle exponentially, so it follows no power law")
        return self._one_frequency(self._losses[TRAIN][0], "the flow's train loss")

    def flow_loss(self, loss: str) -> sp.Expr:
        """pp' times the flow's two-frequency transform, in the reduced sums."""
        return normal(p * p_prime * self._losses[loss][0])

    def without_responses(self, expr: sp.Expr) -> sp.Expr:
        responses = self.closure.responses
        return expr.xreplace(responses | {sy.primed(name): sy.primed(value) for name, value in responses.items()})

    def per_mode(self, transform: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """A transform at infinite N and P, as the part that no mode holds and the part of mode k."""
        transform = in_one_pass(transform)
        outside = transform.xreplace(dict.fromkeys(SUMMANDS, sp.S.Zero))
        return outside, normal((transform - outside).xreplace(SUMMANDS).xreplace({K: self.closure.propagator}))

    def first_order(self, transform: sp.Expr, size: sp.Symbol) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr]]:
        """The coefficient of 1/size with the other size infinite, in K and in sums whose summands are given with it."""
        other = N if size == P else P
        transform, gain = at_large(transform, other), at_large(self.gain, other)
        slopes = {name: sp.Dummy(f"{name}_slope") for name in (d, SOURCE)}
        moved = sum(at_large(transform.diff(name), size) * slope for name, slope in slopes.items())
        found = at_large(transform, size, 1) + moved * at_large(gain, size, 1)
        summands = SUMMANDS | {slope: sp.factor(SUMMANDS[name].diff(K)) for name, slope in slopes.items()}
        (frequency,) = sp.solve(self.closure.propagator - K, p)
        return normal(found.xreplace({p: frequency})), summands


def one_exponential(transform: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The size and the rate in size/(p + rate), which is size·exp(−2·rate·u) in time."""
    inverse = normal(1 / transform)
    if inverse.diff(p).has(p):
        raise Unsupported(f"a mode's share, {transform}, is not one exponential")
    return 1 / inverse.diff(p), normal(inverse.subs(p, 0) / inverse.diff(p))
