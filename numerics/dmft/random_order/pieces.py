"""A schedule cut into pieces, on each of which the rate and the momentum are polynomials or are kept step by step."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.polynomial import chebyshev

from numerics.problem.sgd import SGD, is_constant
from numerics.validation import Floats

DEGREE, SHORTEST = 10, 32
STEPS_AT_ONCE, MOST_PIECES = 2**15, 5000
# A fourth difference this many times the typical one marks a jump or a kink.
STANDS_OUT = 30


@dataclass(frozen=True, eq=False)
class SchedulePiece:
    """The steps from `start` up to `end`. `series` holds Chebyshev coefficients, and is None if the piece is ragged.

    `settled` is the step of the last jump, kink or ragged step, each of which sets off the fast modes again.
    """

    start: int
    end: int
    settled: int
    series: Floats | None

    @property
    def constant(self) -> bool:
        return self.series is not None and len(self.series) == 1

    def at(self, steps: np.ndarray) -> Floats:
        assert self.series is not None
        return chebyshev.chebval(2 * (steps - self.start) / max(self.end - 1 - self.start, 1) - 1, self.series)


class Schedule:
    """The rate and the momentum (two rows) at the steps 0…`last`, to within `tolerance` of their size on each piece."""

    def __init__(self, sgd: SGD, last: int, tolerance: float) -> None:
        self.tolerance = tolerance
        if is_constant(sgd):
            self.values = np.array([[sgd.lr], [sgd.momentum]])
            self.pieces = [SchedulePiece(0, last + 1, 0, self.values.T)]
        else:
            taken = max(last, 1)
            rows = [
                np.full(taken, row) if np.ndim(row) == 0 else np.asarray(row)[:taken] for row in (sgd.lr, sgd.momentum)
            ]
            # The last step asked for is not taken, but a panel that ends on it needs a rate there.
            self.values = np.pad(rows, ((0, 0), (0, last + 1 - taken)), mode="edge")
            self.pieces = list(islice(self._split(0, taken, 0), MOST_PIECES + 1))
            if len(self.pieces) > MOST_PIECES:
                raise ValueError(
                    f"the schedule has over {MOST_PIECES} jumps or ragged stretches by step {self.pieces[-1].end}, "
                    "which is past the limit; smooth it, or raise rtol if its rates are only rounded"
                )
            self.pieces += [SchedulePiece(taken, last + 1, taken, None)] * (last + 1 - taken)
        fitted = any(piece.series is not None and not piece.constant for piece in self.pieces)
        self.misfit = tolerance if fitted else 0.0
        self.peak_rate = float(self.values[0].max())

    def at(self, steps: np.ndarray) -> Floats:
        """The values as they were given, at whole steps."""
        return self.values[:, np.minimum(steps, self.values.shape[1] - 1)]

    def between(self, start: int, end: int) -> list[SchedulePiece]:
        first, last = (bisect_right(self.pieces, step, key=lambda piece: piece.start) for step in (start, end - 1))
        return self.pieces[first - 1 : last]

    def _split(self, start: int, end: int, settled: int) -> Iterator[SchedulePiece]:
        """A loop with a stack, since a schedule may have more jumps than Python has frames."""
        ends = [(end, False)]
        while ends:
            end, sharp = ends[-1]
            values = self.values[:, start:end]
            series = values[:, :1].T if (values == values[:, :1]).all() else self._fitted(values)
            if series is None and end - start > SHORTEST:
                ends += [(start + cut, is_sharp) for cut, is_sharp in reversed(_cuts(values))]
                continue
            yield SchedulePiece(start, end, settled, series)
            start, settled = ends.pop()[0], end if sharp or series is None else settled

    def _fitted(self, values: Floats) -> Floats | None:
        length = values.shape[1]
        if length <= SHORTEST:
            return None
        sample = np.unique(np.rint((length - 1) * (1 + chebyshev.chebpts2(4 * DEGREE)) / 2).astype(int))
        series = chebyshev.chebfit(2 * sample / (length - 1) - 1, values[:, sample].T, DEGREE)
        piece = SchedulePiece(0, length, 0, series)
        allowed = self.tolerance * np.array([[values[0].max()], [1 - values[1].max()]])
        chunks = (np.arange(first, min(first + STEPS_AT_ONCE, length)) for first in range(0, length, STEPS_AT_ONCE))
        return (
            series if all((np.abs(piece.at(steps) - values[:, steps]) <= allowed).all() for steps in chunks) else None
        )


def _cuts(values: Floats) -> list[tuple[int, bool]]:
    """Where to cut a piece that is no polynomial, and whether the schedule breaks there."""
    length = values.shape[1]
    jumps = 1 + np.flatnonzero(np.diff(values).any(axis=0))
    if jumps.size < length / 4 and np.diff(jumps).min(initial=2) > 1:  # a staircase, such as one rate an epoch
        return [(jump, True) for jump in jumps.tolist()]
    roughness = np.abs(np.diff(values, 4)).sum(axis=0)
    worst = int(roughness.argmax())
    if roughness[worst] <= STANDS_OUT * np.median(roughness[max(worst - 16, 0) : worst + 17]):
        return [(length // 2, False)]
    # Of the steps that the largest difference spans, cut before the one that its neighbours predict worst.
    near = np.arange(max(worst, 1), min(worst + 5, length - 1))
    bends = np.abs(values[:, near - 1] - 2 * values[:, near] + values[:, near + 1]).sum(axis=0)
    return [(int(near[bends >= 0.5 * bends.max()][-1]), True)]
