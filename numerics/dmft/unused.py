"""The examples that a fixed order never reaches, because the batch does not divide the data."""

import numpy as np

from numerics.problem.model import Model
from numerics.problem.sgd import SGD, data_in_use
from numerics.validation import Floats


def with_unused_examples(model: Model, sgd: SGD, losses: Floats, error: Floats) -> tuple[Floats, Floats]:
    """From the five losses on the examples in use to those on all. The others are as fresh as test examples."""
    unused = max(0.0, 1 - data_in_use(model, sgd).data / model.data) if np.isfinite(model.data) else 0.0
    if not unused:
        return losses, error
    mixing = np.eye(5)
    mixing[2:4, :4] = np.kron([unused, 1 - unused], np.eye(2))
    losses = mixing @ losses
    # Members with their own labels share no noise on a training example, as they do on a test example.
    losses[3] -= unused * model.noise_std**2 * (not model.shared_noise)
    return losses, mixing @ error
