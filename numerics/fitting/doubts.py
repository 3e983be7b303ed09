"""Why a fitted law may be wrong at one setting, though it fits the runs."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from numerics.fitting.laws.forms import Variables
from numerics.fitting.points import COLUMN_OF, ONE_PASS, Points
from numerics.fitting.refits import Refits
from numerics.fitting.search.identification import SWAPPABLE, UNDETERMINED
from numerics.validation import Floats

_CLEAR_RISE = 0.02


def is_blind_to(refits: Refits, symbol: str, flags: tuple[str, ...] = (UNDETERMINED, SWAPPABLE)) -> bool:
    """Whether the runs leave open what happens when this variable alone is changed."""
    powers = [term.powers[symbol] for term in refits.law.terms if symbol in term.powers]
    folded = symbol != "E" and not refits.points.varies(symbol)
    return folded or any(refits.parameters[name].flag in flags for power in powers for name in power.uses)


def on_setting(refits: Refits, variables: Variables) -> Iterator[str]:
    points = refits.points
    for symbol, seen in points.variables.items():
        asked, name = np.atleast_1d(variables[symbol]), COLUMN_OF[symbol]
        if symbol == "strategy" or np.isin(asked, seen).all():
            continue
        outside = asked[(asked < seen.min() * (1 - 1e-9)) | (asked > seen.max() * (1 + 1e-9))]
        if symbol == "E" and not any("E" in term.powers for term in refits.law.terms):
            yield "the fitted law has no term in members, so it gives an ensemble no gain"
        elif symbol == "E" and not points.varies("E"):
            yield "members never varies, so the gain from ensembling is the law's assumption, not a result"
        elif is_blind_to(refits, symbol, (UNDETERMINED,)):
            yield f"these runs do not determine how the loss depends on {name}"
        if outside.size and points.varies(symbol):
            span = f"{seen.min():.4g} to {seen.max():.4g}"
            yield f"extrapolation: {name} = {outside[-1]:.4g} is outside the fitted {span}"
    yield from _on_repeats(refits, variables)
    for x, y in combinations(filter(points.varies, "sNP"), 2):
        if _is_off_the_line(points, variables, x, y):
            yield f"extrapolation: {COLUMN_OF[x]} and {COLUMN_OF[y]} move together in the runs, but not in this setting"


def _on_repeats(refits: Refits, variables: Variables) -> Iterator[str]:
    points, law = refits.points, refits.law
    asked, most = np.max(points.epochs(variables)), np.max(points.epochs(points.variables))
    if asked > ONE_PASS * max(most, 1):
        yield f"extrapolation: {asked:.3g} epochs, where no run has more than {most:.3g}"
    here, in_runs = (law.parts(refits.best_values, where) for where in (variables, points.variables))
    for term, part, fitted in zip(law.terms, here, in_runs, strict=True):
        if term.overfitting and np.any((part > 2 * fitted.max()) & (part > 0.05 * sum(here))):
            yield f"the overfitting term reaches {part.max():.3g} here, but at most {fitted.max():.3g} in the runs"


def _is_off_the_line(points: Points, variables: Variables, x: str, y: str) -> bool:
    """Whether the runs lie on one line in log x and log y, as with N = P, and the setting does not."""
    line = np.polyfit(np.log(points.variables[x]), np.log(points.variables[y]), 1)
    seen, asked = (
        np.abs(np.log(where[y]) - np.polyval(line, np.log(where[x]))).max() for where in (points.variables, variables)
    )
    return bool(seen < 0.25 and asked > 2 * seen + 0.05)


def on_stop(refits: Refits, variables: Variables, step: float) -> Iterator[str]:
    steps, losses = _nearest_curve(refits.points, variables)
    yield from on_setting(refits, {**variables, "s": step} if np.isfinite(step) else variables)
    if steps[-1] < step < np.inf:
        yield f"the best stop lies past every run like this one (the longest ends at {steps[-1]:.4g})"
    for name in refits.ignored_by_stop:
        remedy = "; try the coupled law" if name == "params" and refits.law.name != "coupled" else ""
        what = "model size (params)" if name == "params" else name
        yield f"the law's best stop ignores {what}, but the residuals depend on it{remedy}"
    if np.isinf(step):
        if (rise := losses[-1] / losses.min() - 1) > _CLEAR_RISE:
            best = steps[losses.argmin()]
            yield f"the law misses that runs like this one are best at {best:.4g}, and then rise by {rise:.0%}"
        yield "the fitted loss does not turn up, so a best stop lies past every run; the loss is at their last step"


def _nearest_curve(points: Points, variables: Variables) -> tuple[Floats, Floats]:
    """The steps and mean losses of the runs nearest to a setting: in their data, then their size, then members."""
    rows = np.arange(points.observed.size)
    for symbol in filter(points.varies, "PNE"):
        seen = points.variables[symbol][rows]
        distance = np.abs(np.log(seen / np.clip(variables[symbol], seen.min(), seen.max())))
        rows = rows[distance <= distance.min() + 0.1]
    steps, place = np.unique(points.variables["s"][rows], return_inverse=True)
    return steps, np.bincount(place, points.observed[rows]) / np.bincount(place)
