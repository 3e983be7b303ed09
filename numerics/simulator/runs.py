"""What the simulator returns: each trial's losses, their means and their standard errors."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numerics.problem.dynamics import Dynamics
from numerics.problem.model import Model
from numerics.results.curve import Losses
from numerics.results.display import Sheet, Tabular
from numerics.validation import Floats, count


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        trials, times = self.minibatch().shape
        return f"PairSamples({trials} trials × {times} times, from {self.members} members)"


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        members, trials, times = self.tests.shape
        return f"AveragedSamples({trials} trials × {times} times, of up to {members} members)"


@dataclass(frozen=True, eq=False, repr=False)
class StandardErrors:
    """Of the means over trials. A single trial has none, and gives nan."""

    samples: PairSamples | AveragedSamples

    def test(self, ensemble: float = 1) -> Floats:
        return standard_error(self.samples.test(ensemble))

    def train(self, ensemble: float = 1) -> Floats:
        return standard_error(self.samples.train(ensemble))

    def minibatch(self) -> Floats:
        return standard_error(self.samples.minibatch())

    def __repr__(self) -> str:
        return f"StandardErrors(of {self.samples!r})"


def standard_error(samples: Floats) -> Floats:
    if len(samples) == 1:
        return np.full(samples.shape[1:], np.nan)
    return samples.std(axis=0, ddof=1) / math.sqrt(len(samples))


@dataclass(frozen=True, eq=False, repr=False)
class Means(Tabular):
    """Mean losses at the times `at`, read like a solver's curve. `stderr` and `samples` have the same three methods.

    `model` and `dynamics` are what was simulated. `warnings` say where that may not describe measured data, and `notes`
    what was done with the request, such as dropping a short batch.
    """

    at: np.ndarray
    samples: PairSamples | AveragedSamples
    warnings: tuple[str, ...] = field(default=(), kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    model: Model | None = field(default=None, kw_only=True)
    dynamics: Dynamics | None = field(default=None, kw_only=True)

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
        """The standard error of each mean."""
        return StandardErrors(self.samples)

    def _sheet(self) -> Sheet:
        columns = [self.at, self.test(), self.stderr.test(), self.train(), self.minibatch()]
        header = (self.unit, "test", "stderr", "train", "minibatch")
        remarks = [*self.notes, *(f"warning: {warning}" for warning in self.warnings)]
        title = f"{type(self).__name__} (mean of {len(self.samples.minibatch())} trials)"
        return Sheet(title, header, np.column_stack(columns).tolist(), remarks)


@dataclass(frozen=True, eq=False, repr=False)
class Runs(Means):
    """Losses for any ensemble size, from pairs of members; `averaged` has those of really averaged members."""

    averaged: Means

    @classmethod
    def from_rows(
        cls,
        at: np.ndarray,
        rows: Floats,
        notes: tuple[str, ...] = (),
        model: Model | None = None,
        dynamics: Dynamics | None = None,
        warnings: tuple[str, ...] = (),
    ) -> "Runs":
        """`rows` is rows × trials × times, in the order of `Experiment.run`."""
        tests, trains = np.split(rows[5:], 2)
        about: dict[str, Any] = {"warnings": warnings, "notes": notes, "model": model, "dynamics": dynamics}
        averaged = Means(at, AveragedSamples(tests, trains, rows[4]), **about)
        return cls(at, PairSamples(rows[:5], len(tests)), averaged, **about)
