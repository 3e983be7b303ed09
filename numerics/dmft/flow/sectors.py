"""The two-frequency correlations of gradient flow, equation (11), and their inversion to equal times."""

from dataclasses import dataclass

import numpy as np

from numerics.dmft.flow.closure import FlowClosure, filters
from numerics.dmft.talbot import hyperbola
from numerics.problem.model import Model
from numerics.validation import Complexes, Floats

# The relative rounding error of one term of a contour sum, Newton's solution and the spectral sums included.
ROUNDING = 2e-15


@dataclass(frozen=True, eq=False)
class PairSums:
    """Sums over modes at a pair of frequencies, as in `Band`. `HJ` is `JH` with the frequencies exchanged."""

    JJ: np.ndarray
    JH: np.ndarray
    HJ: np.ndarray
    power_HH: np.ndarray
    power_JH: np.ndarray


def variances(model: Model, sums: PairSums, R1: np.ndarray, R3_second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """pp' times what the finite width and data add to the bias Σ λw² H H' + σ², in the self and cross sectors.

    The denominators 1 − Σ J J'/N = R₃' + Σ H J'/N and its like are written as sums, since they vanish at N = P.
    """
    per_feature, per_example, noise = 1 / model.width, 1 / model.data, model.noise_std**2
    width_margin = R3_second + sums.HJ * per_feature
    projected = sums.HJ * per_feature / width_margin
    feedback = (sums.JJ + projected * sums.JH) * per_example
    margin = R1 + sums.JH * per_example * (R3_second / width_margin)
    own = ((sums.power_HH + noise) * feedback + projected * sums.power_JH) / margin
    source = sums.power_HH + noise * model.shared_noise
    return own, source * (sums.JJ * per_example) / (R1 + sums.JH * per_example)


class ContourLosses:
    """The losses by a double Laplace inversion on the contour `p`, for dynamics whose 1/Θ is `epsilon` there."""

    def __init__(self, closure: FlowClosure, p: Complexes, weights: Complexes, epsilon: Complexes) -> None:
        self.model, self.p, self.weights = closure.model, p, weights / p
        modes, K = closure.along(epsilon)
        self.modes = modes
        self.R1, self.R3 = closure.responses(epsilon * K)
        self.H, self.J = H, J = filters(modes.eigenvalues, K)
        H2, J2 = _mirrored(H).T, _mirrored(J).T
        JH = (J * modes.count_JH) @ H2
        sums = PairSums(
            JJ=(J * modes.count_JJ) @ J2,
            JH=JH,
            HJ=JH * (_mirrored(K) / K[:, None]),
            power_HH=(H * modes.power_HH) @ H2,
            power_JH=(J * modes.power_JH) @ H2,
        )
        self.variances = np.array(variances(self.model, sums, self.R1[:, None], _mirrored(self.R3)))

    def test(self, times: Floats, *, slope: bool = False) -> tuple[Floats, Floats]:
        """The self and cross test losses less σ², or with `slope` u times their derivatives; and rounding bounds."""
        return self._invert(times, self._test_filter(), self.variances, slope)

    def train(self, times: Floats) -> tuple[Floats, Floats]:
        """The self and cross train losses, and rounding bounds."""
        R1 = self.R1[:, None]
        value, rounding = self._invert(times, self._train_filter(), R1 * _mirrored(self.R1) * self.variances, False)
        unfitted, unfitted_rounding = _single(self._kernel(times), R1)
        noise = self.model.noise_std**2 * np.array([[1], [self.model.shared_noise]])
        return value + noise * unfitted.T**2, rounding + 2 * noise * (np.abs(unfitted) * unfitted_rounding).T

    def _test_filter(self) -> Complexes:
        return self.H

    def _train_filter(self) -> Complexes:
        return self.R1[:, None] * self.H

    def _known(self, times: Floats) -> tuple[Floats | float, Floats | float]:
        """The part of each mode's curve that the two filters leave out, and 2u times its derivative."""
        return 0.0, 0.0

    def _kernel(self, times: Floats) -> Complexes:
        return self.weights * np.exp(times[:, None] * self.p)

    def _invert(self, times: Floats, left: Complexes, variance: Complexes, slope: bool) -> tuple[Floats, Floats]:
        """Σ λw² h(u)², where h is the inverse of `left`/p, plus the inverse of `variance`/(pp')."""
        kernel = self._kernel(times)
        h, h_rounding = _single(kernel, left)
        # d/du at equal times is p + p', and the transforms are symmetric.
        kernel2 = 2 * times[:, None] * self.p * kernel if slope else kernel
        h2, h2_rounding = _single(kernel2, left)
        known, known_slope = self._known(times)
        h, h2 = h + known, h2 + (known_slope if slope else known)
        value = (h * h2) @ self.modes.power_HH + 2 * np.sum((kernel2 @ variance) * _mirrored(kernel.T).T, axis=-1).real
        h, h2 = np.abs(h), np.abs(h2)
        bias_rounding = (h * h2_rounding + h2 * h_rounding + ROUNDING * h * h2) @ np.abs(self.modes.power_HH)
        terms = 2 * np.sum((np.abs(kernel2) @ np.abs(variance)) * np.tile(np.abs(kernel), 2), axis=-1)
        return value, bias_rounding + ROUNDING * terms


class Window(ContourLosses):
    """The losses of gradient flow at any time from `first` to `last`.

    While the responses are near 1 a mode decays almost freely, far below the contour's rounding error. The free decay
    is then taken in closed form, and only the difference from it is inverted.
    """

    def __init__(self, closure: FlowClosure, weight_decay: float, first: float, last: float, digits: float) -> None:
        p, weights = hyperbola(first, last, digits)
        super().__init__(closure, p, weights, p + weight_decay)
        self.weight_decay = weight_decay
        self.nearly_free = np.abs(self.R1 * self.R3 - 1).max() < 0.5
        if self.nearly_free:
            self.free_H, self.free_J = filters(self.modes.eigenvalues, 1 / (p + weight_decay))
            learnt = (self.J @ self.modes.count_JJ)[:, None]
            self.data_used, self.width_used = learnt * (1 / self.model.data), learnt * (1 / self.model.width)

    def _test_filter(self) -> Complexes:
        if not self.nearly_free:
            return super()._test_filter()
        return self.H * self.free_J * (self.data_used + self.R1[:, None] * self.width_used)

    def _train_filter(self) -> Complexes:
        if not self.nearly_free:
            return super()._train_filter()
        return self.H * (self.R1[:, None] * self.width_used * self.free_J - self.data_used * self.free_H)

    def _known(self, times: Floats) -> tuple[Floats | float, Floats | float]:
        if not self.nearly_free:
            return super()._known(times)
        rate = self.modes.eigenvalues + self.weight_decay
        elapsed = times[:, None] * rate
        decaying = self.modes.eigenvalues / rate * np.exp(-elapsed)
        return self.weight_decay / rate + decaying, -2 * elapsed * decaying


def _mirrored(upper: np.ndarray) -> np.ndarray:
    """Values on the upper half of the contour (first axis), followed by those on the lower half."""
    return np.concatenate([upper, upper.conj()])


def _single(kernel: Complexes, transform: Complexes) -> tuple[Floats, Floats]:
    return 2 * (kernel @ transform).real, 2 * ROUNDING * np.abs(kernel) @ np.abs(transform)
