"""Sums to the working precision. mpmath's `nsum` is silently wrong on slow power laws.

The terms near each end are added one by one, and Gregory's formula turns those between into an integral.
"""

from functools import lru_cache
from itertools import pairwise
from typing import Any

from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.evaluation.quadrature import Function, Landmarks, Quadrature

MAX_DIRECT = 20_000


@lru_cache(maxsize=32)
def _gregory(digits: int) -> list[Any]:
    """The coefficients of 1/log(1 + x) − 1/x."""
    with mp.workdps(2 * digits):
        series = [mp.one]
        for n in range(1, digits + 2):
            series.append(-mp.fsum((-1) ** j * series[n - j] / (j + 1) for j in range(1, n + 1)))
    return series[1:]


def _one_end(term: Function, end: Any, step: int, count: int, digits: int, peak: Any) -> tuple[Any, Any] | None:
    """The first `count` terms with Gregory's correction, and the k that follows; None if the correction fails."""
    terms = [term(end + step * j) for j in range(count + digits + 1)]
    total, differences = mp.fsum(terms[:count]), terms[count:]
    for coefficient in _gregory(digits):
        last = coefficient * differences[0]
        total += last
        differences = [later - earlier for earlier, later in pairwise(differences)]
    settled = abs(last) <= mp.mpf(10) ** -digits * max(peak, *map(abs, terms))
    return (total, end + step * count) if settled else None


def summed(term: Function, low: Any, high: Any, landmarks: Landmarks, rough_until: float = 0) -> Any:
    """Σ term(k) for k = low, low + 1, …, high. Up to `rough_until`, neighbouring terms may differ widely.

    `high` may be infinite. Between whole numbers of terms the sum is continued smoothly, as Hurwitz's ζ does it.
    """
    digits = mp.dps
    count = 4 * digits + max(0, int(rough_until - low))
    with mp.extradps(digits // 3 + 5):
        while count < MAX_DIRECT:
            if (length := high - low + 1) < 3 * count:
                if length >= 0 and mp.isint(length):
                    return mp.fsum(term(low + j) for j in range(int(length)))
                more = int(3 * count - length) + 1
                surplus = mp.fsum(term(high + 1 + j) for j in range(more))
                if (total := _long_sum(term, low, high + more, landmarks, count, digits)) is not None:
                    return total - surplus
            elif (total := _long_sum(term, low, high, landmarks, count, digits)) is not None:
                return total
            count *= 4
    raise Unsupported(f"the terms still change from one to the next after {MAX_DIRECT}, so they cannot be added up")


def _long_sum(term: Function, low: Any, high: Any, landmarks: Landmarks, count: int, digits: int) -> Any:
    peak = landmarks.peak(term, low, high)
    head = _one_end(term, low, 1, count, digits, peak)
    tail = (mp.zero, high) if high == mp.inf else _one_end(term, high, -1, count, digits, peak)
    if head is None or tail is None or head[1] <= 0:
        return None
    quadrature = Quadrature(digits, peak, head[0] + tail[0])
    quadrature.add(lambda log: (k := mp.exp(log)) * term(k), mp.log(head[1]), mp.log(tail[1]), landmarks)
    return quadrature.total
