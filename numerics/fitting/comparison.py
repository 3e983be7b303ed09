"""Ranking laws by their error on runs that they were not fitted to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from numerics.errors import NotConverged
from numerics.fitting.estimation import HUBER, STARTS, pose, repeats
from numerics.fitting.laws.forms import Law, law_for
from numerics.fitting.logs.reading import Source, curve_points
from numerics.fitting.search.objective import Objective
from numerics.fitting.search.optimiser import search
from numerics.validation import Floats, count

CURVE_LAWS = ("global", "coupled", "ensemble")


@dataclass(frozen=True)
class Score:
    """`error` is the mean of |log(law / loss)| over held-out points, with its standard error over settings.

    `r2` is taken on the held-out predictions. If the law does not apply, `skipped` says why and the numbers are NaN.
    """

    law: str
    error: float = math.nan
    stderr: float = math.nan
    r2: float = math.nan
    skipped: str | None = None


def _held_out_residuals(objective: Objective, fold: NDArray[np.int64], starts: int, seed: int) -> Floats:
    residuals = np.empty(fold.size)
    for held in np.unique(fold):
        kept = fold != held
        if kept.sum() <= len(objective.names):
            raise ValueError(f"too few points are left for its {len(objective.names)} parameters")
        minima, _ = search(objective, kept.astype(float), starts, np.random.default_rng(seed))
        residuals[~kept] = objective.residuals(minima[:1])[0][0, ~kept]
    return residuals


def compare_laws(
    runs: Source,
    laws: Sequence[str | Law] = CURVE_LAWS,
    *,
    fix: Mapping[str, float] | None = None,
    min_step: float = 0,
    folds: int = 5,
    huber: float = HUBER,
    starts: int = STARTS,
    seed: int = 0,
) -> list[Score]:
    """Cross-validate each law on the same folds; the best comes first.

    Runs that share N, P, E and strategy are held out together, or one seed would give away the curve of another.
    `fix` applies to each law that has the parameter.
    """
    if isinstance(laws, str | Law) or not laws or any(law not in CURVE_LAWS for law in laws if isinstance(law, str)):
        raise ValueError(f"laws must be a list drawn from {', '.join(CURVE_LAWS)} and asymptotics.tied_law()")
    points = curve_points(runs, min_step)
    setting = points.settings()
    sizes = np.bincount(setting)
    if sizes.size < 3:
        raise ValueError("comparing laws needs runs at three or more settings of params, unique_tokens and members")
    starts, seed, fix = repeats("starts", starts, 1), count("seed", seed, least=0), fix or {}
    fold = (np.random.default_rng(seed).permutation(sizes.size) % repeats("folds", folds, 2))[setting]
    scores, unused = [], set(fix)
    for given in laws:
        name = given if isinstance(given, str) else given.name
        try:
            law = law_for(given, points)
            unused -= set(law.parameters)
            objective, _ = pose(law, points, {key: fix[key] for key in fix if key in law.parameters}, huber)
            residuals = _held_out_residuals(objective, fold, starts, seed)
        except (ValueError, NotConverged) as reason:
            scores.append(Score(name, skipped=str(reason)))
            continue
        error = np.abs(residuals).mean()
        excess = np.bincount(setting, np.abs(residuals) - error)
        stderr = math.sqrt(sizes.size / (sizes.size - 1) * (excess**2).sum()) / sizes.sum()
        missed = np.mean((points.observed * np.expm1(residuals)) ** 2)
        r2 = 1 - missed / points.observed.var() if np.ptp(points.observed) else math.nan
        scores.append(Score(name, float(error), float(stderr), float(r2)))
    if all(score.skipped for score in scores):
        raise ValueError(f"no law can be compared; {scores[0].law}: {scores[0].skipped}")
    if unused:
        raise ValueError(f"none of the laws has a parameter {min(unused)!r}; check its spelling")
    return sorted(scores, key=lambda score: math.inf if score.skipped else score.error)
