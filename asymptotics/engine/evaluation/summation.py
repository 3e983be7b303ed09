"""Σ_k over k ≥ 1 to the working precision, by a route that shares nothing with the Mellin expansion.

mpmath's `nsum` and `quad` are silently wrong on slow power laws. Here the first terms are added, Gregory's formula
turns the rest into an integral, and that is taken in log k on panels that widen away from each change of behaviour.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import count, pairwise
from typing import Any

from asymptotics.engine.errors import Divergent
from asymptotics.engine.evaluation.precision import mp

LARGEST_LOG = 1e5


@lru_cache(maxsize=32)
def _rules(digits: int) -> tuple[list[tuple[Any, Any]], list[Any]]:
    """Gauss–Legendre nodes with their weights, and the coefficients of 1/log(1 + x) − 1/x."""
    with mp.workdps(2 * digits):
        nodes, weights = mp.gauss_quadrature(digits, "legendre")
        series = [mp.one]
        for n in range(1, digits + 2):
            series.append(-mp.fsum((-1) ** j * series[n - j] / (j + 1) for j in range(1, n + 1)))
    return list(zip(nodes, weights, strict=True)), series[1:]


def _edges(start: float, features: Sequence[float], width: float) -> Iterator[float]:
    edge = start
    while edge < LARGEST_LOG:
        yield edge
        behind = min(edge - item for item in (start, *features) if item <= edge)
        ahead = min(((item - edge) / 2 for item in features if item > edge), default=behind)
        edge += max(width, min(behind, ahead))


def infinite_sum(term: Callable[[Any], Any], features: Sequence[float], steepness: float) -> Any:
    """`features` are the values of log k at which `term` changes its behaviour, over about 1/steepness."""
    digits = mp.dps
    gauss, gregory = _rules(digits)
    start = 4 * digits
    with mp.extradps(digits // 3 + 5):
        total = mp.fsum(term(mp.mpf(k)) for k in range(1, start))
        differences = [term(mp.mpf(k)) for k, _ in zip(count(start), gregory)]
        for coefficient in gregory:
            total += coefficient * differences[0]
            differences = [later - earlier for earlier, later in pairwise(differences)]
        edges = map(mp.mpf, _edges(float(mp.log(start)), features, 1 / max(steepness, 1)))
        next(edges)
        left, negligible = mp.log(start), mp.mpf(10) ** -(digits + 2)
        for right in edges:
            half = (right - left) / 2
            points = ((mp.exp(left + half * (1 + node)), weight) for node, weight in gauss)
            panel = half * mp.fsum(weight * k * term(k) for k, weight in points)
            total += panel
            if left > max(features, default=0) and abs(panel) <= negligible * abs(total):
                return total
            left = right
    raise Divergent("the sum diverges, or converges too slowly to be evaluated, for these values")
