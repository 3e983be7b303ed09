"""The correlations of fixed-order SGD at pairs of frequencies, in closed form.

A prime means "at z'". With T₁ = Σ λHH', B₀ = Σ λw*²HH', B₂ = Σ λ²w*²HH' and ι = 1/((1 − z)(1 − z')):

    self:    y = T₁/(R₃' + K'T₁/N)      A = K R₃' y      F = ι (B₀ + σ² + KK' y B₂/N)
    cross:                              A = K T₁         F = ι (B₀ + σ²)

The factor (z_j z'_j')^-s depends on the harmonics only through their class c = j + j' mod T, and 𝒟 is the mean over a
class. So with Σ the sum over one class, X = C₀ + σ² obeys

    ΣX = ΣF/(R₁ + ΣA/P)         X = F + (d − A) ΣX/P
    test: ΣX        minibatch: R₁R₁' ΣX        train: Σ X (1 − (d + d')/P) + ΣX Σdd'/P²

Members with independent orders have no 𝒟 in their cross sector: X = F/(1 − (d − A)/P). Written in A, no
denominator is a difference of large terms, however late the step.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from numerics.dmft.compression import Measure, Rule
from numerics.dmft.fixed_order.cycle import Branch, Cycle, Follower, moments, transfer
from numerics.io.progress import track
from numerics.validation import Complexes

# A tile of pairs has about this many rows and columns, so that it stays in the cache.
ROWS, COLUMNS = 32, 384
COMPRESS_FROM = 200_000


@dataclass(frozen=True, eq=False)
class Tile:
    """`sums[sector, m, c, m']` for the frequencies `rows` of the upper half and `columns` of the whole contour."""

    rows: slice
    columns: slice
    sums: Complexes


def whole_contour(upper: np.ndarray) -> np.ndarray:
    """Put the conjugates of the upper half of a contour before it, in ascending order of Im p."""
    return np.concatenate([upper[::-1].conj(), upper])


def shortened(cycle: Cycle, rule: Rule, branch: Branch) -> tuple[Rule, Branch]:
    """The shortest Gauss rules that give the same sums at these K, when there are enough pairs to repay the search."""
    if branch.d.size**2 < COMPRESS_FROM:
        return rule, branch
    K = branch.K.ravel()
    K = np.concatenate([K[:: 1 + K.size // 128], K[np.argsort(np.abs(K))[-8:]], K[np.argsort(K.real)[:8]]])
    short = Rule(_shortest(rule.trace, K), _shortest(rule.target, K))
    return short, Follower(cycle, short.trace).polish(branch)


def _shortest(measure: Measure, K: Complexes) -> Measure:
    def sums(candidate: Measure) -> Complexes:
        weighted = Measure(candidate.eigenvalues, candidate.weights * candidate.eigenvalues)
        return np.array([moments(K, each, modulus=True)[1] for each in (candidate, weighted)])

    exact, points = sums(measure), 16
    while points < measure.weights.size / 1.5:
        candidate = measure.compressed(points, np.abs(K).max())
        if (np.abs(sums(candidate) - exact) <= 2e-13 * np.abs(exact)).all():
            return candidate
        points += max(6, points // 5)
    return measure


def class_sums(cycle: Cycle, rule: Rule, branch: Branch) -> Iterator[Tile]:
    """The five losses summed over each class, at pairs of frequencies on a contour whose upper half is `branch`.

    Swapping z with z', or conjugating both, changes no real part. So only the pairs with |Im p'| ≤ Im p are
    computed, and each is weighted by the number of pairs that it stands for.
    """
    count, T = branch.d.shape
    left = _Factors.of(branch, rule)
    right = left.mirrored()
    height, width = max(1, ROWS // T), max(1, COLUMNS // T)
    tiles = [
        (slice(m, min(m + height, count)), slice(n, min(n + width, count + min(m + height, count))))
        for m in range(0, count, height)
        for n in range(count - min(m + height, count), count + min(m + height, count), width)
    ]
    rank = whole_contour(np.arange(count))
    for rows, columns in track(tiles, "pairs of frequencies"):
        sums = _tile(cycle, left, right, rows, columns)
        sums *= 2 + 2 * np.sign(np.arange(count)[rows, None, None] - rank[columns])
        yield Tile(rows, columns, sums)


@dataclass(frozen=True, eq=False)
class _Factors:
    """What depends on one frequency; `step` is 1/(1 − z). The last axis of H and `signal` runs over the nodes."""

    R1: Complexes
    R3: Complexes
    K: Complexes
    d: Complexes
    step: np.ndarray
    H: Complexes
    signal: Complexes
    target_eigenvalues: np.ndarray

    @classmethod
    def of(cls, branch: Branch, rule: Rule) -> "_Factors":
        K, step = branch.K, -1 / np.expm1(-branch.q)
        H = transfer(K, rule.trace) * np.sqrt(rule.trace.weights)
        signal = transfer(K, rule.target) * np.sqrt(rule.target.weights) * step[..., None]
        return cls(branch.R1, branch.R3, K, branch.d, step, H, signal, rule.target.eigenvalues + 0j)

    def mirrored(self) -> "_Factors":
        """The whole contour, with j as the first axis. The conjugate of z_j(p) is z_−j at the conjugate p."""

        def both(values: Complexes) -> Complexes:
            values = values.swapaxes(0, 1)
            return np.concatenate([values[-np.arange(len(values)), ::-1].conj(), values], axis=1)

        parts = (self.R1, self.R3, self.K, self.d, self.step, self.H, self.signal)
        R1, R3, K, d, step, H, signal = map(both, parts)
        return _Factors(R1, R3, K, d, step, H, signal, self.target_eigenvalues)


def _tile(cycle: Cycle, left: _Factors, right: _Factors, rows: slice, columns: slice) -> Complexes:
    """Arrays here have the axes [m, j, c, m'], or [m, c, m'] once they are summed over j."""
    model, T, share = cycle.model, cycle.period, cycle.share
    N, P, noise = model.width, model.data, model.noise_std**2
    H2, signal2 = (np.ascontiguousarray(values[:, columns]) for values in (right.H, right.signal))
    R32, K2, a2, step2 = right.R3[:, columns], right.K[:, columns], right.d[:, columns] / P, right.step[:, columns]
    a1 = left.d[rows] / P
    shape = (len(a1), T, K2.shape[1])
    # For each sector: the sums of F, A, F·(a + a') and A·(a + a') with a = d/P, without the pair j = j' = 0.
    sums, first = np.zeros((2, 4, *shape), complex), np.zeros((2, 2, shape[0], shape[2]), complex)
    independent = np.zeros((2, *shape), complex)
    height = max(4, min(ROWS, 4 * ROWS * COLUMNS // T))
    for start in range(0, T, height):
        j = slice(start, start + height)
        partner = (np.arange(T) - np.arange(T)[j, None]) % T
        K, a, K_, R3_, a_ = left.K[rows, j, None], a1[:, j, None, None], K2[partner], R32[partner], a2[partner]
        T1 = _paired(left.H[rows, j], H2, partner)
        B0 = _paired(left.signal[rows, j], signal2, partner)
        F = B0 + noise * left.step[rows, j, None, None] * step2[partner] if noise else B0
        A = T1 * K[..., None]
        sectors = [(F, A), (F if model.shared_noise else B0, A)]
        if np.isfinite(N):
            K_ /= N
            y = A / (R3_ + K_ * T1)
            B2 = _paired(left.signal[rows, j] * left.target_eigenvalues, signal2, partner)
            sectors[0] = (F + B2 * y * K_, y * R3_)
        if not cycle.shared_order:
            X = sectors[1][0] / (1 - share * a + share / P * A)
            independent += [X.sum(axis=1), (X * (1 - share * a) * (1 - share * a_)).sum(axis=1)]
        both = a + a_
        if start == 0:
            first[:] = [[part[:, 0, 0] for part in sector] for sector in sectors]
            for part in (*sectors[0], *sectors[1]):
                part[:, 0, 0] = 0
        for total, parts in zip(sums, sectors, strict=True):
            for index, part in enumerate(parts):
                total[index] += part.sum(axis=1)
                total[index + 2] += (part * both).sum(axis=1)

    # At late steps the pair j = j' = 0 outweighs the rest and cancels from the train loss, so it is kept apart.
    R1, R1_ = left.R1[rows], right.R1[:, columns]
    others, others_ = a1[:, 1:].sum(axis=1, keepdims=True), a2[1:].sum(axis=0)
    drift = np.full(shape, (others + a1[:, :1])[..., None])
    squares = np.full(shape, (a1**2).sum(axis=1)[:, None, None])
    drift[:, 0], squares[:, 0] = others, (a1[:, 1:] ** 2).sum(axis=1, keepdims=True)
    F, A, weighted_F, weighted_A = sums.swapaxes(0, 1)
    all_F, all_A = F.copy(), A.copy()
    all_F[:, :, 0] += first[:, 0]
    all_A[:, :, 0] += first[:, 1]
    test = all_F / (R1[..., None] + all_A / P)
    rest = F + (drift - A / P) * test
    train = rest - weighted_F - (squares - weighted_A / P) * test
    train[:, :, 0] += (test - rest)[:, :, 0] * (R1 + others) * (R1_ + others_) + a1[:, :1] * a2[0] * rest[:, :, 0]
    train = share * train + (1 - share) * test
    if not cycle.shared_order:
        test[1], train[1] = independent
    return np.concatenate([test, train, R1[..., None] * R1_ * test[:1]])


def _paired(left: Complexes, right: Complexes, partner: np.ndarray) -> Complexes:
    """Σ over the nodes of left[m, j]·right[j', m'], with j' = partner[j, c]."""
    (rows, height, count), (T, columns, _) = left.shape, right.shape
    product = left.reshape(rows * height, count) @ right.reshape(T * columns, count).T
    if T > 1:
        product = product.reshape(rows, height * T, columns).take(partner + T * np.arange(height)[:, None], axis=1)
    return product.reshape(rows, height, T, columns)
