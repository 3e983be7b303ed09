"""A few hundred nodes that stand for every mode of a spectrum, however many there are."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from numerics.problem.spectra import PowerLaw, Spectrum
from numerics.validation import Floats

# Gauss points for each factor e in λ. The poles of 1/(1 + λK) lie π − |arg K| from the real axis of log λ.
PANEL_POINTS = 14
# Modes with λ·scale below TAIL_EDGE see a nearly polynomial summand, so one short rule serves them all.
TAIL_EDGE, TAIL_POINTS = 0.125, 6
# From this mode on, a sum over k equals its integral to rounding.
CONTINUUM = 1e8
LARGEST_LOG = 690.0


@dataclass(frozen=True, eq=False)
class Nodes:
    """Σ_k λ_k f(λ_k) ≈ Σ multiplicity·eigenvalues·f(eigenvalues) and Σ_k λ_k w*_k² f(λ_k) ≈ Σ power·f(eigenvalues).

    The eigenvalues descend and no weight is negative. A node may serve only one of the two sums.
    """

    eigenvalues: Floats
    multiplicity: Floats
    power: Floats


@lru_cache(maxsize=16)
def nodes(spectrum: PowerLaw | Spectrum, scale: float) -> Nodes:
    """Nodes for summands such as f = 1/((1 + λK)(1 + λK')) with |K| ≤ `scale`, which may be inf for finite spectra.

    The relative error is about 1e-14 for |arg K| ≤ 3π/4 and 1e-10 at 0.83π, the far ends of a Talbot contour.
    The rule breaks down as K nears the negative real axis.

    >>> rule = nodes(PowerLaw(a=2, b=1.5), 1e6)
    >>> print(f"{rule.power.sum():.12f} {math.pi**2 / 6:.12f}")
    1.644934066848 1.644934066848
    """
    table = _power_law(spectrum, scale) if isinstance(spectrum, PowerLaw) else _measured(spectrum)
    in_tail = table[0] < TAIL_EDGE / scale
    table = np.hstack([table[:, ~in_tail], _compressed(table[:, in_tail], TAIL_POINTS)])
    table = np.ascontiguousarray(table[:, np.argsort(-table[0], kind="stable")])
    table.flags.writeable = False
    return Nodes(*table)


def _power_law(spectrum: PowerLaw, scale: float) -> Floats:
    """Rows of eigenvalue, multiplicity and power, from geometric panels of whole modes."""
    from scipy.special import roots_jacobi

    a, b = spectrum.a, spectrum.b
    log_last = math.log(spectrum.modes or CONTINUUM)
    if spectrum.modes is None:
        log_last = max(log_last, math.log(scale / TAIL_EDGE) / b)
        if log_last > LARGEST_LOG / b and scale > 1e280:
            raise ValueError(f"modes down to λ = 1/{scale:.3g} are past the range of floats; use an earlier time")
    log_last = min(log_last, LARGEST_LOG / b) if b else log_last
    panels = math.ceil(log_last * max(1, b, abs(a) / 4))
    edges = np.floor(np.exp(np.linspace(0, log_last, panels + 1)))
    edges[-1] = min(np.ceil(math.exp(log_last) * (1 + 1e-12)), float(spectrum.modes or math.inf))
    k, count = sum_rule(np.unique(np.append(edges, 0)))
    table = np.array([k**-b, count, count / k * k ** (1 - a)])
    if spectrum.modes is not None:
        return table
    start = edges[-1] + 0.5
    for row, decay in ((1, b), (2, a)):
        # With x = (k/start)^-b, ∫ k^-decay f dk has the Jacobi weight x^((decay − 1)/b − 1) on (0, 1).
        roots, weights = roots_jacobi(TAIL_POINTS, 0, (decay - 1) / b - 1)
        rest = np.zeros((3, TAIL_POINTS))
        rest[0] = start**-b * (1 + roots) / 2
        rest[row] = weights / weights.sum() * start ** (1 - decay) / (decay - 1)
        rest[1] /= rest[0]
        table = np.hstack([table, rest])
    return table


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


@lru_cache(maxsize=2)
def _measured(spectrum: Spectrum) -> Floats:
    """Rows of eigenvalue, multiplicity and power. A mode with λ = 0 holds no power and drops out."""
    positive = spectrum.eigenvalues > 0
    values, which = np.unique(spectrum.eigenvalues[positive], return_inverse=True)
    table = np.array([values, np.bincount(which), values * np.bincount(which, spectrum.target[positive] ** 2)])
    breaks = np.flatnonzero(np.diff(np.floor(np.log(values)))) + 1
    return np.hstack([_compressed(panel, PANEL_POINTS, log=True) for panel in np.split(table, breaks, axis=1)])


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
