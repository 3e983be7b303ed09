"""The best plan at each budget, the loss that no budget beats, and the point where more compute stops paying."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from numerics.dmft.fixed_order.cycle import Cycle
from numerics.dmft.fixed_order.stability import is_stable
from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.losses import LATEST
from numerics.dmft.flow.minimum import onset
from numerics.dmft.sgd import is_marched
from numerics.errors import Diverged
from numerics.io.progress import track
from numerics.planning.landscape import Candidate, Landscape
from numerics.planning.search import LEAST_WIDTH, descend, survey, width_range
from numerics.problem.model import Model
from numerics.problem.sgd import LAST_STEP, SGD, flow_equivalent, steps_per_epoch
from numerics.problem.spectra import PowerLaw, Spectrum
from numerics.validation import Floats, count, number, vector

MOST_COMPUTE, MOST_CHOICES, MOST_DATA = 1e60, 200, 1e30
ROWS = 10  # of a frontier that leads up to one budget
# The slowest approach to a final loss, as u^-1/2, is within 1e-4 of it this many onset times later.
AFTER_ONSET = 1e8
MARCHED_STEPS = 128
HALVINGS = 6


@dataclass(frozen=True)
class Point:
    """The best way to spend at most `compute`. `edges` names the choices that sit on the edge of the search."""

    compute: float
    width: int
    ensemble: int
    steps: int
    weight_decay: float
    loss: float
    edges: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    """`frontier` has a point for each budget, ascending, and `floor` is the lowest loss with unlimited compute.

    `enough` is the cheapest plan whose loss less σ² is `within` the floor's, or None if no budget gets there.
    """

    frontier: tuple[Point, ...]
    floor: float
    enough: Point | None
    warnings: tuple[str, ...] = ()

    @property
    def best(self) -> Point:
        """The plan for the largest budget."""
        return self.frontier[-1]


def plan(
    spectrum: PowerLaw | Spectrum,
    sgd: SGD,
    *,
    data: float,
    compute: ArrayLike | None = None,
    noise_std: float = 0.0,
    shared_noise: bool = True,
    flow: bool = True,
    widths: ArrayLike | None = None,
    ensembles: ArrayLike | None = None,
    weight_decays: ArrayLike | None = None,
    max_steps: int | None = None,
    within: float = 0.01,
) -> Plan:
    """Minimise the test loss over width N, ensemble size E, steps s and weight decay, subject to E·N·B·s ≤ compute.

    `sgd` gives the rate and the batch. With `flow` its losses are those of gradient flow at u = ηs/(1 − β), which
    leaves out SGD's noise and is far quicker. `compute` is a list of budgets, or one budget for a frontier that leads
    up to it; by default the frontier leads up to `enough`. `widths`, `ensembles` and `weight_decays` restrict a
    choice to the values listed.
    """
    model = Model(spectrum, math.inf, number("data", data, least=1), noise_std, shared_noise=shared_noise)
    within = number("within", within, above=0)
    landscape = Landscape(
        model,
        sgd,
        flow,
        _choices("widths", widths, whole=True),
        _choices("ensembles", ensembles, whole=True),
        _choices("weight_decays", weight_decays, whole=False),
        _last_step(model, sgd, flow, max_steps),
    )
    cheapest = width_range(landscape)[0] * sgd.batch * (1 if landscape.ensembles is None else landscape.ensembles[0])
    budgets = _choices("compute", compute, whole=False)
    if budgets is not None and not cheapest <= budgets[0] <= budgets[-1] <= MOST_COMPUTE:
        raise ValueError(f"compute must lie between {cheapest:g}, one step of the smallest model, and {MOST_COMPUTE:g}")

    unlimited = _stable(descend(landscape, math.inf, survey(landscape, [math.inf])[0]))
    enough = _enough(landscape, unlimited, within, cheapest)
    if budgets is None or np.asarray(compute).ndim == 0:
        top = float(budgets[0]) if budgets is not None else 10.0 ** math.ceil(math.log10(_cost(landscape, enough)))
        decades = max(1, int(math.log10(top / (cheapest * LEAST_WIDTH**2))))
        budgets = top / 10.0 ** np.arange(0, decades, math.ceil(decades / ROWS))[::-1]
    candidates: list[Candidate] = []
    for budget, seeds in track(list(zip(budgets, survey(landscape, budgets.tolist()), strict=True)), "frontier"):
        candidates.append(_stable(min([descend(landscape, budget, seeds), *candidates[-1:]])))
    frontier = tuple(
        _point(landscape, budget, candidate) for budget, candidate in zip(budgets, candidates, strict=True)
    )
    floor = min(landscape.loss(unlimited), frontier[-1].loss)
    if flow and max_steps is None:  # the search has a last step, and unlimited compute has none
        floor = min(floor, landscape.loss(replace(unlimited, steps=math.inf)))
    reached = enough.excess <= (1 + within) * unlimited.excess
    cheap = _point(landscape, _cost(landscape, enough), enough) if reached else None
    return Plan(frontier, floor, cheap, _warnings(model, sgd, frontier[-1]) if flow else ())


def _warnings(model: Model, sgd: SGD, best: Point) -> tuple[str, ...]:
    """Gradient flow never diverges, so it can advise a run that SGD cannot follow."""
    period = min(round(model.data / sgd.batch), LAST_STEP)
    advised = replace(model, width=best.width, data=period * sgd.batch)
    with suppress(ValueError):  # too many modes ring to tell
        if not is_stable(Cycle(advised, period, float(sgd.lr), best.weight_decay, sgd.momentum)):
            return (f"SGD would diverge in the best plan at lr = {sgd.lr:g}; lower lr, raise batch, or use --sgd",)
    return ()


def _choices(name: str, values: ArrayLike | None, *, whole: bool) -> Floats | None:
    if values is None:
        return None
    choices = np.unique(vector(name, values, least=int(whole)))
    if choices.size > MOST_CHOICES:
        raise ValueError(f"{name} has {choices.size} values, and the limit is {MOST_CHOICES}; list fewer")
    return np.unique(choices.round()) if whole else choices


def _last_step(model: Model, sgd: SGD, flow: bool, max_steps: int | None) -> float:
    """Check how the model is to be trained, and return the last step that the search looks at."""
    if not isinstance(sgd, SGD) or isinstance(sgd.lr, np.ndarray):
        raise ValueError("a plan needs SGD(lr, batch) with a constant rate, to turn compute into training time")
    if sgd.weight_decay:
        raise ValueError("the plan chooses the weight decay; to fix it, pass weight_decays and leave SGD's at 0")
    if not sgd.batch <= model.data <= MOST_DATA:
        raise ValueError(f"data must lie between the batch, {sgd.batch}, and {MOST_DATA:g}; got {model.data:g}")
    closure = FlowClosure(model, 1 / LATEST)
    if sgd.lr >= (edge := 2 * (1 + sgd.momentum) / closure.rule.eigenvalues[0]):
        raise Diverged(f"lr = {sgd.lr:g} is unstable at any width and batch; lower it to well under {edge:.3g}")
    last = math.ceil(min(AFTER_ONSET * onset(closure) / flow_equivalent(sgd)[0], 1e300))
    if not flow:
        steps_per_epoch(model, sgd)
        last = min(last, MARCHED_STEPS if is_marched(model, sgd) else LAST_STEP)
    return float(last if max_steps is None else count("max_steps", max_steps))


def _enough(landscape: Landscape, unlimited: Candidate, within: float, cheapest: float) -> Candidate:
    """Bisect on the budget for the cheapest plan near the floor. If there is none, return the best at the largest."""
    goal = (1 + within) * unlimited.excess
    top = min(MOST_COMPUTE, landscape.last_step * landscape.sgd.batch * float(width_range(landscape)[-1]) * 1e9)
    budgets = (cheapest * 10.0 ** np.arange(math.log10(top / cheapest))).tolist()
    seeds = survey(landscape, budgets)
    index = next((i for i, found in enumerate(seeds) if min(found).excess <= 1.1 * goal), len(budgets) - 1)
    while (best := descend(landscape, budgets[index], seeds[index])).excess > goal:
        if (index := index + 1) == len(budgets):
            return _stable(best)
    while index and (cheaper := descend(landscape, budgets[index - 1], seeds[index - 1])).excess <= goal:
        best, index = cheaper, index - 1
    low, high = budgets[max(index - 1, 0)], budgets[index]
    for _ in range(HALVINGS if landscape.flow else HALVINGS // 2):
        middle = math.sqrt(low * high)
        candidate = descend(landscape, middle, [replace(best, steps=best.steps * math.sqrt(middle / high))])
        low, high, best = (low, middle, candidate) if candidate.excess <= goal else (middle, high, best)
    return best


def _stable(candidate: Candidate) -> Candidate:
    if math.isinf(candidate.excess):
        raise Diverged("SGD is unstable at every width that the budget allows; lower lr, or raise batch or compute")
    return candidate


def _cost(landscape: Landscape, candidate: Candidate) -> float:
    return float(candidate.ensemble * candidate.width * landscape.sgd.batch * candidate.steps)


def _point(landscape: Landscape, compute: float, candidate: Candidate) -> Point:
    choices = {
        "width": (candidate.width, width_range(landscape), 1),
        "ensemble": (candidate.ensemble, landscape.ensembles, 1),
        "steps": (candidate.steps, np.array([1, landscape.last_step]), 1),
        "weight_decay": (candidate.weight_decay, landscape.weight_decays, 0),
    }
    # A choice that was fixed is no search, and nothing lies below one member, one step or no decay.
    edges = tuple(
        name
        for name, (value, listed, least) in choices.items()
        if listed is not None and listed.size > 1 and value in (listed[0], listed[-1]) and value > least
    )
    sizes = int(candidate.width), int(candidate.ensemble), int(candidate.steps)
    return Point(float(compute), *sizes, float(candidate.weight_decay), landscape.loss(candidate), edges)
