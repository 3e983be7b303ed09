"""Losses against time. A colour stands for a setting, and a style of line for a kind of loss."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from numerics.planning.stopping import Stop
from numerics.plots.style import finish, ordered_colors, panels
from numerics.problem.sgd import SGD, steps_per_epoch
from numerics.results.curve import Curve
from numerics.simulator.runs import Means
from numerics.validation import Floats, vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

DASHES = {"test": "-", "train": "--", "minibatch": ":"}
DOTS: dict[str, dict[str, Any]] = {
    "test": {"marker": "o", "markersize": 2.5},
    "train": {"marker": "o", "markersize": 3, "fillstyle": "none", "markeredgewidth": 0.7},
    "minibatch": {"marker": "x", "markersize": 3, "markeredgewidth": 0.7},
}
STAR: dict[str, Any] = {"marker": "*", "markersize": 9, "markeredgecolor": "black", "markeredgewidth": 0.5}
TIME_LABELS = {"step": "step $s$", "epoch": r"epochs $\mathcal{E}$", "time": "time $u$"}
FAMILY_SCALES = ("viridis", "inferno", "bone")  # of the first, second and third family in a panel
SMALLEST_FAMILY = 3
LEAST_RISE = 1e-5  # a smaller one may be the solver's error


@dataclass(frozen=True, eq=False)
class _Series:
    """One line of a panel."""

    curve: Curve | Means
    ensemble: float
    which: str
    label: str | None

    def goes_with(self, other: "_Series") -> bool:
        """Whether the two are different views of one setting."""
        mine, theirs = self.curve, other.curve
        if self.ensemble != other.ensemble or (type(mine), self.which) == (type(theirs), other.which):
            return False
        known = mine.model is not None
        return mine is theirs or (known and _same(mine.model, theirs.model) and _same(mine.dynamics, theirs.dynamics))


_drawn: "WeakKeyDictionary[Line2D, _Series]" = WeakKeyDictionary()


def loss(
    curve: Curve | Means | Mapping[str, Curve | Means],
    *,
    ensemble: float | Iterable[float] = 1,
    which: str = "test",
    label: str | None = None,
    color: str | None = None,
    dashed: bool | None = None,
    epochs: bool = False,
    stop: bool | Stop = False,
    ax: "Axes | None" = None,
) -> "Axes":
    """A loss against time, for one or several ensemble sizes. Times 0 and inf have no place on the log axis.

    A solver's curve is a line in a band of its error; simulated runs are dots in a band of two standard errors. The
    curves, runs and losses of one setting share a colour, and the train loss is dashed. `{label: curve}` is a family
    in the order given, and it gets an ordered scale of colours, as a list of ensemble sizes does.

    `epochs` counts SGD's time in epochs. `stop` puts a star on the result of `best_stop` or, if it is True, on the
    lowest point of each line that turns up again.
    """
    if which not in DASHES:
        raise ValueError(f"which must be one of {', '.join(DASHES)}; got {which!r}")
    sizes = vector("ensemble", list(ensemble) if isinstance(ensemble, Iterable) else ensemble, least=1, infinite=True)
    if which == "minibatch" and sizes.tolist() != [1]:
        raise ValueError("the minibatch loss belongs to one member; leave ensemble at 1")
    named: Mapping[Any, Curve | Means] = curve if isinstance(curve, Mapping) else {None: curve}
    if not named or not all(isinstance(member, Curve | Means) for member in named.values()):
        raise ValueError("curve must be a result of solve or simulate, or a dict of them by label")
    family = [
        _Series(member, size, which, _label([label, name], size, several=sizes.size > 1))
        for name, member in named.items()
        for size in sizes
    ]
    if stop and (which != "test" or (isinstance(stop, Stop) and len(family) > 1)):
        raise ValueError("a best stop belongs to one test loss; draw that line on its own, or use stop=True")
    clocks = [_clock(series.curve, epochs) for series in family]
    ax = ax or panels()[1][0]
    colors = [color] * len(family) if color else _colors(ax, family)
    lines = []
    for series, shade, (shown, length) in zip(family, colors, clocks, strict=True):
        lines.append(_draw(ax, series, shown, length, {"color": shade, **_style(series, shown.size, dashed)}))
    if isinstance(stop, Stop):
        _star(ax, lines[0], Stop(stop.at / length, stop.loss))
    elif stop:
        for line in lines:
            _star(ax, line, _lowest(line))
    # A panel that holds two kinds of loss is labelled with neither.
    ylabel = rf"{which} loss $\mathcal{{L}}$"
    xlabel = TIME_LABELS["epoch" if epochs else family[0].curve.unit]
    return finish(ax, xlabel, ylabel if ax.get_ylabel() in ("", ylabel) else r"loss $\mathcal{L}$")


def _label(names: Sequence[object], size: float, *, several: bool) -> str | None:
    parts = [str(name) for name in names if name not in (None, "")]
    if several or (size != 1 and not parts):
        parts.append(r"$E = \infty$" if math.isinf(size) else f"$E = {size:g}$")
    return ", ".join(parts) or None


def _clock(curve: Curve | Means, epochs: bool) -> tuple[np.ndarray, int]:
    """The indices of the times to draw, in order, and how many of the curve's units make one of the axis."""
    shown = np.flatnonzero((curve.at > 0) & np.isfinite(curve.at))
    if not shown.size:
        raise ValueError("there is nothing to draw on a log axis; ask for a time between 0 and inf")
    shown = shown[np.argsort(curve.at[shown])]
    if not epochs or curve.unit == "epoch":
        return shown, 1
    if not isinstance(curve.dynamics, SGD) or curve.model is None or math.isinf(curve.model.data):
        raise ValueError("only SGD on a finite data set has epochs; leave epochs=False")
    return shown, steps_per_epoch(curve.model, curve.dynamics)


