"""How much noisier SGD is on real features than on Gaussian ones with the same spectrum.

At a small rate, SGD's noise feeds itself with the gain ητ/2B, and diverges where that reaches 1. The mean-field theory
has τ = Σλ. In truth τ depends on the fourth moments of the features, and one large example can set it.
"""

from collections.abc import Callable

import numpy as np

from numerics.measured.gram import DataSet
from numerics.validation import Floats

HEAVY = 1.5  # τ must be this many times that of Gaussian features
ITERATIONS = 30


def heavy_tailed_trace(data: DataSet) -> float | None:
    """A lower bound on τ, or None if the features are about as good as Gaussian."""
    eigenvalues, root, n = data.eigenvalues, np.sqrt(data.eigenvalues), data.examples
    squares = data.basis**2

    # Noise that is spread over the modes: τ is the top eigenvalue of E[ψ_i² ψ_j²]/√(λ_i λ_j).
    spread = _top_eigenvalue(lambda v: n * root * ((squares @ (root * v)) @ squares), root)
    gaussian = _top_eigenvalue(lambda v: root * (root @ v) + 2 * eigenvalues * v, root)

    # Noise along one example, which the others damp at the mean eigenvalue in its direction.
    norms, damping = squares @ eigenvalues, squares @ eigenvalues**2
    single = n * np.max(norms[damping > 0] ** 3 / damping[damping > 0])
    trace = max(spread, float(single))
    return trace if trace > HEAVY * gaussian else None


def _top_eigenvalue(product: Callable[[Floats], Floats], start: Floats) -> float:
    vector = start
    for _ in range(ITERATIONS):
        vector = product(vector / np.linalg.norm(vector))
    return float(np.linalg.norm(vector))
