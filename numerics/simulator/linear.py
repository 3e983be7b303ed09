"""The filter of any linear dynamics: φ_u(x) is the inverse Laplace transform of Θ/(p(1 + xΘ)).

Along a vertical line in p the transform is cut into panels on which it is a polynomial, and a polynomial times
exp(iωu) has an exact integral (Filon's method). So the cost does not grow with u, and one table serves every draw.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from numerics.errors import NotConverged
from numerics.problem.linear import LinearDynamics, causal_theta, final_decay
from numerics.problem.locus import Locus, require_stable, stability_limit
from numerics.problem.model import Model
from numerics.simulator.flow import FlowFilter
from numerics.simulator.modes import Modes
from numerics.validation import Complexes, Floats

DEGREES = np.arange(16)
POINTS, GAUSS_WEIGHTS = leggauss(DEGREES.size)
# From the values at the points to the coefficients of the Legendre polynomials.
TO_LEGENDRE = legvander(POINTS, DEGREES[-1]) * GAUSS_WEIGHTS[:, None] * (DEGREES + 0.5)
# For each panel's part in xφ, the share of a direction that has been learnt.
TOLERANCE = 1e-7
# The line ends at the frequency HIGHEST over the first time, which counts as no earlier than EARLIEST.
HIGHEST, EARLIEST = 1e9, 1e-100
MOST_PANELS, MOST_ENTRIES, ENTRIES_AT_ONCE = 20_000, 5e7, 2**20
# No draw's largest singular value lies this many standard deviations above its mean.
UNHEARD_OF = 7


@dataclass(frozen=True, eq=False)
class TabulatedFilter:
    """Θ at points of the line, and their `weights` for each finite time; `final` serves an infinite time.

    It holds numbers alone, so it can be sent to another process even if the propagator is a lambda.
    """

    theta: Complexes
    weights: Complexes
    final: FlowFilter
    largest_stable: float

    @property
    def horizon(self) -> float:
        return max(float(np.abs(self.theta).max(initial=0)), self.final.horizon)

    def __call__(self, curvatures: Floats) -> Floats:
        require_stable(self.largest_stable, float(curvatures.max()), "a draw")
        pieces = np.array_split(curvatures.clip(min=0), 1 + curvatures.size * self.theta.size // ENTRIES_AT_ONCE)
        moving = [(self.theta / (1 + np.outer(x, self.theta)) @ self.weights).real for x in pieces]
        return np.hstack([np.vstack(moving), self.final(curvatures)])


def tabulated(dynamics: LinearDynamics, times: Floats, model: Model, modes: Modes) -> TabulatedFilter:
    """For increasing `times`."""
    limit = stability_limit(Locus.of(dynamics))
    if not limit:
        require_stable(limit, 1, "a draw")
    finite, infinite = times[np.isfinite(times)], times[np.isinf(times)]
    final = FlowFilter(final_decay(dynamics) if infinite.size else 0.0, infinite)
    if not finite.any():
        return TabulatedFilter(np.empty(0, complex), np.empty((0, finite.size), complex), final, limit)

    first, last = finite[finite > 0][[0, -1]].clip(min=EARLIEST)
    growth = 1 / last
    middle, half = _panels(dynamics, growth, first, min(_curvature_bound(model, modes), limit))
    p = growth + 1j * (middle[:, None] + np.outer(half, POINTS)).ravel()
    if p.size * finite.size > MOST_ENTRIES:
        raise ValueError(
            f"these dynamics can be simulated at {MOST_ENTRIES // p.size:.0f} times at once; ask for fewer"
        )
    weights = _filon_weights(growth, middle, half, finite) / p[:, None] * (finite > 0)
    return TabulatedFilter(causal_theta(dynamics, p), weights, final, limit)


def _curvature_bound(model: Model, modes: Modes) -> float:
    """Gordon's bound on the largest singular value of a Gaussian matrix, for the features and then the examples."""
    root, trace = math.sqrt(modes.eigenvalues.max()), modes.eigenvalues.sum() + modes.diffuse_trace
    for size in (model.width, model.data):
        root += (UNHEARD_OF * root + math.sqrt(trace)) / math.sqrt(size)
    return root**2


def _panels(dynamics: LinearDynamics, growth: float, first: float, largest: float) -> tuple[Floats, Floats]:
    """The middles and half lengths in ω of panels that resolve curvatures up to `largest`, from time `first` on."""
    edges = np.append(0, 2 ** np.arange(math.log2(growth / 2), math.log2(HIGHEST / first)))
    middle, half = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
    done = np.empty((2, 0))
    while middle.size:
        if done.shape[1] + middle.size > MOST_PANELS:
            raise NotConverged(
                f"these dynamics vary too sharply to simulate from time {first:g} on; ask for later times"
            )
        p = growth + 1j * (middle[:, None] + np.outer(half, POINTS))
        values = causal_theta(dynamics, p)
        # The sharpest curvatures on a panel are those that come nearest to making 1 + xΘ vanish.
        resonant = -(1 / np.where(np.abs(values) * largest > 1e-9, values, 1 / largest)).real[:, ::5]
        gain = np.column_stack([resonant.clip(0, largest), np.full(len(p), largest)]).T[..., None] * values
        tail = np.abs((gain / (1 + gain) / p) @ TO_LEGENDRE[:, -2:]).max(axis=(0, 2))
        fine = (tail * np.minimum(half, 1 / first) < TOLERANCE) | (half < 1e-9 * middle)
        done = np.hstack([done, [middle[fine], half[fine]]])
        middle, half = middle[~fine], half[~fine] / 2
        middle, half = np.append(middle - half, middle + half), np.tile(half, 2)
    return done[0], done[1]


def _filon_weights(growth: float, middle: Floats, half: Floats, times: Floats) -> Complexes:
    """Points × times, from ∫ Pₙ(v) exp(izv) dv = 2 iⁿ jₙ(z) over (−1, 1)."""
    from scipy.special import spherical_jn

    moments = 2 * 1j ** DEGREES[:, None] * spherical_jn(DEGREES[:, None], np.outer(half, times)[:, None])
    phases = half[:, None] / np.pi * np.exp(np.outer(growth + 1j * middle, times))
    return np.asarray(TO_LEGENDRE @ moments * phases[:, None]).reshape(-1, times.size)
