"""Discrete SGD: choose a method, refuse what is too large, and check the error."""

from dataclasses import replace
from functools import partial

import numpy as np

from numerics.dmft.fixed_order.cycle import Cycle, is_plain
from numerics.dmft.fixed_order.losses import ALWAYS_CIRCLE, require_affordable, solve_cycle
from numerics.dmft.fixed_order.stability import is_stable
from numerics.dmft.random_order.losses import course_for, gram_curve
from numerics.dmft.random_order.run import Course, is_stream
from numerics.dmft.random_order.small_batch import small_batch_warnings
from numerics.dmft.stable_rates import require_stable, require_stable_cycle
from numerics.dmft.tolerance import Tolerance
from numerics.dmft.two_time.dense import dense_losses
from numerics.dmft.two_time.march import MOST_STEPS, march
from numerics.dmft.unused import with_unused_examples
from numerics.errors import Diverged, NotConverged
from numerics.problem.model import Model
from numerics.problem.sgd import LAST_STEP, SGD, dropped_batch, is_constant, refuse_hopeless_rate, steps_per_epoch
from numerics.results.curve import Curve

METHODS = ("auto", "gram", "circle", "contour", "march", "dense")


def solve_sgd(model: Model, sgd: SGD, steps: np.ndarray, rtol: float, method: str) -> Curve:
    """The losses after `steps` updates. docs/solvers.md describes the methods."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)} for SGD; got {method!r}")
    refuse_hopeless_rate(model, sgd, int(steps.max()))
    course, tolerance = course_for(model, sgd, int(steps.max()), rtol), Tolerance.of(model, rtol)
    if method == "auto":
        curve = _automatic(course, steps, tolerance)
    elif method == "gram":
        curve = _on_gram(course, steps, tolerance)
    elif method in ("circle", "contour"):
        curve = _on_cycle(course, steps, tolerance, method)
    else:
        curve = _on_matrices(course, steps, tolerance, method)
    return replace(curve, warnings=small_batch_warnings(course, curve), notes=dropped_batch(model, sgd))


def _automatic(course: Course, steps: np.ndarray, tolerance: Tolerance) -> Curve:
    model, sgd, last = course.model, course.sgd, course.last
    steady, random = _steady_cycle(course), _is_random(course)
    if steady and (not random or last <= ALWAYS_CIRCLE or (model.data == sgd.batch and not steady.momentum)):
        # A run that only begins like a fixed order at a constant rate need not be unstable where that one is.
        has_other_method = random or (last <= MOST_STEPS and not is_constant(sgd))
        if not has_other_method or is_stable(Cycle.of(model, steady)):
            return _on_cycle(course, steps, tolerance, "auto")
    if not random:
        return _on_matrices(course, steps, tolerance, "march")
    if last > MOST_STEPS:
        return _on_gram(course, steps, tolerance)
    if is_constant(sgd) and (sgd.order != "reshuffle" or is_stream(model, sgd)):
        require_stable(model, sgd, last)
    # The march follows a growing loss step by step, and keeps smaller errors on a loss that falls to zero.
    marched = partial(_on_matrices, course, steps, tolerance, "march")
    try:
        return gram_curve(course, steps, tolerance, marched)
    except (Diverged, NotConverged, ValueError):
        return marched()


def _on_gram(course: Course, steps: np.ndarray, tolerance: Tolerance) -> Curve:
    if not _is_random(course):
        raise ValueError('method "gram" needs order="reshuffle" or "resample", or at most one epoch; use method="auto"')
    if is_constant(course.sgd):
        require_stable(course.model, course.sgd, course.last)
    return gram_curve(course, steps, tolerance)


def _on_cycle(course: Course, steps: np.ndarray, tolerance: Tolerance, method: str) -> Curve:
    if (steady := _steady_cycle(course)) is None:
        raise ValueError(
            f'method "{method}" needs order="fixed", one constant lr and momentum, and no nesterov, coupled_decay or '
            'average; use method="auto"'
        )
    cycle = Cycle.of(course.model, steady)
    epochs, places = np.divmod(steps, cycle.period)
    require_affordable(cycle, epochs.astype(float), places, method)
    require_stable_cycle(course.model, steady)
    method, losses, error = solve_cycle(cycle, epochs.astype(float), places, tolerance, method)
    return tolerance.curve(*with_unused_examples(course.model, steady, losses, error), steps, method, "step")


def _on_matrices(course: Course, steps: np.ndarray, tolerance: Tolerance, method: str) -> Curve:
    if method == "dense":
        losses, error = dense_losses(course.model, course.sgd, course.last)
    else:
        marched = march(course.model, course.sgd, course.last, tolerance)
        losses, error = marched.losses, marched.error
    return tolerance.curve(losses[:, steps], error[:, steps], steps, method, "step")


def _is_random(course: Course) -> bool:
    """Whether no batch comes back as a batch. In its first epoch a fixed order is as random as any."""
    model, sgd = course.model, course.sgd
    return sgd.order != "fixed" or is_stream(model, sgd) or course.last <= steps_per_epoch(model, sgd)


def _steady_cycle(course: Course) -> SGD | None:
    """The fixed-order recipe at a constant rate that has the same losses up to the last step, if there is one."""
    model, sgd = course.model, course.sgd
    first_epoch = sgd.order == "reshuffle" and course.last < steps_per_epoch(model, sgd)
    if not (sgd.order == "fixed" or model.data == sgd.batch or (first_epoch and not model.data % sgd.batch)):
        return None
    rates, momenta = course.schedule.values
    if np.ptp(rates) or np.ptp(momenta) or not rates[0] or steps_per_epoch(model, sgd) > LAST_STEP:
        return None
    steady = replace(sgd, lr=rates[0], momentum=momenta[0], order="fixed")
    return steady if is_plain(steady) else None
