"""What `solve` and `simulate` share: the request that their flags make, and the report of its losses."""

import csv
import inspect
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asymptotics.cli import options
from asymptotics.cli.output import print_table, to_json

if TYPE_CHECKING:
    from numerics.dynamics import Dynamics
    from numerics.model import Model

SGD_FLAGS = ("lr", "batch", "weight_decay", "momentum", "order", "shared_order")
SCHEDULE_FLAGS = ("warmup_steps", "decay_steps", "final")
# A schedule or a shuffled order has no short cut to late steps.
LONG_RUN, SHORT_RUN = "0,1:1e6", "0,1:256:9"


@dataclass(frozen=True)
class Request:
    """`given` is the JSON `input`, with every default filled in."""

    model: "Model"
    dynamics: "Dynamics"
    at: list[float]
    ensembles: list[float]
    given: dict[str, Any]


def read_request(flags: Mapping[str, Any]) -> Request:
    """Check every flag that the two commands share, before any work is done."""
    import numerics as nm
    from numerics.dynamics import checked_times
    from numerics.validation import number

    if flags["plot"]:
        nm.plots.metadata_for(flags["plot"])
    for name in ("csv", "plot"):
        if flags[name] and flags[name].is_dir():
            raise ValueError(f"--{name} takes a file, and {flags[name]} is a folder")
        if flags[name] and flags["spectrum"] and flags[name].resolve() == flags["spectrum"].resolve():
            raise ValueError(f"--{name} would overwrite the spectrum {flags['spectrum']}; name another file")
    spectrum = options.build_spectrum(flags["a"], flags["b"], flags["modes"], flags["spectrum"])
    sizes = {name: flags[name] for name in ("width", "data", "noise_std", "shared_noise")}
    model = nm.Model(spectrum, **sizes)

    chosen: dict[str, Any] = {name: flags.get(name) for name in (*SGD_FLAGS, "epoch_time")}
    if flags["schedule"] and chosen["lr"] is None:
        chosen["lr"] = options.DEFAULT_LR
    dynamics = options.build_dynamics(**chosen)
    short = flags["schedule"] or getattr(dynamics, "order", "fixed") != "fixed"
    times = options.parse_numbers("--at", flags["at"] or [SHORT_RUN if short else LONG_RUN])
    at = list(dict.fromkeys(checked_times(model, dynamics, times).tolist()))
    if flags["plot"] and not any(0 < time < math.inf for time in at):
        raise ValueError("--plot has a log axis and needs a time between 0 and inf in --at")
    ensembles = options.parse_numbers("--ensemble", flags["ensemble"] or ["1"])
    ensembles = [number("ensemble", size, least=1, infinite=True) for size in dict.fromkeys(ensembles)]

    shape = {name: flags[name] for name in SCHEDULE_FLAGS if flags[name] is not None}
    given = options.spectrum_input(spectrum, flags["spectrum"]) | sizes
    given |= {"dynamics": type(dynamics).__name__, **asdict(dynamics), "schedule": flags["schedule"], **shape}
    if flags["schedule"]:
        dynamics = replace(dynamics, lr=_rates(flags["schedule"], chosen["lr"], max(at), shape))
    elif shape:
        raise ValueError(f"{_flag(next(iter(shape)))} needs a --schedule")
    return Request(model, dynamics, at, ensembles, given | {"at": at, "ensemble": ensembles})


def _rates(schedule: str, lr: float, steps: int, shape: dict[str, Any]) -> Any:
    from numerics import schedules

    name = schedule.lower().replace("-", "_")
    if name not in schedules.__all__:
        raise ValueError(f"--schedule must be one of {', '.join(schedules.__all__)}; got {schedule!r}")
    build = getattr(schedules, name)
    taken = inspect.signature(build).parameters
    for key in SCHEDULE_FLAGS:
        if key in shape and key not in taken:
            raise ValueError(f"--schedule {schedule} takes no {_flag(key)}")
        if key not in shape and key in taken and taken[key].default is inspect.Parameter.empty:
            raise ValueError(f"--schedule {schedule} needs {_flag(key)}")
    return build(lr, max(steps, 1), **shape)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def report(request: Request, result: Any, spread: str, flags: Mapping[str, Any], **settings: Any) -> None:
    """Write the files and print. `spread` is the attribute of `result` with its uncertainty: error or stderr."""
    values, spreads = (_losses(source, request.ensembles) for source in (result, getattr(result, spread)))
    columns, spread_columns = _columns(values), _columns(spreads)
    given = request.given | settings
    if flags["csv"]:
        extra = {f"{name}_{spread}": column for name, column in spread_columns.items()}
        _write_csv(flags["csv"], {"at": request.at, **columns, **extra})
    if flags["plot"]:
        _draw(flags["plot"], request, result)
    if flags["as_json"]:
        print(to_json(given, {"at": request.at, **values, spread: spreads}))
        return

    def cell(name: str, row: int) -> str:
        value, uncertainty = columns[name][row], spread_columns[name][row]
        return f"{value:.6g}" if spread == "error" else f"{value:.4g} ± {uncertainty:.1e}"

    unit = {"GradientFlow": "time", "ContinuumSGD": "epoch", "SGD": "step"}[given["dynamics"]]
    print_table(
        [unit, *(name.replace("_", " E=") for name in columns)],
        ([_text(at), *(cell(name, row) for name in columns)] for row, at in enumerate(request.at)),
        _title(given),
    )


def _losses(source: Any, ensembles: list[float]) -> dict[str, Any]:
    by_size = {loss: {_text(size): getattr(source, loss)(size) for size in ensembles} for loss in ("test", "train")}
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
        if name not in ("dynamics", "at", "ensemble") and (value is False or (value and value is not True))
    ]
    return f"{given['dynamics']}: {', '.join(shown)}"


def _write_csv(path: Path, columns: dict[str, Any]) -> None:
    from numerics.files import replacing

    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


def _draw(path: Path, request: Request, result: Any) -> None:
    from matplotlib import pyplot

    from numerics import plots

    figure, axes = plots.panels(2)
    try:
        for which, ax in zip(("test", "train"), axes, strict=True):
            plots.loss(result, ensemble=request.ensembles, which=which, ax=ax)
        plots.save(figure, path)
    finally:
        pyplot.close(figure)
