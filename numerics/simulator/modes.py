"""A short list of modes that stands in for a long or infinite spectrum.

A model fits at most n = min(N, P) directions, so modes far past the n-th enter the loss only through the first few
terms of a series in their eigenvalues. The leading modes are kept as they are. The rest become one block of equal
eigenvalues, isotropic feature noise and label noise, which together have the tail's Σλ, Σλ², Σλw*² and Σλ²w*², and
nearly its Σλ³. Dropping the tail instead would lose about M^(1−b) of the trace.
"""

import math
from dataclasses import dataclass

import numpy as np

from numerics.problem.spectra import PowerLaw, Spectrum
from numerics.validation import Floats

# A finite spectrum is drawn mode by mode up to this length, or up to 16 modes for each direction that can be fitted.
DRAWN_IN_FULL = 2**14


@dataclass(frozen=True, eq=False)
class Modes:
    """The modes that are drawn, and the trace and target power that are spread over infinitely many weak ones."""

    eigenvalues: Floats
    signal: Floats  # √λ_k w*_k
    diffuse_trace: float = 0.0
    diffuse_power: float = 0.0


def head_size(spectrum: PowerLaw | Spectrum, rank: int) -> int:
    """How many modes are kept exactly, for a model that can fit `rank` directions."""
    if spectrum.modes is None:
        return 2 * rank + 32
    return spectrum.modes if spectrum.modes <= max(DRAWN_IN_FULL, 16 * rank) else 8 * rank + 256


def most_modes(spectrum: PowerLaw | Spectrum, rank: int) -> int:
    """A bound on the length of `stand_in`, known before any memory is taken."""
    head = head_size(spectrum, rank)
    return head if head == spectrum.modes else 3 * head


def stand_in(spectrum: PowerLaw | Spectrum, rank: int) -> Modes:
    head = head_size(spectrum, rank)
    if isinstance(spectrum, PowerLaw):
        k = np.arange(1.0, head + 1)
        eigenvalues, signal = k**-spectrum.b, k ** (-spectrum.a / 2)
    else:
        order = np.argsort(-spectrum.eigenvalues, kind="stable")
        eigenvalues = spectrum.eigenvalues[order]
        signal = np.sqrt(eigenvalues) * spectrum.target[order]
    if head == spectrum.modes:
        return Modes(eigenvalues, signal)

    if isinstance(spectrum, PowerLaw):
        a, b = spectrum.a, spectrum.b
        sums = [_power_sum(s, head + 1, spectrum.modes or math.inf) for s in (b, 2 * b, 3 * b, a, a + b)]
    else:
        tail, power = eigenvalues[head:], signal[head:] ** 2
        sums = [float(terms.sum()) for terms in (tail, tail**2, tail**3, power, tail * power)]
    block = _equal_block(2 * head, *sums)
    return Modes(
        np.concatenate([eigenvalues[:head], block.eigenvalues]),
        np.concatenate([signal[:head], block.signal]),
        block.diffuse_trace,
        block.diffuse_power,
    )


def _equal_block(longest: int, trace: float, squares: float, cubes: float, power: float, overlap: float) -> Modes:
    """Match a tail whose Σλ, Σλ², Σλ³, Σλw*² and Σλ²w*² are given."""
    if cubes == 0:
        return Modes(np.empty(0), np.empty(0), trace, power)
    # Below overlap/power the block would need more target power than the tail has.
    level = max(cubes / squares, overlap / power if power else 0)
    size = int(np.clip(squares / level**2, 1, longest))
    level = math.sqrt(squares / size)
    held = min(overlap / level, power)
    return Modes(
        np.full(size, level), np.full(size, math.sqrt(held / size)), max(trace - size * level, 0), power - held
    )


def _power_sum(s: float, first: int, last: float) -> float:
    """Σ k^-s over first…last by the midpoint Euler–Maclaurin formula, for first ≫ s."""
    low, high = first - 0.5, last + 0.5
    span = math.log(high / low)
    integral = span if s == 1 else low ** (1 - s) * math.expm1((1 - s) * span) / (1 - s)
    return max(integral - s / 24 * (low ** (-s - 1) - high ** (-s - 1)), 0)
