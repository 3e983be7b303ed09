"""The losses at finer and finer resolutions, until two agree. Their difference is the error."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numerics.dmft.limits import require_finite
from numerics.dmft.random_order.epochs import reshuffled
from numerics.dmft.random_order.pieces import Schedule
from numerics.dmft.random_order.run import Course, Resolution, Run
from numerics.dmft.random_order.stream import streamed
from numerics.dmft.tolerance import Tolerance
from numerics.errors import NotConverged
from numerics.problem.model import Model
from numerics.problem.sgd import SGD, steps_per_epoch
from numerics.results.curve import CROSS_ROWS, OWN_ROWS, Curve, with_deferred_cross
from numerics.validation import Floats

# Each resolution with its usual relative error. Panels are far more accurate at their ends than inside.
INSIDE_PANELS = (
    (Resolution(4, 1e-2), 5e-3),
    (Resolution(5, 2e-3), 7e-4),
    (Resolution(7, 1e-4), 2e-5),
    (Resolution(9, 5e-6), 7e-7),
    (Resolution(11, 1e-7), 2e-8),
    (Resolution(13, 5e-9), 1e-9),
    (Resolution(15, 2e-10), 1e-10),
    (Resolution(18, 1e-11), 3e-11),
)
AT_ENDS = (
    (Resolution(4, 3e-4), 3e-5),
    (Resolution(5, 8e-6), 8e-7),
    (Resolution(7, 3e-7), 3e-8),
    (Resolution(9, 1e-8), 1e-9),
    (Resolution(11, 3e-10), 1e-10),
    (Resolution(14, 1e-11), 3e-11),
)
# A schedule is replaced by polynomials that match it to this share of rtol.
SCHEDULE_SHARE = 0.02


def course_for(model: Model, sgd: SGD, last: int, rtol: float) -> Course:
    return Course(model, sgd, Schedule(sgd, last, max(SCHEDULE_SHARE * min(rtol, 1e-3), 1e-13)), last)


def gram_curve(
    course: Course, steps: np.ndarray, tolerance: Tolerance, fallback: Callable[[], Curve] | None = None
) -> Curve:
    """One member's losses now, and an ensemble's when they are first asked for, from `fallback` if these fail."""
    refinement = Refinement(course, steps, tolerance, fallback)
    curve = tolerance.curve(*refinement.own, steps, "gram", "step")
    return with_deferred_cross(curve, refinement.with_cross)


@dataclass(frozen=True, eq=False)
class Refinement:
    course: Course
    steps: np.ndarray
    tolerance: Tolerance
    fallback: Callable[[], Curve] | None

    @cached_property
    def own(self) -> tuple[Floats, Floats]:
        """The five losses and their errors, with one member's in the place of the cross ones."""
        return self._refined(np.zeros((2, 5, self.steps.size)), cross=False)

    def with_cross(self) -> Curve:
        model, sgd = self.course.model, self.course.sgd
        alike = math.isinf(model.width) and (model.shared_noise or not model.noise_std)
        try:
            found = self.own if alike and sgd.shared_order else self._refined(np.array(self.own), cross=True)
            return self.tolerance.curve(*found, self.steps, "gram", "step")
        except NotConverged:
            if self.fallback is None:
                raise
            return self.fallback()

    def _refined(self, known: Floats, *, cross: bool) -> tuple[Floats, Floats]:
        losses, error = known
        rows, sources = (CROSS_ROWS, [0, 1]) if cross else ([*OWN_ROWS, *CROSS_ROWS], [0, 1, 2, 0, 1])
        ladder = AT_ENDS if self._only_at_ends else INSIDE_PANELS
        too_coarse = sum(usual > self.tolerance.rtol for _, usual in ladder[:-3])
        coarse = self._solved(ladder[too_coarse][0], cross)[sources]
        for resolution, usual in ladder[too_coarse + 1 :]:
            fine = self._solved(resolution, cross)[sources]
            losses[rows] = fine[:, 0]
            scale = self.tolerance.scale(losses)[rows]
            change = np.abs(fine - coarse) / np.maximum(scale[:, None], np.abs(fine))
            # Two resolutions can cross by accident, so no error is put below a share of those at nearby steps.
            least = np.maximum(change.max(axis=(0, 1)) / 5, usual + self.course.schedule.misfit)
            error[rows], coarse = np.maximum(change[:, 0], least) * scale, fine
            if self.tolerance.met(losses, error).all():
                break
        return losses, error

    @np.errstate(over="ignore", invalid="ignore")
    def _solved(self, resolution: Resolution, cross: bool) -> Floats:
        """The three losses at the steps asked for, and then (second axis) a little before them."""
        epochs, places = np.divmod(self.steps, self._period)
        nearby = [self.steps - places // 50, self.steps - places // 20, (epochs - epochs // 25) * self._period]
        if not epochs.any():
            nearby.pop()
        ascending, place = np.unique([self.steps, *nearby], return_inverse=True)
        method = streamed if self.course.is_stream else reshuffled
        losses = method(Run(self.course, resolution, cross=cross), ascending)[:, place.reshape(-1, self.steps.size)]
        require_finite(losses)
        losses[0] += self.course.model.noise_std**2
        return losses

    @property
    def _period(self) -> int:
        whole = self.course.last + 1
        return whole if self.course.is_stream else min(steps_per_epoch(self.course.model, self.course.sgd), whole)

    @property
    def _only_at_ends(self) -> bool:
        """Whether every step asked for ends an epoch that is solved on its own."""
        constant = (piece.end - piece.start for piece in self.course.schedule.pieces if piece.constant)
        return max(constant, default=0) <= 20 * self._period and not (self.steps % self._period).any()
