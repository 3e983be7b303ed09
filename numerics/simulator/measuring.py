"""The losses of trained weights. The test loss is the exact mean over fresh examples, not that of a test set."""

import math
from collections.abc import Iterable

import numpy as np

from numerics.problem.model import Model
from numerics.simulator.draws import Draw
from numerics.validation import Floats


def measure(model: Model, problem: Draw, weights: Floats, minibatch: Floats | None = None) -> Floats:
    """The five sectors, then the test and the train losses of the first 1, 2, … members; a column for each time.

    `weights` is members × N × times. With no `minibatch` loss, the batch is the whole training set.
    """
    members = range(len(weights))
    noise = model.noise_std**2
    errors = (problem.signal[:, None] - problem.readouts[e] @ weights[e] for e in members)
    blurred = problem.blur * np.einsum("ent,ent->et", weights, weights)
    clean = _overlaps(errors) + _unshared(blurred) + problem.unlearnable
    test = clean + noise
    if math.isinf(model.data):
        train = test if model.shared_noise else clean + _unshared(np.full_like(blurred, noise))
    else:
        residuals = (problem.labels[e, :, None] - problem.features[e] @ weights[e] for e in members)
        train = _overlaps(residuals) / model.data
    return np.vstack([test[:2], train[:2], train[0] if minibatch is None else minibatch, test[2:], train[2:]])


def _overlaps(errors: Iterable[Floats]) -> Floats:
    """The squared errors, summed over the first axis: in the self and cross sectors, and of each running mean."""
    total: Floats | float = 0.0
    own, summed = [], []
    for error in errors:
        total = total + error
        own.append(np.sum(error**2, axis=0))
        summed.append(np.sum(total**2, axis=0))
    return _rows(np.array(own), np.array(summed))


def _unshared(variances: Floats) -> Floats:
    """The same rows for errors that are independent between members."""
    return _rows(variances, np.cumsum(variances, axis=0))


def _rows(own: Floats, summed: Floats) -> Floats:
    """From each member's squared error, and that of the sum of the first 1, 2, … members' errors."""
    members = len(own)
    pairs = members * (members - 1)
    cross = (summed[-1] - own.sum(axis=0)) / pairs if pairs else np.full_like(own[0], np.nan)
    return np.vstack([own.mean(axis=0), cross, summed / np.arange(1, members + 1)[:, None] ** 2])
