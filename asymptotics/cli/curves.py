"""What `solve` and `simulate` report: a table or JSON, a CSV file and a figure."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from asymptotics.cli.curve_request import Request
from asymptotics.cli.output import print_remarks, print_table, to_json


def report(request: Request, result: Any, spread: str, flags: Mapping[str, Any], **settings: Any) -> None:
    """Write the files and print. `spread` is the attribute of `result` with its uncertainty: error or stderr."""
    from numerics.io.files import together

    values, spreads = (_losses(source, request.ensembles) for source in (result, getattr(result, spread)))
    columns, spread_columns = _columns(values), _columns(spreads)
    given = request.given | settings
    clock = {"at": request.at} | ({"epoch": request.epochs} if request.epochs else {})
    remarks = {"warnings": result.warnings, "notes": result.notes}
    with together():
        if flags["csv"]:
            extra = {f"{name}_{spread}": column for name, column in spread_columns.items()}
            _write_csv(flags["csv"], {**clock, **columns, **extra})
        if flags["plot"]:
            _draw(flags["plot"], request, result)
    if flags["as_json"]:
        print(to_json(given, {**clock, **values, spread: spreads, **remarks}))
        return

    def cell(name: str, row: int) -> str:
        value, uncertainty = columns[name][row], spread_columns[name][row]
        return f"{value:.6g}" if spread == "error" else f"{value:.4g} ± {uncertainty:.1e}"

    times = ({"epoch": request.epochs} if request.epochs else {}) | {result.unit: request.at}
    print_table(
        [*times, *(name.replace("_", " E=") for name in columns)],
        (
            [*map(_text, moment), *(cell(name, row) for name in columns)]
            for row, moment in enumerate(zip(*times.values(), strict=True))
        ),
        _title(given),
    )
    print_remarks(**remarks)


def _losses(source: Any, ensembles: list[float]) -> dict[str, Any]:
    by_size = {loss: {f"{size:.15g}": getattr(source, loss)(size) for size in ensembles} for loss in ("test", "train")}
    return {**by_size, "minibatch": source.minibatch()}


def _columns(losses: dict[str, Any]) -> dict[str, Any]:
    named = {f"{loss}_{size}": column for loss in ("test", "train") for size, column in losses[loss].items()}
    return {**named, "minibatch": losses["minibatch"]}


def _text(value: Any) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _title(given: dict[str, Any]) -> str:
    """The settings, without those that are switched off or at rest."""
    shown = [
        f"{name}={_text(value)}"
        for name, value in given.items()
        if name not in ("dynamics", "at", "ensemble") and (not value if name.startswith("shared_") else value)
    ]
    return f"{given['dynamics']}: {', '.join(shown)}"


def _write_csv(path: Path, columns: dict[str, Any]) -> None:
    from numerics.io.files import replacing

    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


def _draw(path: Path, request: Request, result: Any) -> None:
    from matplotlib import pyplot

    from numerics import plots

    figure, axes = plots.panels(2)
    try:
        for which, ax in zip(("test", "train"), axes, strict=True):
            plots.loss(
                result,
                ensemble=request.ensembles,
                which=which,
                epochs=bool(request.epochs),
                stop=which == "test",
                ax=ax,
            )
        plots.save(figure, path)
    finally:
        pyplot.close(figure)
