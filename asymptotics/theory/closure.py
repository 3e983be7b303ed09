"""Eliminate the fields of the process: transfer function, responses, correlations and G, for any N, P and σ."""

from dataclasses import dataclass
from functools import cache, cached_property

import sympy as sp
from sympy.solvers.solveset import NonlinearError

from asymptotics.engine.algebra import normal, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Definition, Root
from asymptotics.theory import symbols as sy
from asymptotics.theory.process import DOT, Process
from asymptotics.theory.symbols import C0, C1, C2, C3, R1, R3, H, K, d, lam, p, primed, w

# The three kinds of site, each with its fields and what drives them.
_SITES = (((sy.v0, sy.v2, sy.v4), (w, sy.u2, sy.u4)), ((sy.v1,), (sy.u1, sy.epsilon)), ((sy.v3,), (sy.u3,)))
# Appendix B.3: the field of each correlation, and its weight in the sum over modes (None: a site of its own).
_CORRELATIONS = {C0: (sy.v0, lam), C1: (sy.v1, None), C2: (sy.v2, sp.S.One), C3: (sy.v3, None)}
# Each reduced sum is Σ weight/((1 + λK)(1 + λK')).
WEIGHTS = {sy.t1: lam, sy.t2: lam**2, sy.s1: lam * w**2, sy.s2: lam**2 * w**2}


def _linear(equations: list[sp.Expr], unknowns: tuple[sp.Symbol, ...]) -> tuple[sp.Matrix, sp.Matrix]:
    try:
        return sp.linear_eq_to_matrix([sp.expand(item) for item in equations], list(unknowns))
    except NonlinearError:
        raise Unsupported(f"the equations are not linear in {', '.join(map(str, unknowns))}") from None


