"""One random draw of the data set and of each member's features.

With θ = w/√N the model is plain linear regression on the P × N matrix Φ = ΨAᵀ/√N, at the same learning rate. Training
never needs the modes again, so Φ is formed once.
"""

import math
from dataclasses import dataclass

import numpy as np

from numerics.problem.model import Model
from numerics.simulator.modes import Modes
from numerics.validation import Floats

# The features (members × B × N) and labels of one batch. Labels that the members share may have a single row.
Examples = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Draw:
    """Member e's test loss at weights θ is |signal − readouts[e] θ|² + blur |θ|² + unlearnable + σ².

    An infinite data set stores no examples, so P is 0 in the shapes below.
    """

    features: Floats  # members × P × N
    labels: Floats  # members × P
    readouts: Floats  # members × modes × N: Λ^½Aᵀ/√N
    signal: Floats
    blur: float
    unlearnable: float
    rank: int  # of each Φ, in exact arithmetic


def draw(model: Model, modes: Modes, members: int, rng: np.random.Generator) -> Draw:
    """Members are drawn last and in turn, so that adding one leaves the data and the others as they were."""
    width, count = int(model.width), modes.eigenvalues.size
    data = 0 if math.isinf(model.data) else int(model.data)
    blur = modes.diffuse_trace / width
    whitened = rng.standard_normal((data, count))
    clean = whitened @ modes.signal + math.sqrt(modes.diffuse_power) * rng.standard_normal(data)
    scale = np.sqrt(modes.eigenvalues / width)[:, None]

    features, readouts = np.empty((members, data, width)), np.empty((members, count, width))
    noise = np.empty((members, data))
    for member in range(members):
        rng.standard_normal(out=noise[member])
        rng.standard_normal(out=readouts[member])
        readouts[member] *= scale
        np.matmul(whitened, readouts[member], out=features[member])
        if blur:
            features[member] += rng.normal(0, math.sqrt(blur), (data, width))
    if model.shared_noise:
        noise[1:] = noise[0]
    rank = min(width, data) if blur else min(width, data, int(np.count_nonzero(modes.eigenvalues)))
    return Draw(features, clean + model.noise_std * noise, readouts, modes.signal, blur, modes.diffuse_power, rank)
