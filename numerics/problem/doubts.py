"""Where a solution, however accurate, may not describe the data that its spectrum was measured on."""

import inspect
import warnings
from collections.abc import Iterator

import numpy as np

from numerics.problem.dynamics import ContinuumSGD
from numerics.problem.layout import Provenance
from numerics.problem.model import Model
from numerics.problem.sgd import SGD

# Of the gain with which SGD's noise feeds itself, and which is 1 at the edge of stability.
SAFE_NOISE_GAIN = 1 / 3


class SpectrumWarning(UserWarning):
    """A measured spectrum is used where it may mislead. The same text is in the result's `warnings`."""


def doubts(model: Model, dynamics: object) -> tuple[str, ...]:
    """The lines for a result's `warnings`.

    Each is also issued as a `SpectrumWarning`, since a loss can be wrong fiftyfold and look no different.
    """
    provenance = model.spectrum.layout.provenance
    if provenance is None:
        return ()
    found = (*provenance.doubts, *_about_model(model, provenance), *_about_tails(model, dynamics, provenance))
    for doubt in found:
        warnings.warn(doubt, SpectrumWarning, stacklevel=_depth_of_caller())
    return found


def _about_model(model: Model, provenance: Provenance) -> Iterator[str]:
    examples = provenance.examples
    if provenance.population and model.data > examples / 4:
        yield (
            f"data is over a quarter of the {examples} examples that the spectrum takes as the whole population, so "
            "the loss on unseen examples can be far higher than predicted; measure it with population=False"
        )
    if not provenance.population and model.data > examples:
        yield (
            f"{model.data:g} is more than the {examples} examples that the spectrum was measured on, which do not show "
            "what more would teach; measure it on more examples"
        )
    signal = model.spectrum.layout.signal
    # Neither a noise_std copied to three digits nor one that is only rounding error deserves a warning.
    if model.noise_std < 0.99 * provenance.noise_std - 1e-6 * np.linalg.norm(signal):
        yield (
            f"noise_std = {model.noise_std:.3g} is less than the {provenance.noise_std:.3g} of the labels that the "
            "features cannot express, so the losses are too low; give Model noise_std=spectrum.noise_std"
        )


def _about_tails(model: Model, dynamics: object, provenance: Provenance) -> Iterator[str]:
    trace = provenance.heavy_tailed_trace
    if trace is None:
        return
    if isinstance(dynamics, SGD):
        rate = np.max(dynamics.lr) / (1 - np.max(dynamics.momentum))
        noise = rate * (1 / dynamics.batch - 1 / model.data)
    elif isinstance(dynamics, ContinuumSGD):
        noise = dynamics.epoch_time / model.data
    else:
        return
    if noise * trace / 2 > SAFE_NOISE_GAIN:
        yield (
            "the features have heavy tails, so real SGD is noisier than the Gaussian theory, and may spike or "
            f"diverge once lr / (batch (1 - momentum)) nears {2 / trace:.2g}; lower lr, raise batch, or clip the "
            "largest examples"
        )


def _depth_of_caller() -> int:
    """The `stacklevel` of the first frame outside this package, so that a warning points at the user's line."""
    frame, depth = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith("numerics."):
        frame, depth = frame.f_back, depth + 1
    return depth
