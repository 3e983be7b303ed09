"""SGD on one draw, a step at a time, for any order and schedule. All members advance together."""

import itertools
from collections.abc import Iterator

import numpy as np

from numerics.problem.sgd import SGD
from numerics.validation import Floats


def batches(sgd: SGD, data: int, members: int, seed: np.random.SeedSequence) -> Iterator[np.ndarray]:
    """The examples of every step, as 1 × B indices if the members share their order and members × B if not."""
    rng = np.random.default_rng(seed)
    everyone = np.tile(np.arange(data), (1 if sgd.shared_order else members, 1))
    if sgd.order == "resample":
        while True:
            yield np.array([rng.choice(data, sgd.batch, replace=False, shuffle=False) for _ in everyone])
    starts = range(0, data, sgd.batch)
    order = rng.permuted(everyone, axis=1)
    while True:
        yield from (order[:, start : start + sgd.batch] for start in starts)
        if sgd.order == "reshuffle":
            order = rng.permuted(everyone, axis=1)


def update(sgd: SGD, lr: float, rows: Floats, targets: Floats, weights: Floats, velocity: Floats) -> None:
    """One step in place, on every column of `weights`. `velocity` is B times the momentum buffer."""
    push = rows.mT @ (targets - rows @ weights)
    if sgd.momentum:
        velocity *= sgd.momentum
        velocity += push
        push = velocity
    if sgd.weight_decay:
        weights *= 1 - lr * sgd.weight_decay
    weights += lr / sgd.batch * push


def stepped_weights(
    features: Floats, labels: Floats, sgd: SGD, steps: np.ndarray, order: Iterator[np.ndarray]
) -> tuple[Floats, np.ndarray]:
    """The weights (members × N × steps) at the increasing `steps`, and the batch that each member uses next."""
    members, _, width = features.shape
    weights, velocity = np.zeros((2, members, width, 1))
    kept = np.full((members, width, steps.size), np.nan)
    upcoming = np.zeros((members, sgd.batch, steps.size), int)
    member, labels = np.arange(members)[:, None], labels[..., None]
    rates = iter(sgd.lr) if isinstance(sgd.lr, np.ndarray) else itertools.repeat(sgd.lr)
    batch, done = next(order), 0
    for column, wanted in enumerate(steps):
        for step in range(done, wanted):
            update(sgd, next(rates), features[member, batch], labels[member, batch], weights, velocity)
            batch = next(order)
            if step % 1024 == 1023 and not np.isfinite(weights).all():
                return kept, upcoming
        kept[..., column], upcoming[..., column], done = weights[..., 0], batch, wanted
    return kept, upcoming
