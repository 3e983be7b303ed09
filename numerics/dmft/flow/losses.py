"""Gradient flow at any time, at a cost that depends on neither N, P nor the time."""

import math
from collections.abc import Iterator

import numpy as np

from numerics.dmft.flow.closure import FlowClosure, filters
from numerics.dmft.flow.motion import LATEST, FlowMotion, Motion
from numerics.dmft.flow.sectors import PairSums, Window, variances
from numerics.errors import NotConverged
from numerics.io.progress import track
from numerics.problem.dynamics import GradientFlow
from numerics.problem.model import Model
from numerics.results.curve import Curve, Losses
from numerics.validation import Floats

DIGITS, CHECK_DIGITS = 15.5, 13.5
QUADRATURE_ERROR = 1e-13
# A loss that decays exponentially to zero is not followed below this share of the loss it is measured against.
NEGLIGIBLE = 1e-11
TIMES_AT_ONCE = 2000
NAMES = ("test", "cross test", "train", "cross train")


def solve_flow(model: Model, dynamics: GradientFlow, times: Floats, rtol: float, method: str) -> Curve:
    """Invert equation (11) on hyperbolic contours, one for each decade of `times`.

    The error is the distance to a coarser contour plus a bound on rounding. Losses that decay as a power keep their
    relative accuracy. Those that decay exponentially to zero (the train loss at N > P, and a spectrum with at most
    min(N, P) modes) meet `rtol` only until they are negligible; past that, see `error`.
    """
    if method not in ("auto", "contour"):
        raise ValueError(f"method must be auto or contour for GradientFlow, got {method!r}")
    value, error = inverted_losses(FlowMotion(model, dynamics.weight_decay), times)
    negligible = np.zeros_like(value)
    if (closure := FlowClosure(model, 1 / latest_time(times))).few_modes:
        negligible[:] = NEGLIGIBLE * (closure.rule.power.sum() + model.noise_std**2)
    elif model.width > model.data:
        negligible[2:] = NEGLIGIBLE * value[0]
    missed = ~(error <= np.maximum(rtol * value, negligible))
    if missed.any():
        sector, index = np.argwhere(missed)[0]
        raise NotConverged(
            f"the {NAMES[sector]} loss at time {times[index]:g} is {value[sector, index]:.3g} ± "
            f"{error[sector, index]:.1g}, which misses rtol = {rtol:g}; raise rtol"
        )
    return Curve(value, times, Losses(error), "contour", "time")


def latest_time(times: Floats) -> float:
    """The largest finite time, checked."""
    latest = float(times[np.isfinite(times)].max(initial=1e-100))
    if latest > LATEST:
        raise ValueError(f"time {latest:g} is past the limit of {LATEST:g}; ask for math.inf to get the final loss")
    return latest


def inverted_losses(motion: Motion, times: Floats) -> tuple[Floats, Floats]:
    """The five sectors of a curve, and their errors. A loss below its error is given as 0."""
    model, finite = motion.model, np.isfinite(times)
    gains = motion.gain(np.append(times[finite].clip(min=1e-300), latest_time(times)))
    closure = FlowClosure(model, 1 / gains[-1].clip(1e-100, LATEST))
    start = closure.rule.power.sum() + model.noise_std**2 * np.array([1, 1, 1, model.shared_noise])
    value, error = np.repeat(start[:, None], times.size, axis=1), np.zeros((4, times.size))
    if not finite.all():
        value[:, ~finite] = final_losses(model, motion.weight_decay)[:, None]

    moved = np.flatnonzero(finite)[gains[:-1] > 1e-20 / closure.trace]
    ringing = times[moved] < motion.end_of_ringing
    for group in track([*decades(times, moved[ringing]), *decades(times, moved[~ringing])], "solving"):
        value[:, group], error[:, group] = _checked(motion, closure, times[group])
    error += QUADRATURE_ERROR * np.where(np.isfinite(value), np.abs(value), 0)
    value[value <= error] = 0
    rows = [0, 1, 2, 3, 2]  # the batch is the whole training set
    return value[rows], error[rows]


def decades(times: Floats, chosen: np.ndarray) -> Iterator[np.ndarray]:
    """Split the indices `chosen` into groups whose times lie within a factor of ten."""
    chosen = chosen[np.argsort(times[chosen])]
    while chosen.size:
        ahead = times[chosen[:TIMES_AT_ONCE]]
        group, chosen = np.split(chosen, [np.searchsorted(ahead, 10 * ahead[0], side="right")])
        yield group


def _checked(motion: Motion, closure: FlowClosure, times: Floats) -> tuple[Floats, Floats]:
    """The four sectors at ascending `times`, and their errors."""
    results = []
    for digits in (DIGITS, CHECK_DIGITS):
        window = motion.window(closure, times[0], times[-1], digits)
        results.append(np.hstack([window.test(times), window.train(times)]))
    (value, rounding), (coarse, _) = results
    error = np.abs(value - coarse) + rounding
    value[:2] += closure.model.noise_std**2
    return value, error


def final_losses(model: Model, weight_decay: float) -> Floats:
    """The four sectors as u → ∞: the residue of the transform at p = p' = 0, or inf where the loss diverges."""
    closure = FlowClosure(model, weight_decay or 1 / LATEST)
    noise = model.noise_std**2
    seen = noise * np.array([1, model.shared_noise])
    if closure.learns_all and not weight_decay:
        return _final_least_squares(closure, seen)
    gain = closure.real_gain(np.array([weight_decay or 1 / LATEST]))
    R1, R3 = closure.responses(gain * (weight_decay or 1 / LATEST))
    if not weight_decay and gain[0] > 1e-30 * LATEST:
        raise ValueError(f"the loss is still changing at time {LATEST:g}, the limit; use a smaller width or data")
    H, J = filters(closure.rule.eigenvalues, gain)
    count, power = closure.rule.multiplicity, closure.rule.power
    sums = PairSums((J * J) @ count, (J * H) @ count, (J * H) @ count, (H * H) @ power, (J * H) @ power)
    excess = sums.power_HH + np.concatenate(variances(model, sums, R1, R3))
    test, train = excess + noise, R1**2 * (excess + seen)
    if not weight_decay and model.width >= model.data:
        train[:] = 0
        if model.width == model.data and test[0]:
            test[0] = math.inf
    return np.concatenate([test, train])


def _final_least_squares(closure: FlowClosure, seen: Floats) -> Floats:
    """Every mode is learnt, and what remains is the noise that a least-squares fit takes up."""
    model = closure.model
    noise = model.noise_std**2
    used = 0 if math.isinf(model.data) else closure.modes / model.data
    test = noise + (seen * used / (1 - used) if used < 1 else np.where(seen > 0, math.inf, 0))
    if closure.modes == model.width == model.data < math.inf and not noise:
        # Both random matrices are square, and the variance tends to a constant that has no residue form.
        # Corrections fall as u^(-1/3).
        late = 1e60 / closure.rule.eigenvalues[-1]
        test[0] = Window(FlowClosure(model, 1 / late), 0, late, late, DIGITS).test(np.array([late]))[0][0, 0]
    return np.concatenate([test, seen * (1 - used)])
