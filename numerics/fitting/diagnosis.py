"""What to doubt about a fit as a whole: its search, its intervals, and the form of its law."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from numerics.fitting.laws.forms import FLOOR, free
from numerics.fitting.points import COLUMN_OF
from numerics.fitting.search import bootstrap
from numerics.fitting.search.evidence import gain_over, levels, residuals_follow
from numerics.fitting.search.identification import SWAPPABLE, WRONG_FORM
from numerics.fitting.search.objective import Objective
from numerics.fitting.search.optimiser import Minima, search
from numerics.fitting.search.selection import can_overfit, few, pose
from numerics.fitting.search.swaps import Swap

POOR_R2 = 0.8
_SLIGHT_FLOOR = 0.02  # of the least loss


@dataclass(frozen=True)
class Diagnosis:
    r2: float
    flags: Mapping[str, str]  # of the parameters that the findings put in doubt
    notes: list[str]
    warnings: list[str]
    ignored_by_stop: tuple[str, ...]


def diagnose(found: Minima, posed: Objective, swapped: list[Swap], starts: int, rng: np.random.Generator) -> Diagnosis:
    """`posed` is the problem before any overfitting term was left out."""
    objective, law, observed = found.objective, found.objective.law, found.objective.points.observed
    flags = {name: SWAPPABLE for swap in swapped for name in swap.names}
    warnings = [_on_swap(swap) for swap in swapped]
    if _has_wrong_form(found, starts, rng):
        flags |= dict.fromkeys(objective.exponents, WRONG_FORM)
        warnings.append(law.if_wrong)
    if law.if_floor and objective.values(found.positions[:1])[FLOOR.coefficient][0] > _SLIGHT_FLOOR * observed.min():
        warnings.append(law.if_floor)
    telling, ignored = _telling_columns(found), _ignored_by_stop(found, posed, starts, rng)
    warnings += [f"the residuals depend on {name}, which the law ignores; pick one with `where`" for name in telling]
    if "params" in ignored and objective is not posed:
        warnings.append("the runs overfit by an amount that depends on model size, which only the coupled law allows")
    missed = np.mean((observed * np.expm1(found.residuals)) ** 2)
    r2 = float(1 - missed / observed.var()) if np.ptp(observed) else math.nan
    if r2 < POOR_R2:
        warnings.append(f"the law fits poorly (R² = {r2:.2f}), and intervals assume its form; look at the residuals")
    unseen = [COLUMN_OF[symbol] for symbol in _unseen_variables(found)]
    notes = [f"runs that differ in {name!r} are pooled, as the law has no term for it" for name in unseen]
    return Diagnosis(r2, flags, notes, warnings, (*ignored, *telling))


def on_method(found: Minima, draws: int, level: float, beyond: float) -> Iterator[str]:
    if (found.costs <= found.costs[0] * (1 + 1e-3) + 1e-12).sum() < 2:
        yield "only one start reached this minimum, so a better one may exist; raise `starts`"
    if draws == 0:
        yield "with no bootstrap draws, a parameter that is only weakly determined is not flagged"
    elif found.objective.points.runs < bootstrap.FEWEST_RUNS:
        yield (
            f"with fewer than {bootstrap.FEWEST_RUNS} runs the bootstrap resamples stretches of each curve, "
            "so the intervals leave out the scatter between runs"
        )
    if draws and beyond * draws < 0.5:
        yield (
            f"{draws} draws cannot reach the level {level:g} with these runs, so the intervals are too narrow; "
            "lower `level`, raise `draws` or add runs"
        )


def _on_swap(swap: Swap) -> str:
    first, second = (term.coefficient for term in swap.terms)
    x, y = (COLUMN_OF[symbol] for symbol in swap.symbols)
    return (
        f"{x} and {y} move together in these runs, so the terms of {first} and {second} can be swapped; "
        "add runs that change one without the other"
    )


def _has_wrong_form(found: Minima, starts: int, rng: np.random.Generator) -> bool:
    """Whether the law's looser form fits far better."""
    objective = found.objective
    if (looser := objective.law.looser) is None:
        return False
    held = {name: value for name, value in objective.fixed.items() if name in looser.bounds}
    rival, _ = pose(looser, objective.points, held, objective.huber)
    gain = gain_over(found, search(rival, found.weights, few(starts), rng))
    return gain.ratio > 2 and gain.chance < 1e-3


def _unseen_variables(found: Minima) -> list[str]:
    """The variables that change in the runs but are in no term."""
    law, points = found.objective.law, found.objective.points
    seen = {symbol for term in law.terms for symbol in term.powers}
    seen |= {"strategy"} if any(term.strategy for term in law.terms) else set()
    seen |= {"P"} if law.effective or points.fresh else set()
    return [symbol for symbol in points.variables if symbol not in seen and points.varies(symbol)]


def _telling_columns(found: Minima) -> list[str]:
    """The columns that the law ignores, but on which its residuals depend."""
    points = found.objective.points
    ranks = {COLUMN_OF[v]: np.unique(points.variables[v], return_inverse=True)[1] for v in _unseen_variables(found)}
    along = np.log(points.variables[points.axis])
    patterns = {name: levels(column) for name, column in {**ranks, **points.pooled}.items()}
    return [
        name
        for name, rows in patterns.items()
        if residuals_follow(found, rows) or residuals_follow(found, np.vstack([rows, rows * along]))
    ]


def _ignored_by_stop(found: Minima, posed: Objective, starts: int, rng: np.random.Generator) -> list[str]:
    """The sizes that cannot move the law's best stop, though it fits better if they can.

    An overfitting term that was left out is tried again, since only the large models may show it.
    """
    law, points = posed.law, posed.points
    in_steps = [term for term in law.terms if "s" in term.powers]
    is_left_out = found.objective is not posed
    if law.has_free_floor or len(in_steps) < 2 or not points.varies("s") or (is_left_out and not can_overfit(points)):
        return []

    def fits_better_with(symbol: str) -> bool:
        *_, rising = in_steps
        coupled = replace(rising, powers={**rising.powers, symbol: free("coupling", "")})
        terms = tuple(coupled if term is rising else term for term in law.terms)
        looser = replace(law, terms=terms, bounds={**law.bounds, "coupling": (-3.0, 3.0)})
        rival = search(Objective(looser, points, posed.fixed, posed.huber), found.weights, few(starts), rng)
        return gain_over(found, rival).chance < 0.01

    ignored = [symbol for symbol in "NPE" if not any(symbol in term.powers for term in in_steps)]
    return [COLUMN_OF[symbol] for symbol in ignored if points.varies(symbol) and fits_better_with(symbol)]
