"""The best plan at each budget, the loss that no budget beats, and the point where more compute stops paying."""

import math
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from numerics.errors import Diverged
from numerics.io.progress import track
from numerics.planning.landscape import Candidate, Landscape
from numerics.planning.plans import Plan, Point
from numerics.planning.search import LEAST_WIDTH, descend, survey, top_eigenvalue, width_range
from numerics.planning.shapes import shape_of
from numerics.planning.training import LEAST_RATE, Training
from numerics.problem.doubts import doubts
from numerics.problem.layout import AnySpectrum
from numerics.problem.model import Model
from numerics.problem.sgd import LAST_STEP, SGD, is_constant, steps_per_epoch
from numerics.results.curve import Curve
from numerics.solving import max_stable_lr, onset_time
from numerics.validation import Floats, count, number, vector

MOST_COMPUTE, MOST_CHOICES, MOST_DATA = 1e60, 200, 1e30
MOST_WIDTH_PER_EXAMPLE = 1e9
ROWS = 10  # of a frontier that leads up to one budget
# The slowest approach to a final loss, as u^-1/2, is within 1e-4 of it this many onset times later.
AFTER_ONSET = 1e8
LATEST = 1e240  # of the flow's time
HALVINGS = 6


def plan(
    spectrum: AnySpectrum,
    sgd: SGD,
    *,
    data: float,
    compute: ArrayLike | None = None,
    noise_std: float = 0.0,
    shared_noise: bool = True,
    flow: bool = True,
    schedule: str | None = None,
    widths: ArrayLike | None = None,
    ensembles: ArrayLike | None = None,
    weight_decays: ArrayLike | None = None,
    max_steps: int | None = None,
    within: float = 0.01,
) -> Plan:
    """Minimise the test loss over width N, ensemble size E, steps s and weight decay, subject to E·N·B·s ≤ compute.

    `sgd` gives the rate and the batch. With `flow` its losses are those of gradient flow at u = Ση/(1 − β), which
    leaves out SGD's noise and is far quicker. A `schedule`, named as in `numerics.schedules`, peaks at that rate and
    spans each run, whatever its length. `data=math.inf` plans one pass.

    `compute` is a list of budgets, or one budget for a frontier that leads up to it; by default the frontier leads up
    to `enough`. `widths`, `ensembles` and `weight_decays` restrict a choice to the values listed.
    """
    model = Model(spectrum, math.inf, data, noise_std, shared_noise=shared_noise)
    within, budgets = number("within", within, above=0), _choices("compute", compute, whole=False)
    if math.isinf(model.data) and budgets is None:
        raise ValueError("with infinite data more compute always pays; give compute, or a finite data")
    training = _training(model, sgd, flow, schedule)
    # With infinite data only the budget limits the sizes.
    richest = float(budgets[-1]) if budgets is not None and math.isinf(model.data) else MOST_COMPUTE
    landscape = Landscape(
        training,
        _choices("widths", widths, whole=True),
        _choices("ensembles", ensembles, whole=True),
        _choices("weight_decays", weight_decays, whole=False),
        _last_step(training, max_steps),
        max(LEAST_WIDTH, np.ceil(min(MOST_WIDTH_PER_EXAMPLE * model.data, richest))),
    )
    if sgd.lr >= (edge := 2 * (1 + sgd.momentum) / top_eigenvalue(landscape)):
        raise Diverged(f"lr = {sgd.lr:g} is unstable at any width and batch; lower it to well under {edge:.3g}")
    if landscape.weight_decays is not None and sgd.lr * landscape.weight_decays[-1] >= 2 * (1 + sgd.momentum):
        raise Diverged(f"a weight decay of {landscape.weight_decays[-1]:g} overshoots at lr = {sgd.lr:g}; lower it")
    cheapest = width_range(landscape)[0] * sgd.batch * (1 if landscape.ensembles is None else landscape.ensembles[0])
    if budgets is not None and not cheapest <= budgets[0] <= budgets[-1] <= MOST_COMPUTE:
        raise ValueError(f"compute must lie between {cheapest:g}, one step of the smallest model, and {MOST_COMPUTE:g}")

    unlimited = _stable(descend(landscape, math.inf, survey(landscape, [math.inf])[0]))
    enough = _enough(landscape, (1 + within) * unlimited.excess, cheapest, richest)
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
    floor = min(_loss(training, unlimited), frontier[-1].loss)
    if flow and max_steps is None:  # the search has a last step, and unlimited compute has none
        floor = min(floor, _loss(training, replace(unlimited, steps=math.inf)))
    reached = enough.excess <= (1 + within) * unlimited.excess
    cheap = _point(landscape, _cost(landscape, enough), enough) if reached else None
    best = _curve(training, candidates[-1])
    warnings = dict.fromkeys([*best.warnings, *doubts(model, sgd), *_instability(training, frontier[-1])])
    return Plan(frontier, floor, cheap, tuple(warnings), best.notes)


