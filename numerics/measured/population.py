"""A population that would give the ridge path of a sample: non-negative least squares on the equations in `ridge`.

Many populations do, and they agree on every loss at up to n examples. They need not agree on any single mode.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from numerics.measured.gram import DataSet
from numerics.measured.ridge import RidgePath, ridge_path
from numerics.validation import Floats

FEWEST_EXAMPLES = 8
LEVELS_PER_E_FOLD, MOST_LEVELS = 20, 500
FAINT = 0.02  # modes with λK below this act only through their total trace
PULL = 1e-3  # towards the sample's own eigenvalues, where the equations leave a choice
DOUBTFUL = 0.2  # a relative error in the best loss that is worth a warning


@dataclass(frozen=True, eq=False)
class Population:
    eigenvalues: Floats
    power: Floats
    noise: float  # σ²
    doubts: tuple[str, ...] = ()


def recover_population(data: DataSet) -> Population:
    if data.examples < FEWEST_EXAMPLES:
        raise ValueError(f"population=False needs at least {FEWEST_EXAMPLES} examples, got {data.examples}")
    path = ridge_path(data)
    levels, counts = _eigenvalues(path)
    power, noise = _powers(path, levels)
    found = Population(np.repeat(levels, counts), np.repeat(power / counts, counts), noise)
    return replace(found, noise=noise + path.offset, doubts=_doubts(path, found, data.examples))


def _eigenvalues(path: RidgePath) -> tuple[Floats, np.ndarray]:
    """Descending levels of λ, and a whole number of modes at each, which give the path's d."""
    x = path.eigenvalues
    all_seen = x.size < path.independent  # there are fewer modes than examples
    lowest = x[-1] if all_seen else FAINT / path.gain[-1]
    grid = np.geomspace(x[0], lowest, min(math.ceil(LEVELS_PER_E_FOLD * math.log(x[0] / lowest)) + 1, MOST_LEVELS))
    nearest = np.interp(-np.log(x), -np.log(grid), np.arange(grid.size)).round().astype(int)
    sampled = np.bincount(nearest, minlength=grid.size)

    equations, wanted = _count_equations(path, grid)
    pull = PULL * np.linalg.norm(equations, axis=0)
    equations, wanted = np.vstack([equations, np.diag(pull)]), np.append(wanted, pull * sampled)
    if all_seen:
        equations, wanted = np.vstack([equations, np.ones(grid.size)]), np.append(wanted, x.size)
    so_far = np.cumsum(_non_negative(equations, wanted))
    counts = np.diff(so_far.round().astype(int), prepend=0)
    return _adjusted(path, grid[counts > 0], counts[counts > 0])


def _count_equations(path: RidgePath, levels: Floats) -> tuple[Floats, Floats]:
    """The matrix that takes the counts at `levels` to d, and d, in units that make a residual the error in ln K."""
    unit = np.minimum(path.learnt, path.independent / path.amplification)
    load = np.outer(path.gain, levels)
    return load / (1 + load) / unit[:, None], path.learnt / unit


def _adjusted(path: RidgePath, levels: Floats, counts: np.ndarray) -> tuple[Floats, np.ndarray]:
    """Move the levels to make up for the rounding of the counts."""
    from scipy.optimize import least_squares

    # The equations fix the largest eigenvalue only loosely, but stability hangs on it. Give it a level of its own,
    # which may not fall below what the sample's largest shows.
    levels, counts = np.append(max(levels[0], _largest(path)), levels), np.append(1, counts)
    counts[1] -= 1
    levels, counts = levels[counts > 0], counts[counts > 0]
    least = np.full(levels.size, -1.0)
    least[0] = math.log(_largest(path) / levels[0]) - 1e-3

    def residuals(shifts: Floats) -> Floats:
        equations, wanted = _count_equations(path, levels * np.exp(shifts))
        return np.append(equations @ counts - wanted, PULL * shifts)

    def slopes(shifts: Floats) -> Floats:
        moved = levels * np.exp(shifts)
        equations, _ = _count_equations(path, moved)
        return np.vstack([equations * counts / (1 + np.outer(path.gain, moved)), PULL * np.eye(levels.size)])

    moved = levels * np.exp(least_squares(residuals, np.zeros(levels.size), slopes, bounds=(least, 1), max_nfev=8).x)
    order = np.argsort(-moved)
    return moved[order], counts[order]


def _largest(path: RidgePath) -> float:
    """The λ that puts a pole of 1/(1 + λK) at the sample's largest eigenvalue. A near tie makes it too small."""
    x = path.eigenvalues
    gaps = np.maximum(x[0] - x[1:], 1e-6 * x[0])
    return float(path.independent / (np.sum(1 / gaps) + (path.independent - gaps.size) / x[0]))


def _powers(path: RidgePath, levels: Floats) -> tuple[Floats, float]:
    """The target's power at each level, and σ², which give the path's losses."""
    # The theory's unlearnt power can only fall with the ridge. Where a few rare features make the measured one rise
    # again, following it would spoil the fit near the best loss.
    unlearnt = np.minimum.accumulate(path.loss / path.amplification)
    if not unlearnt[0]:
        return np.zeros(levels.size), 0.0
    left = np.column_stack([1 / (1 + np.outer(path.gain, levels)) ** 2, np.ones(path.gain.size)])
    scale = np.maximum(unlearnt, 1e-16 * unlearnt[0])
    scale[0] /= 10  # the loss before training is known best
    found = _non_negative(left / scale[:, None], unlearnt / scale)
    return found[:-1], float(found[-1])


def _non_negative(equations: Floats, wanted: Floats) -> Floats:
    from scipy.optimize import nnls

    norms = np.linalg.norm(equations, axis=0)
    return nnls(equations / norms, wanted, maxiter=100 * norms.size)[0] / norms


def _doubts(path: RidgePath, population: Population, examples: int) -> tuple[str, ...]:
    """Check the population where it matters most, at the best ridge."""
    best = int(np.argmin(path.loss))
    measured, predicted = path.loss[best], _ridge_loss(population, path.ridges[best], examples)
    allowed = DOUBTFUL * measured + 1e-6 * path.loss[0]
    doubts = []
    if not abs(predicted - measured) <= allowed:
        doubts.append(
            f"the recovered spectrum puts the best ridge loss at {predicted:.3g}, but leaving out one example at a "
            f"time gives {measured:.3g}; look for repeated or outlying examples"
        )
    if path.loss_error[best] > allowed:
        doubts.append(
            f"{examples} examples fix the best loss only to ±{path.loss_error[best] / measured:.0%}; "
            "measure the spectrum on more"
        )
    if path.offset > allowed / 2:
        doubts.append(
            f"the features are centred and the labels are not, so their squared mean of {path.offset:.3g} is counted "
            "as label noise; centre the labels too"
        )
    return tuple(doubts)


def _ridge_loss(population: Population, ridge: float, examples: int) -> float:
    from scipy.optimize import brentq

    def learnt(log_gain: float) -> Floats:
        load = population.eigenvalues * math.exp(log_gain)
        return load / (1 + load)

    def excess(log_gain: float) -> float:
        return ridge * math.exp(log_gain) + learnt(log_gain).sum() / examples - 1

    share = learnt(brentq(excess, -math.log(ridge + population.eigenvalues.sum()) - 1, 1 - math.log(ridge)))
    return float((population.noise + population.power @ (1 - share) ** 2) / (1 - share @ share / examples))
