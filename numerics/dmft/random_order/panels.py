"""Many steps of a linear recursion at once, on a panel of steps over which the solution is close to a polynomial.

A panel keeps the values at the Gauss points of its steps, which need not be whole numbers. It imposes the recursion
on average against each polynomial, from the state that enters: the discontinuous Galerkin method, for sums in place of
integrals. Fast modes then die out as they should, however long the panel. A short panel keeps every step, and is exact.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from numerics.validation import Floats

ENTRIES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Panel:
    """`offsets` are the points, counted from the first step, and `weights` the steps that each stands for.

    `cumulative` takes values at the points to the sums of all earlier steps, and `last` to the value at the last step.
    """

    length: int
    offsets: Floats
    weights: Floats
    cumulative: Floats
    last: Floats
    coefficients: Floats

    @property
    def exact(self) -> bool:
        return self.offsets.size == self.length

    def interpolation(self, offsets: np.ndarray) -> Floats:
        """The matrix from values at the points to values at these steps."""
        if self.exact:
            return np.eye(self.length)[offsets]
        return _polynomials(self.length, self.offsets.size, offsets)[0] @ self.coefficients

    def solve(self, drift: Floats, force: Floats) -> tuple[Floats, Floats]:
        """z ← z + drift·z + force from z = 0: its values at the points, and after the last step.

        The axes are system, point and state, and then the drift's second state or the force's right-hand side.
        """
        systems, points, size, sides = force.shape
        if self.exact:
            states = np.zeros((systems, points + 1, size, sides))
            for step in range(points):
                states[:, step + 1] = states[:, step] + product(drift[:, step], states[:, step]) + force[:, step]
            return states[:, :-1], states[:, -1]
        inside, chunk = np.empty(force.shape), max(1, ENTRIES_AT_ONCE // (points * size) ** 2)
        for start in range(0, systems, chunk):
            part, order = slice(start, start + chunk), points * size
            matrix = -self.cumulative[:, None, :, None] * drift[part].transpose(0, 2, 1, 3)[:, None]
            matrix = matrix.reshape(-1, order, order)
            matrix[:, range(order), range(order)] += 1
            summed = self.cumulative @ force[part].reshape(-1, points, size * sides)
            inside[part] = np.linalg.solve(matrix, summed.reshape(-1, order, sides)).reshape(-1, points, size, sides)
        return inside, self._after(drift, inside, force)

    def steady_solver(self, drift: Floats) -> Callable[[Floats], tuple[Floats, Floats]]:
        """`solve` for one drift at all points and one right-hand side, factorised for repeated use."""
        from scipy.linalg import schur

        upper, basis = schur(self.cumulative, output="complex")
        inverses = [np.linalg.inv(np.eye(drift.shape[-1]) - value * drift) for value in upper.diagonal()]

        def solve(force: Floats) -> tuple[Floats, Floats]:
            changes = np.tensordot(basis.conj().T, force, (1, 1))
            states = np.empty_like(changes)
            for row in reversed(range(len(upper))):
                states[row] = product(inverses[row], np.tensordot(upper[row, row:], changes[row:], 1))
                changes[row] += product(drift, states[row])
            inside = np.tensordot(basis, states, 1).real.swapaxes(0, 1)
            return inside, self._after(drift[:, None], inside, force)

        return solve

    def _after(self, drift: Floats, inside: Floats, force: Floats) -> Floats:
        """One step on from the last. Summing the changes instead would multiply their rounding by the length."""
        return np.tensordot(self.last, inside + product(drift, inside) + force, (0, 1))


def product(matrices: np.ndarray, states: np.ndarray) -> np.ndarray:
    return matrices * states if matrices.shape[-1] == 1 else matrices @ states


@lru_cache(maxsize=1024)
def panel(length: int, order: int) -> Panel:
    """A panel of `length` steps with at most `order` points."""
    if length <= order:
        identity = np.eye(length)
        return Panel(length, np.arange(float(length)), np.ones(length), np.tri(length, k=-1), identity[-1], identity)
    roots, vectors = np.linalg.eigh(np.diag(_recurrence(length, order), -1))
    offsets, shares = length * roots + (length - 1) / 2, vectors[0] ** 2
    values, differences = _polynomials(length, order, np.append(offsets, [-1, 0, length - 1]))
    (before, first, last), values = values[order:], values[:order]
    coefficients = values.T * shares
    # z(s) − z(s − 1), with nothing before the first step, projected on the polynomials.
    difference = coefficients @ differences[:order] + np.outer(first, before) / length
    cumulative = values @ np.linalg.solve(difference, coefficients) - np.eye(order)
    return Panel(length, offsets, length * shares, cumulative, last @ coefficients, coefficients)


def _recurrence(length: int, order: int) -> Floats:
    """The three-term recurrence of Gram's polynomials, which are orthonormal over equally spaced points."""
    degree = np.arange(1, order)
    return degree / 2 * np.sqrt((1 - (degree / length) ** 2) / (4 * degree**2 - 1))


def _polynomials(length: int, order: int, offsets: np.ndarray) -> tuple[Floats, Floats]:
    """Each polynomial (last axis) at the offsets, and its change from one step before, free of cancellation."""
    position, links = (offsets - (length - 1) / 2) / length, np.append(0, _recurrence(length, order))
    values, differences = np.zeros((2, order, offsets.size))
    values[0] = 1
    for j in range(1, order):
        earlier = values[j - 1] - differences[j - 1]
        values[j] = (position * values[j - 1] - links[j - 1] * values[j - 2]) / links[j]
        differences[j] = (position * differences[j - 1] + earlier / length - links[j - 1] * differences[j - 2]) / links[
            j
        ]
    return values.T, differences.T
