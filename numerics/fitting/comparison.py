"""Ranking laws by their error on runs that they were not fitted to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from numerics.errors import NotConverged
from numerics.fitting.estimation import HUBER, STARTS, repeats
from numerics.fitting.laws import Law, law_for
from numerics.fitting.logs.observations import curve_points
from numerics.fitting.logs.reading import Source
from numerics.fitting.search.objective import Objective
from numerics.fitting.search.selection import pose, select
from numerics.fitting.sheets import number_text
from numerics.results.display import Sheet, Tabular
from numerics.validation import Floats, count, switch

PAPERS_LAWS = ("global", "coupled", "ensemble")
CURVE_LAWS = (*PAPERS_LAWS, "chinchilla", "muennighoff")


@dataclass(frozen=True, repr=False)
class Score:
    """`error` is the mean of |log(law / loss)| over held-out points, with its standard error over settings.

    `r2` is taken on the held-out predictions. If the law does not apply, `skipped` says why and the numbers are NaN.
    """

    law: str
    error: float = math.nan
    stderr: float = math.nan
    r2: float = math.nan
    skipped: str | None = None

    def __repr__(self) -> str:
        result = (
            f"skipped: {self.skipped}" if self.skipped else f"{self.error:.3g} ± {self.stderr:.2g}, R² = {self.r2:.3f}"
        )
        return f"Score({self.law}, {result})"


class Ranking(Tabular, list[Score]):
    """A list of scores, best first, that shows as a table."""

    def _sheet(self) -> Sheet:
        rows = [
            [score.law, *map(number_text, (score.error, score.stderr, score.r2))] for score in self if not score.skipped
        ]
        notes = [f"{score.law} is skipped: {score.skipped}" for score in self if score.skipped]
        return Sheet("On held-out runs, best first", ("law", "mean |log error|", "standard error", "R²"), rows, notes)


def _held_out_residuals(
    objective: Objective, fold: NDArray[np.int64], starts: int, seed: int, overfitting: bool | None
) -> Floats:
    residuals = np.empty(fold.size)
    for held in np.unique(fold):
        kept = fold != held
        found, _ = select(objective, kept.astype(float), starts, np.random.default_rng(seed), overfitting)
        residuals[~kept] = found.residuals[~kept]
    return residuals


def compare_laws(
    runs: Source,
    laws: Sequence[str | Law] | None = None,
    *,
    fix: Mapping[str, float] | None = None,
    min_step: float = 0,
    folds: int = 5,
    huber: float = HUBER,
    starts: int = STARTS,
    seed: int = 0,
    overfitting: bool | None = None,
) -> Ranking:
    """Cross-validate each law on the same folds; the best comes first.

    Runs that share N, P, E and strategy are held out together, or one seed would give away the curve of another.
    `laws` are by default the paper's three, with Chinchilla's and Muennighoff's if the runs count tokens. `fix` and
    `overfitting` apply to each law that they can; whether the runs show overfitting is decided anew in each fold.
    """
    points = curve_points(runs, min_step)
    if laws is None:
        laws = CURVE_LAWS if points.tokens_per_step else PAPERS_LAWS
    if isinstance(laws, str | Law) or not laws or any(law not in CURVE_LAWS for law in laws if isinstance(law, str)):
        raise ValueError(f"laws must be a list drawn from {', '.join(CURVE_LAWS)} and asymptotics.tied_law()")
    overfitting = None if overfitting is None else switch("overfitting", overfitting)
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
            residuals = _held_out_residuals(objective, fold, starts, seed, overfitting)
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
    return Ranking(sorted(scores, key=lambda score: math.inf if score.skipped else score.error))
