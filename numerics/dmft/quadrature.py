"""A few hundred nodes that stand for every mode of a spectrum, however many there are."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from numerics.problem.layout import AnySpectrum, Layout
from numerics.validation import Floats

# Gauss points for each factor e in λ. The poles of 1/(1 + λK) lie π − |arg K| from the real axis of log λ.
PANEL_POINTS = 14
# Modes with λ·scale below TAIL_EDGE see a nearly polynomial summand, so one short rule serves them all.
TAIL_EDGE, TAIL_POINTS = 0.125, 6
# From this mode on, a sum over k equals its integral to rounding.
CONTINUUM = 1e8
LARGEST_LOG = 690.0
# Modes this far below both 1/scale and the largest eigenvalue act as λ = 0, and only their totals count.
LOG_FAINT = -40.0
# In ln k, where a formula's steepness is sampled; and in ln ln k, where its far tail is summed.
STEP = 0.25
# A Gauss rule costs its points squared for each mass, so one this long is built from fewer masses.
LONG_RULE = 256


@dataclass(frozen=True, eq=False)
class Nodes:
    """Σ_k λ_k f(λ_k) ≈ Σ multiplicity·eigenvalues·f(eigenvalues) and Σ_k λ_k w*_k² f(λ_k) ≈ Σ power·f(eigenvalues).

    The eigenvalues descend and no weight is negative. A node may serve only one of the two sums.
    """

    eigenvalues: Floats
    multiplicity: Floats
    power: Floats


@lru_cache(maxsize=16)
def nodes(spectrum: AnySpectrum, scale: float, skipped: int = 0, *, fineness: int = 1) -> Nodes:
    """Nodes for summands such as f = 1/((1 + λK)(1 + λK')) with |K| ≤ `scale`, which may be inf for finite spectra.

    The first `skipped` modes are left out. The relative error is about 1e-14 for |arg K| ≤ 3π/4 and 1e-10 at 0.83π,
    the far ends of a Talbot contour. The rule breaks down as K nears the negative real axis; with `fineness` times as
    many nodes, K may come that many times nearer.

    >>> import numerics as nm
    >>> rule = nodes(nm.PowerLaw(a=2, b=1.5), 1e6)
    >>> print(f"{rule.power.sum():.12f} {math.pi**2 / 6:.12f}")
    1.644934066848 1.644934066848
    """
    table = np.hstack([_listed(spectrum, skipped, fineness), _from_formula(spectrum.layout, scale, skipped, fineness)])
    in_tail = table[0] < TAIL_EDGE / scale
    table = np.hstack([table[:, ~in_tail], _compressed(table[:, in_tail], TAIL_POINTS)])
    table = np.ascontiguousarray(table[:, np.argsort(-table[0], kind="stable")])
    table.flags.writeable = False
    return Nodes(*table)


@lru_cache(maxsize=4)
def _listed(spectrum: AnySpectrum, skipped: int, fineness: int) -> Floats:
    """Rows of eigenvalue, multiplicity and power. A mode with λ = 0 holds no power and drops out."""
    eigenvalues, signal = spectrum.layout.eigenvalues[skipped:], spectrum.layout.signal[skipped:]
    positive = eigenvalues > 0
    values, which = np.unique(eigenvalues[positive], return_inverse=True)
    return _thinned(np.array([values, np.bincount(which), np.bincount(which, signal[positive] ** 2)]), fineness)


def _from_formula(layout: Layout, scale: float, skipped: int, fineness: int) -> Floats:
    """The same rows for the modes that are not listed, from panels of whole modes and one node for all faint ones."""
    done = float(max(layout.listed, skipped))
    if done >= layout.last:
        return np.empty((3, 0))
    if math.isinf(layout.last) and scale > 1e280:
        raise ValueError(f"modes down to λ = 1/{scale:.3g} are past the range of floats; use an earlier time")
    log_faint = max(min(layout.log_level(1), -math.log(scale)) + LOG_FAINT, -LARGEST_LOG)
    edges = _panel_edges(layout, done, log_faint, fineness)
    k, count = sum_rule(edges)
    log_k = np.log(k)
    log_density = layout.log_density(log_k)
    log_eigenvalues, totals = log_density[0] - log_k, count / k * np.exp(log_density)
    faint = log_eigenvalues < log_faint
    table = _thinned(np.array([np.exp(log_eigenvalues), count, totals[1]])[:, ~faint], fineness)

    trace, power = totals[:, faint].sum(axis=1) + (_totals_after(layout, edges[-1]) if math.isinf(layout.last) else 0)
    if not (trace or power):
        return table
    level = math.exp(log_faint)
    return np.column_stack([table, [level, trace / level, power]])


def _panel_edges(layout: Layout, done: float, log_faint: float, fineness: int) -> Floats:
    """Whole modes from `done` on, between which k and λ change by at most a factor e, and the power by e⁴.

    `fineness` divides the step in ln λ. The edges end at the last mode or else, past every break, where the modes are
    faint and can be integrated over.
    """
    breaks = layout.breaks[layout.breaks > done]
    end = layout.last if math.isfinite(layout.last) else math.exp(LARGEST_LOG)
    first = math.log(done + 1)
    log_k = np.unique(np.concatenate([np.arange(first, math.log(end), STEP), np.log(np.append(breaks, end))]))
    log_trace, log_power = layout.log_density(log_k)
    if math.isinf(layout.last):
        enough = (log_trace - log_k < log_faint) & (log_k >= math.log(breaks.max(initial=CONTINUUM)))
        end = math.exp(log_k[enough].min(initial=LARGEST_LOG))
    log_eigenvalues = np.maximum(log_trace - log_k, log_faint)
    levels = [log_k, fineness * log_eigenvalues, (np.maximum(log_power, -LARGEST_LOG) - log_k) / 4]
    panels_so_far = np.append(0, np.cumsum(np.abs(np.diff(levels)).max(axis=0)))

    stops = np.append(breaks, np.ceil(end))
    marks = np.append(0, np.interp(np.log(stops), log_k, panels_so_far))
    cuts = np.concatenate([np.linspace(low, high, math.ceil(high - low) + 1)[1:-1] for low, high in pairwise(marks)])
    return np.unique(np.concatenate([[done], np.floor(np.exp(np.interp(cuts, panels_so_far, log_k))), stops]))


def _totals_after(layout: Layout, mode: float) -> Floats:
    """The trace and the power of all later modes. In ln ln k even the tail of 1/(k ln²k) falls exponentially."""
    further = np.exp(np.arange(-45, LARGEST_LOG, STEP))
    return np.exp(layout.log_density(math.log(mode + 0.5) + further)) @ further * STEP


def sum_rule(edges: Floats) -> tuple[Floats, Floats]:
    """Gauss rules for the sums over the integers in (edges[i], edges[i + 1]], from Gram's discrete polynomials."""
    lengths = np.diff(edges)
    short = lengths <= PANEL_POINTS
    listed = [np.arange(1, length + 1) + edge for edge, length in zip(edges[:-1][short], lengths[short], strict=True)]
    exact = np.concatenate([np.empty(0), *listed])
    starts, lengths = edges[:-1][~short, None], lengths[~short, None]
    distinct, which = np.unique(np.minimum(lengths[:, 0], 10 * CONTINUUM), return_inverse=True)
    degree = np.arange(1, PANEL_POINTS)
    jacobi = np.zeros((distinct.size, PANEL_POINTS, PANEL_POINTS))
    jacobi[:, degree, degree - 1] = degree / 2 * np.sqrt((1 - (degree / distinct[:, None]) ** 2) / (4 * degree**2 - 1))
    roots, vectors = np.linalg.eigh(jacobi)
    points = starts + 0.5 + lengths * (0.5 + roots[which])
    return np.append(exact, points), np.append(np.ones_like(exact), lengths * vectors[which, 0] ** 2)


def _thinned(table: Floats, fineness: int) -> Floats:
    """Keep at most two Gauss rules in each step of 1/`fineness` in ln λ."""
    table = table[:, np.argsort(table[0])]
    starts = np.flatnonzero(np.diff(np.floor(fineness * np.log(table[0])))) + 1
    return np.hstack([_compressed(panel, PANEL_POINTS, log=True) for panel in np.split(table, starts, axis=1)])


def _compressed(table: Floats, points: int, *, log: bool = False) -> Floats:
    """Replace the columns of `table` by a Gauss rule, in λ or in log λ, for each of the two sums."""
    if table.shape[1] <= 2 * points:
        return table
    eigenvalues, multiplicity, power = table
    parts = []
    for row, mass in ((1, multiplicity * eigenvalues), (2, power)):
        if mass.any():
            top = eigenvalues.max()
            roots, weights = gauss_rule(np.log(eigenvalues / top) if log else eigenvalues / top, mass, points)
            part = np.zeros((3, roots.size))
            part[0], part[row] = top * (np.exp(roots) if log else roots), weights
            part[1] /= part[0]
            parts.append(part)
    return np.hstack(parts)


def gauss_rule(x: Floats, mass: Floats, points: int) -> tuple[Floats, Floats]:
    """Golub and Welsch's rule for point masses at x, with |x| ≤ 1, by Lanczos iteration."""
    if points >= LONG_RULE and x.size > 8 * points:
        x, mass = _by_stretches(x, mass, points)
    basis = np.sqrt(mass / mass.sum())[None]
    while len(basis) < points:
        new = x * basis[-1]
        for _ in range(2):
            new -= (basis @ new) @ basis
        if (norm := np.linalg.norm(new)) < 1e-14:  # the masses sit on fewer points than were asked for
            break
        basis = np.vstack([basis, new / norm])
    roots, vectors = np.linalg.eigh((basis * x) @ basis.T)
    return roots.clip(x.min(), x.max()), mass.sum() * vectors[0] ** 2


def _by_stretches(x: Floats, mass: Floats, points: int) -> tuple[Floats, Floats]:
    """Short rules on stretches over which a polynomial of degree 2·`points` turns only a few times."""
    angle = np.arccos((2 * x - x.min() - x.max()).clip(-np.ptp(x), np.ptp(x)) / (np.ptp(x) or 1))
    stretch = np.floor(angle / np.pi * points / 8)
    parts = [gauss_rule(x[stretch == place], mass[stretch == place], 32) for place in np.unique(stretch)]
    roots, weights = np.hstack(parts)
    return roots, weights
