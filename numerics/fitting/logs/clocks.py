"""What counts training in a log: updates done, tokens or epochs, and how to convert between them."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from numerics.fitting.logs.columns import listed

if TYPE_CHECKING:
    import pandas as pd

FLOPS_PER_TOKEN = 6  # for each parameter: two forward and four backward
UNITS = ("step", "tokens", "epoch")
_ALIKE = 0.02  # two rates that differ by less are one


def _are_whole(values: "pd.Series") -> bool:
    return bool(((values.dropna() % 1 == 0) & (values.dropna().abs() < 2**53)).all())


def _epochs_start_at_zero(log: "pd.DataFrame") -> bool:
    return "epoch" in log and log["epoch"].min() == 0 and _are_whole(log["epoch"])


def _steps_start_at_zero(log: "pd.DataFrame") -> bool:
    """Whether a step is the index of the last update, as in Lightning, and not the number of updates done."""
    measured = log.dropna(subset=["step", "val_loss"])
    if measured.empty or not _are_whole(measured["step"]):
        return False
    steps = np.unique(measured["step"]).astype(int)
    period, period_from_zero = np.gcd.reduce(steps), np.gcd.reduce(steps + 1)
    if steps.size > 2 and period_from_zero == np.diff(steps).min() > 2:
        return True  # as in 99, 199, 299
    if not _epochs_start_at_zero(log) or period > period_from_zero:
        return False
    ends_whole_epochs = (measured["step"] / (measured["epoch"] + 1)).nunique() == 1
    # Lightning writes its train and validation values on rows of their own.
    return not ends_whole_epochs and (len(measured) < len(log) or period_from_zero > 1) and steps.size > 1


def _with_both_counts(log: "pd.DataFrame") -> "pd.DataFrame":
    counts = log[["step", "tokens"]]
    return log[((counts > 0) & np.isfinite(counts)).all(axis=1)]


def _tokens_grow(log: "pd.DataFrame") -> bool:
    """Whether the tokens run with the steps. Their column may hold each run's whole budget instead."""
    measured = log[log["val_loss"].notna() & (log["step"] > 0)]
    rows = _with_both_counts(measured)
    if 2 * len(rows) <= len(measured):
        return False
    counts = np.log(rows[["step", "tokens"]])
    moves = counts - counts.groupby(rows["run"]).transform("mean")
    return bool((moves["step"] * moves["tokens"]).sum() >= 0.3 * (moves["step"] ** 2).sum() - 1e-12)


def with_clocks(log: "pd.DataFrame", wanted: Collection[str], as_given: bool) -> tuple["pd.DataFrame", list[str]]:
    """One log with each of the UNITS that it can count in, and notes. `wanted` are the clocks that the user named."""
    log, notes = log.copy(), []
    if "step" in log and not as_given and _steps_start_at_zero(log):
        log["step"] += 1
        notes.append("steps count from 0, as Lightning's do, so 1 is added to give the updates done")
    if "flops" in log and ("flops" in wanted or ("step" not in log and "tokens" not in log)):
        if "params" not in log:
            raise ValueError("FLOPs become tokens only with a model size; give `params`")
        log["tokens"] = log["flops"] / (FLOPS_PER_TOKEN * log["params"] * log["members"])
        notes.append(f"tokens are FLOPs / ({FLOPS_PER_TOKEN} × params × members)")
    elif "step" in log and "tokens" in log and "tokens" not in wanted and not _tokens_grow(log):
        log = log.drop(columns="tokens")
        notes.append("the column of tokens does not count along with the steps, so it is not used")
    if "step" in log and "tokens_per_step" in log and "tokens" not in log:
        log["tokens"] = log["step"] * log["tokens_per_step"]
    if "epoch" in log and ("epoch" in wanted or ("step" not in log and "tokens" not in log)):
        if _epochs_start_at_zero(log):
            log["epoch"] += 1
            notes.append("epochs count from 0, so 1 is added to each")
        if "unique_tokens" in log:
            log["tokens"] = log["epoch"] * log["unique_tokens"]
            notes.append("epochs are multiplied by unique_tokens, so steps are in tokens")
    return log, notes


def _tokens_per_step(runs: "pd.DataFrame") -> float | None:
    """The batch in tokens, if it is the same in every row. The two counts may be one step apart."""
    rows = _with_both_counts(runs)
    if rows.empty:
        return None
    batch = float((rows["tokens"] / rows["step"]).iloc[rows["step"].argmax()])
    return batch if np.allclose(rows["tokens"] / batch, rows["step"], rtol=_ALIKE, atol=1) else None


def choose_unit(logs: Sequence["pd.DataFrame"], wanted: Collection[str]) -> tuple[str | None, list[str]]:
    """The unit that every log counts in, and notes. It is steps unless they hold different numbers of tokens."""
    import pandas as pd

    shared = [unit for unit in UNITS if all(unit in log for log in logs)]
    if not shared:
        units = {next((unit for unit in UNITS if unit in log), "nothing") for log in logs}
        if len(units) > 1:
            raise ValueError(f"the files count in different units ({listed(sorted(units))}); choose one with `columns`")
        return None, []
    if wanted and "step" not in wanted:
        counts_epochs = set(wanted) == {"epoch"} and not all("unique_tokens" in log for log in logs)
        return "epoch" if counts_epochs else "tokens", []
    if not wanted and shared[:2] == ["step", "tokens"] and _tokens_per_step(pd.concat(logs)) is None:
        return "tokens", ["the batch differs, so steps are counted in tokens; columns={'step': NAME} keeps the steps"]
    return shared[0], []


def _epochs_per_step(run: "pd.DataFrame") -> float:
    """Whole epochs may be labels that count from 0 or from 1, so they are measured from one's end to the next's."""
    run = run[np.isfinite(run["epoch"])]
    ends = run.groupby("epoch")["step"].max()
    if ends.empty:
        return np.nan
    if _are_whole(run["epoch"]) and run["step"].nunique() > 1:
        if len(ends) < run["step"].nunique():
            ends = ends.iloc[:-1]  # the last epoch may be cut short
        return float(np.ptp(ends.index) / np.ptp(ends)) if ends.nunique() > 1 else np.nan
    return float(ends.index[-1] / ends.iloc[-1])


def conversions(runs: "pd.DataFrame", unit: str | None) -> dict[str, float | None]:
    """What one step holds in all of the runs: tokens, and data in the unit of unique_tokens or in epochs."""
    tokens = 1.0 if unit == "tokens" else _tokens_per_step(runs) if unit and "tokens" in runs else None
    data = tokens if "unique_tokens" in runs else None
    if unit and "epoch" in runs:
        # Some of the runs are enough to tell whether they share a rate.
        names = runs["run"].unique()
        some = runs[runs["run"].isin(names[:: len(names) // 50 + 1])].groupby("run")
        rates = [_epochs_per_step(run) * np.max(run.get("unique_tokens", 1.0)) for _, run in some]
        if known := [rate for rate in rates if rate > 0]:
            rate = float(np.median(known))
            if data is None or abs(rate / data - 1) > 0.25:
                data = rate if np.allclose(known, rate, rtol=_ALIKE) else None
    if "unique_tokens" in runs:
        return {"tokens_per_step": tokens, "data_per_step": data, "epochs_per_step": None}
    return {"tokens_per_step": tokens, "data_per_step": tokens, "epochs_per_step": 1.0 if unit == "epoch" else data}
