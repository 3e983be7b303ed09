"""The limiting slope of a curve on log-log axes, extrapolated from its local slopes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numerics.validation import Floats, vector

# Corrections to the slope are mixtures of x^-δ over these rates.
RATES = np.geomspace(1e-3, 8, 40)
_RELATIVE = RATES / np.geomspace(0.02, 4, 11)[:, None]
# Each row is a prior on the mixture: it peaks at one rate, and falls off gently or sharply towards slower ones.
PROFILES = np.vstack([np.minimum(_RELATIVE**steepness, _RELATIVE**-0.5) for steepness in (1, 3, 12)])
# A logarithmic factor is a power of log x + shift.
LOG_SHIFTS = np.geomspace(1, 100, 9)[:, None, None]
SLOW_RATES = np.geomspace(0.02, 0.3, 12)[:, None, None]
AMPLITUDES = np.geomspace(1e-8, 3, 18)
NOISE_LEVELS = np.geomspace(1e-8, 0.3, 16)
COVERAGE = 2.5  # posterior standard deviations in one uncertainty
DOUBT = 0.4
MOST_POINTS = 200
MOST_NOISE = 1e6
SHORTEST_WINDOW = 6


@dataclass(frozen=True, eq=False)
class LimitingSlope:
    """The limit lies within `uncertainty` of `value`, unless `drifting` says that the slope has not begun to settle.

    `slopes` are the slopes between neighbouring points, and `at` their geometric midpoints, in ascending order.
    """

    value: float
    uncertainty: float
    drifting: bool
    slopes: Floats
    at: Floats

    def __repr__(self) -> str:
        return f"LimitingSlope({self.value:.4f} ± {self.uncertainty:.2g}{', drifting' if self.drifting else ''})"


def exponent(x: ArrayLike, y: ArrayLike, *, limit: float = math.inf, stderr: ArrayLike | None = None) -> LimitingSlope:
    """The limit of d log|y| / d log x as x → `limit`, which is inf or 0. `stderr` is the standard error of each y.

    The local slope is modelled as its limit plus a random mixture of decaying powers of x, which takes in slow and
    competing corrections and logarithmic factors. The kind and size of the mixture, and the noise if it is not given,
    are averaged over by their evidence. No method can see a crossover that has left no trace in the data. With
    error bars over 0.01%, corrections are assumed to decay within the range of x.

    >>> x = np.logspace(4, 26, 12)
    >>> found = exponent(x, x**-1.5 * np.log(x))
    >>> round(found.value, 2), round(float(found.slopes[-1]), 2)
    (-1.5, -1.48)
    """
    if limit not in (0, math.inf):
        raise ValueError(f"limit must be 0 or math.inf, got {limit!r}")
    log_x, log_y, noise = _logarithms(x, y, stderr)
    if log_x.size < 3:
        raise ValueError(f"an exponent needs at least 3 points, got {log_x.size}")
    sign = 1 if limit else -1
    thinned = np.unique(np.linspace(0, log_x.size - 1, MOST_POINTS).round().astype(int))
    kept = thinned if limit else thinned[::-1]  # in the order that approaches the limit
    t, z = sign * log_x[kept], log_y[kept]
    noise = None if noise is None else noise[kept]

    # Early points may lie before a crossover, so a longer window counts only while it agrees with the shorter ones.
    value, uncertainty, low, high = math.nan, math.inf, -math.inf, math.inf
    sizes = sorted({min(t.size, max(SHORTEST_WINDOW, round(share * t.size))) for share in (0.35, 0.5, 0.7, 1)})
    for size in sizes:
        mean, spread, level = _posterior(t[-size:], z[-size:], None if noise is None else noise[-size:])
        if size == sizes[0]:
            scatter = np.full(t.size, level) if noise is None else noise
        if not low <= mean <= high:
            break
        low, high = max(low, mean - COVERAGE * spread), min(high, mean + COVERAGE * spread)
        bound = COVERAGE * spread + (0 if size == sizes[0] else abs(mean - value) / 2)
        if bound < uncertainty:
            value, uncertainty = mean, bound
    # A slow power can pass for a logarithm, so a share of the way beyond the last slope is always in doubt.
    if not _coarse(noise):
        last_slope = (z[-1] - z[-2]) / (t[-1] - t[-2])
        uncertainty = math.hypot(uncertainty, DOUBT * (value - last_slope))
    drift = _drift(t, z, scatter)
    at, slopes = local_slopes(x, y)
    return LimitingSlope(sign * value, max(uncertainty, drift), drift > 0, slopes, at)


def local_slopes(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The geometric midpoints of neighbouring points, and the log-log slopes between them."""
    log_x, log_y, _ = _logarithms(x, y, None)
    return np.exp((log_x[1:] + log_x[:-1]) / 2), np.diff(log_y) / np.diff(log_x)


