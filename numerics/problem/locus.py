"""Whether linear dynamics are stable, and how long they ring.

A direction whose curvature (its eigenvalue of the Gram matrix) is x has the residual 1/(p(1 + xΘ)), so it moves as
exp(pu) at each root of 1 + xΘ(p) = 0. As x grows from 0 these roots leave the poles of Θ along the curves on which Θ is
real and negative: the root locus of control theory. It is found here where it crosses a polar grid in p.
"""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from numerics.errors import Diverged
from numerics.problem.linear import LinearDynamics, inverse_theta, require_no_cut, theta
from numerics.validation import Complexes, Floats

RADII = np.logspace(-254, 24, 2781)
# No instability is looked for at lower frequencies.
SLOWEST_GROWTH = 1e-40
# The grid's rays, by their angle past the imaginary axis. The first two on the right enclose the positive real axis.
LEFT_RAYS = np.concatenate([[0], 0.066 * 0.5 ** np.arange(26, 0, -1), 0.97 * np.pi / 2 * 0.84 ** np.arange(18, -1, -1)])
RIGHT_RAYS = np.array([-1.58, -1.56, -1.2, -0.8, -0.4, -0.1, 0])
HALVINGS = 40


@dataclass(frozen=True, eq=False)
class Roots:
    """Points `p` of the upper half plane at which 1 + xΘ = 0 for x = `curvature`."""

    p: Complexes
    curvature: Floats


@dataclass(frozen=True)
class Locus:
    """Known by the values of Θ, since its function may be new at each call, or read a variable that changes."""

    values: bytes = field(repr=False)
    dynamics: LinearDynamics = field(compare=False)

    @classmethod
    def of(cls, dynamics: LinearDynamics) -> "Locus":
        return cls(theta(dynamics, 1j * RADII[::4]).tobytes(), dynamics)


def require_stable(limit: float, curvature: float, whose: str) -> None:
    """Raise `Diverged` unless the largest `curvature` is below the `stability_limit`."""
    if limit < 1e-30 * curvature:
        raise Diverged(
            "the slowest modes grow, or ring with next to no damping, so they never settle, whatever the model; "
            "check the propagator's sign, and add friction"
        )
    if limit <= curvature:
        raise Diverged(
            f"these dynamics are unstable at curvatures above {limit:.4g}, and the largest of {whose} is "
            f"{curvature:.4g}; shorten the lag, or multiply the propagator by less than {limit / curvature:.3g}"
        )


@lru_cache(maxsize=64)
def stability_limit(locus: Locus) -> float:
    """The least curvature at which a root reaches the right half plane; inf if none ever does."""
    if np.any(poles(locus).real >= -1e-13 * np.abs(poles(locus))):
        return 0.0
    radii = frequencies(locus)
    radii = radii[radii >= SLOWEST_GROWTH]
    on_axis = theta(locus.dynamics, 1j * radii)
    undamped = on_axis.real[(on_axis.real < 0) & (np.abs(on_axis.imag) <= 1e-13 * np.abs(on_axis))]
    crossed = _crossings(locus.dynamics, radii, RIGHT_RAYS)
    return float(np.append(crossed.curvature, -1 / undamped).min(initial=math.inf))


@lru_cache(maxsize=16)
def damped_roots(locus: Locus) -> Roots:
    """The roots on the left, except those on or next to the negative real axis."""
    require_no_cut(locus.dynamics)
    crossed, starts = _crossings(locus.dynamics, frequencies(locus), LEFT_RAYS), poles(locus)
    starts = starts[np.angle(starts) - np.pi / 2 < LEFT_RAYS[-1]]
    return Roots(np.append(crossed.p, starts), np.append(crossed.curvature, np.zeros(starts.size)))


def frequencies(locus: Locus) -> Floats:
    """The radii of the grid. They crowd round each pole of Θ, whose part of the locus may be very short."""
    near = np.geomspace(1e-9, 0.1, 25)
    return np.union1d(RADII, np.outer(np.abs(poles(locus)), np.append(1 - near, 1 + near)))


def _crossings(dynamics: LinearDynamics, radii: Floats, rays: Floats) -> Roots:
    """Bisect each edge of the grid along which Im Θ changes sign, and keep those on which Θ is then negative."""
    grid = np.outer(radii, 1j * np.exp(1j * rays))
    values = theta(dynamics, grid)
    usable, above, negative = np.isfinite(values) & (values != 0), values.imag > 0, values.real < 0
    starts, ends = [], []
    for one, other in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        crossed = usable[one] & usable[other] & (above[one] != above[other]) & (negative[one] | negative[other])
        starts.append(np.where(above[one], grid[one], grid[other])[crossed])
        ends.append(np.where(above[one], grid[other], grid[one])[crossed])
    start, end = np.concatenate(starts), np.concatenate(ends)
    for _ in range(HALVINGS if start.size else 0):
        middle = (start + end) / 2
        still_above = theta(dynamics, middle).imag > 0
        start, end = np.where(still_above, middle, start), np.where(still_above, end, middle)
    curvature = -inverse_theta(dynamics, start).real
    return Roots(start[curvature > 0], curvature[curvature > 0])


@lru_cache(maxsize=64)
def poles(locus: Locus) -> Complexes:
    """The poles of Θ in the upper half plane, however weak, away from the negative real axis.

    Along a piece of a ray, the late Chebyshev coefficients of Θ are those of the nearest pole alone, and they obey
    c[n − 1] + c[n + 1] = 2z c[n] with z its place. Each such guess is polished, and kept if Θ really peaks there.
    """
    points, degrees, half_length = 32, np.array([22, 23, 24]), math.log(10) / 4
    angles = np.pi * (np.arange(points) + 0.5) / points
    centres = np.outer(np.logspace(-40, 24, 129), np.exp(0.25j * np.pi * np.arange(4))).ravel()
    values = theta(locus.dynamics, np.outer(centres, np.exp(half_length * np.cos(angles))))
    with np.errstate(all="ignore"):
        before, at, after = np.cos(np.outer(degrees, angles)) @ values.T
        place = (before + after) / (2 * at)
        seen = (np.abs(at) > 1e-11 * np.abs(values).max(axis=1)) & (np.abs(place) < 2)
        found = _polished(locus.dynamics, centres[seen] * np.exp(half_length * place[seen]))
        around = theta(locus.dynamics, np.outer(found, 1 + 1e-7 * np.array([1, 1j, -1, -1j])))
        peaks = np.isfinite(around).all(axis=1) & (around != 0).all(axis=1)
        peaks &= ~(np.abs(theta(locus.dynamics, found)) < 10 * np.abs(around).max(axis=1))
    found = found[peaks & (np.abs(found) > SLOWEST_GROWTH)]
    return found.real + 1j * np.abs(found.imag)


def _polished(dynamics: LinearDynamics, guesses: Complexes) -> Complexes:
    """The secant method for the zeros of 1/Θ."""
    previous, current = guesses * (1 + 1e-9), guesses
    before = inverse_theta(dynamics, previous)
    for _ in range(HALVINGS if guesses.size else 0):
        now = inverse_theta(dynamics, current)
        step = now * (current - previous) / (now - before)
        previous, before, current = current, now, np.where(np.isfinite(step), current - step, current)
    return current
