"""The closure of fixed-order SGD at a constant rate, as power series.

Every response is then a lower-triangular Toeplitz matrix, that is, a power series in z. A correlation is a series in z
and z', and a transposed matrix acts on z'. So the matrices commute, and the correlations are solved with no iteration.
"""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from asymptotics.engine.algebra import normal, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.parsing import symbol
from asymptotics.theory.sgd import matrix_closure as matrices
from asymptotics.theory.sgd.operators import ONES, OverModes, SameBatch, Transposed
from asymptotics.theory.sgd.symbols import z
from asymptotics.theory.symbols import B0, B2, C0, C1, C2, R1, R3, T1, T2, H, K, d, lam, w

THETA, IOTA, V, F, G, X = map(symbol, ["Theta", "iota", "V", "F", "G", "X"])
PRIMED = {item: symbol(f"{item}_prime") for item in (z, THETA, R1, R3, K, H, d)}
_EARLIER_STEPS = z / (1 - z)  # Σ z^lag over lag ≥ 1
_ALL_STEPS = 1 / (1 - z)
_CONSTANT = sp.Dummy("ones", positive=True)  # stands for the root of ι, as the vector of ones comes in pairs
_SUMS = {T1: lam, T2: lam**2, B0: IOTA * lam * w**2, B2: IOTA * lam**2 * w**2}


def _primed(expr: sp.Expr) -> sp.Expr:
    return expr.xreplace(PRIMED)


def _periodic(expr: sp.Expr) -> bool:
    """Whether 𝒟 leaves a series as it is. R₁ is one of these, which `responses` checks."""
    outside = expr.xreplace(dict.fromkeys(expr.atoms(SameBatch), sp.Dummy()))
    moving = {*PRIMED, *PRIMED.values(), *_SUMS, IOTA, C0, C1, C2, V, F, G, X} - {R1, _primed(R1)}
    return not outside.has(*moving)


def same_batch(expr: sp.Expr) -> sp.Expr:
    """𝒟 of a series. It is linear, and a factor that it would leave as it is comes out of it."""
    total = sp.S.Zero
    for term in sp.Add.make_args(sp.expand(expr, power_base=False)):
        outside = sp.Mul(*filter(_periodic, sp.Mul.make_args(term)))
        total += term if outside == term else outside * SameBatch(term / outside)
    return total


@dataclass(frozen=True)
class Generating:
    closure: matrices.MatrixClosure

    def _series(self, expr: sp.Expr) -> sp.Expr:
        """The generating function of a formula in matrices."""
        if expr.is_commutative:
            return expr
        if expr == ONES:
            return _CONSTANT
        if expr == matrices.H:
            return self._series(self.closure.transfer)
        if expr == matrices.H_BAR:
            return d / self._stiffness[1]
        if expr == matrices.M:
            return self._series(self.closure.second_gain(symbol("u2")))
        if expr.is_Symbol:
            return symbol(expr.name)
        inner = [self._series(item) for item in expr.args]
        if isinstance(expr, Transposed):
            return _primed(inner[0])
        if isinstance(expr, OverModes):
            return self._summed(inner[0])
        return expr.func(*inner).subs(_CONSTANT, sp.sqrt(IOTA))

    @cached_property
    def _stiffness(self) -> tuple[sp.Expr, sp.Expr]:
        """D₀ and D₁ in the matrix H_k = 1/(D₀ + λ_k D₁)."""
        inverse = sp.expand(1 / self._series(self.closure.transfer))
        bare, feedback = inverse.subs(lam, 0), inverse.diff(lam)
        if feedback == 0 or feedback.has(lam) or not bare.subs(THETA, 0) == 1:
            raise Unsupported(f"1/H = {inverse} is not of the form 1 + (earlier steps) + lambda (feedback)")
        return bare, feedback

    def _summed(self, summand: sp.Expr) -> sp.Expr:
        bare, feedback = self._stiffness
        unlearned = bare / (bare + lam * feedback)
        total = sp.S.Zero
        for term in summands(normal(summand / (unlearned * _primed(unlearned))), {lam, w, IOTA}):
            share, weight = term.as_independent(lam, w, IOTA, as_Add=False)
            names = [name for name, known in _SUMS.items() if known == weight]
            if not names and term != 0:
                raise Unsupported(f"a correlation needs the sum of ({term}) H H', which is none of T1, T2, B0, B2")
            total += share * sp.Add(*names)
        return total

    @cached_property
    def responses(self) -> dict[sp.Expr, sp.Expr]:
        """Here H = 1/(1 + λK), and d = Σ λKH."""
        bare, feedback = self._stiffness
        inverses = {symbol(x.name): self._series(1 / side) for x, side in self.closure.responses.items()}
        inverses = {name: side.replace(SameBatch, lambda x: same_batch(normal(x))) for name, side in inverses.items()}
        found = sp.solve([normal(name * inverse - 1) for name, inverse in inverses.items()], [R1, R3], dict=True)
        if len(found) != 1 or len(found[0]) != 2 or not _periodic(found[0][R1]):
            raise Unsupported("the response equations do not give one R3, and one R1 that acts within a batch")
        return {
            THETA: _EARLIER_STEPS,
            K: normal(feedback / bare),
            H: 1 / (1 + lam * K),
            d: OverModes(lam * K * H),
            **{name: sp.expand(found[0][name]) for name in (R1, R3)},
        }

    @property
    def sums(self) -> dict[sp.Expr, sp.Expr]:
        pair = H * _primed(H)
        sums = {
            name: weight.subs({lam: 1, w: 1}) * OverModes(weight.subs(IOTA, 1) * pair) for name, weight in _SUMS.items()
        }
        return {IOTA: _ALL_STEPS * _primed(_ALL_STEPS), **sums}

    def correlations(self, cross: bool) -> dict[sp.Expr, sp.Expr]:
        """X, whose coefficient of (zz')^s is the test loss at step s, after what it is written in."""
        self.responses  # noqa: B018 (they show that R₁ may be taken out of 𝒟)
        sides = {symbol(name.name): self._series(side) for name, side in self.closure.correlations(cross).items()}
        batch = sp.Dummy("D(C1)")
        first, second = (sides[name].xreplace({SameBatch(C1): batch}) for name in (C0, C2))
        if sp.Tuple(first, second).has(C0, C1, SameBatch):
            raise Unsupported("the noise of the data must reach a mode as D(C1) alone")
        # Eliminating C₂ carries V times its sources into C₀.
        carried = normal(first.diff(C2) / (1 - second.diff(C2)))
        share = sp.S.Zero if carried == 0 else V
        test_noise = self._series(self.closure.test_noise())
        solved = first.subs(C2, 0) + share * second.subs(C2, 0) + test_noise
        # Now X = F + G·𝒟[C₁]. Applying 𝒟 to C₁'s equation closes it.
        own = sides[C1].subs(C0, F + G * batch - test_noise)
        closed = same_batch(own.subs(batch, 0)) / (1 - same_batch(own.diff(batch)))
        found = {V: sp.factor(carried)} if share else {}
        parts = {F: solved.subs(batch, 0), G: solved.diff(batch)}
        found |= {name: sp.collect(sp.expand(part), [*_SUMS, IOTA], sp.factor) for name, part in parts.items()}
        return found | {X: F + G * closed}