def _logarithms(x: ArrayLike, y: ArrayLike, stderr: ArrayLike | None) -> tuple[Floats, Floats, Floats | None]:
    """log x in ascending order, log|y|, and the latter's standard error."""
    x, y = vector("x", x), vector("y", y)
    errors = None if stderr is None else vector("stderr", stderr, least=0)
    if x.size != y.size or (errors is not None and errors.size not in (1, y.size)):
        raise ValueError(f"x has {x.size} values; give one y, and one stderr if any, for each")
    if x.min() <= 0 or np.unique(np.log(x)).size < x.size:
        raise ValueError("the values of x must be positive and distinct")
    if not (np.all(y > 0) or np.all(y < 0)):
        raise ValueError("y is zero or changes sign, so it has no log-log slope; keep the points past the last zero")
    if errors is not None and np.any(errors / MOST_NOISE > np.abs(y)):
        raise ValueError(f"stderr is over {MOST_NOISE:g} times y, which leaves no slope to measure; drop those points")
    order = np.argsort(x)
    noise = None if errors is None else np.maximum(errors / np.abs(y), NOISE_LEVELS[0])[order]
    return np.log(x[order]), np.log(np.abs(y[order])), noise


def _posterior(t: Floats, z: Floats, noise: Floats | None) -> tuple[float, float, float]:
    """The mean and standard deviation of p, and the likely noise, in z = c + pt + corrections + noise."""
    t = t - t[0]
    weight = np.ones_like(t) if noise is None else 1 / noise
    coarse = _coarse(noise)
    levels = NOISE_LEVELS if noise is None else np.ones(1)
    amplitudes = AMPLITUDES[AMPLITUDES > 0.01] if coarse else AMPLITUDES
    basis, triangle = np.linalg.qr(np.column_stack([weight, weight * t]), mode="complete")
    to_slope, to_residual = basis[:, 1] / triangle[1, 1] * weight, basis[:, 2:].T * weight
    corrections = _corrections(t, coarse)

    # In the singular vectors of each profile, the residuals from a straight line are independent Gaussians.
    left, singular, right = np.linalg.svd(to_residual @ corrections, full_matrices=False)
    residual = to_residual @ (z - z[0])
    seen = residual @ left
    unexplained = np.sum((residual - np.einsum("kij,kj->ki", left, seen)) ** 2, axis=-1)
    tilt = to_slope @ corrections
    seen_tilt = np.einsum("kij,kj->ki", right, tilt)
    unseen_tilt = np.sum((tilt - np.einsum("kij,ki->kj", right, seen_tilt)) ** 2, axis=-1)

    # Axes: amplitude, noise level, profile, and inside the sums the singular vector.
    prior, level = amplitudes[:, None, None] ** 2, levels[:, None] ** 2
    total = prior[..., None] * singular**2 + level[..., None]
    cost = np.sum(seen**2 / total + np.log(total), axis=-1)
    cost += unexplained / level + (residual.size - singular.shape[1]) * np.log(level)
    mean = to_slope @ (z - z[0]) - prior * np.sum(seen_tilt * singular * seen / total, axis=-1)
    variance = prior * (unseen_tilt + level * np.sum(seen_tilt**2 / total, axis=-1)) + level / triangle[1, 1] ** 2
    evidence = np.exp((cost.min() - cost) / 2)
    evidence /= evidence.sum()
    value = np.sum(evidence * mean)
    spread = math.sqrt(np.sum(evidence * (variance + (mean - value) ** 2)))
    return float(value), spread, math.exp(evidence.sum(axis=(0, 2)) @ np.log(levels))


def _coarse(noise: Floats | None) -> bool:
    """Whether the error bars are too large to tell a slow correction from the exponent."""
    return noise is not None and bool(np.median(noise) > 1e-4)


def _corrections(t: Floats, coarse: bool) -> Floats:
    """For each prior (first axis), functions of t (second axis) whose coefficients are independent unit Gaussians."""
    powers = np.expm1(-t[:, None] * RATES) / RATES * PROFILES[:, None, :]
    if coarse:
        return powers * (RATES * t[-1] > 2)
    stretched = 1 + t[:, None] / LOG_SHIFTS
    logarithms = np.dstack([np.log(stretched), (0.3 / stretched) ** np.arange(1, RATES.size)])
    # log(1 + cx^-δ) holds every multiple of δ.
    harmonics = (0.5 * np.exp(-t[:, None] * SLOW_RATES)) ** np.arange(1, RATES.size + 1)
    return np.vstack([powers, logarithms, harmonics])


def _drift(t: Floats, z: Floats, noise: Floats) -> float:
    """How far the slope would move in as long again, if it is changing ever faster at the end; otherwise 0."""
    if t.size < 4:
        return 0.0
    last = t.size - 1 - max(1, t.size // 12) * np.arange(min(4, t.size - 1), -1, -1)
    widths = np.diff(t[last])
    changes = np.diff(np.diff(z[last]) / widths)
    rates = 2 * changes / (widths[1:] + widths[:-1]) * np.sign(changes[-1])
    # The start of a crossover can be mistaken for noise, but noise does not bend the same way three times.
    steady = rates.size == 3 and 0 < rates[0] < rates[1]
    threshold = max(1e-4, 0 if steady else 10 * noise[last].max() / widths.min())
    growing = abs(changes[-1]) > threshold and rates[-1] > 0.98 * abs(rates[-2])
    return float(rates[-1] * (t[-1] - t[0])) if growing else 0.0
