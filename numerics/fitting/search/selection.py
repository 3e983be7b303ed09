"""Choosing between a law with its overfitting term and the law without it.

The term grows without bound, so if it only mops up noise or a wrong form, it ruins every prediction for a longer run.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from numerics.fitting.laws.folding import fold
from numerics.fitting.laws.forms import Law
from numerics.fitting.points import ONE_PASS, Points
from numerics.fitting.search.evidence import RESOLUTION, Gain, gain_over
from numerics.fitting.search.objective import EffectiveObjective, Objective
from numerics.fitting.search.optimiser import Minima, descend, search, settle
from numerics.validation import Floats, number

_DECISIVE = 20  # the ratio of costs that speaks for the term where nothing else does


def pose(law: Law, points: Points, fix: Mapping[str, float], huber: float) -> tuple[Objective, list[str]]:
    """The problem that is left once parameters are held and constant terms folded, with notes on the folding."""
    for name, value in fix.items():
        if name not in law.parameters:
            raise ValueError(f"the {law.name} law has no parameter {name!r}; it has {', '.join(law.parameters)}")
        if name not in law.bounds:
            least, most = 0.0, 1e200
        elif any(name in term.uses for term in law.terms):
            least, most = None, 20
        else:
            least, most = 1e-6, 1e200
        if abs(number(name, value, least=least)) > most:
            raise ValueError(f"{name} = {value:g} is too large to evaluate; hold it at a smaller value")
    folded, notes = fold(law, points, fix)
    held = {name: float(value) for name, value in fix.items() if name in folded.parameters}
    notes += [f"{name} is folded away, so holding it has no effect" for name in fix if name not in held]
    kind = EffectiveObjective if law.effective else Objective
    objective = kind(folded, points, held, number("huber", huber, least=1e-6))
    if not objective.names:
        raise ValueError("every parameter is held, so there is nothing to fit; free one")
    return objective, notes


def few(starts: int) -> int:
    """The starts of a fit that is made only to be compared with."""
    return min(starts, max(starts // 8, 4))


def _without_overfitting(objective: Objective) -> Objective | None:
    """The simpler problem, unless there is no such term to drop or the user has held its coefficient."""
    law = objective.law
    simpler = law.with_terms(term for term in law.terms if not term.overfitting or term.coefficient in objective.fixed)
    held = {name: value for name, value in objective.fixed.items() if name in simpler.parameters}
    if len(simpler.terms) == len(law.terms) or len(held) == len(simpler.parameters):
        return None
    return Objective(simpler, objective.points, held, objective.huber)


def _turns_up(found: Minima) -> bool:
    """Whether at some setting the last losses lie clearly above those at the fitted minimum."""
    points, used = found.objective.points, found.weights > 0
    if "s" not in points.variables:
        return False
    observed, steps, setting = np.log(points.observed), points.variables["s"], points.settings()
    scatter = 1.5 * np.median(np.abs(found.residuals[used])) + RESOLUTION
    for each in np.flatnonzero(np.bincount(setting[used]) > 1):
        rows = np.flatnonzero(used & (setting == each))
        best = rows[np.argmin(observed[rows] + found.residuals[rows])]
        last, lowest = rows[steps[rows] == steps[rows].max()], rows[steps[rows] == steps[best]]
        if observed[last].mean() - observed[lowest].mean() > 4 * scatter:
            return True
    return False


def can_overfit(points: Points) -> bool:
    """Whether the runs repeat their data, as far as the logs tell, or have ensembles that show the term's 1/E."""
    epochs = np.max(points.epochs(points.variables))
    return points.varies("E") or bool("P" in points.variables if np.isnan(epochs) else epochs > ONE_PASS)


def _gain_without_its_best_point(simple: Minima, rich: Minima) -> Gain:
    """One spike at the end of one run is no evidence."""
    weights = rich.weights.copy()
    weights[np.argmax(weights * (np.abs(simple.residuals) - np.abs(rich.residuals)))] = 0

    def refitted(found: Minima) -> Minima:
        positions, costs, _ = descend(found.objective, found.positions[:1], weights[None])
        return replace(found, weights=weights, positions=positions, costs=costs)

    return gain_over(refitted(simple), refitted(rich))


def _weigh(simple: Minima, rich: Minima) -> tuple[bool, str]:
    """Whether the term earns its place, and why."""
    has_a_point_to_spare = np.count_nonzero(rich.weights) > len(rich.objective.names) + 2
    found = _gain_without_its_best_point(simple, rich) if has_a_point_to_spare else gain_over(simple, rich)
    is_seen = _turns_up(rich)
    if found.chance > (0.05 if is_seen else 0.01):
        return False, "it improves the fit by no more than chance"
    if is_seen or can_overfit(rich.objective.points) or (found.ratio > _DECISIVE and found.chance < 1e-4):
        return True, f"without it the misfit is {found.ratio:.3g} times as large"
    return False, "no run's loss turns up, and none is known to repeat its data"


def select(
    objective: Objective, weights: Floats, starts: int, rng: np.random.Generator, overfitting: bool | None = None
) -> tuple[Minima, list[str]]:
    """The minima of the law that the weighted points support, and a note on the choice if there was one."""
    simpler = None if overfitting else _without_overfitting(objective)
    size, needed = np.count_nonzero(weights), len(objective.names)
    if simpler and overfitting is False:
        needed, why = len(simpler.names), "as asked"
    elif simpler and size <= needed:
        needed, why = len(simpler.names) + 1, "as the points are too few to show it"
    elif size > needed:
        rich = search(objective, weights, starts, rng)
        if simpler is None:
            return settle(rich), []
        earned, reason = _weigh(search(simpler, weights, few(starts), rng.spawn(1)[0]), rich)
        if earned:
            return settle(rich), [f"the overfitting term is kept: {reason}"]
        why = f"as {reason}; `overfitting` keeps it all the same"
    if simpler is None or size <= needed:
        raise ValueError(
            f"{size} points are too few for the {len(objective.names)} free parameters of the "
            f"{objective.law.name} law; add runs, or hold parameters with `fix`"
        )
    return settle(search(simpler, weights, starts, rng)), [f"the overfitting term is left out, {why}"]
