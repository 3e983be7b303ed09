"""`tauberian fit`: a scaling law fitted to training logs."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from asymptotics.cli.fit_report import payload, print_report
from asymptotics.cli.output import JsonFlag, to_json

_PER_FILE = "for logs that lack it: one value, one for each file, or RUN=VALUE pairs."


def _pairs(flag: str, entries: list[str] | None) -> dict[str, str]:
    """NAME=VALUE pairs, from a flag that is repeated or holds a list."""
    pairs = {}
    for entry in entries or []:
        for item in re.split(r",(?=[^,=]+=)", entry):
            name, equals, value = (part.strip() for part in item.partition("="))
            if not (name and equals and value):
                raise ValueError(f"{flag} takes NAME=VALUE, got {item!r}")
            if name in pairs:
                raise ValueError(f"{flag} names {name} twice; give it one value")
            pairs[name] = value
    return pairs


def _sizes(flag: str, entries: list[str] | None) -> list[str] | dict[str, str] | None:
    if entries and any("=" in entry for entry in entries):
        return _pairs(flag, entries)
    return [item for entry in entries for item in entry.split(",")] if entries else None


def fit(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Tables, trackers' CSV logs or trainer_state.json.")],
    law: Annotated[str, Option("--law", help="global, coupled, tied, ensemble or power.")] = "global",
    loss: Annotated[str | None, Option("--loss", metavar="COLUMN", help="The column of the loss.")] = None,
    column: Annotated[
        list[str] | None, Option("--column", metavar="ROLE=COLUMN", help="Map a column, as in params=n_weights.")
    ] = None,
    params: Annotated[list[str] | None, Option("--params", metavar="LIST", help=f"Model size N, {_PER_FILE}")] = None,
    unique_tokens: Annotated[
        list[str] | None, Option("--unique-tokens", metavar="LIST", help=f"Data size P, {_PER_FILE}")
    ] = None,
    members: Annotated[
        list[str] | None, Option("--members", metavar="LIST", help=f"Ensemble size E, {_PER_FILE}")
    ] = None,
    where: Annotated[list[str] | None, Option("--where", metavar="COLUMN=VALUE", help="Keep only these rows.")] = None,
    x: Annotated[str | None, Option("--x", metavar="COLUMN", help="The power law's variable.")] = None,
    y: Annotated[str | None, Option("--y", metavar="COLUMN", help="The power law's value.")] = None,
    fix: Annotated[list[str] | None, Option("--fix", metavar="NAME=VALUE", help="Hold a parameter fixed.")] = None,
    min_step: Annotated[str, Option("--min-step", metavar="STEP", help="Drop the points before this step.")] = "0",
    at: Annotated[
        list[str] | None,
        Option("--at", metavar="SETTING", help="Where to advise, as in params=1B,unique_tokens=20M. May be repeated."),
    ] = None,
    compare: Annotated[bool, Option("--compare", help="Also rank the laws by their error on held-out runs.")] = False,
    draws: Annotated[int, Option("--draws", help="Bootstrap resamples; 0 for no intervals.")] = 200,
    level: Annotated[float, Option("--level", help="Confidence level of the intervals.")] = 0.9,
    huber: Annotated[float, Option("--huber", help="Huber's threshold on the log loss.")] = 0.01,
    starts: Annotated[int, Option("--starts", help="Random starts.")] = 64,
    seed: Annotated[int, Option("--seed", help="Seed of the starts and the resamples.")] = 0,
    plot: Annotated[Path | None, Option("--plot", metavar="FILE", help="Save the fit and its residuals.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit a scaling law to training logs, and say what the data support."""
    given = {name: value for name, value in locals().items() if name != "as_json"}

    import numerics as nm
    from numerics.fitting.comparison import CURVE_LAWS
    from numerics.fitting.logs.columns import size
    from numerics.fitting.logs.reading import read_rows

    if plot:
        nm.plots.metadata_for(plot)  # refuse an unknown format before the fit
    if law == "power":
        if any((loss, column, params, unique_tokens, members, compare)):
            raise ValueError("the power law takes its columns from --x and --y, and has no rival for --compare")
        runs = read_rows(files, _pairs("--where", where))
    else:
        runs = nm.read_runs(
            files,
            loss=loss,
            columns=_pairs("--column", column),
            params=_sizes("--params", params),
            unique_tokens=_sizes("--unique-tokens", unique_tokens),
            members=_sizes("--members", members),
            where=_pairs("--where", where),
        )
    settings = [_pairs("--at", [entry]) for entry in at or []]
    held = {name: size(value) for name, value in _pairs("--fix", fix).items()}
    shared: dict[str, Any] = {"fix": held, "min_step": size(min_step), "huber": huber, "starts": starts, "seed": seed}
    symbolic = {}
    if law == "tied" or compare:
        from asymptotics.claims.tied_law import tied_law

        symbolic["tied"] = tied_law()

    found = nm.fit(runs, symbolic.get(law, law), x=x, y=y, draws=draws, level=level, **shared)
    scores = nm.compare_laws(runs, [*CURVE_LAWS, symbolic["tied"]], **shared) if compare else None
    report = payload(found, settings, scores)
    if plot:
        found.save_plots(plot)
    if as_json:
        print(to_json(given, report))
    else:
        print_report(report)
