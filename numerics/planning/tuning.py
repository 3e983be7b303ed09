"""The best rate, batch and weight decay for a number of examples seen."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from numerics.errors import Diverged, NotConverged
from numerics.io.progress import track
from numerics.planning.shapes import Shape, shape_of
from numerics.planning.training import LEAST_RATE
from numerics.planning.trials import GAIN, Recipe, Trials
from numerics.problem.doubts import SpectrumWarning
from numerics.problem.dynamics import checked_times
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.results.display import Sheet, Tabular
from numerics.solving import solve
from numerics.validation import number

SETTINGS = ("lr", "batch", "weight_decay")
# A smaller batch means more steps, and has to gain this share of the loss less σ².
BATCH_GAIN = 2e-4
QUICK_RTOL = 1e-2


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Tabular):
    """The best recipe `sgd`, with its schedule, and its test `loss` after `steps`.

    `edges` names the settings that stopped at a limit and not at a minimum: a rate on the brink of instability or too
    small to matter, or the smallest or largest batch that can be run. No weight decay at all is not an edge.
    """

    sgd: SGD
    steps: int
    loss: float
    edges: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def lr(self) -> float:
        """The rate, or the peak of its schedule."""
        return float(np.max(self.sgd.lr))

    def _sheet(self) -> Sheet:
        header = ("lr", "batch", "weight decay", "steps", "test", "edge")
        row = (self.lr, self.sgd.batch, self.sgd.weight_decay, self.steps, self.loss, ", ".join(self.edges) or "none")
        return Sheet("Tuning", header, [row], [*self.notes, *(f"warning: {warning}" for warning in self.warnings)])


def tune(
    model: Model,
    sgd: SGD,
    *,
    examples: float,
    over: str | Iterable[str] = SETTINGS,
    schedule: str | Shape | None = None,
    warmup: float | None = None,
    ensemble: float = 1,
    rtol: float = 1e-6,
) -> Tuning:
    """Minimise the test loss at the end of a run that sees `examples`, in ⌊examples/batch⌋ steps.

    The settings named in `over` are chosen, and the rest are those of `sgd`. Batches are that of `sgd`, halved or
    doubled any number of times. `schedule` is "constant", the name of one of `numerics.schedules`, or a function
    (lr, steps) that returns the rates; by default it is that of `sgd`, stretched over the run. `warmup` is the share
    of the run over which a named schedule rises. `rtol` is that of the loss that is returned.
    """
    checked_times(model, sgd, 0)
    if not isinstance(sgd, SGD):
        raise ValueError(f"only SGD has a rate and a batch to tune, got {sgd!r}")
    chosen = {over} if isinstance(over, str) else set(over)
    if not chosen or not chosen <= set(SETTINGS):
        raise ValueError(f"over must name one or more of {', '.join(SETTINGS)}; got {over!r}")
    examples = math.floor(number("examples", examples, least=1))
    if examples < sgd.batch:
        raise ValueError(f"examples = {examples} is less than one batch of {sgd.batch}; raise it or lower batch")
    ensemble, rtol = number("ensemble", ensemble, least=1, infinite=True), number("rtol", rtol, above=0)
    number("lr", np.max(sgd.lr), least=LEAST_RATE)
    if schedule is not None:
        sgd = replace(sgd, lr=float(np.max(sgd.lr)))
    shape = shape_of(schedule, warmup)
    # The solver's quickest answer is nearly always far better than its error bound. The loss that is returned shows
    # whether it was, and if not, the search is repeated in full precision.
    for search_rtol in (max(QUICK_RTOL, rtol), rtol):
        trials = Trials(model, sgd, examples, chosen, shape, ensemble, search_rtol)
        best, edges = _search(trials)
        tuned, steps = trials.sgd_for(best), examples // best.batch
        curve = solve(model, tuned, steps, rtol=rtol)
        if abs(trials.score_of(curve) - trials.score(best)) < 5 * GAIN:
            break
    return Tuning(tuned, steps, float(curve.test(ensemble)[0]), edges, curve.warnings, curve.notes)


def _search(trials: Trials) -> tuple[Recipe, tuple[str, ...]]:
    """The best recipe and its edges."""
    with warnings.catch_warnings(action="ignore", category=SpectrumWarning):  # about runs that are only tried
        best, batch_is_edge = trials.best_at(trials.sgd.batch), False
        if "batch" in trials.chosen:
            best, batch_is_edge = _best_batch(trials, best)
    if math.isinf(trials.score(best)):
        remedy = "lower momentum or raise batch" if "lr" in trials.chosen else "lower lr, or add it to over"
        raise Diverged(f"SGD is unstable at every setting tried; {remedy}")
    edges = {"lr": "lr" in trials.chosen and trials.rate_is_edge(best), "batch": batch_is_edge}
    return best, tuple(name for name, is_edge in edges.items() if is_edge)


def _best_batch(trials: Trials, start: Recipe) -> tuple[Recipe, bool]:
    """Halve the batch while that pays, or else double it while that costs nothing; and say if the batches ran out."""
    largest = int(min(trials.examples, trials.model.data))
    found, ran_out = [start], []
    for factor in (0.5, 2):
        previous, misses = start, 0
        for batch in track(_ladder(start.batch, factor, largest), "batches"):
            try:
                recipe = trials.best_at(batch, near=previous)
            except (ValueError, NotConverged):  # this batch has more steps than the solver can take
                ran_out.append(previous.batch)
                break
            lowest = min(map(trials.score, found))
            found.append(previous := recipe)
            # The score is a logarithm. Until some batch is stable, there is nothing to compare with.
            needed = lowest - BATCH_GAIN if factor < 1 else lowest + BATCH_GAIN
            misses = misses + 1 if trials.score(recipe) > needed else 0
            if misses == 2:
                break
        else:
            ran_out.append(previous.batch)
    lowest = min(map(trials.score, found))
    best = max((recipe for recipe in found if trials.score(recipe) <= lowest + BATCH_GAIN), key=lambda r: r.batch)
    return best, best.batch in ran_out


def _ladder(batch: int, factor: float, largest: int) -> Iterator[int]:
    while batch != (batch := min(max(int(batch * factor), 1), largest)):
        yield batch
