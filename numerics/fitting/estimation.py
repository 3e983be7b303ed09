"""Fitting one law: the entry point."""

import math
from collections.abc import Mapping

import numpy as np

from numerics.fitting.diagnosis import diagnose, on_method
from numerics.fitting.laws import Law, law_for
from numerics.fitting.logs.observations import curve_points, pair_points
from numerics.fitting.logs.reading import Source
from numerics.fitting.points import COLUMN_OF
from numerics.fitting.refits import Refits
from numerics.fitting.result import Fit
from numerics.fitting.search import bootstrap
from numerics.fitting.search.identification import NOT_SHOWN, Parameter, judge
from numerics.fitting.search.optimiser import Minima
from numerics.fitting.search.selection import pose, select
from numerics.fitting.search.swaps import Swap, swaps
from numerics.validation import Floats, count, number, switch

HUBER, STARTS = 0.01, 64
FEWEST_DRAWS, MOST_REPEATS = 20, 10_000


def repeats(name: str, value: int, least: int) -> int:
    if count(name, value, least=least) > MOST_REPEATS:
        raise ValueError(f"{name} must be at most {MOST_REPEATS}, got {value}")
    return int(value)


def _rivals(found: Minima, swapped: list[Swap]) -> Floats:
    """Where resamples start: at each swap as often as at all the minima that are nearly as good as the best."""
    near = found.positions[found.costs <= 2 * found.costs[0] + 1e-20]
    return np.vstack([near, *(np.tile(swap.position, (len(near), 1)) for swap in swapped)])


def _absent(name: str, posed: Law) -> Parameter:
    """A parameter that is not in the fitted law: it was folded away first, or its term was then left out."""
    if name not in posed.parameters:
        return Parameter(math.nan, flag="folded")
    return Parameter(math.nan if name in posed.bounds else 0.0, flag=NOT_SHOWN)


def fit(
    runs: Source,
    law: str | Law = "global",
    *,
    x: str | None = None,
    y: str | None = None,
    fix: Mapping[str, float] | None = None,
    min_step: float = 0,
    draws: int = 200,
    level: float = 0.9,
    huber: float = HUBER,
    starts: int = STARTS,
    seed: int = 0,
    overfitting: bool | None = None,
    separate_floors: bool = False,
) -> Fit:
    """Fit a scaling law to runs, by minimising Σ Huber(log law − log loss) from `starts` random starts.

    `runs` is a table (a DataFrame, a mapping of columns, or files) such as `read_runs` takes or returns. `law` is
    "global", "coupled", "ensemble", "chinchilla", "muennighoff", `asymptotics.tied_law()`, or "power" for the column
    `y` against the column `x`. `fix` holds parameters at given values, and points before `min_step` are dropped.
    The overfitting term is kept only if the runs show it, unless `overfitting` is True or False. `separate_floors`
    gives each strategy of the ensemble law a floor of its own. The intervals come from `draws` resamples of whole
    runs. They hold the scatter between runs, but not the error of a law that has the wrong form.

    >>> found = fit({"P": [1, 4, 9, 16, 25], "stop": [3, 6, 9, 12, 15]}, "power", x="P", y="stop")
    >>> round(found.parameters["exponent"].value, 6)
    0.5
    """
    draws, starts = repeats("draws", draws, 0), repeats("starts", starts, 1)
    if 0 < draws < FEWEST_DRAWS:
        raise ValueError(f"draws must be at least {FEWEST_DRAWS}, or 0 for no intervals, got {draws}")
    if not 0 < number("level", level) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.9, got {level:g}")
    if law != "power" and (x is not None or y is not None):
        raise ValueError("`x` and `y` name the columns of the power law; choose that law or leave them out")
    if switch("separate_floors", separate_floors) and law != "ensemble":
        raise ValueError("`separate_floors` belongs to the ensemble law; choose that law or leave it out")
    points = pair_points(runs, x, y, min_step) if law == "power" else curve_points(runs, min_step)
    full = law_for(law, points, separate_floors=separate_floors)
    has_the_term = any(term.overfitting for term in full.terms)
    overfitting = None if overfitting is None else switch("overfitting", overfitting)
    if overfitting and not has_the_term:
        raise ValueError(f"the {full.name} law has no overfitting term to keep; leave out `overfitting`")
    posed, on_folding = pose(full, points, fix or {}, huber)
    rng = np.random.default_rng(count("seed", seed, least=0))

    found, on_choice = select(posed, np.ones_like(points.observed), starts, rng, overfitting)
    objective, swapped = found.objective, list(swaps(found))
    unit = bootstrap.units(points)
    resampled = bootstrap.resample(objective, _rivals(found, swapped), unit, draws, rng)
    positions = np.vstack([found.positions[:1], resampled])
    values = objective.values(positions)
    beyond = bootstrap.tail(objective.law, level, int(unit.max()) + 1)

    diagnosis = diagnose(found, posed, swapped, starts, rng)
    judged = judge(objective, positions, values, beyond, diagnosis.flags)
    parameters = {name: judged.get(name) or _absent(name, posed.law) for name in full.parameters}
    return Fit(
        law=full.name,
        points=points.observed.size,
        runs=points.runs,
        r2=diagnosis.r2,
        level=level,
        unit=points.labels[0],
        parameters=parameters,
        notes=(*points.notes, *on_folding, *on_choice, *diagnosis.notes),
        warnings=(*on_method(found, draws, level, beyond), *points.warnings, *diagnosis.warnings),
        overfitting=any(term.overfitting for term in objective.law.terms) if has_the_term else None,
        varied=tuple(COLUMN_OF[symbol] for symbol in points.variables if points.varies(symbol)),
        _refits=Refits(objective.law, points, values, beyond, parameters, diagnosis.ignored_by_stop),
    )
