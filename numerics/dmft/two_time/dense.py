"""The equations of appendices B.6 and C as they are printed: the readable reference, and the baseline for speed."""

from collections.abc import Callable

import numpy as np

from numerics.dmft.limits import duration, require_finite
from numerics.dmft.quadrature import nodes
from numerics.dmft.two_time.orders import averaged_diagonal, order_matrices, update_matrix
from numerics.dmft.unused import with_unused_examples
from numerics.io.progress import track
from numerics.problem.layout import AnySpectrum
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, data_in_use
from numerics.validation import Floats

SETTLED = 1e-13
MOST_WORK, WORK_PER_SECOND = 2e10, 5e7  # modes × steps³


@np.errstate(over="ignore", invalid="ignore")
def dense_losses(model: Model, sgd: SGD, steps: int) -> tuple[Floats, Floats]:
    """The five losses at the steps 0…`steps` and their errors, by fixed-point iteration on whole matrices.

    Each sweep costs O(modes · steps³). With the order's matrices, 𝒟[R₀₂]/B is memory∘R₀₂/P and 𝒟[C₁]/B is U.
    """
    work = (model.spectrum.modes or 400) * max(steps, 64.0) ** 3
    if work > MOST_WORK:
        raise ValueError(
            f"the dense equations would take about {duration(work / WORK_PER_SECOND)}, which is past their limit; "
            'use method="auto", or fewer steps or modes'
        )
    size, N, P = steps + 1, model.width, data_in_use(model, sgd).data
    order, theta = order_matrices(sgd.order, P / sgd.batch, size), update_matrix(sgd, size)
    modes = _modes(model.spectrum, 1 + theta.sum(axis=1).max())
    identity, ones, inv = np.eye(size), np.ones((size, size)), _causal_inverse

    def transfer(R1: Floats, R3: Floats) -> tuple[list[Floats], Floats]:
        K = theta @ R3 @ R1
        H = [inv(identity + lam * K) for lam, _, _ in modes]
        return H, np.sum([count * lam * H_k for (lam, count, _), H_k in zip(modes, H, strict=True)], axis=0)

    def respond(R1: Floats, R3: Floats) -> list[np.ndarray]:
        H_bar = transfer(R1, R3)[1]
        return [inv(identity + order.memory * (H_bar @ theta @ R3) / P), inv(identity + R1 @ H_bar @ theta / N)]

    R1, R3 = _fixed_point(respond, [identity, identity])
    H, H_bar = transfer(R1, R3)
    R02, Q = -H_bar @ theta @ R3, R1 - identity
    M = [identity - lam * R1 @ H_k @ theta @ R3 for (lam, _, _), H_k in zip(modes, H, strict=True)]

    def sector(width: float, noise: float, shared_order: bool) -> list[Floats]:
        def data_noise(X: Floats, Y: Floats) -> Floats:
            return R1 @ (order.overlap * X + order.scatter * Y if shared_order else X) @ R1.T / P

        def correlate(C0: Floats, C2: Floats, Y: Floats) -> list[Floats]:
            U = data_noise(C0 + noise, Y)
            from_width = theta @ R3 @ C2 @ R3.T @ theta.T / width
            from_data = theta @ R3 @ U @ R3.T @ theta.T
            C0, C2 = 0 * ones, 0 * ones
            for (lam, count, power), H_k, M_k in zip(modes, H, M, strict=True):
                source = power * ones + count * lam * from_width
                C0 += H_k @ (source + count * lam**2 * from_data) @ H_k.T
                C2 += lam * R1 @ H_k @ source @ H_k.T @ R1.T + count * lam * M_k @ U @ M_k.T
            return [C0, C2, R1 @ (C0 + noise) @ R1.T + Q @ (order.scatter * Y) @ Q.T]

        C0, _, Y = _fixed_point(correlate, [0 * ones] * 3)
        X = C0 + noise
        train = X + 2 * R02 @ R1 @ X / P + R02 @ data_noise(X, Y) @ R02.T / P
        return [
            averaged_diagonal(C0, sgd.average) + model.noise_std**2,
            averaged_diagonal(train, sgd.average),
            Y.diagonal(),
        ]

    test, train, minibatch = sector(N, model.noise_std**2, True)
    cross, cross_train, _ = sector(np.inf, model.noise_std**2 * model.shared_noise, sgd.shared_order)
    losses = np.array([test, cross, train, cross_train, minibatch])
    error = np.tile(10 * size * SETTLED * np.maximum.accumulate(losses.max(axis=0)), (5, 1))
    return with_unused_examples(model, sgd, losses, error)


def _causal_inverse(lower: Floats) -> np.ndarray:
    """The transpose needs no pivoting, which would mix the rounding of a growing loss into its early steps."""
    return np.linalg.inv(lower.T).T


def _modes(spectrum: AnySpectrum, scale: float) -> Floats:
    """Rows of λ, the number of modes with that λ, and their λw*². Infinitely many modes need a quadrature."""
    if spectrum.modes is None:
        rule = nodes(spectrum, scale)
        return np.column_stack([rule.eigenvalues, rule.multiplicity, rule.power])
    eigenvalues, signal = spectrum.layout.leading(spectrum.modes)
    return np.column_stack([eigenvalues, np.ones_like(eigenvalues), signal**2])


def _fixed_point(update: Callable[..., list[Floats]], state: list[Floats]) -> list[Floats]:
    """By causality every two sweeps settle one more step for good, so the loop ends on the solution."""
    for _ in track(range(2 * len(state[0]) + 2), "dense equations"):
        previous, state = state, update(*state)
        require_finite(state[0])
        changes = (np.abs(np.tril(new - old)).max(axis=1) for new, old in zip(state, previous, strict=True))
        sizes = (np.maximum.accumulate(np.abs(np.tril(new)).max(axis=1)) for new in state)
        if all((change <= SETTLED * size).all() for change, size in zip(changes, sizes, strict=True)):
            break
    return state