def _colors(ax: "Axes", family: Sequence[_Series]) -> Sequence[Any]:
    """None leaves a line to the panel's next colour."""
    earlier = [(_drawn[line], line.get_color()) for line in ax.lines if line in _drawn]
    shared = [next((color for other, color in earlier if series.goes_with(other)), None) for series in family]
    if len(family) < SMALLEST_FAMILY or None not in shared:
        return shared
    used = [color for _, color in earlier]
    scales = [ordered_colors(len(family), scale) for scale in FAMILY_SCALES]
    return next((colors for colors in scales if colors[0] not in used), scales[0])


def _same(first: Any, second: Any) -> bool:
    """Equality of two settings that may hold arrays."""
    if is_dataclass(first) and type(first) is type(second):
        return all(_same(getattr(first, field.name), getattr(second, field.name)) for field in fields(first))
    return bool(np.array_equal(first, second))


def _style(series: _Series, points: int, dashed: bool | None) -> dict[str, Any]:
    if isinstance(series.curve, Means) or points == 1:
        return {**DOTS[series.which], "linestyle": "--" if dashed else "none", "zorder": 2.5}
    return {"linestyle": {None: DASHES[series.which], True: "--", False: "-"}[dashed]}


def _draw(ax: "Axes", series: _Series, shown: np.ndarray, length: int, style: dict[str, Any]) -> "Line2D":
    curve = series.curve

    def read(source: Any) -> Floats:
        values = source.minibatch() if series.which == "minibatch" else getattr(source, series.which)(series.ensemble)
        return values[shown]

    times, value = curve.at[shown] / length, read(curve)
    value = np.where(value > 0, value, np.nan)
    error = read(curve.error) if isinstance(curve, Curve) else 2 * read(curve.stderr)
    explained = any((line.get_label(), line.get_color()) == (series.label, style["color"]) for line in ax.lines)
    (line,) = ax.plot(times, value, label=None if explained else series.label, linewidth=1.4, **style)
    low, high = np.maximum(value - error, value / 10), value + error
    ax.fill_between(times, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    if not np.isfinite(ax.dataLim.bounds).all():  # the loss is 0 throughout, and a log axis needs some range
        ax.update_datalim([(times[0], 0.1), (times[-1], 1)])
    _drawn[line] = series
    return line


def _lowest(line: "Line2D") -> Stop:
    times, losses = np.nan_to_num(line.get_data())
    best = losses.argmin()
    return Stop(times[best] if losses[-1] > (1 + LEAST_RISE) * losses[best] else math.inf, losses[best])


def _star(ax: "Axes", line: "Line2D", stop: Stop) -> None:
    if not 0 < stop.at < math.inf:
        return
    ax.plot(stop.at, stop.loss, color=line.get_color(), linestyle="none", zorder=4, **STAR)
    # The legend has one star, after the lines that have one.
    for key in [key for key in ax.lines if key.get_label() == "best stop"]:
        key.remove()
    ax.plot([], [], color="white", linestyle="none", label="best stop", **STAR)
