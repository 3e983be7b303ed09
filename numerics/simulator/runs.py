"""What the simulator returns: each trial's losses, their means and their standard errors."""

import math
from dataclasses import dataclass

import numpy as np

from numerics.results.curve import Losses
from numerics.validation import Floats, count


@dataclass(frozen=True, eq=False)
class PairSamples(Losses):
    """Trials × times. An unbiased estimate for any ensemble size, from the members' own losses and their overlaps."""

    members: int

    def test(self, ensemble: float = 1) -> Floats:
        return super().test(self._known(ensemble))

    def train(self, ensemble: float = 1) -> Floats:
        return super().train(self._known(ensemble))

    def _known(self, ensemble: float) -> float:
        if self.members == 1 and ensemble != 1:
            raise ValueError("an ensemble's loss needs a pair of members; simulate with members = 2 or more")
        return ensemble


@dataclass(frozen=True, eq=False)
class AveragedSamples:
    """Trials × times. The loss of the predictor that is the mean of the first `ensemble` trained members."""

    tests: Floats
    trains: Floats
    minibatches: Floats

    def test(self, ensemble: float = 1) -> Floats:
        return self.tests[self._row(ensemble)].copy()

    def train(self, ensemble: float = 1) -> Floats:
        return self.trains[self._row(ensemble)].copy()

    def minibatch(self) -> Floats:
        return self.minibatches.copy()

    def _row(self, ensemble: float) -> int:
        size = count("ensemble", ensemble)
        if size > len(self.tests):
            raise ValueError(f"cannot average {size} of {len(self.tests)} members; simulate with members = {size}")
        return size - 1


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """Of the means over trials. A single trial has none, and gives nan."""

    samples: PairSamples | AveragedSamples

    def test(self, ensemble: float = 1) -> Floats:
        return standard_error(self.samples.test(ensemble))

    def train(self, ensemble: float = 1) -> Floats:
        return standard_error(self.samples.train(ensemble))

    def minibatch(self) -> Floats:
        return standard_error(self.samples.minibatch())


def standard_error(samples: Floats) -> Floats:
    if len(samples) == 1:
        return np.full(samples.shape[1:], np.nan)
    return samples.std(axis=0, ddof=1) / math.sqrt(len(samples))


@dataclass(frozen=True, eq=False)
class Means:
    """Mean losses at the times `at`, read like a solver's curve. `stderr` and `samples` have the same three methods."""

    at: np.ndarray
    samples: PairSamples | AveragedSamples

    def test(self, ensemble: float = 1) -> Floats:
        """The loss on fresh examples of the mean prediction of `ensemble` members."""
        return self.samples.test(ensemble).mean(axis=0)

    def train(self, ensemble: float = 1) -> Floats:
        """The loss on all P training examples of the mean prediction of `ensemble` members."""
        return self.samples.train(ensemble).mean(axis=0)

    def minibatch(self) -> Floats:
        """One member's loss on the batch that it is about to use."""
        return self.samples.minibatch().mean(axis=0)

    @property
    def unit(self) -> str:
        """What `at` counts: "step" or "time"."""
        return "step" if np.issubdtype(self.at.dtype, np.integer) else "time"

    @property
    def stderr(self) -> StandardErrors:
        return StandardErrors(self.samples)


@dataclass(frozen=True, eq=False)
class Runs(Means):
    """Losses for any ensemble size, from pairs of members; `averaged` has those of really averaged members."""

    averaged: Means

    @classmethod
    def from_rows(cls, at: np.ndarray, rows: Floats) -> "Runs":
        """`rows` is rows × trials × times, in the order of `Experiment.run`."""
        tests, trains = np.split(rows[5:], 2)
        return cls(at, PairSamples(rows[:5], len(tests)), Means(at, AveragedSamples(tests, trains, rows[4])))
