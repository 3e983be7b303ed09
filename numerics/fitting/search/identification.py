"""Which parameters are findings, and why the others are not."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from numerics.fitting.points import Points
from numerics.fitting.search.bootstrap import estimate
from numerics.fitting.search.objective import Objective
from numerics.validation import Floats

UNDETERMINED = "other values fit as well"
SWAPPABLE = "can be swapped with another"
WRONG_FORM = "the law's form fails"
NOT_SHOWN = "left out"
_NEAR_BOUND = 1e-3  # for an exponent
_NEGLIGIBLE = 1e-6  # for an amplitude, relative to the least observation
_DEPENDENT = 1e-7  # the sine of the angle between a derivative and the span of the others


@dataclass(frozen=True, repr=False)
class Parameter:
    """A fitted value and its interval. `flag` says why the value is no finding; a number that does not exist is NaN."""

    value: float
    low: float = math.nan
    high: float = math.nan
    flag: str | None = None

    @property
    def identified(self) -> bool:
        return self.flag is None

    def __repr__(self) -> str:
        interval = [] if math.isnan(self.low) else [f"{self.low:.4g} to {self.high:.4g}"]
        return f"Parameter({', '.join([f'{self.value:.4g}', *interval, *filter(None, [self.flag])])})"


def _undetermined(objective: Objective, position: Floats) -> set[str]:
    """The parameters whose effect the others can mimic. No bootstrap sees this: every resample has the same ridge."""
    jacobian = objective.residuals(position[None])[1][0]
    lengths = np.linalg.norm(jacobian, axis=1)
    # The exponents of a vanished term do nothing.
    acts = lengths > 1e-9 * np.array([name in objective.exponents for name in objective.names])
    columns = np.linalg.qr(jacobian.T * acts / np.where(acts, lengths, 1)).R
    found = set()
    for place, name in enumerate(objective.names):
        others = np.delete(columns, place, axis=1)
        mimic = others @ np.linalg.lstsq(others, columns[:, place], rcond=1e-10)[0]
        if np.linalg.norm(columns[:, place] - mimic) < _DEPENDENT:
            found.add(name)
    return found


def _inside(objective: Objective, position: Floats) -> Floats:
    """The position moved off its bounds, where a ridge can hide: N^0 is flat in N whatever the sizes."""
    split = len(objective.amplitudes)
    inset = 0.05 * (objective.high - objective.low)[split:]
    exponents = np.clip(position[split:], objective.low[split:] + inset, objective.high[split:] - inset)
    return np.concatenate([np.maximum(position[:split], 1e-2 * math.exp(objective.log_observed.min())), exponents])


def _blind_to_ensembles(objective: Objective, points: Points) -> set[str]:
    """The ensemble law's β when no strategy has three sizes: a small offset of one run then moves it anywhere."""
    strategies = points.variables.get("strategy", np.zeros(points.run.size))
    sizes = max(np.unique(points.variables["E"][strategies == each]).size for each in np.unique(strategies))
    betas = {name for term in objective.law.terms if "E" in term.powers for name in term.powers["E"].uses}
    return betas if sizes < 3 and not objective.fixed else set()


def judge(
    objective: Objective, positions: Floats, values: Mapping[str, Floats], beyond: float, doubted: Mapping[str, str]
) -> dict[str, Parameter]:
    """`positions` and `values` hold the best fit and then the bootstrap's draws; `doubted` holds further flags."""
    undetermined = _undetermined(objective, positions[0]) | _undetermined(objective, _inside(objective, positions[0]))
    if objective.law.has_free_floor:
        undetermined |= _blind_to_ensembles(objective, objective.points)
    flags: dict[str, str] = {}
    for place, name in enumerate(objective.names):
        is_exponent = name in objective.exponents
        margin = _NEAR_BOUND if is_exponent else _NEGLIGIBLE * math.exp(objective.log_observed.min())
        low, high = objective.low[place] + margin, objective.high[place] - margin
        found = estimate(positions[:, place], beyond)
        if name in undetermined:
            flags[name] = UNDETERMINED
        elif name in doubted:
            flags[name] = doubted[name]
        elif not low < found.value < high:
            flags[name] = "on a bound"
        elif found.low <= low or found.high >= high:
            flags[name] = "interval reaches a bound"
        elif is_exponent and found.high - found.low > max(1, abs(found.value)):
            flags[name] = "interval too wide"
    for term in objective.law.terms:
        # A coefficient's units depend on its exponents, and a term that may be absent has none to speak of.
        if doubtful := sorted(term.uses & flags.keys()):
            flags.setdefault(term.coefficient, f"depends on {doubtful[0]}")
    for name in objective.exponents:
        owners = [term.coefficient for term in objective.law.terms if name in term.uses]
        if owners and all("bound" in flags.get(owner, "") for owner in owners):
            flags.setdefault(name, "its term may be absent")

    parameters = {name: Parameter(value, flag="fixed") for name, value in objective.fixed.items()}
    for name in objective.names:
        found = estimate(values[name][:1] if name in undetermined else values[name], beyond)
        parameters[name] = Parameter(found.value, found.low, found.high, flags.get(name))
    return parameters
