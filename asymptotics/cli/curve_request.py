"""The request that the flags of `solve` and `simulate` make."""

import inspect
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from asymptotics.cli import options

if TYPE_CHECKING:
    from numerics.problem.dynamics import Dynamics
    from numerics.problem.model import Model

SGD_FLAGS = ("lr", "batch", "weight_decay", "momentum", "order", "shared_order")
SCHEDULE_FLAGS = ("warmup_steps", "decay_steps", "final")
MOST_LOSSES = 10**6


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
    from numerics.io.files import require_file
    from numerics.problem.dynamics import checked_times
    from numerics.validation import number

    if flags["plot"]:
        nm.plots.metadata_for(flags["plot"])
    if flags["csv"]:
        require_file(flags["csv"])
    for name in ("csv", "plot"):
        if flags[name] and flags["spectrum"] and flags[name].resolve() == flags["spectrum"].resolve():
            raise ValueError(f"--{name} would overwrite the spectrum {flags['spectrum']}; name another file")
    if flags["csv"] and flags["plot"] and flags["csv"].resolve() == flags["plot"].resolve():
        raise ValueError(f"--csv and --plot both name {flags['csv']}; give each its own file")
    spectrum = options.build_spectrum(flags["a"], flags["b"], flags["modes"], flags["spectrum"])
    sizes = {name: flags[name] for name in ("width", "data", "noise_std", "shared_noise")}
    model = nm.Model(spectrum, **sizes)

    chosen: dict[str, Any] = {name: flags.get(name) for name in (*SGD_FLAGS, "epoch_time")}
    if flags["schedule"] and chosen["lr"] is None:
        chosen["lr"] = options.DEFAULT_LR
    dynamics = options.build_dynamics(**chosen)
    short = flags["schedule"] or getattr(dynamics, "order", "fixed") != "fixed"
    times = options.parse_numbers("--at", flags["at"] or [options.SHORT_RUN if short else options.LONG_RUN])
    at = list(dict.fromkeys(checked_times(model, dynamics, times).tolist()))
    if flags["plot"] and not any(0 < time < math.inf for time in at):
        raise ValueError("--plot has a log axis and needs a time between 0 and inf in --at")
    ensembles = options.parse_numbers("--ensemble", flags["ensemble"] or ["1"])
    ensembles = [number("ensemble", size, least=1, infinite=True) for size in dict.fromkeys(ensembles)]
    if len(at) * len(ensembles) > MOST_LOSSES:
        raise ValueError(f"--at and --ensemble make more than {MOST_LOSSES} losses; list fewer")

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
