"""Fixed-order SGD at a constant rate: the responses of appendix B.6 as functions of frequency.

Every response is then a power series in z, and 𝒟 couples only the T points z_j = exp(−(p + 2πij)/T), where p is the
frequency for time in epochs. At each p there is one R₁, and T values of R₃ and K:

    Θ(z) = ηz/((1 − z + ηγz)(1 − βz))       K_j = Θ(z_j) R₁ R₃_j       d_j = Σ_k λ_k K_j/(1 + λ_k K_j)
    R₃_j = 1 − d_j/N                        R₁ = 1 − Σ_j d_j/P
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields

import numpy as np

from numerics.dmft.compression import Measure, Rule, fine_rule
from numerics.errors import NotConverged
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, data_in_use, steps_per_epoch
from numerics.validation import Complexes, Floats

CHUNK = 2**15


@dataclass(frozen=True)
class Cycle:
    """`period` = T batches, each of P/T examples, which need not be a whole number.

    For runs that end within the first epoch, the P examples may be only a `share` of the data set.
    """

    model: Model
    period: int
    lr: float
    weight_decay: float = 0.0
    momentum: float = 0.0
    shared_order: bool = True
    share: float = 1.0

    @classmethod
    def of(cls, model: Model, sgd: SGD) -> "Cycle":
        used, rate = data_in_use(model, sgd), float(np.max(sgd.lr))
        return cls(
            used, steps_per_epoch(model, sgd), rate, sgd.weight_decay, float(np.max(sgd.momentum)), sgd.shared_order
        )

    def rule(self, epochs: float) -> Rule:
        return fine_rule(self.model.spectrum, self.lr, self.momentum, epochs * self.period)

    def theta(self, q: Complexes) -> np.ndarray:
        """Θ at z = exp(−q)."""
        return self.lr / ((np.expm1(q) + self.lr * self.weight_decay) * (1 - self.momentum * np.exp(-q)))


def is_plain(sgd: SGD) -> bool:
    """Whether the optimiser is the one above. Without momentum, nesterov and coupled_decay change nothing."""
    varied = sgd.nesterov or (sgd.coupled_decay and sgd.weight_decay > 0)
    return not sgd.average and not (varied and np.any(sgd.momentum))


@dataclass(frozen=True, eq=False)
class Branch:
    """The responses at the frequencies `p` (rows) and their harmonics j (columns). `slope` is K·∂d/∂K."""

    p: Complexes
    q: Complexes
    theta: Complexes
    R1: Complexes
    R3: Complexes
    d: Complexes
    slope: Complexes

    @property
    def K(self) -> Complexes:
        return self.theta * self.R1 * self.R3

    @classmethod
    def joined(cls, branches: Iterable["Branch"]) -> "Branch":
        parts = list(branches)
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def transfer(K: Complexes, measure: Measure) -> Complexes:
    """H = 1/(1 + λK), with the nodes along a new last axis."""
    H = np.multiply.outer(K, measure.eigenvalues)
    H += 1
    return np.reciprocal(H, out=H)


def moments(K: Complexes, measure: Measure, *, modulus: bool = False) -> Complexes:
    """The sums of H and of H² (or |H|²) over `measure`, stacked."""
    flat, sums = K.ravel(), np.empty((2, K.size), complex)
    rows, weights = max(1, CHUNK // max(measure.weights.size, 1)), measure.weights.astype(complex)
    for start in range(0, K.size, rows):
        H = transfer(flat[start : start + rows], measure)
        sums[0, start : start + rows] = H @ weights
        H *= H.conj() if modulus else H
        sums[1, start : start + rows] = H @ weights
    return sums.reshape(2, *K.shape)


class Follower:
    """Newton's method on log R₁ and log R₃, continued from z = 0 so that it stays on the causal branch.

    `harmonics` are the j, beginning with 0, and `counts` their weights in Σ_j. The default is all T of them.
    """

    def __init__(
        self, cycle: Cycle, trace: Measure, harmonics: Floats | None = None, counts: Floats | None = None
    ) -> None:
        self.cycle, self.trace = cycle, trace
        self.harmonics = np.fft.fftfreq(cycle.period, 1 / cycle.period).round() if harmonics is None else harmonics
        self.counts = np.ones(cycle.period) if counts is None else counts

    def descend(self, p: Complexes, floor: float = 0.0) -> Iterator[Branch]:
        """The solutions on the way to `p` from far to its right. The last is at p itself.

        The last stride is no longer than Re p or, for frequencies on the imaginary axis, `floor`.
        """
        cycle, model = self.cycle, self.cycle.model
        strength = self.trace.eigenvalues.max() + self.trace.weights.sum() / min(model.width, model.data)
        shift = cycle.period * math.log(4 + 4 * cycle.lr * (strength + cycle.weight_decay))
        q = self._exponents(p[:, None] + shift)
        ones, zeros = np.ones_like(q), np.zeros_like(q)
        untrained = Branch(p[:, None] + shift, q, cycle.theta(q), R1=ones[:, :1], R3=ones, d=zeros, slope=zeros)
        branch = self.polish(untrained, 1e-3)
        while shift > max(p.real.min(), floor):
            yield branch
            shift /= 5
            branch = self.move(branch, p[:, None] + shift, 1e-2)
        yield self.move(branch, p[:, None], 1e-8)

    def at(self, p: np.ndarray, floor: float = 0.0) -> Branch:
        """The solution at frequencies in the right half plane."""
        for branch in self.descend(p, floor):  # noqa: B007
            pass
        return branch

    def move(self, start: Branch, p: Complexes, tolerance: float = 1e-8, halvings: int = 8) -> Branch:
        """Carry a solution to nearby frequencies, in shorter strides if Newton's method strays from the tangent."""
        q = self._exponents(p)
        theta = self.cycle.theta(q)
        push = start.slope * np.log(theta / start.theta)
        x, y = self._step(start, push / self.cycle.model.width, push @ self.counts[:, None])
        try:
            if not np.abs(x).max() + np.abs(y).max() < 8:
                raise NotConverged("the responses have a singularity on the way to this frequency; lower lr")
            guess = Branch(p, q, theta, start.R1 * np.exp(x), start.R3 * np.exp(y), start.d, start.slope)
            return self.polish(guess, tolerance)
        except NotConverged:
            if not halvings:
                raise
        middle = self.move(start, start.p * np.sqrt(p / start.p), 1e-4, halvings - 1)
        return self.move(middle, p, tolerance, halvings - 1)

    def polish(self, guess: Branch, tolerance: float = 1e-8) -> Branch:
        """Iterate until a step is under `tolerance`, which leaves an error of about its square."""
        N, P = self.cycle.model.width, self.cycle.model.data
        R1, R3, allowed = guess.R1, guess.R3, 0.5
        while True:
            K = guess.theta * R1 * R3
            d, slope = K * moments(K, self.trace)
            width_gap = R3 - 1 + d / N
            others = d[:, 1:] @ self.counts[1:, None]
            if N < 2 * P:  # near N = P both responses vanish, and only their difference is free of rounding
                data_gap = (N - P) + P * R1 - N * R3[:, :1] + others + N * width_gap[:, :1]
            else:
                data_gap = P * (R1 - 1) + d[:, :1] + others
            x, y = self._step(Branch(guess.p, guess.q, guess.theta, R1, R3, d, slope), width_gap, data_gap)
            size = max(np.abs(x).max(), np.abs(y).max())
            if not size < max(allowed, tolerance):
                raise NotConverged("the responses have a singularity on the way to this frequency; lower lr")
            R1, R3, allowed = R1 * np.exp(x), R3 * np.exp(y), size / 2
            if size < tolerance:
                return Branch(guess.p, guess.q, guess.theta, R1, R3, d + slope * (x + y), slope)

    def _exponents(self, p: Complexes) -> np.ndarray:
        return (p + 2j * np.pi * self.harmonics) / self.cycle.period

    def _step(self, at: Branch, width_gap: Complexes, data_gap: Complexes) -> tuple[Complexes, Complexes]:
        """The changes of log R₁ and log R₃ that close the two gaps. The Jacobian is an arrow, so this is O(T)."""
        N, P = self.cycle.model.width, self.cycle.model.data
        pivot = at.R3 + at.slope / N
        share = self.counts * at.slope / pivot
        x = (share * width_gap).sum(axis=1, keepdims=True) - data_gap
        x /= P * at.R1 + (share * at.R3).sum(axis=1, keepdims=True)
        return x, -(width_gap + at.slope * x / N) / pivot
