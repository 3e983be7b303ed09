"""The responses of gradient flow at given frequencies, and the two-frequency sums of appendix E."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from numerics.dmft.flow.closure import FlowClosure, filters
from numerics.problem.dynamics import GradientFlow
from numerics.problem.model import Model
from numerics.results.responses import Responses

# Nearer the negative real axis than this, where the spectrum's own poles lie, the quadrature loses its accuracy.
WIDEST_ANGLE = 0.85 * np.pi
SLOWEST, FASTEST = 1e-250, 1e250
MOST_PAIRS = 1_000_000
PAIRS_AT_ONCE = 256

# From p to ε = 1/Θ(p).
Shift = Callable[[np.ndarray], np.ndarray]


def flow_responses(model: Model, dynamics: GradientFlow, p: ArrayLike, p2: ArrayLike | None) -> Responses:
    return closure_responses(model, p, p2, lambda frequencies: frequencies + dynamics.weight_decay, "{} + weight_decay")


def closure_responses(model: Model, p: ArrayLike, p2: ArrayLike | None, shift: Shift, formula: str) -> Responses:
    """Broadcast over p and p2; real frequencies give real values. `formula` is how messages write `shift`.

    T₁, T₂, B₀ and B₂ grow as 1/(pp'), and overflow to inf when that passes the range of floats.
    """
    first = _shifted("p", p, shift, formula)
    second = first if p2 is None else _shifted("p2", p2, shift, formula)
    pairs = np.broadcast(first, second)
    if pairs.size > MOST_PAIRS:
        raise ValueError(f"{pairs.size} pairs of frequencies are past the limit of {MOST_PAIRS}; ask for fewer at once")
    epsilon = np.array(np.broadcast_arrays(first, second)).reshape(2, -1)
    distinct, which = np.unique(epsilon.ravel(), return_inverse=True)
    closure = FlowClosure(model, np.abs(distinct).min())
    gain = np.concatenate([_gain(closure, part) for part in _batches(distinct)])[which].reshape(2, -1)
    parts = [_values(closure, *batch) for batch in zip(_batches(epsilon), _batches(gain), strict=True)]
    return Responses(*(row.reshape(pairs.shape)[()] for row in np.hstack(parts)))


def _shifted(name: str, p: ArrayLike, shift: Shift, formula: str) -> np.ndarray:
    """ε, checked."""
    try:
        frequencies = np.asarray(p, dtype=complex if np.iscomplexobj(p) else float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number or an array of numbers") from None
    epsilon, shifted = shift(frequencies), formula.format(name)
    size = np.abs(epsilon)
    if not (size.size and np.all((size >= SLOWEST) & (size <= FASTEST))):
        raise ValueError(f"{shifted} must hold numbers between {SLOWEST:g} and {FASTEST:g} in size")
    if np.any(np.abs(np.angle(epsilon)) > WIDEST_ANGLE):
        raise ValueError(f"{name} is too near the branch cut on the negative real axis; keep |arg({shifted})| ≤ 0.85π")
    return epsilon


def _batches(values: np.ndarray) -> list[np.ndarray]:
    return np.split(values, range(PAIRS_AT_ONCE, values.shape[-1], PAIRS_AT_ONCE), axis=-1)


def _gain(closure: FlowClosure, epsilon: np.ndarray) -> np.ndarray:
    size = closure.real_gain(np.abs(epsilon))
    return closure.complex_gain(closure.whole, epsilon, size) if np.iscomplexobj(epsilon) else size


def _values(closure: FlowClosure, epsilon: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The fields of `Responses`, in order, for the pairs in the columns of `epsilon`."""
    rule, model = closure.rule, closure.model
    R1, R3 = closure.responses(epsilon * gain)
    H, J = filters(rule.eigenvalues, gain)
    JH, HJ = (J[0] * H[1]) @ rule.multiplicity, (H[0] * J[1]) @ rule.multiplicity
    det_G = R1[0] * (R3[1] + HJ * (1 / model.width)) + R3[1] * JH * (1 / model.data)
    with np.errstate(over="ignore", invalid="ignore"):
        # Every factor is kept near 1 until the last, so a sum overflows only if its value does.
        product = epsilon * gain
        T1 = JH / product[0] / epsilon[1]
        T2 = (J[0] * J[1]) @ rule.multiplicity / product[0] / product[1]
        B0 = np.sum(rule.power * (H[0] / epsilon[0, :, None]) * (H[1] / epsilon[1, :, None]), axis=-1)
        B2 = (J[0] * H[1]) @ rule.power / R3[0] * (R1[1] / epsilon[1])
    return np.array([R1[0], R3[0], gain[0], 1 / epsilon[0], det_G, T1, T2, B0, B2])
