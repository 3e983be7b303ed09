"""The modes that matter for one range of gains K, with all faster and all slower modes folded into a few nodes."""

from dataclasses import dataclass

import numpy as np

from numerics.dmft.quadrature import Nodes
from numerics.validation import Floats

# Modes with λ|K| outside (1/MARGIN, MARGIN) are folded onto Chebyshev points in 1/λ or in λ.
MARGIN = 16.0
POINTS = (1 - np.cos(np.pi * (np.arange(13) + 0.5) / 13)) / 2
VANDERMONDE = np.vander(POINTS, increasing=True).T


@dataclass(frozen=True, eq=False)
class Band:
    """Weights for four kinds of sum, in which H = 1/(1 + λK) and J = 1 − H.

    Each kind has its own weights because its summand vanishes to its own order at λ = ∞ and λ = 0. That is what keeps
    the relative accuracy of a sum that is many decades smaller than the others.
    """

    eigenvalues: Floats
    count_JJ: Floats  # for Σ J and Σ J J'
    count_JH: Floats  # for Σ J H'
    power_HH: Floats  # for Σ λw² H H'
    power_JH: Floats  # for Σ λw² J H'


def band(rule: Nodes, least: float = 0, most: float = np.inf) -> Band:
    """Nodes for gains with `least` ≤ |K| ≤ `most`. The defaults fold nothing."""
    table = np.array([rule.eigenvalues, rule.multiplicity, rule.multiplicity, rule.power, rule.power])
    fast = np.count_nonzero(rule.eigenvalues * least > MARGIN)
    slow = rule.eigenvalues.size - np.count_nonzero(rule.eigenvalues < 1 / (MARGIN * most))
    head, tail = _folded(table[:, :fast], -1, [0, 1, 2, 1]), _folded(table[:, slow:], 1, [1, 1, 0, 1])
    return Band(*np.hstack([head, table[:, fast:slow], tail]))


def _folded(table: Floats, sign: int, orders: list[int]) -> Floats:
    """Interpolatory weights in x = λ^sign, for summands that are x^order times a function close to a polynomial."""
    if table.shape[1] <= POINTS.size:
        return table
    edge = table[0, 0 if sign > 0 else -1]
    x = table[0] / edge if sign > 0 else edge / table[0]
    terms = table[1:] * np.array([np.ones_like(x), x, x * x])[orders]
    # Only the first moment of a far mode counts, and its higher powers would be slow subnormal numbers.
    moments = terms @ np.vander(np.maximum(x, 1e-20), POINTS.size, increasing=True)
    weights = np.linalg.solve(VANDERMONDE, moments.T).T / POINTS ** np.array(orders)[:, None]
    return np.vstack([edge * POINTS**sign, weights])
