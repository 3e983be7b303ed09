"""What follows from a fitted law: a loss, a best stop, and what to double. The refits give each its interval."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.fitting import doubts
from numerics.fitting.laws.forms import Variables
from numerics.fitting.refits import DURATIONS, Refits, named
from numerics.fitting.sheets import estimates_sheet
from numerics.results.display import Sheet, Tabular
from numerics.results.estimates import Estimate
from numerics.validation import Floats

REACH = 1e6  # how far beyond the observed steps or sizes a minimum is sought
UNKNOWN = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True, repr=False)
class FittedStop(Tabular):
    """The minimum of a fitted curve. `epochs` is NaN if the logs do not tell how long an epoch is.

    `step` is infinite if the loss does not turn up; `loss` is then the loss at the last observed step.
    """

    setting: Mapping[str, Any]
    step: Estimate
    loss: Estimate
    warnings: tuple[str, ...]
    epochs: Estimate = UNKNOWN

    def _sheet(self) -> Sheet:
        found = {"step": self.step, "epochs": self.epochs, "loss": self.loss}
        return estimates_sheet("Best stop", self.setting, found, self.warnings)


@dataclass(frozen=True, repr=False)
class Advice(Tabular):
    """`choice` is "ensemble", "width" or "undecided"; `gain` is the loss with 2N minus the loss with 2E."""

    setting: Mapping[str, Any]
    choice: str
    gain: Estimate
    warnings: tuple[str, ...]

    def _sheet(self) -> Sheet:
        found = {"loss at 2N - loss at 2E": self.gain}
        return estimates_sheet(f"Ensemble or width: {self.choice},", self.setting, found, self.warnings)


def predict(refits: Refits, setting: Mapping[str, Any]) -> Estimate:
    variables = refits.variables(setting)
    if len(shapes := {np.shape(value) for value in variables.values()} - {(), (1,)}) > 1:
        raise ValueError(f"the lists of a setting must have one length, got {sorted(length for (length,) in shapes)}")
    shape = np.broadcast_shapes(*map(np.shape, variables.values()))
    samples = refits.every(variables)
    samples = np.broadcast_to(samples, (len(samples), *shape)) if shape else samples[:, 0]
    return refits.estimate(samples, tuple(doubts.on_setting(refits, variables)))


def minima(refits: Refits, variables: Variables) -> tuple[Floats, Floats]:
    """The best step and its loss for each refit, on a grid in log s that closes in on the minimum."""
    seen = refits.points.variables["s"]
    reach = 1 if refits.law.has_free_floor else REACH  # a floor that is free at each step says nothing beyond them
    first, last = np.log(seen.min() / reach), np.log(seen.max() * reach)
    grid = np.linspace(first, last, 400)[None]
    for _ in range(4):
        losses = refits.every({**variables, "s": np.exp(grid)})
        least = losses.argmin(axis=1)[:, None]
        best = np.take_along_axis(np.broadcast_to(grid, losses.shape), least, axis=1)
        spacing = np.ptp(grid, axis=1, keepdims=True) / (grid.shape[1] - 1)
        grid = np.clip(best + spacing * np.linspace(-1, 1, 41), first, last)
    lowest = losses.min(axis=1)
    turns = refits.every({**variables, "s": np.exp(last)})[:, 0] > lowest * (1 + 1e-12)
    at_end = refits.every({**variables, "s": seen.max()})[:, 0]
    return np.where(turns, np.exp(best[:, 0]), np.inf), np.where(turns, lowest, at_end)


def one_setting(refits: Refits, setting: Mapping[str, Any]) -> dict[str, Any]:
    """The variables of a question whose answer is a duration."""
    if not refits.points.varies("s"):
        raise ValueError("this fit has no steps to stop at; fit a law of the loss to runs with several steps")
    if setting.keys() & DURATIONS or any(map(np.ndim, setting.values())):
        raise ValueError("give one value each for params, unique_tokens or members; the step is what is sought")
    return refits.variables(setting)


def best_stop(refits: Refits, setting: Mapping[str, Any]) -> FittedStop:
    variables = one_setting(refits, setting)
    steps, losses = minima(refits, variables)
    return FittedStop(
        setting=named(variables, without=("s",)),
        step=refits.estimate(steps),
        loss=refits.estimate(losses),
        warnings=tuple(doubts.on_stop(refits, variables, steps[0])),
        epochs=refits.estimate(refits.points.epochs({**variables, "s": steps})),
    )


def ensemble_or_width(refits: Refits, setting: Mapping[str, Any]) -> Advice:
    variables = one_setting(refits, setting)
    complete = named(variables, without=("s",))
    if doubts.is_blind_to(refits, "N"):
        reason = "these runs do not determine how the loss depends on params alone, which takes three or more sizes"
        return Advice(complete, "undecided", UNKNOWN, (reason,))
    if not any("E" in term.powers for term in refits.law.terms):
        reason = "the fitted law has no term in members, so it cannot weigh an ensemble against width"
        return Advice(complete, "undecided", UNKNOWN, (reason,))
    sizes = {name for term in refits.law.terms if "N" in term.powers for name in term.powers["N"].uses}
    weak = [name for name in sorted(sizes) if refits.parameters[name].flag not in (None, "fixed")]
    losses, warnings = [], [f"the advice on width rests on {name}, which is not identified" for name in weak]
    for symbol in "NE":
        doubled = {**variables, symbol: 2 * variables[symbol]}
        steps, loss = minima(refits, doubled)
        losses.append(loss)
        warnings += doubts.on_stop(refits, doubled, steps[0])
    gain = refits.estimate(losses[0] - losses[1])
    choice = "ensemble" if gain.low > 0 else "width" if gain.high < 0 else "undecided"
    return Advice(complete, choice, gain, tuple(dict.fromkeys(warnings)))