@dataclass(frozen=True)
class Closure:
    process: Process
    noise: sp.Expr

    def _transformed(self, equation: sp.Eq) -> sp.Expr:
        """The Laplace transform, with v0(0) = w and no initial velocity."""
        residual = (equation.lhs - equation.rhs).xreplace({w: w / p, sy.epsilon: sy.epsilon / p, sy.sigma: self.noise})
        if any(call.args[0] not in (sy.v0, DOT(sy.v0)) for call in residual.atoms(DOT)):
            raise Unsupported("only v0 and dot(v0) can be differentiated")
        return residual.replace(DOT, lambda field: p * field - (w if field == sy.v0 else 0))

    @cached_property
    def gains(self) -> dict[sp.Symbol, dict[sp.Symbol, sp.Expr]]:
        """∂field/∂source for each field."""
        residuals = dict(zip(sy.FIELDS, map(self._transformed, self.process.equations), strict=True))
        everything = {item for site in _SITES for group in site for item in group}
        found: dict[sp.Symbol, dict[sp.Symbol, sp.Expr]] = {}
        for fields, sources in _SITES:
            matrix, rest = _linear([residuals[field] for field in fields], (*fields, *sources))
            if any(rest) or matrix.free_symbols & everything:
                raise Unsupported(
                    f"the equations of {fields} must be linear in {(*fields, *sources)}, and in no other field"
                )
            own = matrix[:, : len(fields)]
            if normal(own.det()) == 0:
                raise Unsupported(f"the equations do not determine {fields}")
            solved = (-own.adjugate() * matrix[:, len(fields) :] / own.det()).applyfunc(normal)
            found |= {field: dict(zip(sources, solved.row(row), strict=True)) for row, field in enumerate(fields)}
        return found

    @cached_property
    def stiffness(self) -> tuple[sp.Expr, sp.Expr]:
        """D₀ and D₁ in H_k = 1/(D₀ + λ_k D₁), where H_k is how v0 answers a kick in its own equation."""
        inverse = normal(-1 / self.gains[sy.v0][sy.u4]) if self.gains[sy.v0][sy.u4] != 0 else sp.S.Zero
        if not inverse.is_polynomial(lam) or sp.degree(inverse, lam) != 1 or inverse.subs(lam, 0) == 0:
            raise Unsupported(f"1/H = {inverse} is not of the form D0 + lambda D1")
        return sp.expand(inverse.subs(lam, 0)), normal(inverse.diff(lam))

    @cached_property
    def transfer(self) -> sp.Expr:
        return 1 / (self.stiffness[0] + lam * self.stiffness[1])

    @cached_property
    def propagator(self) -> sp.Expr:
        """Θ(p) in K = D₁/D₀ = Θ R₁ R₃."""
        theta = normal(self.stiffness[1] / self.stiffness[0] / (R1 * R3))
        if theta.has(R1, R3):
            raise Unsupported(f"the feedback on a mode, {theta * R1 * R3}, is not proportional to R1 R3")
        return theta

    @cached_property
    def ridge(self) -> sp.Expr:
        """1/Θ at zero frequency: the ridge at which training ends."""
        rate = normal(1 / self.propagator)
        return found if (found := rate.subs(p, 0)) is not sp.nan else sp.limit(rate, p, 0)

    @cached_property
    def damping(self) -> sp.Symbol | None:
        """The one parameter, such as weight decay, with which the ridge vanishes while the rest of 1/Θ stays."""
        rate = normal(1 / self.propagator)
        found = [item for item in self.ridge.free_symbols if self.ridge.subs(item, 0) == 0 != rate.subs(item, 0)]
        return found[0] if len(found) == 1 else None

    def _per_mode(self, field: sp.Symbol, source: sp.Symbol) -> sp.Expr:
        return normal(self.gains[field][source] / self.transfer)

    @cached_property
    def responses(self) -> dict[sp.Symbol, sp.Expr]:
        """R₁ and R₃ in terms of d = Σ λ_k K/(1 + λ_k K) = D₁ Σ λ_k H_k, from their definitions in appendix B.4."""
        summed = {}
        for name, summand in ((sy.R02, lam * self._per_mode(sy.v0, sy.u2)), (sy.R24, self._per_mode(sy.v2, sy.u4))):
            if (share := normal(summand / lam)).has(lam):
                raise Unsupported(f"{name} needs the sum of ({summand}) H over the modes, not just that of lambda H")
            summed[name] = share * d / self.stiffness[1]
        own = {R1: self.gains[sy.v1][sy.u1], R3: self.gains[sy.v3][sy.u3]}
        found = sp.solve([normal(name / gain.xreplace(summed) - 1) for name, gain in own.items()], [R1, R3], dict=True)
        if len(found) != 1 or len(found[0]) != 2:
            raise Unsupported("the response equations do not give one R1 and one R3")
        return {name: sp.expand(value) for name, value in found[0].items()}

    def _summed(self, summand: sp.Expr) -> sp.Expr:
        """Σ_k summand·H_k H_k', in the paper's T₁, T₂, B₀ and B₂."""
        names = {lam: sy.T1, lam**2: sy.T2, lam * w**2: sy.B0, lam**2 * w**2: sy.B2 / (R1 * primed(R1))}
        total = sp.S.Zero
        for term in summands(summand, {lam, w}) if summand != 0 else ():
            share, weight = term.as_independent(lam, w, as_Add=False)
            if weight not in names:
                raise Unsupported(f"a correlation needs the sum of ({term}) H H', which is none of T1, T2, B0, B2")
            total += share * names[weight]
        return sp.Add(*(sp.factor(total.coeff(name)) * name for name in (sy.T1, sy.T2, sy.B0, sy.B2)))

    @cache  # noqa: B019 (closures are few, and kept anyway)
    def correlations(self, cross: bool) -> dict[sp.Symbol, sp.Expr]:
        """The right sides for C₀…C₃. Between two members, a noise that they do not share drops out."""
        strengths = {w: w**2} | {
            noise: 0 if cross and noise.name not in self.process.shared else covariance
            for noise, covariance in self.process.noises.items()
        }
        found = {}
        for name, (field, weight) in _CORRELATIONS.items():
            terms = []
            for source, gain in self.gains[field].items():
                if weight is None:  # a site's own gain is its response, by definition
                    response, kick = (R1, sy.u1) if field == sy.v1 else (R3, sy.u3)
                    gain = normal(gain / self.gains[field][kick]) * response
                    terms.append(gain * primed(gain) * strengths[source])
                else:
                    gain = self._per_mode(field, source)
                    terms.append(self._summed(weight * gain * primed(gain) * strengths[source]))
            found[name] = sp.Add(*terms)
        return found

    @cache  # noqa: B019
    def system(self, cross: bool) -> tuple[sp.Matrix, sp.Matrix]:
        """G and the source in G (C₀, C₂)ᵀ = source, equation (15)."""
        sides = self.correlations(cross)
        sites = {C1: sides[C1], C3: sides[C3]}
        matrix, source = _linear([name - sides[name].xreplace(sites) for name in (C0, C2)], (C0, C2))
        if sp.Tuple(*matrix, *source).has(C1, C3):
            raise Unsupported("C1 and C3 cannot be eliminated, as they feed back on each other")
        return matrix.applyfunc(_one_plus), source

    def determinant(self, cross: bool) -> sp.Expr:
        matrix = self.system(cross)[0]
        return matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]

    def reduced(self, expr: sp.Expr) -> sp.Expr:
        """In terms of K, K' and the four reduced sums, from which the responses drop out."""
        bare = self.stiffness[0] * primed(self.stiffness[0])
        sums = {sy.T1: sy.t1, sy.T2: sy.t2, sy.B0: sy.s1, sy.B2: sy.s2 * R1 * primed(R1)}
        third = K / (self.propagator * R1)
        found = normal(
            expr.xreplace({name: value / bare for name, value in sums.items()}).xreplace(
                {R3: third, primed(R3): primed(third)}
            )
        )
        if found.has(R1, primed(R1)):
            raise Unsupported("the correlations depend on R1 and R3 apart from their product")
        return found

    def solution(self, cross: bool) -> sp.Expr:
        """C₀, by Cramer's rule."""
        matrix, source = self.system(cross)
        return (matrix[1, 1] * source[0] - matrix[0, 1] * source[1]) / self.determinant(cross)

    @cached_property
    def fresh(self) -> sp.Expr:
        """The transform of the test loss, from C₀. A fresh example's residual is v1 without its response.

        Every member is tested on the same example and the same label, whatever they shared in training.
        """
        return sp.expand(self.correlations(False)[C1] / (R1 * primed(R1)))

    @cache  # noqa: B019
    def loss(self, cross: bool) -> sp.Expr:
        """pp' times the transform of the test loss, reduced."""
        return self.reduced(p * primed(p) * self.fresh.xreplace({C0: self.solution(cross)}))

    @cached_property
    def train(self) -> sp.Expr:
        """The same of one model's train loss, C₁: a training example's residual is a fresh one's times its response."""
        return R1 * primed(R1) * self.loss(False)

    @cached_property
    def floor(self) -> sp.Expr:
        """The variance of a label's noise, which no model removes from the test loss."""
        return normal(self.loss(False).xreplace(dict.fromkeys(WEIGHTS, sp.S.Zero)))

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        """How to work out each auxiliary symbol at real frequencies."""
        first, third = self.responses[R1], self.responses[R3]
        single = [
            Definition(H, self.transfer),
            Definition(R1, first),
            Definition(R3, third),
            Definition(d, over_modes(lam * K / (1 + lam * K))),
            causal_root(K, 1 / self.propagator, R1, R3),
        ]
        pair = H * primed(H)
        return (
            Definition(sy.T1, over_modes(lam * pair)),
            Definition(sy.T2, over_modes(lam**2 * pair)),
            Definition(sy.B0, over_modes(lam * w**2 * pair)),
            Definition(sy.B2, R1 * primed(R1) * over_modes(lam**2 * w**2 * pair)),
            *single,
            *(item.substituted(sy.PRIMED) for item in single),
            Definition(lam, self.process.eigenvalue),
            Definition(w, sp.sqrt(self.process.target / self.process.eigenvalue)),
        )


def causal_root(gain: sp.Symbol, rate: sp.Expr, first: sp.Expr, third: sp.Expr) -> Root:
    """The root of rate·K = R₁R₃ at which both responses are positive. The guide is monotone in K."""
    return Root(gain, rate * gain - first * third, sp.sqrt((first - third) ** 2 + 4 * rate * gain) - first - third)


def over_modes(summand: sp.Expr) -> sp.Sum:
    return sp.Sum(summand, (sy.k, 1, sp.oo))


def _one_plus(entry: sp.Expr) -> sp.Expr:
    constant, rest = entry.as_coeff_Add()
    return constant + sp.factor(rest)
