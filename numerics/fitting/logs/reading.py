"""From tables and trackers' logs to one tidy table of runs, and from that to the points of a fit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from numerics.fitting.logs.columns import (
    CLOCKS,
    SPELLINGS,
    assign,
    find,
    labels,
    listed,
    loss_caveat,
    numbers,
    plain,
    size,
)
from numerics.fitting.logs.opening import is_trainer_state, open_log, select
from numerics.fitting.points import COLUMN_OF, Points
from numerics.validation import number

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "pd.DataFrame | Mapping[str, Any] | str | Path | Sequence[str | Path]"
Sizes: TypeAlias = float | str | Sequence[float | str] | Mapping[str, float | str] | None
_SIZES = ("params", "unique_tokens", "members")
_SETTING = (*_SIZES, "strategy")


def _sources(source: Source) -> list[Any]:
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise ValueError("no runs were given; name at least one file")
    return sources


def _usable(table: "pd.DataFrame", names: Mapping[str, Any]) -> tuple["pd.DataFrame", list[str]]:
    """The rows whose values all have a logarithm, and a count of the others by their first fault."""
    notes = []
    for key, name in names.items():
        values = table[key].to_numpy()
        faults = {"missing": np.isnan(values), "infinite": np.isinf(values)}
        faults["zero or negative"] = np.isfinite(values) & (values <= 0)
        notes += [
            f"dropped {bad.sum()} of {bad.size} rows: {name} is {why}" for why, bad in faults.items() if bad.any()
        ]
        table = table[np.isfinite(values) & (values > 0)]
    if table.empty:
        raise ValueError("; ".join(["no usable rows are left", *notes]))
    return table, notes


def _pooled(table: "pd.DataFrame", tidy: "pd.DataFrame", roles: Mapping[str, Any]) -> list[str]:
    """Notes on what tells runs apart in the table but not in any law, such as a corpus or a learning rate."""
    notes = []
    if repeated := tidy.duplicated(["run", "step"]).sum():
        notes.append(f"{repeated} rows repeat a step of their run and are kept; --column run=NAME tells runs apart")
    if tidy.groupby("run")["step"].nunique().max() > 1:
        others = table.loc[tidy.index].drop(columns=list(roles.values()))
        constant = others.groupby(tidy["run"]).nunique().max() == 1
        differs = others.groupby([tidy[role] for role in _SETTING if role in tidy]).nunique().max() > 1
        for name in others.columns[(constant & differs).to_numpy(bool)]:
            notes.append(f"runs that differ in {name!r} are pooled; fit them apart with --where")
    return notes


def _tidy(
    table: "pd.DataFrame", roles: Mapping[str, Any], given: Mapping[str, Any], label: str
) -> tuple["pd.DataFrame", str, list[str]]:
    """One log under the standard names, the unit of its steps, and notes."""
    import pandas as pd

    (clock,) = roles.keys() & CLOCKS
    names = {"step": roles[clock], "val_loss": roles["loss"]} | {role: roles[role] for role in _SIZES if role in roles}
    tidy = pd.DataFrame({key: numbers(table[name]).to_numpy() for key, name in names.items()})
    table = table.reset_index(drop=True)
    words = {role: labels(table[roles[role]]) for role in ("run", "seed", "strategy") if role in roles}
    notes = [f"columns: {', '.join(f'{role} = {name}' for role, name in roles.items())}", loss_caveat(roles["loss"])]
    for role, value in given.items():
        if role in roles:
            raise ValueError(f"{role} is given twice, also by the column {roles[role]!r}; leave one out")
        if isinstance(value, Mapping):
            runs = words.get("run", pd.Series(label, table.index))
            if lacking := set(runs) - value.keys():
                raise ValueError(f"{role} is not given for the runs {listed(sorted(lacking))}")
            tidy[role] = runs.map({run: number(role, size(each), above=0) for run, each in value.items()})
        else:
            tidy[role] = number(role, size(value), above=0)
    if clock == "epoch" and tidy["step"].min() == 0 and (tidy["step"].dropna() % 1 == 0).all():
        tidy["step"] += 1
        notes.append("epochs count from 0, so 1 is added to each")
    if "members" not in tidy:
        tidy["members"] = 1.0
    if "strategy" in words:
        tidy["strategy"] = words.pop("strategy").replace("", "unnamed")
    tidy, dropped = _usable(tidy, names)
    if clock == "epoch" and "unique_tokens" in tidy:
        tidy, clock = tidy.assign(step=tidy["step"] * tidy["unique_tokens"]), "tokens"
        notes.append("epochs are multiplied by unique_tokens, so steps are in tokens")
    # Rows of one name or seed at another setting are another run.
    keys = [*(word.loc[tidy.index] for word in words.values()), *(tidy[role] for role in _SETTING if role in tidy)]
    run = tidy.groupby([key.to_numpy() for key in keys], sort=False).ngroup() + 1
    tidy = tidy.assign(
        run=label + (" " + words["run"].loc[tidy.index] if "run" in words else "") + " #" + run.astype(str)
    )
    tidy["run"] = tidy["run"].str.strip()
    return tidy, clock, [*filter(None, notes), *dropped, *_pooled(table, tidy, roles)]


def _for_each(role: str, value: Sizes, files: int) -> list[Any]:
    values = [value] if isinstance(value, Mapping) or np.ndim(value) == 0 else list(value)  # type: ignore[arg-type]
    if len(values) not in (1, files):
        raise ValueError(f"{role} has {len(values)} values for {files} files; give one for all or one for each")
    return values * files if len(values) == 1 else values


def read_runs(
    source: Source,
    *,
    loss: str | None = None,
    columns: Mapping[str, str] | None = None,
    params: Sizes = None,
    unique_tokens: Sizes = None,
    members: Sizes = None,
    where: Mapping[str, Any] | None = None,
) -> "pd.DataFrame":
    """Read tables or trackers' logs into the columns run, step, val_loss, members, params, unique_tokens and strategy.

    The last three appear only if they are known. `loss` names the loss column, and `columns` maps any of step, tokens,
    epoch, params, unique_tokens, members, strategy, run and seed to a column with an unusual name. Sizes that a log
    lacks are one value for all files, a list with one for each, or a mapping from the names of runs. `where` keeps
    the rows with given values. `attrs["notes"]` says what was chosen and dropped, and `attrs["unit"]` what step counts.

    >>> read_runs({"Step": [100, 200], "eval/loss": [3.5, 3.25]}, params="10M")[["step", "val_loss", "params"]]
        step  val_loss      params
    0  100.0      3.50  10000000.0
    1  200.0      3.25  10000000.0
    """
    import pandas as pd

    chosen = {**(columns or {}), **({} if loss is None else {"loss": loss})}
    if unknown := chosen.keys() - {*SPELLINGS, "loss"}:
        raise ValueError(f"a column cannot be mapped to {min(unknown)!r}; choose from {', '.join(SPELLINGS)} and loss")
    sources = _sources(source)
    sizes = dict(zip(_SIZES, (params, unique_tokens, members), strict=True))
    given = {role: _for_each(role, value, len(sources)) for role, value in sizes.items() if value is not None}
    parts, units, notes = [], set(), []
    for place, each in enumerate(sources):
        label = str(each) if isinstance(each, str | Path) else f"table {place + 1}" if len(sources) > 1 else ""
        table = open_log(each)
        try:
            table = select(table, where or {})
            roles = assign(table, chosen, is_trainer_state(each))
            tidy, unit, said = _tidy(table, roles, {role: values[place] for role, values in given.items()}, label)
        except ValueError as error:
            raise ValueError(f"{label}: {error}" if label else str(error)) from None
        parts.append(tidy)
        units.add(unit)
        notes += [f"{label}: {note}" if len(sources) > 1 else note for note in said]
    if len(units) > 1:
        raise ValueError(f"the files count in different units ({listed(sorted(units))}); choose one with --column")
    if partial := set.union(*map(set, parts)) - set.intersection(*map(set, parts)):
        raise ValueError(f"only some of the files give {min(partial)}; add that column to the others")
    runs = pd.concat(parts, ignore_index=True)
    runs.attrs = {"unit": units.pop(), "notes": tuple(notes)}
    return runs


def curve_points(source: Source, min_step: float) -> Points:
    runs = read_runs(source)
    # A table from read_runs is read again, as it may have been edited; what was said of its files still holds.
    earlier = getattr(source, "attrs", {})
    fresh = [note for note in runs.attrs["notes"] if "notes" not in earlier or note.startswith("dropped")]
    notes, unit = [*earlier.get("notes", ()), *fresh], earlier.get("unit", runs.attrs["unit"])
    early = runs["step"] < number("min_step", min_step, least=0)
    if early.all():
        raise ValueError(f"min_step = {min_step:g} drops every point; the last step is {runs['step'].max():g}")
    if early.any():
        notes.append(f"dropped {early.sum()} of {early.size} rows: before step {min_step:g}")
    runs = runs[~early]
    variables = {symbol: np.array(runs[name].tolist()) for symbol, name in COLUMN_OF.items() if name in runs}
    return Points(variables, runs["val_loss"].to_numpy(), runs["run"].factorize()[0], (unit, "loss"), tuple(notes))


def read_rows(source: Source, where: Mapping[str, Any]) -> "pd.DataFrame":
    """The rows of all the files under their own names, for the power law."""
    import pandas as pd

    return pd.concat([select(open_log(each), where) for each in _sources(source)])


def pair_points(source: Source, x: str | None, y: str | None, min_step: float) -> Points:
    """Each row is a run of its own, unless a column names the runs."""
    import pandas as pd

    table = read_rows(source, {})
    if x is None or y is None:
        raise ValueError(f"the power law needs --x and --y; the columns are {listed(table)}")
    if min_step != 0:
        raise ValueError("the power law has no steps to drop; leave out --min-step")
    names = {"x": find(table, x), "y": find(table, y)}
    pairs = pd.DataFrame({key: numbers(table[name]).to_numpy() for key, name in names.items()})
    run = next((labels(table[name]) for name in table if plain(name) in SPELLINGS["run"].split()), pairs.index)
    pairs, notes = _usable(pairs.assign(run=run.to_numpy()), names)
    if pairs["x"].nunique() < 2:
        raise ValueError(f"{x} never varies, so it has no exponent; choose another column")
    codes = pairs["run"].factorize()[0]
    return Points({"x": pairs["x"].to_numpy()}, pairs["y"].to_numpy(), codes, (x, y), tuple(notes))
