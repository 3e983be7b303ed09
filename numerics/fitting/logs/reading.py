"""From tables and trackers' logs to one tidy table of runs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from numerics.fitting.logs.clocks import choose_unit, conversions, with_clocks
from numerics.fitting.logs.columns import (
    CLOCKS,
    NAMES,
    SPELLINGS,
    assign,
    labels,
    listed,
    loss_caveat,
    numbers,
    plain,
    size,
)
from numerics.fitting.logs.opening import Log, open_log, select
from numerics.fitting.logs.pooling import SETTING, may_be_setting, pooled, split_runs
from numerics.validation import number

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "pd.DataFrame | Mapping[str, Any] | str | Path | Sequence[str | Path]"
Sizes: TypeAlias = float | str | Sequence[float | str] | Mapping[str, float | str] | None
COLUMNS = ("step", "val_loss", *SETTING, "run")
_SIZES = ("params", "unique_tokens", "members")
_BATCH = re.compile(r"(^|_)(batch(_?size)?|bs|bsz)$")


@dataclass(frozen=True)
class _Part:
    """One file: its `runs` under the names of their roles, and the `others` of its columns that could be settings."""

    label: str
    roles: Mapping[str, Any]
    runs: "pd.DataFrame"
    others: "pd.DataFrame"
    notes: list[str]


def _sources(source: Source) -> list[Any]:
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise ValueError("no runs were given; name at least one file")
    return sources


def usable_rows(table: "pd.DataFrame", names: Mapping[str, Any]) -> tuple["pd.DataFrame", list[str]]:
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


def _for_each(role: str, value: Sizes, files: int) -> list[Any]:
    values = [value] if isinstance(value, Mapping) or np.ndim(value) == 0 else list(value)  # type: ignore[arg-type]
    if len(values) not in (1, files):
        raise ValueError(f"{role} has {len(values)} values for {files} files; give one for all or one for each")
    return values * files if len(values) == 1 else values


@contextmanager
def _naming(label: str) -> Iterator[None]:
    """Put the name of the file before any complaint about it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{label}: {error}" if label else str(error)) from None


def _numbers(table: "pd.DataFrame", roles: Mapping[str, Any], chosen: Mapping[str, str]) -> "pd.DataFrame":
    """The columns of numbers by role. A second clock that cannot be read is not needed."""
    import pandas as pd

    spare = [role for role in CLOCKS if role in roles][1:]
    found = {}
    for role, name in roles.items():
        if role in spare and role not in chosen:
            with suppress(ValueError):
                found[role] = numbers(table[name]).to_numpy()
        elif role not in NAMES:
            found[role] = numbers(table[name]).to_numpy()
    return pd.DataFrame(found).rename(columns={"loss": "val_loss"})


def _given(role: str, value: Any, names: "pd.Series") -> Any:
    """A size that the user gave for a whole file, or for each of its runs."""
    if not isinstance(value, Mapping):
        return number(role, size(value), above=0)
    if lacking := set(names) - value.keys():
        raise ValueError(f"{role} is not given for the runs {listed(sorted(lacking))}")
    return names.map({run: number(role, size(each), above=0) for run, each in value.items()})


def _part(log: Log, label: str, chosen: Mapping[str, str], given: Mapping[str, Any], where: Mapping[str, Any]) -> _Part:
    import pandas as pd

    table = select(log.table, where)
    roles = assign(table, chosen, log.is_trainer, log.axis)
    runs = _numbers(table, roles, chosen)
    table = table.reset_index(drop=True)
    words = {role: labels(table[roles[role]]) for role in NAMES if role in roles}
    for role, value in given.items():
        if role in roles:
            raise ValueError(f"{role} is given twice, also by the column {roles[role]!r}; leave one out")
        runs[role] = _given(role, value, words.get("run", pd.Series(label, table.index)))
    if "members" not in runs:
        runs["members"] = 1.0
    if "strategy" in words:
        runs["strategy"] = words.pop("strategy").replace("", "unnamed")
    # Rows of one name or seed at another setting are another run.
    keys = [*words.values(), *(runs[role] for role in SETTING if role in runs)]
    place = runs.groupby([key.to_numpy() for key in keys], sort=False, dropna=False).ngroup() + 1
    runs["run"] = (label + (" " + words["run"] if "run" in words else "") + " #" + place.astype(str)).str.strip()
    if not roles.keys() & CLOCKS and (runs["run"].duplicated().any() or (not roles.keys() & _SIZES and not given)):
        raise ValueError(
            f"one column must count steps, tokens, FLOPs or epochs; name it with columns={{'step': NAME}}, "
            f"from {listed(table)}"
        )
    runs, said = with_clocks(runs, chosen.keys() & CLOCKS, as_given="unit" in log.table.attrs)
    others = table[[name for name in table if name not in (*roles.values(), *COLUMNS) and may_be_setting(name)]]
    used = f"columns: {', '.join(f'{role} = {name}' for role, name in roles.items())}"
    return _Part(label, roles, runs, others, [*filter(None, [used, loss_caveat(roles["loss"])]), *log.notes, *said])


