"""Any order and any schedule: the equations of appendix B.6, solved causally on a compressed spectrum.

With K = ΘR₃R₁, J_k = H_k K, U = R₁ŨR₁ᵀ, C₂ = R₁C̃R₁ᵀ and h_k = H_k 1, and since M_k = R₁H_kR₁⁻¹, they read

    W_k = J_k (C̃/N + λ_k Ũ) J_kᵀ                 D = Σ λ_k J_k = −R₀₂R₁                 D₂ = Σ λ_k² J_k
    C₀ = Σ λ_k (w*_k² h_k h_kᵀ + W_k)            C̃ = Σ λ_k² (w*_k² h_k h_kᵀ + W_k) + Ũ Σ λ_k − D₂Ũ − ŨD₂ᵀ

K is strictly lower triangular, so row s of each matrix follows from the rows before it, with no iteration.
The cost is O(nodes · steps³), and the memory O(nodes · steps²).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from numerics.dmft.compression import Measure, Rule, fine_rule
from numerics.dmft.limits import duration, flow_advice, require_finite
from numerics.dmft.tolerance import Tolerance
from numerics.dmft.two_time.orders import OrderMatrices, averaged_diagonal, order_matrices, update_matrix
from numerics.dmft.unused import with_unused_examples
from numerics.io.progress import track
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, data_in_use
from numerics.validation import Floats

BLOCK = 64
NODE_COUNTS = (10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320)
MOST_STEPS, MOST_BYTES = 2048, 1.5e9


@dataclass(frozen=True, eq=False)
class Marched:
    """The five losses and their errors, and the matrices over the steps that they came from."""

    losses: Floats
    error: Floats
    C0: Floats
    R1: Floats
    R3: Floats
    K: Floats


class _Triangles:
    """One lower-triangular matrix for each node, in blocks of rows, so that the zeros are neither stored nor read."""

    def __init__(self, count: int, size: int) -> None:
        self.blocks = [np.zeros((count, min(BLOCK, size - s), min(s + BLOCK, size))) for s in range(0, size, BLOCK)]

    def row(self, step: int) -> Floats:
        return self.blocks[step // BLOCK][:, step % BLOCK, :step]

    def _rows_before(self, end: int) -> Iterator[Floats]:
        for start in range(0, end, BLOCK):
            yield self.blocks[start // BLOCK][:, : end - start, : min(start + BLOCK, end) - 1]

    def premultiplied(self, row: Floats) -> Floats:
        """row·J_k for every node k."""
        result = np.zeros((len(self.blocks[0]), row.size))
        for index, block in enumerate(self._rows_before(row.size)):
            result[:, : block.shape[2]] += row[index * BLOCK : (index + 1) * BLOCK] @ block
        return result

    def applied(self, columns: Floats) -> Floats:
        """J_k·columns[k] for every node k, down to the row after the last of `columns`."""
        parts = [block @ columns[:, : block.shape[2]] for block in self._rows_before(columns.shape[1] + 1)]
        return np.concatenate(parts, axis=1)


@np.errstate(over="ignore", invalid="ignore")
def march(model: Model, sgd: SGD, steps: int, tolerance: Tolerance) -> Marched:
    """Solve on longer and longer Gauss rules until two agree. Their difference is the error."""
    if steps > MOST_STEPS:
        raise ValueError(
            f"{steps} steps of two-time matrices would take about {duration(3 * (steps / 512) ** 3)} and "
            f"{3.5e-7 * steps**2:.2g} GB, past the limit of {MOST_STEPS} steps; "
            f'solve with order="reshuffle", which reaches any step, or with {flow_advice(sgd, steps)}'
        )
    size, whole, model = steps + 1, model, data_in_use(model, sgd)
    theta, order = update_matrix(sgd, size), order_matrices(sgd.order, model.data / sgd.batch, size)
    require_finite(theta)
    reach = np.abs(theta).sum(axis=1).max() or 1.0
    top_rate = float(np.max(sgd.lr)) or 1.0
    fine = fine_rule(
        model.spectrum, top_rate * (1 + sgd.nesterov), float(np.max(sgd.momentum)), max(steps, 1 / top_rate)
    )
    previous = np.full((5, size), np.inf)
    for count in NODE_COUNTS:
        if 4 * count * size * (size + BLOCK) > MOST_BYTES:
            break
        rule = Rule(fine.trace.compressed(count, reach / 4), fine.target)
        losses, *matrices = _solve(model, sgd, rule, theta, order)
        require_finite(losses)
        # Rounding enters through amplitudes, which are as large as the root of the largest loss so far.
        test = np.abs(losses[[0, 1, 0, 1, 0]])
        rounding = 1e-15 * size * np.sqrt(test) * np.sqrt(np.maximum.accumulate(test, axis=1))
        # The sectors share their largest relative change. At an unstable rate the cross loss can be far the smaller.
        changes = np.abs(losses - previous)
        change = np.maximum(changes, changes.max(axis=0) * np.clip(test / (test[0] + 1e-300), 1e-300, 1))
        if rule.trace is fine.trace:
            change[:] = 0
        previous, error = losses, np.maximum(change, _neighbours(change)) + rounding
        if (tolerance.met(losses, error) | (error <= 4 * rounding).all(axis=0)).all():
            break
    return Marched(*with_unused_examples(whole, sgd, losses, error), *matrices)


def _neighbours(change: Floats) -> Floats:
    """The larger change at the steps on either side, in case this one is passing through zero."""
    padded = np.pad(change, ((0, 0), (1, 1)), mode="edge")
    return np.maximum(padded[:, :-2], padded[:, 2:])


def _solve(model: Model, sgd: SGD, rule: Rule, theta: Floats, order: OrderMatrices) -> list[Floats]:
    size, N, P = len(theta), model.width, model.data
    lam, weights = rule.trace.eigenvalues, np.array([rule.trace.weights, rule.trace.weights * rule.trace.eigenvalues])
    trace = weights[0].sum()
    R1, R3, K, D, D2, J = _responses(model, rule.trace, theta, order)
    h = np.ones((size, rule.target.weights.size))
    for s in range(1, size):
        h[s] -= rule.target.eigenvalues * (K[s, :s] @ h[:s])
    signal = (h * rule.target.weights) @ h.T
    noise = model.noise_std**2 * np.array([1, model.shared_noise])
    # The first index of X, Y and U is the sector: self, then cross.
    X, Y, U = np.zeros((3, 2, size, size))
    C = (h * rule.target.weights * rule.target.eigenvalues) @ h.T
    Q, scattered = R1 - np.eye(size), np.zeros((2, size, size))
    for s in track(range(size), "correlations"):
        past, now, row = slice(s), slice(s + 1), J.row(s)
        sources = lam[:, None] * (row @ U[:, past, past])
        sources[0] += row @ C[past, past] / N
        W = np.tensordot(weights, J.applied(np.ascontiguousarray(sources.transpose(1, 2, 0))), 1)
        _set_row(X, signal[s, now] + W[0].T + noise[:, None])
        start = int(np.argmax(np.append(order.scatter[s, past], 1) != 0))  # Y is needed only where visits scatter
        visited = R1[s, now] @ X[:, now, now] @ R1[start : s + 1, now].T
        Y[:, s, start : s + 1] = visited + Q[s, past] @ scattered[:, past, past] @ Q[start : s + 1, past].T
        _set_row(scattered, order.scatter[s, now] * Y[:, s, now])
        data_noise = order.overlap[s, now] * X[:, s, now] + scattered[:, s, now]
        if not sgd.shared_order:
            data_noise[1] = X[1, s, now]
        _set_row(U, data_noise / P)
        own = trace * U[0, s, now] - D2[s, now] @ U[0, now, now] - D2[now, now] @ U[0, s, now]
        _set_row(C, C[s, now] + W[1, :, 0] + own)
    train = averaged_diagonal(X + (D @ U - 2 * X) @ D.T / P, sgd.average)
    X -= noise[:, None, None]
    losses = np.vstack([averaged_diagonal(X, sgd.average) + model.noise_std**2, train, Y[0].diagonal()])
    return [losses, X, R1, R3, K]


def _responses(
    model: Model, trace: Measure, theta: Floats, order: OrderMatrices
) -> tuple[Floats, Floats, Floats, Floats, Floats, _Triangles]:
    size, lam = len(theta), trace.eigenvalues
    R1, R3, J = np.eye(size), np.eye(size), _Triangles(lam.size, size)
    K, D, D2, H_theta = np.zeros((4, size, size))
    for s in track(range(1, size), "responses"):
        past, now = slice(s), slice(s + 1)
        K[s, past] = theta[s, past] @ R3[past, past] @ R1[past, past]
        J.row(s)[:] = K[s, past] - lam[:, None] * J.premultiplied(K[s, past])
        D[s, past], D2[s, past] = trace.weights @ J.row(s), trace.weights * lam @ J.row(s)
        H_theta[s, past] = trace.weights.sum() * theta[s, past] - D2[s, past] @ theta[past, past]
        R02 = -H_theta[s, past] @ R3[past, past]
        R1[s, past] = order.memory[s, past] * R02 @ R1[past, past] / model.data
        R3[s, past] = -R1[s, now] @ H_theta[now, past] @ R3[past, past] / model.width
    return R1, R3, K, D, D2, J


def _set_row(symmetric: Floats, row: Floats) -> None:
    """Fill the row, and the column, that ends on the diagonal."""
    step = row.shape[-1] - 1
    symmetric[..., step, : step + 1] = symmetric[..., : step + 1, step] = row
