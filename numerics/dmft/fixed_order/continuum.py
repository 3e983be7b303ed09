"""Continuum SGD (appendix D.1): fixed-order SGD as T → ∞ at fixed P and ηT, by Richardson extrapolation in 1/T.

Within an epoch the discrete loss is a smooth function of t/T and 1/T. It is interpolated in the first and
extrapolated in the second. The T that this takes grow with ηT·λ₁, and the cost with their square.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from numerics.dmft.compression import top_eigenvalue
from numerics.dmft.fixed_order.cycle import Cycle
from numerics.dmft.fixed_order.late import FIRST_EPOCH, window_of
from numerics.dmft.fixed_order.losses import solve_cycle
from numerics.dmft.fixed_order.stability import is_stable, threshold
from numerics.dmft.flow.losses import solve_flow
from numerics.dmft.tolerance import Tolerance
from numerics.errors import Diverged, NotConverged
from numerics.io.progress import track
from numerics.problem.dynamics import ContinuumSGD, GradientFlow
from numerics.problem.model import Model
from numerics.results.curve import Curve
from numerics.validation import Floats

# Bulirsch's sequence keeps the extrapolation from amplifying rounding.
REFINEMENTS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)
DEPTH, STENCIL = 7, 10
LONGEST_PERIOD, LONGEST_EPOCH, LAST_EPOCH = 512, 32.0, 1e30
# Early epochs need only the circle, which can afford a longer period as long as the run has at most this many steps.
MOST_EARLY_STEPS = 12_000


def solve_continuum(model: Model, dynamics: ContinuumSGD, epochs: Floats, rtol: float, method: str) -> Curve:
    """The losses after any real number of epochs. The minibatch loss jumps at a whole epoch, and is the value after."""
    if method not in ("auto", "richardson"):
        raise ValueError(f"method must be auto or richardson for ContinuumSGD, got {method!r}")
    if epochs.max() > LAST_EPOCH:
        raise ValueError(f"epoch {epochs.max():g} is past the limit of {LAST_EPOCH:g}; use GradientFlow")
    if math.isinf(model.data):  # every batch is then infinite too
        flow = solve_flow(model, GradientFlow(), epochs * dynamics.epoch_time, rtol, "auto")
        return replace(flow, at=epochs, unit="epoch")
    tolerance = Tolerance.of(model, rtol)
    # Late epochs settle at a smaller T than early ones, so each window of epochs stops on its own.
    windows = np.where(epochs < FIRST_EPOCH, -1, window_of(epochs))
    losses, error = np.empty((2, 5, epochs.size))
    for window in track(np.unique(windows), "continuum limit"):
        chosen = windows == window
        longest = max(LONGEST_PERIOD, MOST_EARLY_STEPS / (epochs[chosen].max() + 1) if window < 0 else 0)
        cycles = approximations(model, dynamics, longest=longest)
        losses[:, chosen], error[:, chosen] = _limit(cycles, epochs[chosen], tolerance)
    return tolerance.curve(losses, error, epochs, "richardson", "epoch")


def _limit(cycles: Iterator[Cycle], epochs: Floats, tolerance: Tolerance) -> tuple[Floats, Floats]:
    demand, limit = tolerance.tightened(10), Extrapolation()
    if epochs.max() < FIRST_EPOCH and np.any(epochs % 1):
        # The loss moves fast within an early epoch. A few points cannot follow it, and many amplify rounding.
        demand, cycles = tolerance.tightened(3000), (cycle for cycle in cycles if cycle.period >= STENCIL)
    for cycle in cycles:
        losses, inherited = _interpolated(cycle, epochs, demand)
        value, change = limit.add(cycle.period, losses)
        # One sector's change may be passing through zero, so each is given the largest relative change.
        error = np.maximum(change, np.abs(value) * (change / tolerance.scale(value)).max(axis=0)) + 3 * inherited
        if tolerance.met(value, error).all():
            break
    return value, error


def approximations(
    model: Model, dynamics: ContinuumSGD, frequency: float = 0.0, longest: float = LONGEST_PERIOD
) -> Iterator[Cycle]:
    """Stable discrete problems with more and more steps an epoch, which resolve λ₁ and `frequency`."""
    time, top = dynamics.epoch_time, top_eigenvalue(model.spectrum)
    stiffness = time * max(top, frequency)
    if stiffness > LONGEST_EPOCH:
        raise ValueError(
            f"epoch_time = {time:g} is too long to extrapolate: its product with the largest eigenvalue or frequency "
            f"is {stiffness:g}, and the limit is {LONGEST_EPOCH:g}; use SGD with lr = epoch_time·batch/data"
        )
    periods = [math.ceil(stiffness / 1.5) * refinement for refinement in REFINEMENTS]
    cycles = [Cycle(model, period, time / period) for period in periods if period <= longest]
    finest = Cycle(model, 32 * periods[0], time / (32 * periods[0]))
    if not is_stable(cycles[3]) and not is_stable(finest):
        raise Diverged(
            f"epoch_time = {time:g} is unstable: the mean loss grows exponentially. "
            f"The largest stable one is about {threshold(finest) * finest.period:.3g}; lower it or raise data"
        )
    if not is_stable(cycles[-1]):
        raise NotConverged(f"epoch_time = {time:g} is too near the edge of stability to extrapolate; lower it")
    return (cycle for cycle in cycles if is_stable(cycle))


class Extrapolation:
    """Neville's tableau for the value at 1/T = 0."""

    def __init__(self) -> None:
        self.periods: list[int] = []
        self.row: list[np.ndarray] = []
        self.change: np.ndarray | float = 0.0

    def add(self, period: int, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The limit so far, and its error: the last change, but no less than a small part of the one before."""
        row = [values]
        for earlier, coarser in zip(self.periods[::-1], self.row[: DEPTH - 1], strict=False):
            row.append(row[-1] + (row[-1] - coarser) * earlier / (period - earlier))
        change = np.abs(row[-1] - (self.row[-1] if self.row else 0))
        error = np.maximum(change, self.change / 50)
        self.periods, self.row, self.change = [*self.periods, period], row, change
        return row[-1], error


def _interpolated(cycle: Cycle, epochs: Floats, tolerance: Tolerance) -> tuple[Floats, Floats]:
    """The discrete losses between their steps, from a polynomial through the nearest steps of the same epoch."""
    T, width = cycle.period, min(cycle.period, STENCIL)
    whole, position = np.floor(epochs), epochs % 1 * T
    places = np.clip(np.ceil(position - width / 2), 0, T - width).astype(int)[:, None] + np.arange(width)
    weights = np.ones(places.shape)
    for node in range(width):
        others = np.arange(width) != node
        weights[:, others] *= (position - places[:, node])[:, None] / (np.flatnonzero(others) - node)
    # Asking for the end of the epoch as well keeps the circle from shortening it, to less than one example.
    asked = np.append(whole.repeat(width), whole[0]), np.append(places, T - 1)
    losses, error = (values[:, :-1].reshape(5, -1, width) for values in solve_cycle(cycle, *asked, tolerance)[1:])
    return (losses * weights).sum(axis=2), error.max(axis=2)
