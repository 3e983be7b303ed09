"""Integrals to the working precision, by a route that shares nothing with the Mellin expansion.

mpmath's `quad` is silently wrong on slow power laws. Here the variable is a logarithm, and the panels widen away from
each change of behaviour. A panel is halved until its Legendre coefficients have died away.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.evaluation.precision import mp

LARGEST_LOG = 1e5
MAX_HALVINGS = 600

Function = Callable[[Any], Any]


class Landmarks(NamedTuple):
    """A function of k changes its behaviour at these values of log k, each time over about 1/steepness."""

    places: Sequence[float]
    steepness: float

    def peak(self, function: Function, low: Any, high: Any) -> Any:
        """The largest k·function(k) at these places between the ends: a first idea of the size of the integral."""
        inside = (k for place in self.places if low < (k := mp.exp(place + 0.1)) < high)
        return max((abs(k * function(k)) for k in inside), default=mp.zero)


@lru_cache(maxsize=32)
def _gauss(count: int) -> tuple[list[Any], list[Any], list[list[Any]]]:
    """Nodes, weights, and the weights that give the last two Legendre coefficients."""
    with mp.workdps(2 * count):
        nodes, weights = map(list, mp.gauss_quadrature(count, "legendre"))
        below, last = [mp.one] * count, nodes
        for n in range(1, count - 1):
            rows = zip(nodes, last, below, strict=True)
            below, last = last, [((2 * n + 1) * x * here - n * before) / (n + 1) for x, here, before in rows]
        return nodes, weights, [[x * weight for x, weight in zip(row, weights, strict=True)] for row in (below, last)]


def _edges(start: Any, end: Any, landmarks: Landmarks) -> Iterator[Any]:
    places, width = landmarks.places, 1 / max(landmarks.steepness, 1)
    edge = mp.mpf(start)
    while edge < min(end, LARGEST_LOG):
        yield edge
        behind = min(edge - item for item in (start, *places) if item <= edge)
        ahead = min(((item - edge) / 2 for item in places if item > edge), default=behind)
        edge += max(width, min(behind, ahead))
    if end < LARGEST_LOG:
        yield end


@dataclass
class Quadrature:
    """Adds integrals to `total`, each good to `digits` of that total or of `peak`."""

    digits: int
    peak: Any
    total: Any = 0
    halvings: int = 0

    def add(self, function: Function, start: Any, end: Any, landmarks: Landmarks) -> None:
        """Add the integral of `function` over a logarithm. `end` may be infinite."""
        for left, right in pairwise(_edges(start, end, landmarks)):
            size = self._panel(function, left, right)
            if end == mp.inf and left > max(landmarks.places, default=0) and self._negligible(size):
                return
        if end >= LARGEST_LOG:
            raise Divergent("the sum or integral diverges, or converges too slowly to be evaluated, for these values")

    def _negligible(self, size: Any, beside: Any = 0) -> bool:
        return bool(size <= mp.mpf(10) ** -(self.digits + 2) * (abs(self.total) + self.peak + beside))

    def _panel(self, function: Function, left: Any, right: Any) -> Any:
        """Add one panel, and return the integral of the function's size over it."""
        nodes, weights, highest = _gauss(self.digits)
        half = (right - left) / 2
        values = [function(left + half * (1 + node)) for node in nodes]
        size = half * mp.fdot(weights, map(abs, values))
        # Gauss's rule is exact to twice the degree that its nodes resolve, so its error is the square of this part.
        unresolved = half * max(abs(mp.fdot(row, values)) for row in highest)
        if not size or self._negligible(unresolved**2 / size, size):
            self.total += half * mp.fdot(weights, values)
            return size
        self.halvings += 1
        if self.halvings > MAX_HALVINGS:
            raise Unsupported("the terms oscillate without dying away, or are singular, so they cannot be added up")
        return self._panel(function, left, left + half) + self._panel(function, left + half, right)


def integral(function: Function, low: Any, high: Any, landmarks: Landmarks) -> Any:
    """∫ function from `low` to `high`, which may be infinite. It may be singular at either end."""
    if high < low:
        return -integral(function, high, low, landmarks)
    quadrature = Quadrature(mp.dps, landmarks.peak(function, low, high))

    def near(end: Any, side: int, log: Any) -> Any:
        """At the distance e^log from an end, which has to survive being added to it."""
        with mp.extraprec(max(0, int(mp.mag(end) - 1.5 * log)) if end else 0):
            return mp.exp(log) * function(end + side * mp.exp(log))

    mirrored = Landmarks([-place for place in landmarks.places], landmarks.steepness)
    with mp.extradps(mp.dps // 3 + 5):
        if high == mp.inf:
            middle = mp.log(max(abs(low), 1))
            quadrature.add(lambda log: near(low, 1, log), middle, mp.inf, landmarks)
        elif high > low:
            middle = mp.log((high - low) / 2)
            quadrature.add(lambda log: near(high, -1, -log), -middle, mp.inf, mirrored)
        else:
            return mp.zero
        quadrature.add(lambda log: near(low, 1, -log), -middle, mp.inf, mirrored)
    return quadrature.total
