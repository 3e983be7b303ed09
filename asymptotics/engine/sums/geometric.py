"""Sums over an exponential spectrum, such as Σ 1/(1 + λ e^k).

In y = e^k the summand is made of powers again, and is matched scale by scale. But the modes are now evenly spaced in
log y, and stay as far apart as a scale is wide. So by Poisson's formula each scale gives its integral, and also a wave
in log X that never decays.
"""

from dataclasses import dataclass

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, rational, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG
from asymptotics.engine.series.ranges import INFINITY
from asymptotics.engine.series.scales import Stage
from asymptotics.engine.series.terms import HARMONIC
from asymptotics.engine.sums import mellin
from asymptotics.engine.sums.finite_parts import geometric_sum
from asymptotics.engine.sums.matching import Matching
from asymptotics.engine.sums.summands import Piece, Untabled

_SHIFT = sp.Dummy("shift", real=True)


def in_exponential(function: sp.Expr, index: sp.Symbol, variable: sp.Symbol) -> sp.Expr:
    """The integrand over y = exp(index), with y in the place of the index. `variable` is that of the limit."""

    def rewritten(part: sp.Expr) -> sp.Expr:
        if not part.has(index):
            return part
        if isinstance(part, sp.sinh | sp.cosh | sp.tanh) and not part.args[0].diff(index).has(index):
            return rewritten(part.rewrite(sp.exp))
        if isinstance(part, sp.exp) and not (rate := part.exp.diff(index)).has(index, variable):
            return sp.exp(part.exp.subs(index, 0)) * index ** rational(rate)
        return sp.log(index) if part == index else part.func(*map(rewritten, part.args))

    return rewritten(function) / index


@dataclass(frozen=True)
class Geometric(Matching):
    """Σ y·function(y) over y = low, e·low, e²·low, …"""

    def finite_part(self, function: sp.Expr, stage: Stage) -> sp.Expr:
        if stage.scale == 0:
            return self._first_modes(function)
        try:
            waves = [self._wave(piece, stage) for piece in self.parts.pieces(function) if piece.kernel]
        except Untabled:
            raise Unsupported(
                "over an exponential spectrum the sum oscillates for ever, and here with no closed form; "
                "the integral over the modes gives its mean"
            ) from None
        return self.parts.integral(function, sp.S.Zero, sp.oo) + sp.Add(*waves)

    def _first_modes(self, function: sp.Expr) -> sp.Expr:
        y, start = self.variable, sp.log(self.low)
        terms = summands(function, {y})
        powers = [term.as_coeff_exponent(sp.log(y)) if term.has(sp.log(y)) else (term, 0) for term in terms]
        closed = [(found[1], int(logs), found[0]) for rest, logs in powers if (found := monomial(rest, y))]
        taken = closed if len(closed) == len(terms) else self.parts.divergent(function, INFINITY)
        rest = normal(y * (function - self.parts.formula(taken))).subs(y, sp.exp(y))
        total = self.parts.unevaluated(sp.Sum, rest, start, sp.oo) if rest != 0 else 0
        return total + sp.Add(*(size * geometric_sum(power + 1, logs, start) for power, logs, size in taken))

    def _wave(self, piece: Piece, stage: Stage) -> sp.Expr:
        """Σ over n ≥ 1 of twice the real part of ∫ piece·t^(2πin) dt, with the phase of the scale among the modes."""
        frequency, transform = 2 * sp.pi * HARMONIC, piece.kernel.transform if piece.kernel else sp.S.Zero
        centre, log_scale = rational((piece.decay - 1) / piece.steepness), sp.expand_log(sp.log(piece.scale))
        for power in range(1, 5):  # by the reflection formula, the wave is then elementary
            if centre.is_Integer and transform == mellin.binomial(sp.Integer(power)).transform:
                transform = sp.pi / sp.sin(sp.pi * mellin.S) * sp.rf(1 - mellin.S, power - 1) / sp.gamma(power)
        amplitude = transform.subs(mellin.S, sp.expand(centre - (_SHIFT + sp.I * frequency) / piece.steepness))
        turn = sp.exp(sp.I * frequency * (stage.scale * LOG + log_scale / piece.steepness))
        phase = turn * sp.exp(-sp.I * frequency * sp.log(self.low))
        # Each power of log t is a derivative, of the transform or of the power of the scale.
        waves = (
            sp.binomial(piece.logs, j)
            * (log_scale / piece.steepness) ** (piece.logs - j)
            * sp.Sum(2 * sp.re(phase * amplitude.diff(_SHIFT, j).subs(_SHIFT, 0)), (HARMONIC, 1, sp.oo))
            for j in range(piece.logs + 1)
        )
        return piece.weight * self.expander.region.power(piece.scale, -centre) * sp.Add(*waves) / piece.steepness
