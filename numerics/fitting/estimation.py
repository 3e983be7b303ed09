"""Fitting one law: the entry point."""

import math
from collections.abc import Mapping

import numpy as np

from numerics.fitting.laws.folding import fold
from numerics.fitting.laws.forms import Law, law_for
from numerics.fitting.logs.reading import Source, curve_points, pair_points
from numerics.fitting.points import Points
from numerics.fitting.prediction import Refits
from numerics.fitting.result import Fit
from numerics.fitting.search import bootstrap
from numerics.fitting.search.identification import Parameter, judge
from numerics.fitting.search.objective import Objective
from numerics.fitting.search.optimiser import search
from numerics.validation import count, number

HUBER, STARTS = 0.01, 64
POOR_R2 = 0.8
FEWEST_DRAWS, MOST_REPEATS = 20, 10_000


def repeats(name: str, value: int, least: int) -> int:
    if count(name, value, least=least) > MOST_REPEATS:
        raise ValueError(f"{name} must be at most {MOST_REPEATS}, got {value}")
    return int(value)


def pose(law: Law, points: Points, fix: Mapping[str, float], huber: float) -> tuple[Objective, list[str]]:
    """The problem that is left once parameters are held and constant terms folded, with notes on the folding."""
    for name, value in fix.items():
        if name not in law.parameters:
            raise ValueError(f"the {law.name} law has no parameter {name!r}; it has {', '.join(law.parameters)}")
        if abs(number(name, value, least=None if name in law.bounds else 0)) > (20 if name in law.bounds else 1e200):
            raise ValueError(f"{name} = {value:g} is too large to evaluate; hold it at a smaller value")
    folded, notes = fold(law, points, fix)
    held = {name: float(value) for name, value in fix.items() if name in folded.parameters}
    notes += [f"{name} is folded away, so holding it has no effect" for name in fix if name not in held]
    objective = Objective(folded, points, held, number("huber", huber, least=1e-6))
    if not objective.names:
        raise ValueError("every parameter is held, so there is nothing to fit; free one")
    if points.observed.size <= len(objective.names):
        raise ValueError(
            f"{points.observed.size} points are too few for the {len(objective.names)} free parameters of the "
            f"{law.name} law; add runs, or hold parameters with --fix"
        )
    return objective, notes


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
) -> Fit:
    """Fit a scaling law to runs, by minimising Σ Huber(log law − log loss) from `starts` random starts.

    `runs` is a table (a DataFrame, a mapping of columns, or files) such as `read_runs` takes or returns. `law` is
    "global", "coupled", "ensemble", `asymptotics.tied_law()`, or "power" for the column `y` against the column `x`.
    `fix` holds parameters at given values, and points before `min_step` are dropped. The intervals come from `draws`
    resamples of whole runs. They hold the scatter between runs, but not the error of a law that has the wrong form.

    >>> found = fit({"P": [1, 4, 9, 16, 25], "stop": [3, 6, 9, 12, 15]}, "power", x="P", y="stop")
    >>> round(found.parameters["exponent"].value, 6)
    0.5
    """
    draws = repeats("draws", draws, 0)
    if 0 < draws < FEWEST_DRAWS:
        raise ValueError(f"draws must be at least {FEWEST_DRAWS}, or 0 for no intervals, got {draws}")
    if not 0 < number("level", level) < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.9, got {level:g}")
    if law != "power" and (x is not None or y is not None):
        raise ValueError("x and y name the columns of the power law; choose that law or leave them out")
    points = pair_points(runs, x, y, min_step) if law == "power" else curve_points(runs, min_step)
    full = law_for(law, points)
    objective, notes = pose(full, points, fix or {}, huber)
    rng = np.random.default_rng(count("seed", seed, least=0))

    minima, costs = search(objective, np.ones_like(points.observed), repeats("starts", starts, 1), rng)
    unit = bootstrap.units(points)
    rivals = minima[costs <= 2 * costs[0] + 1e-20]
    positions = np.vstack([minima[:1], bootstrap.resample(objective, rivals, unit, draws, rng)])
    values = objective.values(positions)
    beyond = bootstrap.tail(objective.law, level, int(unit.max()) + 1)
    judged = judge(objective, points, positions, values, beyond)

    warnings = []
    if (costs <= costs[0] * (1 + 1e-3) + 1e-12).sum() < 2:
        warnings.append("only one start reached this minimum, so a better one may exist; raise --starts")
    if draws == 0:
        warnings.append("with no bootstrap draws, a parameter that is only weakly determined is not flagged")
    elif points.runs < bootstrap.FEWEST_RUNS:
        warnings.append(
            f"with fewer than {bootstrap.FEWEST_RUNS} runs the bootstrap resamples stretches of each curve, "
            "so the intervals leave out the scatter between runs"
        )
    if draws and beyond * draws < 0.5:
        warnings.append(
            f"{draws} draws cannot reach the level {level:g} with these runs, so the intervals are too narrow; "
            "lower --level, raise --draws or add runs"
        )
    fitted = objective.law.evaluate({name: column[0] for name, column in values.items()}, points.variables)
    missed = np.mean((fitted - points.observed) ** 2)
    r2 = float(1 - missed / points.observed.var()) if np.ptp(points.observed) else math.nan
    if r2 < POOR_R2:
        warnings.append(f"the law fits poorly (R² = {r2:.2f}), and intervals assume its form; look at the residuals")
    return Fit(
        law=full.name,
        points=points.observed.size,
        runs=points.runs,
        r2=r2,
        level=level,
        unit=points.labels[0],
        parameters={name: judged.get(name, Parameter(math.nan, flag="folded")) for name in full.parameters},
        notes=(*points.notes, *notes),
        warnings=tuple(warnings),
        _refits=Refits(objective.law, points, values, beyond),
    )
