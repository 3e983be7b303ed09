"""From a table of runs to the points of a fit."""

import numpy as np

from numerics.fitting.logs.columns import SPELLINGS, find, labels, listed, numbers, plain
from numerics.fitting.logs.reading import COLUMNS, Source, read_rows, read_runs, usable_rows
from numerics.fitting.points import COLUMN_OF, Points
from numerics.validation import number


def curve_points(source: Source, min_step: float) -> Points:
    runs = read_runs(source)
    # A table from read_runs is read again, as it may have been edited; what was said of its files still holds.
    earlier = getattr(source, "attrs", {})
    fresh = [note for note in runs.attrs["notes"] if "notes" not in earlier or note.startswith("dropped")]
    notes, known = [*earlier.get("notes", ()), *fresh], runs.attrs | earlier
    if number("min_step", min_step, least=0):
        if "step" not in runs:
            raise ValueError("these runs have no steps to drop; leave out `min_step`")
        early = runs["step"] < min_step
        if early.all():
            raise ValueError(f"min_step = {min_step:g} drops every point; the last step is {runs['step'].max():g}")
        if early.any():
            notes.append(f"dropped {early.sum()} of {early.size} rows: before step {min_step:g}")
        runs = runs[~early]
    return Points(
        variables={
            symbol: np.array(runs[name].tolist())
            for symbol, name in COLUMN_OF.items()
            if name in COLUMNS and name in runs
        },
        observed=runs["val_loss"].to_numpy(),
        run=runs["run"].factorize()[0],
        labels=(known["unit"], "loss"),
        notes=tuple(notes),
        warnings=known["warnings"],
        tokens_per_step=known["tokens_per_step"],
        data_per_step=known["data_per_step" if "unique_tokens" in runs else "epochs_per_step"],
        pooled={str(name): runs[name].factorize(sort=True)[0] for name in runs if name not in COLUMNS},
    )


def pair_points(source: Source, x: str | None, y: str | None, min_step: float) -> Points:
    """Each row is a run of its own, unless a column names the runs."""
    import pandas as pd

    table = read_rows(source, {})
    if x is None or y is None:
        raise ValueError(f"the power law needs `x` and `y`; the columns are {listed(table)}")
    if min_step != 0:
        raise ValueError("the power law has no steps to drop; leave out `min_step`")
    names = {"x": find(table, x), "y": find(table, y)}
    pairs = pd.DataFrame({key: numbers(table[name]).to_numpy() for key, name in names.items()})
    run = next((labels(table[name]) for name in table if plain(name) in SPELLINGS["run"].split()), pairs.index)
    pairs, dropped = usable_rows(pairs.assign(run=run.to_numpy()), names)
    if pairs["x"].nunique() < 2:
        raise ValueError(f"{x} never varies, so it has no exponent; choose another column")
    codes, notes = pairs["run"].factorize()[0], (*table.attrs["notes"], *dropped)
    return Points({"x": pairs["x"].to_numpy()}, pairs["y"].to_numpy(), codes, (x, y), notes)
