"""The model size and the duration that make the most of a compute budget, C = 6 × params × members × tokens."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from numerics.fitting import doubts
from numerics.fitting.logs.columns import size
from numerics.fitting.prediction import REACH, UNKNOWN, one_setting
from numerics.fitting.refits import Refits, named
from numerics.fitting.sheets import estimates_sheet
from numerics.results.display import Sheet, Tabular
from numerics.results.estimates import Estimate
from numerics.validation import Floats, number

QUANTITIES = ("params", "tokens", "step", "epochs", "loss")
_SMALLEST_MODEL = 1e5  # below this, a column of sizes is more likely to hold widths
_FIRST_GRID, _GRID, _ROUNDS = 41, 13, 14


@dataclass(frozen=True, repr=False)
class Allocation(Tabular):
    """The best use of `flops`, which may leave some unspent. A quantity that the runs do not determine is NaN."""

    flops: float
    setting: Mapping[str, Any]
    params: Estimate = UNKNOWN
    tokens: Estimate = UNKNOWN
    step: Estimate = UNKNOWN
    epochs: Estimate = UNKNOWN
    loss: Estimate = UNKNOWN
    warnings: tuple[str, ...] = ()

    def _sheet(self) -> Sheet:
        found = {name: getattr(self, name) for name in QUANTITIES}
        if self.step == self.tokens:
            del found["step"]
        return estimates_sheet(f"Best use of {self.flops:.4g} FLOPs", self.setting, found, self.warnings)


def _lowest(losses: Callable[[Floats, Floats], Floats], low: Floats, high: Floats) -> Floats:
    """Where in a rectangle each refit has its least loss, from a grid that is halved round its best point."""
    centre, half = (low + high)[None] / 2, (high - low) / 2
    for side in (_FIRST_GRID, *[_GRID] * _ROUNDS):
        ticks = np.linspace(1, -1, side)  # so that a tie goes to the larger value
        offsets = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
        grid = np.clip(centre[:, None] + half * offsets, low, high)
        found = np.nan_to_num(losses(grid[..., 0], grid[..., 1]), nan=np.inf)
        centre = np.broadcast_to(grid, (*found.shape, 2))[np.arange(len(found)), found.argmin(axis=1)]
        half = half * 6 / (side - 1)
    return centre


def compute_optimal(refits: Refits, flops: float | str, setting: Mapping[str, Any]) -> Allocation:
    if "params" in setting or np.ndim(flops):
        raise ValueError("give one budget and no params, as the size is what is sought")
    budget, variables, points = number("flops", size(flops), above=0), one_setting(refits, setting), refits.points
    refits.per_step("flops", variables)  # refuses runs whose FLOPs are not known
    holds_data = "unique_tokens" in setting or not points.fresh
    complete = named(variables, without=("s", "N") if holds_data else ("s", "N", "P"))
    if doubts.is_blind_to(refits, "N") or doubts.is_blind_to(refits, "s"):
        reason = "these runs do not tell the effect of size from that of duration; that takes three or more of each"
        return Allocation(budget, complete, warnings=(reason,))

    def run(log_size: Floats, log_spent: Floats) -> dict[str, Any]:
        sized = {**variables, "N": np.exp(log_size)}
        return refits.at_step(sized, budget * np.exp(log_spent) / refits.per_step("flops", sized), holds_data)

    sizes = points.variables["N"]
    low, high = np.log([sizes.min() / REACH, 1 / REACH**2]), np.log([sizes.max() * REACH, 1])
    log_size, log_spent = _lowest(lambda *place: refits.every(run(*place)), low, high).T
    if not low[0] + 1 < log_size[0] < high[0] - 1:
        reason = f"the fitted law has no best size within a factor {REACH:g} of the runs' sizes"
        return Allocation(budget, complete, warnings=(reason,))

    best = run(log_size, log_spent)
    warnings = list(doubts.on_setting(refits, run(log_size[0], log_spent[0])))
    if holds_data and points.varies("P") and "unique_tokens" not in setting:
        warnings.append(f"unique_tokens is not given, so it is held at {variables['P']:.4g}")
    if log_spent[0] < np.log(0.99):
        warnings.append(f"the best run spends {np.exp(log_spent[0]):.2g} of the budget, as more would raise the loss")
    if sizes.max() < _SMALLEST_MODEL:
        warnings.append("params is taken as a count of parameters; if it is a width, the FLOPs are wrong")
    exponents = [name for term in refits.law.terms if term.powers.keys() & "sN" for name in sorted(term.uses)]
    weak = [name for name in dict.fromkeys(exponents) if refits.parameters[name].flag not in (None, "fixed")]
    warnings += [f"the best size rests on {name}, which is not identified" for name in weak]
    warnings += [
        f"the law ignores how {name} changes the curves, but the residuals show it" for name in refits.ignored_by_stop
    ]
    return Allocation(
        budget,
        complete,
        params=refits.estimate(best["N"]),
        tokens=refits.estimate(best["s"] * refits.per_step("tokens", best)),
        step=refits.estimate(best["s"]),
        epochs=refits.estimate(points.epochs(best)),
        loss=refits.estimate(refits.every(run(log_size[:, None], log_spent[:, None]))[:, 0]),
        warnings=tuple(warnings),
    )
