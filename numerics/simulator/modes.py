"""A short list of modes that stands in for a long or infinite spectrum.

A model fits at most n = min(N, P) directions, so modes far past the n-th enter the loss only through the first few
terms of a series in their eigenvalues. The leading modes are kept as they are. The rest become one block of equal
eigenvalues, isotropic feature noise and label noise, which together have the tail's Σλ, Σλ², Σλw*² and Σλ²w*², and
nearly its Σλ³. Dropping the tail instead would lose about M^(1−b) of the trace.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from numerics.problem.layout import AnySpectrum, Layout
from numerics.validation import Floats

# A finite spectrum is drawn mode by mode up to this length, or up to 16 modes for each direction that can be fitted.
DRAWN_IN_FULL = 2**14
# This many modes of a smooth stretch are added up. Integrating over the later ones errs by about 1e-9.
ADDED_UP = 2**14
POINTS, WEIGHTS = np.polynomial.legendre.leggauss(12)


@dataclass(frozen=True, eq=False)
class Modes:
    """The modes that are drawn, and the trace and target power that are spread over infinitely many weak ones."""

    eigenvalues: Floats
    signal: Floats  # √λ_k w*_k
    diffuse_trace: float = 0.0
    diffuse_power: float = 0.0


def head_size(spectrum: AnySpectrum, rank: int) -> int:
    """How many modes are kept exactly, for a model that can fit `rank` directions."""
    if spectrum.modes is None:
        return 2 * rank + 32
    return spectrum.modes if spectrum.modes <= max(DRAWN_IN_FULL, 16 * rank) else 8 * rank + 256


def most_modes(spectrum: AnySpectrum, rank: int) -> int:
    """A bound on the length of `stand_in`, known before any memory is taken."""
    head = head_size(spectrum, rank)
    return head if head == spectrum.modes else 3 * head


def stand_in(spectrum: AnySpectrum, rank: int) -> Modes:
    head = head_size(spectrum, rank)
    eigenvalues, signal = spectrum.layout.leading(head)
    if head == spectrum.modes:
        return Modes(eigenvalues, signal)
    block = _equal_block(2 * head, *_moments_after(spectrum.layout, head))
    return Modes(
        np.concatenate([eigenvalues, block.eigenvalues]),
        np.concatenate([signal, block.signal]),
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


def _moments_after(layout: Layout, head: int) -> Floats:
    """Σλ, Σλ², Σλ³, Σλw*² and Σλ²w*² over the modes after the first `head`."""
    eigenvalues, power = layout.eigenvalues[head:], layout.signal[head:] ** 2
    total = _moments(eigenvalues, eigenvalues, power).sum(axis=1)
    done = max(head, layout.listed)
    for start, end in pairwise([done, *layout.breaks[layout.breaks > done], layout.last]):
        added = min(end - start, ADDED_UP) if start < 1e9 else 0
        k = start + np.arange(1.0, added + 1)
        total += _moment_densities(layout, np.log(k)) @ (1 / k)
        if start + added < end:
            log_k, weights = _integration_rule(math.log(start + added + 0.5), math.log(end + 0.5))
            total += _moment_densities(layout, log_k) @ weights
    return total


def _moment_densities(layout: Layout, log_k: Floats) -> Floats:
    """What a unit of ln k adds to each of the five sums."""
    log_trace, log_power = layout.log_density(log_k)
    return _moments(np.exp(log_trace - log_k), np.exp(log_trace), np.exp(log_power))


def _moments(eigenvalues: Floats, trace: Floats, power: Floats) -> Floats:
    return np.array([trace, trace * eigenvalues, trace * eigenvalues**2, power, power * eigenvalues])


def _integration_rule(low: float, high: float) -> tuple[Floats, Floats]:
    """Gauss–Legendre points and weights from `low` to `high`, which may be inf, on panels that double in length."""
    edges = np.unique(np.append(0, np.minimum(2.0 ** np.arange(-4, 950), high - low)))
    lengths = np.diff(edges)[:, None]
    return (low + edges[:-1, None] + lengths * (1 + POINTS) / 2).ravel(), (lengths * WEIGHTS / 2).ravel()
