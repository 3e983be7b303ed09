"""Reshuffled epochs one after another, and the losses at the steps asked for."""

import numpy as np

from numerics.dmft.gram.weights import one_pass
from numerics.dmft.random_order.epoch import Epoch
from numerics.dmft.random_order.epoch_map import EpochMap, State
from numerics.dmft.random_order.run import Run
from numerics.io.progress import track
from numerics.problem.sgd import steps_per_epoch
from numerics.validation import Floats

MOST_STRETCHES = 20_000


def reshuffled(run: Run, steps: np.ndarray) -> Floats:
    """Rows of test less σ², train and minibatch loss, at ascending steps."""
    course, size = run.course, run.optimiser.size
    period = min(steps_per_epoch(course.model, course.sgd), course.last + 1)
    fresh = course.gram(one_pass(course.model), period, run.resolution.tolerance)
    epochs, places = np.divmod(steps, period)
    state = State(np.zeros((run.x.size, size, 1)), np.zeros((run.test_noise.size, size**2, 1)))
    losses = np.empty((3, steps.size))

    def record(epoch: int, state: State, step_map: EpochMap | None) -> None:
        first, last = np.searchsorted(epochs, [epoch, epoch + 1])
        if places[first] == 0:
            losses[:, first] = _between_epochs(run, state)
            first += 1
        if first < last:
            start = epoch * period
            step_map = step_map or EpochMap(run, fresh, start, start + int(places[last - 1]) + 1, whole=False)
            losses[:, first:last] = step_map.inside(state, places[first:last])

    asked, step_map = np.unique(epochs), None
    for first, end in track(_stretches(run, period, int(epochs[-1])), "epochs"):
        read = bool(places[slice(*np.searchsorted(epochs, [first, end]))].any())
        step_map = EpochMap(run, fresh, first * period, (first + 1) * period, read=read)
        wanted = asked[slice(*np.searchsorted(asked, [first, end]))]
        states = step_map.repeated(state, end - first, wanted - first)
        for epoch in wanted.tolist():
            record(epoch, next(states), step_map)
        state = next(states)
    record(int(epochs[-1]), state, None)
    if course.sgd.order == "fixed" and step_map is not None:
        losses[2, -1] = _first_batch_again(run, step_map.epoch, state)
    return losses


def _stretches(run: Run, period: int, epochs: int) -> list[tuple[int, int]]:
    """The first and the end of each stretch of epochs that are all the same map."""
    stretches, first = [], 0
    while first < epochs:
        piece = run.course.schedule.between(first * period, first * period + 1)[0]
        end = max(first + 1, min(piece.end // period, epochs)) if piece.constant else first + 1
        stretches.append((first, end))
        first = end
        if len(stretches) > MOST_STRETCHES:
            raise ValueError(
                f"the rate changes in over {MOST_STRETCHES} of the {epochs} epochs, which is past the limit; use fewer "
                'epochs, a constant lr or order="resample"'
            )
    return stretches


def _first_batch_again(run: Run, epoch: Epoch, state: State) -> float:
    """The minibatch loss after one epoch in a fixed order: a fresh residual, less the effect of its visit at step 0."""
    effect = epoch.effect_of_first_step() / run.course.sgd.batch
    residual = 1 - run.x * state.mean[:, 0, 0] - effect
    noise = run.test_noise @ state.covariance[:, 0, 0] + (1 - effect) ** 2 * run.course.model.noise_std**2
    return float(residual @ run.test @ residual + noise)


def _between_epochs(run: Run, state: State) -> Floats:
    size = run.optimiser.size
    noise = [weights @ state.covariance[:, part * (size + 1), 0] for weights, part in run.readings]
    return run.mean_losses(state.mean[:, 0], state.mean[:, run.optimiser.output])[:, 0] + noise
