"""A user's decaying function f of the mode k, read once and kept as a formula for ln(k f) in ln k.

The function is called on whole modes only. Its range is cut into stretches, which are halved until a polynomial
matches each to rounding, so a kink or a jump ends up between two of them. Past the range of floats the function
is continued as the power of k and of ln k that it has settled into.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebval, chebvander

from numerics.validation import Floats

DEGREE = 13
PLACES = (1 - np.cos(np.linspace(0, np.pi, 24))) / 2  # where a stretch is sampled
FIRST_CUTS = np.floor(np.exp(np.concatenate([np.arange(0, 95, 1.9), np.arange(95, 645, 7.6)])))
NARROWEST = 1e-11  # a jump is located to this share of k
MOST_STRETCHES = 4000
SMALLEST = 1e-290  # smaller values are about to underflow, and count as zero
UNDERFLOWING = 1e-100  # a function that falls from here to zero has not been cut off on purpose
# Sums are promised out to this mode. A rest that follows no law is dropped if it is this small beside that mode's.
FURTHEST_MODE, NEGLIGIBLE = 1e30, 1e-10
SLOWEST_LOGARITHM = -1.05  # Σ (ln k)^t / k is summed for t up to this


@dataclass(frozen=True)
class Reader:
    """Calls `function`, which messages refer to as `name`."""

    name: str
    function: Callable[[Any], Any]

    def raw(self, k: Floats) -> Floats:
        try:
            values = self.function(k.flatten())
        except (TypeError, ValueError):  # written for one k at a time, with `math` or `if`
            values = [self._one(mode) for mode in k.flat]
        if np.asarray(values).dtype.kind not in "biuf" or np.shape(values) not in ((), (k.size,)):
            raise ValueError(f"{self.name} must return one real number for each k")
        return np.broadcast_to(np.asarray(values, float), k.size).reshape(k.shape)

    def _one(self, mode: np.float64) -> Any:
        try:
            return self.function(mode)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise ValueError(f"{self.name} fails at k = {mode:.6g}: {error}; write it with numpy") from error

    def values(self, k: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = self.raw(k)
        wrong = ~(np.isfinite(values) & (values >= 0))
        if wrong.any():
            raise ValueError(
                f"{self.name} is {values[wrong][0]:g} at k = {k[wrong][0]:.6g}; "
                "it must be finite and not negative at every k = 1, 2, ..."
            )
        return np.where(values < SMALLEST, 0, values)

    def float_errors(self, mode: float) -> set[str]:
        """Which of overflow, underflow and so on happen inside the function at this mode."""
        found: set[str] = set()
        with np.errstate(all="call", call=lambda kind, _: found.add(kind)):
            self.raw(np.array([mode]))
        return found


@dataclass(frozen=True)
class Ending:
    """ln(k f) = level + slope·(x − start) + log_power·ln((x + shift)/(start + shift)) at x = ln k. By default f = 0."""

    start: float = 1.0
    level: float = -math.inf
    slope: float = 0.0
    log_power: float = 0.0
    shift: float = 0.0

    def __call__(self, x: Floats) -> Floats:
        logarithm = np.log((x + self.shift) / (self.start + self.shift))
        return self.level + self.slope * (x - self.start) + self.log_power * logarithm


@dataclass(frozen=True, eq=False)
class Profile:
    """Stretch i holds the modes in (edges[i], edges[i + 1]], and has a row of Chebyshev `coefficients`."""

    edges: Floats
    coefficients: Floats
    vanishes: np.ndarray  # for each stretch, whether f = 0 there
    ending: Ending
    cut_off: bool = False  # whether f drops to zero for good, and not by underflow

    def __call__(self, log_k: Floats) -> Floats:
        """ln(k f), which is -inf where f = 0."""
        bounds = np.log(self.edges + 0.5)
        inside = log_k < bounds[-1]
        stretch = np.searchsorted(bounds[1:], log_k[inside])
        place = _place(log_k[inside], bounds[stretch], bounds[stretch + 1])
        result = np.empty(log_k.shape)
        polynomial = chebval(place, self.coefficients[stretch].T, tensor=False)
        result[inside] = np.where(self.vanishes[stretch], -np.inf, polynomial)
        result[~inside] = self.ending(log_k[~inside])
        return result


def read_profile(reader: Reader, listed: int) -> Profile:
    """The profile of the modes after the first `listed`."""
    cuts = _trusted(reader, np.append(listed, FIRST_CUTS[listed < FIRST_CUTS]))
    edges, coefficients, vanishes = _stretches(reader, cuts)
    if not vanishes[-1]:
        return Profile(edges, coefficients, vanishes, _ending(reader, edges[-1], must_go_on=True))
    end = int(np.flatnonzero(~vanishes).max(initial=-1)) + 1
    final = reader.values(np.arange(1.0, listed + 1) if end == 0 else edges[[end]])
    cut_off = bool(final[final > 0].min(initial=1) > UNDERFLOWING)
    ending = Ending() if cut_off or end == 0 else _ending(reader, edges[end], must_go_on=False)
    return Profile(edges[: end + 1], coefficients[:end], vanishes[:end], ending, cut_off)


def sampled_modes(low: Floats, high: Floats) -> Floats:
    """A row of whole modes for each stretch (low, high]. They come in adjacent pairs, to show up any alternation."""
    first, last = low[:, None] + 1, high[:, None]
    spread = np.round(first * (last / first) ** PLACES)
    return np.sort(np.hstack([spread, spread + 1]).clip(first, last))


def _trusted(reader: Reader, cuts: Floats) -> Floats:
    """Stop well short of a far mode where a step inside the function, such as k**10, leaves the range of floats."""
    with np.errstate(all="ignore"):
        values = reader.raw(cuts)
    sound = np.isfinite(values) & (values > 0)
    failed = int(np.flatnonzero(sound).max(initial=-1)) + 1
    if failed == cuts.size or cuts[failed] < 1e12:
        return cuts
    safe = cuts[failed - 1] ** 0.9
    if not reader.float_errors(cuts[failed]) - reader.float_errors(safe):
        return cuts  # the function means it
    law, skipped = _law_up_to(reader, safe), (cuts >= safe) & sound & (values > SMALLEST)
    log_k = np.log(cuts[skipped])
    # The last values before an underflow keep only a digit or so.
    if law and np.all(np.abs(law(log_k) - log_k - np.log(values[skipped])) < 0.7):
        return cuts[cuts < safe]
    if _fades(reader, cuts[failed - 1], cuts[failed]):
        return cuts
    if law:
        raise ValueError(
            f"a step inside {reader.name} leaves the range of floats near k = {cuts[failed]:.0e}, before the function "
            "has settled into its final decay; write it with smaller powers of k"
        )
    return cuts[cuts < safe]


def _fades(reader: Reader, low: float, high: float) -> bool:
    """Whether the value itself runs down to the smallest floats between two modes."""
    with np.errstate(all="ignore"):
        values = reader.raw(np.round(np.geomspace(low, high, 2000)))
    return bool(np.any((values > 0) & (values < SMALLEST)))


def _stretches(reader: Reader, cuts: Floats) -> tuple[Floats, Floats, np.ndarray]:
    """The fields of a `Profile`, by halving the stretches between `cuts` until each is matched."""
    low, high, matched = cuts[:-1], cuts[1:], []
    count = low.size
    while low.size:
        k = sampled_modes(low, high)
        values = reader.values(k)
        zero = values == 0
        coefficients, fits = _fitted(k, np.where(zero, 1, values), low, high)
        narrow = high - low < NARROWEST * high
        coefficients[narrow & ~fits, 1:] = 0
        done = narrow | zero.all(axis=1) | (fits & ~zero.any(axis=1))
        matched.append((high[done], coefficients[done], zero.any(axis=1)[done]))

        low, high = low[~done], high[~done]
        count += low.size
        if count > MOST_STRETCHES:
            raise ValueError(
                f"{reader.name} is too irregular near k = {np.median(low):.3g}: past mode {cuts[0]:g} it must be "
                "smooth to 12 digits between a few kinks or jumps; rewrite any difference that cancels, or use a "
                "Spectrum"
            )
        middle = np.round(np.sqrt(low) * np.sqrt(high)).clip(low + 1, high - 1)
        low, high = np.append(low, middle), np.append(middle, high)
    ends, coefficients, vanishes = (np.concatenate(parts) for parts in zip(*matched, strict=True))
    order = np.argsort(ends)
    return np.append(cuts[0], ends[order]), coefficients[order], vanishes[order]


def _fitted(k: Floats, values: Floats, low: Floats, high: Floats) -> tuple[Floats, np.ndarray]:
    """For each row, the least-squares polynomial for ln(k f), and whether it matches."""
    log_k, log_values = np.log(k), np.log(values)
    basis = chebvander(_place(log_k, np.log(low + 0.5)[:, None], np.log(high + 0.5)[:, None]), DEGREE)
    mean = np.mean(log_k + log_values, axis=1, keepdims=True)
    wanted = log_k + log_values - mean
    coefficients = np.linalg.pinv(basis, 1e-10) @ wanted[..., None]
    fits = np.all(np.abs((basis @ coefficients)[..., 0] - wanted) <= _rounding(log_values), axis=1)
    coefficients[:, 0] += mean
    return coefficients[..., 0], fits


def _place(x: Floats, low: Floats, high: Floats) -> Floats:
    return 2 * (x - low) / (high - low) - 1


def _rounding(log_values: Floats) -> Floats:
    return 1e-12 + 4e-15 * np.abs(log_values)


def _ending(reader: Reader, last: float, *, must_go_on: bool) -> Ending:
    """The law that the function follows up to the mode `last`, or zero if it has none and the rest does not count."""
    law = _law_up_to(reader, last)
    if law and (law.slope < 0 or (law.slope == 0 and law.log_power <= SLOWEST_LOGARITHM)):
        return law
    if law:
        logarithm = f" (ln k)^{law.log_power:.3g}" if abs(law.log_power) > 1e-3 else ""
        raise ValueError(
            f"{reader.name} goes as k^{round(law.slope - 1, 6) + 0.0:g}{logarithm}, which cannot be summed over "
            f"infinitely many modes; it must decay at least as fast as 1/(k (ln k)^{-SLOWEST_LOGARITHM})"
        )
    k = np.array([min(FURTHEST_MODE, last), last])
    promised, final = k * reader.values(k)
    if must_go_on and not final < NEGLIGIBLE * promised:
        raise ValueError(
            f"{reader.name} cannot be summed: at k = {last:.0e}, as far as floats can follow it, it is neither "
            "negligible nor a power of k times a power of ln k; use a faster or a simpler decay"
        )
    return Ending()


def _law_up_to(reader: Reader, last: float) -> Ending | None:
    """Fit an `Ending`, first with no slope, since a slope of rounding size would decide whether the sum converges."""
    k = np.floor(np.minimum(last ** np.linspace(0.75, 1, 200), last))
    values = reader.values(k)
    if not values.all():
        return None
    x, log_values = np.log(k), np.log(values)
    start, wanted = float(x[-1]), x + log_values
    for slope_column in (np.zeros_like(x), x - start):
        shift = 0.0
        for _ in range(12):
            columns = np.column_stack([np.ones_like(x), slope_column, np.log((x + shift) / (start + shift))])
            level, slope, log_power = np.linalg.lstsq(columns, wanted - wanted[-1], rcond=None)[0]
            law = Ending(start, level + wanted[-1], slope if slope_column.any() else 0.0, log_power, shift)
            if np.all(np.abs(law(x) - wanted) <= _rounding(log_values)):
                return law
            # One Gauss–Newton step in the shift.
            bend = (start / (x + shift))[:, None]
            *_, log_power, pull = np.linalg.lstsq(np.hstack([columns, bend]), wanted - wanted[-1], rcond=None)[0]
            if not abs(pull) < abs(log_power):
                break
            shift = max(shift + start * pull / log_power, -start / 2)
    return None