def _in_unit(part: _Part, unit: str | None) -> tuple["pd.DataFrame", list[str]]:
    """The usable rows of a file, with `step` in the unit of all the files."""
    runs = part.runs.assign(step=part.runs[unit]) if unit else part.runs
    names = {"step": part.roles.get(unit, unit)} if unit else {}
    names |= {"val_loss": part.roles["loss"]} | {role: part.roles[role] for role in _SIZES if role in part.roles}
    with _naming(part.label):
        return usable_rows(runs, names)


def _clock_warnings(parts: Sequence[_Part], runs: "pd.DataFrame", others: "pd.DataFrame") -> list[str]:
    """Why equal steps may not be equal amounts of training."""
    warnings = []
    if any(part.roles.get("step") == "_step" for part in parts):
        warnings.append("the steps are W&B's _step, which counts calls of log unless each call was given its step")
    batches = [name for name in others if _BATCH.search(plain(name)) and others[name].nunique() > 1]
    if runs.attrs["tokens_per_step"] is None and (batches or "tokens" in runs):
        warnings.append(
            f"the batch{f' ({batches[0]!r})' if batches else ''} differs, so equal steps hold unequal data; count "
            "in tokens with columns={'tokens': NAME}, columns={'tokens_per_step': NAME} or `tokens_per_step`"
        )
    return warnings


def read_runs(
    source: Source,
    *,
    loss: str | None = None,
    columns: Mapping[str, str] | None = None,
    params: Sizes = None,
    unique_tokens: Sizes = None,
    members: Sizes = None,
    tokens_per_step: Sizes = None,
    where: Mapping[str, Any] | None = None,
) -> "pd.DataFrame":
    """Read tables or trackers' logs into the columns run, step, val_loss, members, params, unique_tokens and strategy.

    Those that the logs do not give are left out, and any column over which runs are pooled is kept. `loss` names the
    loss column, and `columns` maps any of step, tokens, flops, epoch, tokens_per_step, params, unique_tokens, members,
    strategy, run and seed to a column with an unusual name. Sizes that a log lacks are one value for all files, a list
    with one for each, or a mapping from the names of runs. `where` keeps the rows with given values. `attrs["notes"]`
    says what was chosen and dropped, `attrs["warnings"]` what to doubt, and `attrs["unit"]` what a step counts.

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
    sizes = {"params": params, "unique_tokens": unique_tokens, "members": members, "tokens_per_step": tokens_per_step}
    given = {role: _for_each(role, value, len(sources)) for role, value in sizes.items() if value is not None}
    parts = []
    for place, each in enumerate(sources):
        label = str(each) if isinstance(each, str | Path) else f"table {place + 1}" if len(sources) > 1 else ""
        log = open_log(each)
        with _naming(label):
            parts.append(_part(log, label, chosen, {role: given[role][place] for role in given}, where or {}))
    unit, on_unit = choose_unit([part.runs for part in parts], chosen.keys() & CLOCKS)
    if partial := [role for role in SETTING if len({role in part.runs for part in parts}) > 1]:
        raise ValueError(f"only some of the files give {partial[0]}; add that column to the others")

    kept, unused, files_with = [], [], defaultdict(list)
    for part in parts:
        rows, dropped = _in_unit(part, unit)
        kept.append(rows)
        unused.append(part.others.loc[rows.index])
        for note in (*part.notes, *dropped):
            files_with[note].append(part.label)
    notes = [
        note if len(labels) == len(parts) else f"{', '.join(labels)}: {note}" for note, labels in files_with.items()
    ]
    runs, others = pd.concat(kept, ignore_index=True, join="inner"), pd.concat(unused, ignore_index=True)
    runs["run"] = split_runs(runs, others)
    runs.attrs = {"unit": unit or "step", **conversions(runs, unit)}
    names, on_pooling = pooled(runs, others)
    tidy = pd.concat([runs[[name for name in COLUMNS if name in runs]], others[names]], axis=1)
    warnings = _clock_warnings(parts, runs, others) if unit == "step" else []
    tidy.attrs = runs.attrs | {"notes": (*notes, *on_unit, *on_pooling), "warnings": tuple(warnings)}
    return tidy


def read_rows(source: Source, where: Mapping[str, Any]) -> "pd.DataFrame":
    """The rows of all the files under their own names, for the power law."""
    import pandas as pd

    logs = [open_log(each) for each in _sources(source)]
    rows = pd.concat([select(log.table, where) for log in logs])
    rows.attrs = {"notes": (*getattr(source, "attrs", {}).get("notes", ()), *(n for log in logs for n in log.notes))}
    return rows
