"""Where the panels go: short after the start and after each break in the schedule, and longer as fast modes die out."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from numerics.dmft.random_order.optimiser import Optimiser, Update
from numerics.dmft.random_order.panels import Panel, panel
from numerics.dmft.random_order.pieces import Schedule, SchedulePiece
from numerics.errors import Diverged
from numerics.validation import Complexes, Floats

# The rates within a panel differ by at most this factor.
RATE_RATIO = 3
RADIANS_A_POINT = 0.45
LARGEST_LOG_GROWTH = 12.0


@dataclass(frozen=True, eq=False)
class Span:
    """A panel that begins at the step `start`, with the optimiser's update at its points."""

    start: int
    panel: Panel
    update: Update


def log_multipliers(drift: Floats) -> Complexes:
    """The logarithms of what a step multiplies each mode by."""
    changes = np.linalg.eigvals(drift).astype(complex).ravel()
    return np.where(np.abs(changes) < 1e-8, changes, np.log(1 + changes + 1e-300))


def panel_length(logs: Complexes, age: int, order: int, *, read: bool = True) -> int:
    """The longest panel that follows every mode which has faded, rung or grown for `age` steps.

    A panel is far more accurate at its end than inside, so it can be longer if it is not to be `read` inside.
    """
    if read:  # a loss is a square, and rings twice as fast as its modes
        logs = np.append(logs, 2 * logs)
    speed = np.hypot(logs.imag, logs.real.clip(0)) + 1e-100
    faded = np.exp((-logs.real * age / order).clip(0, 50))
    return max(order, int(min(age if read else 2 * age, RADIANS_A_POINT * order / (speed / faded).max())))


@dataclass(frozen=True, eq=False)
class Grid:
    """`edge` is the largest eigenvalue that the steps feel, and `order` the number of points in a panel."""

    optimiser: Optimiser
    schedule: Schedule
    edge: float
    order: int
    read: bool = True

    def spans(self, start: int, end: int, *, both_ends: bool = False) -> Iterator[Span]:
        """Panels over the steps from `start` up to `end`. With `both_ends` they also shrink towards the end."""
        stops = self._stops_before(start, end) if both_ends else [end]
        step, log_growth = start, 0.0
        for piece in self.schedule.between(start, end):
            while step < min(piece.end, end):
                logs = self._logs(step)
                room = min(piece.end, stops[bisect_right(stops, step)]) - step
                span = self._span(
                    piece,
                    step,
                    min(room, panel_length(logs, step - max(start, piece.settled), self.order, read=self.read)),
                )
                log_growth = max(0.0, log_growth + span.panel.length * logs.real.max())
                if log_growth > LARGEST_LOG_GROWTH:
                    raise Diverged(
                        f"lr = {self.schedule.at(np.array(step))[0]:g} at step {step} is unstable: the mean loss grows "
                        "exponentially; lower lr, with max_stable_lr as a guide"
                    )
                yield span
                step += span.panel.length

    def _logs(self, step: int) -> Complexes:
        frozen = self.optimiser.frozen(*self.schedule.at(np.array(step)))
        return log_multipliers(frozen.closed(self.edge * 0.5 ** np.arange(8.0)))

    def _stops_before(self, start: int, end: int) -> list[int]:
        """Edges that mirror those after a start, as far back as the middle."""
        stops = [end]
        while (left := end - stops[-1]) < (end - start) / 2:
            stops.append(
                stops[-1] - min(panel_length(self._logs(stops[-1] - 1), left, self.order, read=False), end - start)
            )
        return [stop for stop in reversed(stops) if stop == end or stop > start + (end - start) / 3]

    def _span(self, piece: SchedulePiece, step: int, length: int) -> Span:
        while length > self.order and not self._gentle(piece, step, length):
            length = max(self.order, math.ceil(length / 2))
        found = panel(length, self.order)
        rows = self.schedule.at(step + np.arange(length)) if found.exact else piece.at(step + found.offsets)
        return Span(step, found, self.optimiser.update(*rows))

    def _gentle(self, piece: SchedulePiece, step: int, length: int) -> bool:
        if piece.series is None or piece.constant:
            return piece.constant
        rates, momenta = self.schedule.at(step + np.linspace(0, length - 1, 5).astype(np.int64))
        return all(values.max() <= RATE_RATIO * values.min() for values in (rates, 1 - momenta))
