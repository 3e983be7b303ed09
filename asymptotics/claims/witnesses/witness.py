"""A measurement, with its uncertainty and the points behind it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numerics as nm
from numerics.validation import Floats

FEWEST_POINTS = 4


@dataclass(frozen=True, eq=False)
class Witness:
    """`measured` is None if the method could not resolve the claim; `note` then says why.

    A `caveat` is a reason to think that the limit is out of reach, so that a disagreement would prove nothing.

    Tolerances are shares of `size`, which is 1 for an exponent. The measured points are `sign` times `y`.

    The simulator also gives `dmft_slope`, the same statistic of the DMFT at its own small sizes, and `distance`,
    its largest relative distance from the DMFT there.
    """

    method: str
    measured: float | bool | None
    uncertainty: float
    sizes: dict[str, Any]
    drifting: bool = False
    x: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    y: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    limit: float = math.inf
    dmft_slope: float | bool | None = None
    distance: float | None = None
    note: str = ""
    caveat: str = ""
    size: float = 1.0
    sign: float = 1.0


def span(values: ArrayLike) -> list[float]:
    return [float(np.min(values)), float(np.max(values))]


def resolved(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The points that the solver could reach; the others are NaN or infinite."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    good = np.isfinite(y)
    if good.sum() < FEWEST_POINTS:
        raise nm.NotConverged(f"only {good.sum()} of {good.size} points could be resolved")
    return x[good], y[good]


def slope(method: str, name: str, x: ArrayLike, y: ArrayLike, /, limit: float = math.inf, **sizes: Any) -> Witness:
    """The limiting exponent of y in x, which is called `name`."""
    x, y = resolved(x, np.where(np.asarray(y) > 0, y, np.nan))
    found = nm.exponent(x, y, limit=limit)
    return Witness(method, found.value, found.uncertainty, {name: span(x), **sizes}, found.drifting, x, y, limit)


def limit_of(method: str, name: str, x: ArrayLike, y: ArrayLike, /, **sizes: Any) -> Witness:
    """The limit of y at large x. It is the exponent of exp(∫ y d log x), so one tested extrapolation serves both."""
    x, y = resolved(x, y)
    edges = np.log(x[0]) + np.cumsum([0, *np.gradient(np.log(x))])
    scale = max(1.0, float(np.ptp(y)))
    found = nm.exponent(np.exp(edges), np.exp(np.cumsum([0, *((y - y[-1]) / scale * np.diff(edges))])))
    value, uncertainty = float(y[-1]) + scale * found.value, scale * found.uncertainty
    return Witness(method, value, uncertainty, {name: span(x), **sizes}, found.drifting, x, y)