def _training(model: Model, sgd: SGD, flow: bool, schedule: str | None) -> Training:
    if not isinstance(sgd, SGD) or not is_constant(sgd) or callable(schedule):
        raise ValueError(
            "a plan chooses the length of the run, so it needs SGD(lr, batch) with a constant rate and momentum; "
            'name any schedule of the rate, as in schedule="cosine"'
        )
    number("lr", sgd.lr, least=LEAST_RATE)
    if sgd.weight_decay:
        raise ValueError("the plan chooses the weight decay; to fix it, pass weight_decays and leave SGD's at 0")
    if flow and sgd.average:
        raise ValueError("an average of the weights acts on SGD's noise, which gradient flow lacks; pass flow=False")
    if model.data < sgd.batch or MOST_DATA < model.data < math.inf:
        raise ValueError(f"data must lie between the batch, {sgd.batch}, and {MOST_DATA:g}; got {model.data:g}")
    if not flow:
        steps_per_epoch(model, sgd)
    return Training(model, sgd, flow, shape_of(schedule))


def _last_step(training: Training, max_steps: int | None) -> float:
    """The last step that the search looks at."""
    if max_steps is not None:
        if count("max_steps", max_steps) > (limit := LATEST / training.time(1) if training.flow else LAST_STEP):
            raise ValueError(f"max_steps must be at most {limit:.1e}, got {max_steps:g}")
        return float(max_steps)
    if training.shape and not training.flow:
        raise ValueError("SGD with a schedule costs time for every epoch; give max_steps, or plan under gradient flow")
    settled = min(AFTER_ONSET * onset_time(training.model), LATEST) / float(training.time(1))
    if math.isinf(training.model.data):
        settled = MOST_COMPUTE
    return float(math.ceil(min(settled, 1e300 if training.flow else LAST_STEP)))


def _instability(training: Training, best: Point) -> tuple[str, ...]:
    """Gradient flow never diverges, so it can advise a run that SGD cannot follow."""
    sgd = replace(training.sgd, weight_decay=best.weight_decay, order="resample")
    advised = replace(training.model, width=best.width, data=np.rint(training.model.data))
    with suppress(ValueError):  # too many modes ring to tell
        if training.flow and sgd.lr > (limit := max_stable_lr(advised, sgd)):
            return (
                f"SGD would diverge in the best plan at lr = {sgd.lr:g}; lower lr to under {limit:.2g}, raise batch, "
                "or plan with SGD's own losses",
            )
    return ()


def _choices(name: str, values: ArrayLike | None, *, whole: bool) -> Floats | None:
    if values is None:
        return None
    choices = np.unique(vector(name, values, least=int(whole)))
    if choices.size > MOST_CHOICES:
        raise ValueError(f"{name} has {choices.size} values, and the limit is {MOST_CHOICES}; list fewer")
    return np.unique(choices.round()) if whole else choices


def _enough(landscape: Landscape, goal: float, cheapest: float, richest: float) -> Candidate:
    """Bisect on the budget for the cheapest plan near the floor. If there is none, return the best at the largest."""
    top = min(richest, landscape.last_step * landscape.training.sgd.batch * float(width_range(landscape)[-1]) * 1e9)
    budgets = [*(cheapest * 10.0 ** np.arange(math.log10(top / cheapest))).tolist(), top]
    seeds = survey(landscape, budgets)

    @cache
    def best_at(index: int) -> Candidate:
        return descend(landscape, budgets[index], seeds[index])

    def suffices(index: int) -> bool:
        return best_at(index).excess <= goal

    # From the survey's guess, stride up to a budget that suffices, or down to one that does not.
    index = next((i for i, found in enumerate(seeds) if min(found).excess <= 1.1 * goal), len(budgets) - 1)
    short, stride = -1, 1
    while not suffices(index):
        if index == len(budgets) - 1:
            return _stable(best_at(index))
        short, index, stride = index, min(index + stride, len(budgets) - 1), 2 * stride
    while short < 0 < index and suffices(index - 1):
        index -= 1
    if short >= 0:
        index = bisect_left(range(index), True, lo=short + 1, key=suffices)
    low, high, best = budgets[max(index - 1, 0)], budgets[index], best_at(index)
    for _ in track(range(HALVINGS if landscape.training.flow else HALVINGS // 2), "enough compute"):
        middle = math.sqrt(low * high)
        candidate = descend(landscape, middle, [replace(best, steps=best.steps * math.sqrt(middle / high))])
        low, high, best = (low, middle, candidate) if candidate.excess <= goal else (middle, high, best)
    return best


def _stable(candidate: Candidate) -> Candidate:
    if math.isinf(candidate.excess):
        raise Diverged("SGD is unstable at every width that the budget allows; lower lr, or raise batch or compute")
    return candidate


def _cost(landscape: Landscape, candidate: Candidate) -> float:
    return float(candidate.ensemble * candidate.width * landscape.training.sgd.batch * candidate.steps)


def _curve(training: Training, candidate: Candidate) -> Curve:
    return training.curve(candidate.width, candidate.weight_decay, candidate.steps)


def _loss(training: Training, candidate: Candidate) -> float:
    return float(_curve(training, candidate).test(candidate.ensemble)[0])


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
    return Point(float(compute), *sizes, float(candidate.weight_decay), _loss(landscape.training, candidate), edges)
