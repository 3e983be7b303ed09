"""The response equations of gradient flow (appendix D.1.1), solved for the gain K = R₁R₃/ε at ε = p + γ.

With H = 1/(1 + λK), J = 1 − H and d = Σ J, they read R₁ = 1 − d/P and R₃ = 1 − d/N. The smaller response vanishes at
late times, where that subtraction would lose it, so both are recovered from their product εK.
"""

import math

import numpy as np

from numerics.dmft.flow.band import Band, band
from numerics.dmft.quadrature import nodes
from numerics.errors import NotConverged
from numerics.problem.model import Model
from numerics.validation import Complexes, Floats

# Newton's method converges quadratically, so after a step this small in log K the error is rounding.
SETTLED_CORRECTION = 1e-8
ITERATIONS = 100
WHOLE = 1e-14  # a count of modes this near to min(N, P) equals it


class FlowClosure:
    """The responses of one model, at frequencies with |ε| ≥ `slowest`. `fineness` is that of `nodes`."""

    def __init__(self, model: Model, slowest: float, fineness: int = 1) -> None:
        self.model, self.slowest = model, slowest
        self.modes = model.spectrum.layout.rank
        self.smaller, larger = sorted((model.width, model.data))
        self.ratio = 0.0 if math.isinf(larger) else self.smaller / larger
        self.slack = 1.0 if math.isinf(larger) else (larger - self.smaller) / larger
        # With no more modes than features and examples, every mode is learnt in the end and K has no bound.
        self.learns_all = self.modes <= self.smaller
        self.few_modes = self.learns_all and math.isfinite(self.modes)
        # Once 2·min(N, P) modes are half learnt d can go no higher, which bounds the gain.
        self.log_bound = -max(math.log(slowest), model.spectrum.layout.log_level(2 * self.smaller + 1))
        scale = math.exp(4 * math.ceil(self.log_bound / 4 + 0.5))  # rounded, so that calls share their nodes
        self.rule = nodes(model.spectrum, scale, fineness=fineness)
        self.whole = band(self.rule)
        self.trace = float(self.rule.multiplicity @ self.rule.eigenvalues)

    def responses(self, product: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """R₁ and R₃ from their product, by P(1 − R₁) = N(1 − R₃)."""
        small = 2 * product / (self.slack + np.sqrt(self.slack**2 + 4 * self.ratio * product))
        large = self.slack + self.ratio * small
        return (small, large) if self.model.data <= self.model.width else (large, small)

    def real_gain(self, epsilon: Floats) -> Floats:
        """K at ε > 0, by Newton's method in log K inside a shrinking bracket."""
        low = -np.log(epsilon + 2 * self.trace / self.smaller) - 0.01
        high = np.minimum(-np.log(epsilon), self.log_bound) + 0.01
        log_gain = high - 0.01
        for _ in range(ITERATIONS):
            step = self.newton_step(self.whole, epsilon, np.exp(log_gain))
            if (settled := np.abs(step) < SETTLED_CORRECTION).all():
                return np.exp(log_gain) * (1 + step)
            low, high = np.where(step > 0, log_gain, low), np.where(step < 0, log_gain, high)
            log_gain = log_gain + step
            log_gain = np.where(settled | ((low < log_gain) & (log_gain < high)), log_gain, (low + high) / 2)
        raise self._failure()

    def complex_gain(self, modes: Band, epsilon: Complexes, size: Floats) -> Complexes:
        """K on the causal branch, where arg K lies between 0 and −arg ε. `size` estimates K(|ε|)."""
        angle = -np.angle(epsilon)
        gain = size * np.exp(1j * angle * np.minimum(1, np.abs(epsilon) * size))
        for _ in range(ITERATIONS):
            step = self.newton_step(modes, epsilon, gain)
            if np.abs(step).max() < SETTLED_CORRECTION:
                return gain * (1 + step)
            step /= np.maximum(1, 2 * np.abs(step))
            turned = (np.angle(gain) + step.imag).clip(np.minimum(angle, 0), np.maximum(angle, 0))
            gain = np.abs(gain) * np.exp(step.real + 1j * turned)
        raise self._failure()

    def along(self, epsilon: Complexes) -> tuple[Band, Complexes]:
        """The modes that matter on a contour, and K at its points."""
        radius = np.abs(epsilon)
        ends = np.array([radius.min(), radius.max()])
        most, least = self.real_gain(ends)
        modes = band(self.rule, least, most)
        size = np.exp(np.interp(np.log(radius), np.log(ends), np.log([most, least])))
        return modes, self.complex_gain(modes, epsilon, size)

    def newton_step(self, modes: Band, epsilon: np.ndarray, gain: np.ndarray) -> np.ndarray:
        """The step in log K towards R = 1 − d/min(N, P), where R is the smaller response."""
        H, J = filters(modes.eigenvalues, gain)
        R = self.responses(epsilon * gain)[self.model.data > self.model.width]
        R_slope = R * (self.slack + self.ratio * R) / (self.slack + 2 * self.ratio * R)
        # Across a gap in the spectrum d stands still at a whole number, so the learnt modes are counted, not summed.
        learnt, share = np.abs(gain)[:, None] * modes.eigenvalues > 1, 1 / self.smaller
        spare = 1 - learnt @ modes.count_JJ * share
        spare[np.abs(spare) < WHOLE] = 0
        left = R + (J * ~learnt) @ modes.count_JJ * share + np.maximum(-spare, 0)
        right = (H * learnt) @ modes.count_JH * share + np.maximum(spare, 0)
        turning = J * H * share
        rising, falling = R_slope + (turning * ~learnt) @ modes.count_JH, (turning * learnt) @ modes.count_JH
        if np.iscomplexobj(gain):
            return (right - left) / (rising + falling)
        return np.log(right / left) / (rising / left + falling / right)

    def _failure(self) -> NotConverged:
        return NotConverged(
            f"the response equations did not settle at width {self.model.width:g} and data {self.model.data:g}, as "
            "when eigenvalues near the limits of floats; set those to zero, or use an earlier time"
        )


def filters(eigenvalues: Floats, gain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """H and J, the parts of each mode (last axis) that are left and that are learnt."""
    load = gain[..., None] * eigenvalues
    H = 1 / (1 + load)
    return H, load * H
