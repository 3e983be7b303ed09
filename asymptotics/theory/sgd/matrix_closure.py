"""Eliminate the fields of fixed-order SGD, with no two matrices assumed to commute: Theorem 1 and appendix B.6."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from asymptotics.engine.errors import Unsupported
from asymptotics.theory import symbols as sy
from asymptotics.theory.sgd.operators import ONES, OverModes, as_operator, matrix, transposed
from asymptotics.theory.sgd.process import FixedOrder

THETA, H, H_BAR, M = map(matrix, ["Theta", "H", "Hbar", "M"])
R1, R3, R02, R24 = map(matrix, ["R1", "R3", "R02", "R24"])
C0, C1, C2, C3 = map(matrix, ["C0", "C1", "C2", "C3"])
CROSS = {name: matrix(f"{name}_cross") for name in (C0, C1, C2, C3)}
Row = Mapping[sp.Symbol, sp.Expr]

_MODE_SOURCES = (sy.w, sy.u2, sy.u4)
# An example and a random feature are sites of their own: the response, its field, and what drives that field.
_SITES = {R1: (sy.v1, (sy.u1, sy.epsilon)), R3: (sy.v3, (sy.u3,))}


@dataclass(frozen=True)
class MatrixClosure:
    process: FixedOrder
    noise: sp.Expr

    def _row(self, field: sp.Symbol, allowed: tuple[sp.Symbol, ...]) -> Row:
        row = self.process.rows[field]
        if stray := set(row) - set(allowed):
            raise Unsupported(f"the equation of {field} may hold {', '.join(map(str, allowed))}, but not {stray.pop()}")
        return {vector: share.xreplace({sy.sigma: self.noise}) for vector, share in row.items()}

    @cached_property
    def _mode(self) -> dict[sp.Symbol, Row]:
        """v2, v4 and v0 in turn, each in terms of v0 and the sources."""
        solved: dict[sp.Symbol, Row] = {}
        for field in (sy.v2, sy.v4, sy.v0):
            row: dict[sp.Symbol, sp.Expr] = defaultdict(lambda: sp.S.Zero)
            for vector, share in self._row(field, (*_MODE_SOURCES, sy.v0, *solved)).items():
                for source, inner in solved.get(vector, {vector: sp.S.One}).items():
                    row[source] += share * inner
            solved[field] = {vector: row[vector] for vector in (*_MODE_SOURCES, sy.v0)}
        return solved

    @property
    def transfer(self) -> sp.Expr:
        """H_k, in v0 = H_k (the sum of `drives`)."""
        return sp.expand(1 - self._mode[sy.v0][sy.v0]) ** -1

    @property
    def drives(self) -> Row:
        return {source: self._mode[sy.v0][source] for source in _MODE_SOURCES}

    def second_gain(self, source: sp.Symbol) -> sp.Expr:
        """∂v2/∂source."""
        return self._mode[sy.v2][source] + self._mode[sy.v2][sy.v0] * H * self.drives[source]

    @cached_property
    def summed_responses(self) -> dict[sp.Symbol, sp.Expr]:
        """R₀₂ and R₂₄, from their definitions in appendix B.4."""
        found = {}
        for name, summand in ((R02, sy.lam * H * self.drives[sy.u2]), (R24, self.second_gain(sy.u4))):
            found[name] = summand.xreplace({H: H_BAR / sy.lam})
            if found[name].has(sy.lam):
                raise Unsupported(f"{name} needs the sum of {summand} over the modes, not just that of lambda H")
        return found

    def _site(self, response: sp.Symbol) -> Row:
        field, sources = _SITES[response]
        row = self._row(field, (field, *sources))
        if row.get(sources[0]) != 1:
            raise Unsupported(f"{response} is the response to {sources[0]}, so that must enter {field} as it is")
        return row

    @cached_property
    def site_responses(self) -> dict[sp.Symbol, sp.Expr]:
        """R₁ and R₃ in terms of R₀₂ and R₂₄: (7) and (8)."""
        return {name: (1 - self._site(name).get(field, sp.S.Zero)) ** -1 for name, (field, _) in _SITES.items()}

    @cached_property
    def responses(self) -> dict[sp.Symbol, sp.Expr]:
        return {name: value.xreplace(self.summed_responses) for name, value in self.site_responses.items()}

    def _covariances(self, cross: bool) -> dict[sp.Symbol, sp.Expr]:
        """Between two members, a noise that they do not share drops out."""
        constant = ONES * transposed(ONES)
        found = {sy.w: sy.w**2 * constant}
        for noise, typed in zip(sy.NOISES, self.process.covariances, strict=True):
            terms = sp.Add.make_args(as_operator(typed.xreplace({sy.sigma: self.noise})))
            covariance = sp.Add(*(term * constant if term.is_commutative else term for term in terms))
            found[noise] = sp.S.Zero if cross and noise.name not in self.process.flow.shared else covariance
        return found

    def correlations(self, cross: bool) -> dict[sp.Symbol, sp.Expr]:
        """The right sides for C₀…C₃, from their definitions in appendix B.3."""
        covariances = self._covariances(cross)

        def spread(gains: Row) -> sp.Expr:
            return sp.Add(*(gain * covariances[source] * transposed(gain) for source, gain in gains.items()))

        def on_site(response: sp.Symbol) -> sp.Expr:
            row = self._site(response)
            return response * spread({x: row[x] for x in _SITES[response][1] if x in row}) * transposed(response)

        # What reaches v2 only through v0 shares the factors on the outside.
        through = {source: gain for source, gain in self.drives.items() if self._mode[sy.v2][source] == 0}
        direct = {x: M if x == sy.u2 else self.second_gain(x) for x in _MODE_SOURCES if x not in through}
        outer = self._mode[sy.v2][sy.v0] * H
        found = {
            C0: OverModes(sy.lam * H * spread(self.drives) * transposed(H)),
            C1: on_site(R1),
            C2: OverModes(outer * spread(through) * transposed(outer)) + OverModes(spread(direct)),
            C3: on_site(R3),
        }
        return {name: side if name == C3 else side.xreplace({C3: found[C3]}) for name, side in found.items()}

    def test_noise(self) -> sp.Expr:
        """What a fresh example's label adds to its squared residual."""
        gain = self._site(R1).get(sy.epsilon, sp.S.Zero)
        return gain * self._covariances(False)[sy.epsilon] * transposed(gain)
