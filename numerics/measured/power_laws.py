"""The exponents of the power law nearest to a spectrum."""

import math
from dataclasses import dataclass

import numpy as np

from numerics.measured.building import MeasuredSpectrum, RecoveredSpectrum
from numerics.problem.spectra import Spectrum
from numerics.results.display import Sheet, Tabular
from numerics.results.estimates import Estimate
from numerics.validation import Floats, count, number

FEWEST_MODES = 12
TIED = 0.05  # eigenvalues within this share of each other repel less than the first-order formula says


@dataclass(frozen=True, repr=False)
class Exponents(Tabular):
    """λ_k ∝ k^-b and λ_k w*_k² ∝ k^-a, over the ranks `window` (first and last, counted from 1)."""

    a: Estimate
    b: Estimate
    window: tuple[int, int]
    level: float

    def _sheet(self) -> Sheet:
        title = f"Exponents over ranks {self.window[0]} to {self.window[1]}, with {100 * self.level:g}% intervals"
        rows: list[list[str | float]] = [
            [name, round(found.value, 3), round(found.low, 3), round(found.high, 3)]
            for name, found in (("a", self.a), ("b", self.b))
        ]
        remarks = [f"warning: {warning}" for warning in (*self.a.warnings, *self.b.warnings)]
        return Sheet(title, ("exponent", "value", "low", "high"), rows, remarks)


def estimate_exponents(spectrum: Spectrum, *, window: tuple[int, int] | None = None, level: float = 0.95) -> Exponents:
    """Regress ln λ_k and ln λ_k w*_k² on ln k, with intervals for the scatter and for a slope that drifts.

    The default window is the first eighth of the modes, and at least 32: the later eigenvalues of a sampled kernel
    fall too fast, and label noise flattens their target. The intervals say nothing about modes outside the window.
    For a spectrum built from features or a kernel, b's interval also holds the slope that more examples would give.

    >>> k = np.arange(1.0, 101)
    >>> found = estimate_exponents(Spectrum(k**-1.5, k**-0.25))
    >>> round(found.a.value, 6), round(found.b.value, 6), found.window
    (2.0, 1.5, (1, 32))
    """
    if not isinstance(spectrum, Spectrum):
        raise ValueError(f"spectrum must be a Spectrum, got {type(spectrum).__name__}")
    if isinstance(spectrum, RecoveredSpectrum):
        spectrum = spectrum.sample  # the recovered modes are not determined one by one
    if number("level", level, above=0) >= 1:
        raise ValueError(f"level must be less than 1, such as 0.95; got {level:g}")
    modes = int(np.count_nonzero(spectrum.eigenvalues))
    if window is None:
        window = (1, max(modes // 8, min(modes, 32)))
    if np.shape(window) != (2,):
        raise ValueError(f"window must be the first and last rank, such as (10, 200); got {window!r}")
    first, last = (count("each end of window", end) for end in window)
    if last > modes or last - first + 1 < FEWEST_MODES:
        raise ValueError(
            f"the window must hold at least {FEWEST_MODES} of the {modes} modes with a positive eigenvalue, "
            f"got ranks {first} to {last}"
        )
    order = np.argsort(-spectrum.eigenvalues, kind="stable")[first - 1 : last]
    rank, eigenvalues = np.arange(first, last + 1.0), spectrum.eigenvalues[order]
    power = eigenvalues * spectrum.target[order] ** 2
    if np.count_nonzero(power) < FEWEST_MODES:
        raise ValueError(f"the target has fewer than {FEWEST_MODES} non-zero modes in the window, so a is undefined")
    # The target's modes scatter on their own, so only a gap beyond that scatter shows a bend. Sorted eigenvalues err
    # together, their scatter says little, and the whole gap counts.
    a = _decay(rank[power > 0], power[power > 0], level, chance_gap=2)
    b = _decay(rank, eigenvalues, level, chance_gap=0)
    if isinstance(spectrum, MeasuredSpectrum):
        b = _with_sampling_bias(b, spectrum, rank, eigenvalues, level)
    return Exponents(a, b, (first, last), level)


def _with_sampling_bias(
    b: Estimate, spectrum: MeasuredSpectrum, rank: Floats, eigenvalues: Floats, level: float
) -> Estimate:
    """Stretch the interval over that of the population's eigenvalues.

    Among n examples the others push λ_k by the share (1/n) Σ_j λ_j/(λ_k − λ_j), which is Lawley's formula. A heavy
    tail so lifts the later ranks, and flattens the slope.
    """
    others = spectrum.eigenvalues

    def push(value: float) -> float:
        gaps = 1 - others / value
        return float(np.sum(others / value * gaps / (gaps**2 + TIED**2))) / spectrum.examples

    population = _decay(rank, eigenvalues * np.exp([-push(value) for value in eigenvalues]), level, chance_gap=0)
    shift, warnings = population.value - b.value, []
    if abs(shift) > max((b.high - b.low) / 2, 0.01):
        warnings.append(f"b is biased at {spectrum.examples} examples; more would move it by about {shift:+.2f}")
    low, high = min(b.low, b.low + shift, population.low), max(b.high, b.high + shift, population.high)
    return Estimate(b.value, low, high, tuple(warnings))


def _decay(rank: Floats, values: Floats, level: float, chance_gap: float) -> Estimate:
    """The drift is the gap between the slopes of the window's halves, less `chance_gap` of its standard errors."""
    from scipy.special import stdtrit

    x, y = np.log(rank), -np.log(values)
    slope, variance = _slope(x, y)
    split = int(np.clip(np.searchsorted(x, (x[0] + x[-1]) / 2), 5, x.size - 5))
    (early, early_variance), (late, late_variance) = _slope(x[:split], y[:split]), _slope(x[split:], y[split:])
    drift = max(abs(late - early) - chance_gap * math.sqrt(early_variance + late_variance), 0)
    reach = float(stdtrit(x.size - 2, (1 + level) / 2)) * math.sqrt(variance + (drift / 2) ** 2)
    return Estimate(slope, slope - reach, slope + reach)


def _slope(x: Floats, y: Floats) -> tuple[float, float]:
    """The least-squares slope, and its variance for equal or for unequal scatter (HC3), whichever is larger."""
    x, y = x - x.mean(), y - y.mean()
    spread = x @ x
    slope = x @ y / spread
    residual = y - slope * x
    equal = residual @ residual / (x.size - 2) / spread
    unequal = np.sum((x * residual / (1 - 1 / x.size - x**2 / spread)) ** 2) / spread**2
    return float(slope), float(max(equal, unequal))
