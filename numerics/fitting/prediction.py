"""What follows from a fitted law, with the spread that the bootstrap's refits give it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.fitting.laws.forms import Law
from numerics.fitting.logs.columns import size
from numerics.fitting.points import COLUMN_OF, Points
from numerics.fitting.search.bootstrap import estimate
from numerics.fitting.search.identification import UNDETERMINED, Parameter
from numerics.results.estimates import Estimate
from numerics.validation import Floats, vector

_REACH = 1e6  # how far beyond the observed steps a minimum is sought


@dataclass(frozen=True)
class FittedStop:
    """`step` is infinite if the loss does not turn up; `loss` is then the loss at the last observed step."""

    setting: Mapping[str, Any]
    step: Estimate
    loss: Estimate
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Advice:
    """`choice` is "ensemble", "width" or "undecided"; `gain` is the loss with 2N minus the loss with 2E."""

    setting: Mapping[str, Any]
    choice: str
    gain: Estimate
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Refits:
    """Each parameter's `values` are those of the best fit and then of the draws."""

    law: Law
    points: Points
    values: Mapping[str, Floats]
    beyond: float

    def best(self, variables: Mapping[str, Any]) -> Floats:
        return self.law.evaluate({name: column[0] for name, column in self.values.items()}, variables)

    def _all(self, variables: Mapping[str, Any]) -> Floats:
        return self.law.evaluate({name: column[:, None] for name, column in self.values.items()}, variables)

    def variables(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        """The setting by symbols. What it leaves out is taken from the point that repeats its data most."""
        known = self.points.variables
        most = np.argmax(known[self.points.axis] / known.get("P", 1))
        variables = {symbol: values[most].item() for symbol, values in known.items()}
        symbols = {COLUMN_OF[symbol]: symbol for symbol in known}
        for name, value in setting.items():
            if name not in symbols:
                raise ValueError(f"the fitted runs have no {name!r}; they have {', '.join(symbols)}")
            if name == "strategy":
                if value not in known[name]:
                    raise ValueError(f"unknown strategy {value!r}; the runs have {', '.join(np.unique(known[name]))}")
            else:
                given = size(value) if isinstance(value, str) else value
                numbers = vector(name, given, least=1 if name == "members" else 1e-300, infinite=name == "members")
                value = numbers if np.ndim(given) else float(numbers[0])
            variables[symbols[name]] = value
        return variables

    def named(self, setting: Mapping[str, Any]) -> dict[str, Any]:
        """The complete setting, under its columns' names."""
        return {COLUMN_OF[symbol]: value for symbol, value in self.variables(setting).items()}

    def _blind_to(self, symbol: str, parameters: Mapping[str, Parameter]) -> bool:
        """Whether the runs leave open what happens at other values of this variable."""
        powers = [term.powers[symbol] for term in self.law.terms if symbol in term.powers]
        folded = symbol != "E" and not self.points.varies(symbol)
        return folded or any(parameters[name].flag == UNDETERMINED for power in powers for name in power.uses)

    def _doubts(self, variables: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> list[str]:
        doubts = []
        for symbol, seen in self.points.variables.items():
            asked, name = np.atleast_1d(variables[symbol]), COLUMN_OF[symbol]
            if symbol == "strategy" or np.isin(asked, seen).all():
                continue
            outside = asked[(asked < seen.min()) | (asked > seen.max())]
            if symbol == "E" and not self.points.varies("E"):
                doubts.append("members never varies, so the gain from ensembling is the law's assumption, not a result")
            elif self._blind_to(symbol, parameters):
                doubts.append(f"these runs do not determine how the loss depends on {name}")
            if outside.size and self.points.varies(symbol):
                span = f"{seen.min():.4g} to {seen.max():.4g}"
                doubts.append(f"extrapolation: {name} = {outside[-1]:.4g} is outside the fitted {span}")
        if self._off_the_line(variables):
            doubts.append("extrapolation: params and unique_tokens move together in the runs, but not in this setting")
        return doubts

    def _off_the_line(self, variables: Mapping[str, Any]) -> bool:
        """Whether the runs lie on one line in log N and log P, as with N = P, and the setting does not."""
        if not (self.points.varies("N") and self.points.varies("P")):
            return False
        line = np.polyfit(np.log(self.points.variables["N"]), np.log(self.points.variables["P"]), 1)
        seen, asked = (
            np.abs(np.log(where["P"]) - np.polyval(line, np.log(where["N"]))).max()
            for where in (self.points.variables, variables)
        )
        return bool(seen < 0.05 < asked)

    def predict(self, setting: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> Estimate:
        variables = self.variables(setting)
        shape = np.broadcast_shapes(*map(np.shape, variables.values()))
        samples = self._all(variables)
        samples = np.broadcast_to(samples, (len(samples), *shape)) if shape else samples[:, 0]
        return estimate(samples, self.beyond, tuple(self._doubts(variables, parameters)))

    def _minima(self, variables: Mapping[str, Any]) -> tuple[Floats, Floats]:
        """The best step and its loss for each refit, on a grid in log s that closes in on the minimum."""
        seen = self.points.variables["s"]
        reach = 1 if self.law.knots else _REACH  # a floor that is free at each step says nothing beyond them
        first, last = np.log(seen.min() / reach), np.log(seen.max() * reach)
        grid = np.linspace(first, last, 400)[None]
        for _ in range(4):
            losses = self._all({**variables, "s": np.exp(grid)})
            least = losses.argmin(axis=1)[:, None]
            best = np.take_along_axis(np.broadcast_to(grid, losses.shape), least, axis=1)
            grid = np.clip(best + np.ptp(grid, axis=1, keepdims=True) / (grid.shape[1] - 1) * np.linspace(-1, 1, 41),
                           first, last)  # fmt: skip
        lowest = losses.min(axis=1)
        turns = self._all({**variables, "s": np.exp(last)})[:, 0] > lowest * (1 + 1e-12)
        at_end = self._all({**variables, "s": seen.max()})[:, 0]
        return np.where(turns, np.exp(best[:, 0]), np.inf), np.where(turns, lowest, at_end)

    def _one_setting(self, setting: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The variables, and the same without the step under their columns' names."""
        if not self.points.varies("s"):
            raise ValueError("this fit has no steps to stop at; fit a law of the loss to runs with several steps")
        if "step" in setting or any(map(np.ndim, setting.values())):
            raise ValueError("give one value each for params, unique_tokens or members; the step is what is sought")
        return self.variables(setting), {name: value for name, value in self.named(setting).items() if name != "step"}

    def _stop_doubts(self, variables: Mapping[str, Any], step: float, parameters: Mapping[str, Parameter]) -> list[str]:
        if np.isfinite(step):
            return self._doubts({**variables, "s": step}, parameters)
        never = "the fitted loss does not turn up, so the loss is given at the last observed step"
        return [*self._doubts(variables, parameters), never]

    def best_stop(self, setting: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> FittedStop:
        variables, named = self._one_setting(setting)
        steps, losses = self._minima(variables)
        doubts = self._stop_doubts(variables, steps[0], parameters)
        return FittedStop(named, estimate(steps, self.beyond), estimate(losses, self.beyond), tuple(doubts))

    def ensemble_or_width(self, setting: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> Advice:
        variables, named = self._one_setting(setting)
        if self._blind_to("N", parameters):
            reason = "these runs do not determine how the loss depends on params, which takes three or more sizes"
            return Advice(named, "undecided", Estimate(np.nan, np.nan, np.nan), (reason,))
        sizes = {name for term in self.law.terms if "N" in term.powers for name in term.powers["N"].uses}
        weak = [name for name in sorted(sizes) if parameters[name].flag not in (None, "fixed")]
        losses, doubts = [], [f"the advice on width rests on {name}, which is not identified" for name in weak]
        for symbol in "NE":
            doubled = {**variables, symbol: 2 * variables[symbol]}
            steps, loss = self._minima(doubled)
            losses.append(loss)
            doubts += self._stop_doubts(doubled, steps[0], parameters)
        gain = estimate(losses[0] - losses[1], self.beyond)
        choice = "ensemble" if gain.low > 0 else "width" if gain.high < 0 else "undecided"
        return Advice(named, choice, gain, tuple(dict.fromkeys(doubts)))
