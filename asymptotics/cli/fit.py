"""`tauberian fit`: a scaling law fitted to training logs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from asymptotics.cli.fit_report import in_flags, payload, print_report
from asymptotics.cli.options import assignments
from asymptotics.cli.output import JsonFlag, to_json

_PER_FILE = "for logs that lack it: one value, one for each file, or RUN=VALUE pairs."


def _sizes(flag: str, entries: list[str] | None) -> list[str] | dict[str, str] | None:
    if entries and any("=" in entry for entry in entries):
        return assignments(flag, entries)
    return [item for entry in entries for item in entry.split(",")] if entries else None


def _tied_law() -> Any:
    from asymptotics.claims.tied_law import tied_law

    return tied_law()


def fit(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Tables, or logs in CSV, JSON or printed lines.")],
    law: Annotated[
        str, Option("--law", help="global, coupled, tied, ensemble, chinchilla, muennighoff or power.")
    ] = "global",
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
    tokens_per_step: Annotated[
        list[str] | None, Option("--tokens-per-step", metavar="LIST", help=f"The batch in tokens, {_PER_FILE}")
    ] = None,
    where: Annotated[list[str] | None, Option("--where", metavar="COLUMN=VALUE", help="Keep only these rows.")] = None,
    x: Annotated[str | None, Option("--x", metavar="COLUMN", help="The power law's variable.")] = None,
    y: Annotated[str | None, Option("--y", metavar="COLUMN", help="The power law's value.")] = None,
    fix: Annotated[list[str] | None, Option("--fix", metavar="NAME=VALUE", help="Hold a parameter fixed.")] = None,
    overfitting: Annotated[
        bool | None,
        Option(
            "--overfitting/--no-overfitting", help="Keep or drop the overfitting term.  [default: keep it if shown]"
        ),
    ] = None,
    separate_floors: Annotated[
        bool, Option("--separate-floors", help="Give each strategy of the ensemble law its own floor.")
    ] = False,
    min_step: Annotated[str, Option("--min-step", metavar="STEP", help="Drop the points before this step.")] = "0",
    at: Annotated[
        list[str] | None,
        Option(
            "--at",
            metavar="SETTING",
            help="Where to advise, as in params=1B,unique_tokens=20M; with a step, tokens, epochs or flops, where to "
            "predict. May be repeated.",
        ),
    ] = None,
    compute: Annotated[
        list[str] | None, Option("--compute", metavar="LIST", help="Find the best size and duration for these FLOPs.")
    ] = None,
    compare: Annotated[bool, Option("--compare", help="Also rank the laws by their error on held-out runs.")] = False,
    draws: Annotated[int, Option("--draws", help="Bootstrap resamples; 0 for no intervals.")] = 200,
    level: Annotated[float, Option("--level", help="Confidence level of the intervals.")] = 0.9,
    huber: Annotated[float, Option("--huber", help="Huber's threshold on the log loss.")] = 0.01,
    starts: Annotated[int, Option("--starts", help="Random starts.")] = 64,
    seed: Annotated[int, Option("--seed", help="Seed of the starts and the resamples.")] = 0,
    plot: Annotated[Path | None, Option("--plot", metavar="FILE", help="Save the fit and its residuals.")] = None,
    epoch_axis: Annotated[bool, Option("--epoch-axis", help="Plot against epochs.")] = False,
    latex: Annotated[Path | None, Option("--latex", metavar="FILE", help="Save the parameters as a table.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit a scaling law to training logs, and say what the data support."""
    given = {name: value for name, value in locals().items() if name != "as_json"}

    import numerics as nm
    from numerics.fitting.comparison import CURVE_LAWS
    from numerics.fitting.logs.columns import size
    from numerics.fitting.logs.reading import read_rows
    from numerics.io.files import replacing, require_file, together

    # Refuse an output that cannot be written before the fit.
    if plot:
        nm.plots.metadata_for(plot)
    if latex:
        require_file(latex)
    if law == "power" and any((loss, column, params, unique_tokens, members, tokens_per_step, compare, compute)):
        raise ValueError("the power law takes its columns from --x and --y, and has no --compare or --compute")
    settings = [assignments("--at", [entry]) for entry in at or []]
    budgets = [size(budget) for entry in compute or [] for budget in entry.split(",")]
    held = {name: size(value) for name, value in assignments("--fix", fix).items()}
    shared: dict[str, Any] = {"fix": held, "min_step": size(min_step), "huber": huber, "starts": starts, "seed": seed}
    shared["overfitting"] = overfitting

    with in_flags(), together():
        if law == "power":
            runs = read_rows(files, assignments("--where", where))
        else:
            runs = nm.read_runs(
                files,
                loss=loss,
                columns=assignments("--column", column),
                params=_sizes("--params", params),
                unique_tokens=_sizes("--unique-tokens", unique_tokens),
                members=_sizes("--members", members),
                tokens_per_step=_sizes("--tokens-per-step", tokens_per_step),
                where=assignments("--where", where),
            )
        form = _tied_law() if law == "tied" else law
        found = nm.fit(runs, form, x=x, y=y, draws=draws, level=level, separate_floors=separate_floors, **shared)
        scores = nm.compare_laws(runs, [*CURVE_LAWS, _tied_law()], **shared) if compare else None
        report = payload(found, settings, budgets, scores)
        if plot:
            found.save_plots(plot, epochs=epoch_axis)
        if latex:
            with replacing(latex) as draft:
                draft.write_text(found.latex_table(), encoding="utf-8")
    if as_json:
        print(to_json(given, report))
    else:
        print_report(report)
