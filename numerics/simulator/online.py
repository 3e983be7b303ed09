"""Fresh examples for every step, when the data set is infinite."""

import math
from collections.abc import Iterator

import numpy as np

from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.simulator.draws import Draw, Examples

# Small batches are drawn several at a time, so that the products run at full speed.
EXAMPLES_AT_ONCE = 256


def fresh_examples(model: Model, problem: Draw, sgd: SGD, seed: np.random.SeedSequence) -> Iterator[Examples]:
    """Members that share their order see the same examples, and the others never meet on one."""
    rng = np.random.default_rng(seed)
    members, _, width = problem.readouts.shape
    # An example enters only through its label and its features, which may take fewer random numbers than its modes.
    mixing = np.asarray(np.linalg.qr(np.column_stack([problem.signal, *problem.readouts]), mode="r"))
    signal, readouts = mixing[:, 0], np.array(np.split(mixing[:, 1:], members, axis=1))
    streams = 1 if sgd.shared_order else members
    noises = streams if model.shared_noise else members
    size = sgd.batch * math.ceil(EXAMPLES_AT_ONCE / sgd.batch)
    while True:
        whitened = rng.standard_normal((streams, size, signal.size))
        features = whitened @ readouts
        if problem.blur:
            features += rng.normal(0, math.sqrt(problem.blur), (members, size, width))
        clean = whitened @ signal + rng.normal(0, math.sqrt(problem.unlearnable), (streams, size))
        labels = clean + rng.normal(0, model.noise_std, (noises, size))
        for start in range(0, size, sgd.batch):
            yield features[:, start : start + sgd.batch], labels[:, start : start + sgd.batch]
