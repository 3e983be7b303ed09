"""The columns that tell runs apart in a log but not in any law, such as a corpus or a learning rate."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from numerics.fitting.logs.columns import HELD_OUT, TIME, clock_role, listed, plain

if TYPE_CHECKING:
    import pandas as pd

SETTING = ("params", "unique_tokens", "members", "strategy")
_OUTCOME = re.compile(
    r"(^|_)(loss|losses|nll|bpb|bpc|ppl|perplexity|acc|accuracy|error|score|grad_norm|mfu|memory|throughput|per_sec"
    r"|per_second|sec|ms|dt|step_avg|min|max|column_\d+|unnamed_\d+|index)$|(^|_)loss_"
)


def may_be_setting(name: object) -> bool:
    """Whether a column could hold a choice that was made for a run, and not something measured in it."""
    words = plain(name)
    return not (_OUTCOME.search(words) or TIME.search(words) or HELD_OUT.search(words) or clock_role(name))


def _most_values(others: "pd.DataFrame", runs: "pd.DataFrame", keys: Collection[str]) -> "pd.Series":
    """For each of the other columns, the most values that it takes among rows that agree in the keys."""
    return others.groupby([runs[key] for key in keys if key in runs], dropna=False).nunique().max()


def split_runs(runs: "pd.DataFrame", others: "pd.DataFrame") -> "pd.Series":
    """The names of the runs, once rows that share a step but differ in another column are told apart by it."""
    if others.empty or not runs.duplicated(runs.columns.intersection(["run", "step"])).any():
        return runs["run"]
    # A column with a new value in nearly every row, such as a rate on a schedule, would leave no curves.
    telling = others.loc[:, (_most_values(others, runs, ["run", "step"]) > 1) & (others.nunique() <= len(others) / 2)]
    if telling.empty:
        return runs["run"]
    return runs["run"] + "." + (telling.groupby(list(telling), dropna=False, sort=False).ngroup() + 1).astype(str)


def pooled(runs: "pd.DataFrame", others: "pd.DataFrame") -> tuple[list[Any], list[str]]:
    """The columns over which runs of one setting are pooled, and notes on all that the laws cannot see."""
    notes = []
    if repeated := runs.duplicated(runs.columns.intersection(["run", "step"])).sum():
        notes.append(
            f"{repeated} rows repeat a step of their run and are kept; columns={{'run': NAME}} tells runs apart"
        )
    if (alike := _most_values(runs[["run"]], runs, SETTING)["run"]) > 1:
        notes.append(f"up to {alike} runs have the same sizes, and are fitted as repeats of one setting")
    others = others.loc[:, others.nunique() > 1]
    if others.empty:
        return [], notes
    differs_at_a_step = _most_values(others, runs, [*SETTING, "step"]) > 1
    differs_in_a_setting = _most_values(others, runs, SETTING) > 1
    # What changes within a run is a schedule or a reading, unless it is one of a few labels.
    is_label = others.dtypes.map(lambda kind: kind.kind not in "iuf") & (others.nunique() <= len(others) / 2)
    is_choice = (_most_values(others, runs, ["run"]) == 1) | is_label
    if tied := list(others.columns[is_choice & ~differs_in_a_setting]):
        notes.append(f"the fit cannot tell the effect of {listed(tied)} from that of the sizes, which change with it")
    names = list(others.columns[differs_at_a_step | (is_choice & differs_in_a_setting)])
    return names, notes + [f"runs that differ in {name!r} are pooled; fit them apart with `where`" for name in names]
