"""Which way back from frequencies to time suits which times.

Gradient flow's contour wraps round the negative real axis, and is right for any Θ if it encloses every root that has
not yet decayed. Roots off that axis force it open, which costs points. Inertia and a delay ring for a limited time, and
until it is over the losses come from `Ringing`. A derivative of order 1 < α < 2 rings at every time, but always at the
same angle, so one open contour serves. Only a contour keeps the relative accuracy of a loss that has fallen far.

A root's clearance is its angle past the imaginary axis: π/2 on the negative real axis, and 0 if it is undamped.
"""

import math
from functools import cached_property

import numpy as np

from numerics.dmft.compression import Measure, top_eigenvalue
from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.motion import LATEST, TimeLosses
from numerics.dmft.flow.sectors import ContourLosses
from numerics.dmft.gram.nodes import upper_edge
from numerics.dmft.linear.ringing import Ringing, fineness_for, underdamped
from numerics.dmft.quadrature import nodes
from numerics.dmft.talbot import OPENING, hyperbola
from numerics.problem.linear import LinearDynamics, final_decay, inverse_theta, theta
from numerics.problem.locus import LEFT_RAYS, Locus, damped_roots, require_stable, stability_limit
from numerics.problem.model import Model
from numerics.validation import Complexes, Floats

# A root no longer matters once it has decayed by exp(−DEAD), and no longer shapes a minimum after exp(−FADED).
DEAD, FADED = 45, 12
# With less clearance than this a contour costs more than `Ringing`, which serves up to this gain times the curvature.
TIGHT, MOST_RINGING_GAIN = math.pi / 8, 1e7
MOST_POINTS = 1500
# A root whose frequency times the time is less than this lies inside the contour at any angle.
ENCLOSED = 1e-3
# Where exp(pu) is less than exp(−WEIGHTLESS), a contour can do with rougher sums over the modes.
WEIGHTLESS = 20
DECADES = np.arange(-100, 251)


class LinearMotion:
    """A `Motion` for stable dynamics, at times up to `latest`. One mode's curve is followed to `tolerance`."""

    def __init__(self, model: Model, dynamics: LinearDynamics, latest: float, tolerance: float) -> None:
        self.model, self.dynamics, self.latest, self.tolerance = model, dynamics, latest, tolerance
        self.locus = Locus.of(dynamics)
        if math.isfinite(limit := stability_limit(self.locus)):
            require_stable(limit, self.edge, "this model")

    @cached_property
    def edge(self) -> float:
        """The largest eigenvalue of the Gram matrix."""
        top = top_eigenvalue(self.model.spectrum)
        rule = nodes(self.model.spectrum, 100 / top)
        return upper_edge(self.model, Measure(rule.eigenvalues, rule.eigenvalues * rule.multiplicity), top)

    @cached_property
    def weight_decay(self) -> float:
        return final_decay(self.dynamics)

    @property
    def monotone(self) -> bool:
        return not self.weight_decay  # a mode may swing past its end, and only decay leaves that short of the target

    @property
    def settled(self) -> float:
        return self.time_of(LATEST)

    def gain(self, times: Floats) -> Floats:
        """The largest so far, since Θ may pass through zero."""
        by_decade = np.fmax.accumulate(np.append(0, np.abs(theta(self.dynamics, 10.0**-DECADES))))
        return np.fmax(np.abs(theta(self.dynamics, 1 / times)), by_decade[np.searchsorted(10.0**DECADES, times)])

    def time_of(self, gain: float) -> float:
        learnt = np.abs(self._levels - self.weight_decay) <= 1 / gain + 1e-15 * self.weight_decay
        return float(10.0 ** DECADES[learnt].min(initial=DECADES[-1]))

    def swings(self, time: float) -> float:
        _, decay, frequency = self._roots
        # A delay's roots go on to every frequency, but past the crossover of the loop they are faint.
        strong = np.abs(theta(self.dynamics, 1j * frequency)) > 0.3 / self.edge
        lasting = strong & (decay < FADED / time)
        return float(np.max(frequency[lasting] * np.minimum(10 * time, FADED / decay[lasting]), initial=0)) / np.pi

    def window(self, closure: FlowClosure, first: float, last: float, digits: float) -> TimeLosses:
        if first < self.end_of_ringing:
            return self._ringing
        p, weights = self._contour(first, last, digits)
        epsilon = inverse_theta(self.dynamics, p)
        if not np.all((np.abs(epsilon) > 1 / LATEST / 1e3) & np.isfinite(epsilon)):
            raise ValueError(
                f"the propagator is zero or past the range of floats near p = {1 / last:.3g}; ask for earlier times"
            )
        fineness = math.ceil(fineness_for(-epsilon[p.real * first > -WEIGHTLESS], self.edge))
        slowest = min(closure.slowest, np.abs(epsilon).min())
        if fineness > 1 or slowest < closure.slowest:
            closure = FlowClosure(self.model, slowest, fineness)
        return ContourLosses(closure, p, weights, epsilon)

    @cached_property
    def end_of_ringing(self) -> float:
        """The time from which a contour is used."""
        clearance, decay, frequency = self._roots
        lasting = clearance[decay < 1e-60].min(initial=math.pi / 2)
        tight = (clearance < min(TIGHT, 0.7 * lasting)) & (frequency > ENCLOSED / self.latest)
        slowest = decay[tight].min(initial=math.inf)
        times: Floats = np.power(10.0, DECADES)
        too_late = times[self.gain(times) > MOST_RINGING_GAIN / self.edge].min(initial=LATEST)
        return float(min(DEAD / slowest, too_late) if slowest else too_late)

    @cached_property
    def _ringing(self) -> Ringing:
        # A search takes whole decades, so it may look that far past the end.
        horizon = min(self.latest, 10 * self.end_of_ringing)
        return Ringing(self.model, self.locus, self.edge, horizon, self.tolerance)

    @cached_property
    def _roots(self) -> tuple[Floats, Floats, Floats]:
        """For each root that this model excites: its clearance, and its rates of decay and of oscillation.

        The locus may go on unseen as far as the grid's next ray, so the first two are those on that ray.
        """
        roots = damped_roots(self.locus)
        p = roots.p[roots.curvature <= self.edge]
        clearance = LEFT_RAYS[np.searchsorted(LEFT_RAYS[1:], np.arctan2(-p.real, p.imag) * (1 - 1e-6))]
        return clearance, np.maximum(np.abs(p) * np.sin(clearance), -p.real / 2), p.imag

    @cached_property
    def _levels(self) -> Floats:
        return inverse_theta(self.dynamics, 10.0**-DECADES).real

    def _contour(self, first: float, last: float, digits: float) -> tuple[Complexes, Complexes]:
        angles, decay, frequency = self._roots
        alive = (decay < DEAD / first) & (frequency > ENCLOSED / last)
        clearance = max(float(angles[alive].min(initial=math.pi / 2)), 1e-3)
        # An open contour starts further right, where exp(pu) would multiply the rounding, so it is scaled down.
        stretch = (1 - math.sin(OPENING * clearance)) / (1 - math.sin(OPENING * math.pi / 2))
        p, weights = hyperbola(first, last * stretch, digits, clearance)
        if p.size > MOST_POINTS:
            raise underdamped(last)
        return p, weights
