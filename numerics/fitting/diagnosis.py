"""What to doubt about a fit as a whole: its search, its intervals, and the form of its law."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from numerics.fitting.laws.forms import FLOOR, free
from numerics.fitting.points import COLUMN_OF
from numerics.fitting.search import bootstrap
from numerics.fitting.search.evidence import gain_over, levels, residuals_follow
from numerics.fitting.search.objective import Objective
from numerics.fitting.search.optimiser import Minima, search
from numerics.fitting.search.selection import can_overfit, few, pose
from numerics.fitting.search.swaps import Swap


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


def on_swap(swap: Swap) -> str:
    first, second = (term.coefficient for term in swap.terms)
    x, y = (COLUMN_OF[symbol] for symbol in swap.symbols)
    return (
        f"{x} and {y} move together in these runs, so the terms of {first} and {second} can be swapped; "
        "add runs that change one without the other"
    )


def on_floor(objective: Objective, values: Mapping[str, float]) -> list[str]:
    """The law's own warning, if it holds only without a floor and the fit has one."""
    has_floor = values.get(FLOOR.coefficient, 0) > 0.02 * objective.points.observed.min()
    return [objective.law.if_floor] if objective.law.if_floor and has_floor else []


def has_wrong_form(found: Minima, starts: int, rng: np.random.Generator) -> bool:
    """Whether the law's looser form fits far better."""
    objective = found.objective
    if (looser := objective.law.looser) is None:
        return False
    held = {name: value for name, value in objective.fixed.items() if name in looser.bounds}
    rival, _ = pose(looser, objective.points, held, objective.huber)
    gain = gain_over(found, search(rival, found.weights, few(starts), rng))
    return gain.ratio > 2 and gain.chance < 1e-3


def unseen_variables(found: Minima) -> list[str]:
    """The variables that change in the runs but are in no term."""
    law, points = found.objective.law, found.objective.points
    seen = {symbol for term in law.terms for symbol in term.powers}
    seen |= {"strategy"} if any(term.strategy for term in law.terms) else set()
    seen |= {"P"} if law.effective or points.fresh else set()
    return [symbol for symbol in points.variables if symbol not in seen and points.varies(symbol)]


def telling_columns(found: Minima) -> list[str]:
    """The columns that the law ignores, but on which its residuals depend."""
    points = found.objective.points
    ranks = {COLUMN_OF[v]: np.unique(points.variables[v], return_inverse=True)[1] for v in unseen_variables(found)}
    along = np.log(points.variables[points.axis])
    patterns = {name: levels(column) for name, column in {**ranks, **points.pooled}.items()}
    return [
        name
        for name, rows in patterns.items()
        if residuals_follow(found, rows) or residuals_follow(found, np.vstack([rows, rows * along]))
    ]


def ignored_by_stop(found: Minima, posed: Objective, starts: int, rng: np.random.Generator) -> list[str]:
    """The sizes that cannot move the law's best stop, though it fits better if they can.

    `posed` still has any overfitting term that was left out, since only the large models may show it.
    """
    law, points = posed.law, posed.points
    in_steps = [term for term in law.terms if "s" in term.powers]
    is_left_out = len(found.objective.law.terms) < len(law.terms)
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
