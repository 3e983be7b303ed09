"""The request that the flags of `solve` and `simulate` make."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from asymptotics.cli import options, recipes

if TYPE_CHECKING:
    from numerics.problem.dynamics import Dynamics
    from numerics.problem.model import Model

MOST_LOSSES = 10**6
EVERY_EPOCH_UNTIL = 200


@dataclass(frozen=True)
class Request:
    """`given` is the JSON `input`, with every default filled in. `epochs` is `at` in epochs, if it was given so."""

    model: "Model"
    dynamics: "Dynamics"
    at: list[float]
    epochs: list[float] | None
    ensembles: list[float]
    given: dict[str, Any]


def read_request(flags: Mapping[str, Any]) -> Request:
    """Check every flag that the two commands share, before any work is done.

    Any flag that only SGD has selects SGD, --epoch-time selects continuum SGD, and the rest is gradient flow.
    """
    from numerics.problem.dynamics import checked_times
    from numerics.problem.sgd import steps_per_epoch
    from numerics.validation import number

    _check_outputs(flags)
    model, given = options.build_model(flags)
    times, in_epochs = _times(flags)
    phases = {name: flags[name] for name in recipes.SCHEDULE_FLAGS if flags[name] is not None}
    if phases and not flags["schedule"]:
        raise ValueError(f"{recipes.flag_for(next(iter(phases)))} needs a --schedule")
    epochs = None
    dynamics: Dynamics
    if flags.get("epoch_time") is None and (recipes.selects_sgd(flags) or in_epochs):
        settings = recipes.sgd_settings(flags)
        steady = recipes.build_sgd(settings | {"momentum": 0.0})
        if in_epochs and math.isinf(model.data):
            raise ValueError("infinite data has no epochs; give --at in steps")
        length = steps_per_epoch(model, steady) if in_epochs else 1
        at = list(dict.fromkeys(checked_times(model, steady, [time * length for time in times]).tolist()))
        epochs = [step / length for step in at] if in_epochs else None
        steps = max(*at, 1)
        rates = recipes.scheduled_rates(flags["schedule"], settings["lr"], steps, phases)
        dynamics = recipes.build_sgd(settings, steps, rates)
    else:
        dynamics = recipes.continuous_dynamics(flags)
        settings = asdict(dynamics)
        at = list(dict.fromkeys(checked_times(model, dynamics, times).tolist()))
    if flags["plot"] and not any(0 < time < math.inf for time in at):
        raise ValueError("--plot has a log axis and needs a time between 0 and inf in --at")
    ensembles = options.parse_numbers("--ensemble", flags["ensemble"] or ["1"])
    ensembles = [number("ensemble", size, least=1, infinite=True) for size in dict.fromkeys(ensembles)]
    if len(at) * len(ensembles) > MOST_LOSSES:
        raise ValueError(f"--at and --ensemble make more than {MOST_LOSSES} losses; list fewer")
    given |= {"dynamics": type(dynamics).__name__, **settings, "schedule": flags["schedule"], **phases}
    return Request(model, dynamics, at, epochs, ensembles, given | {"at": at, "ensemble": ensembles})


def _check_outputs(flags: Mapping[str, Any]) -> None:
    from numerics.io.files import require_file
    from numerics.plots import metadata_for

    if flags["plot"]:
        metadata_for(flags["plot"])
    if flags["csv"]:
        require_file(flags["csv"])
    for name in ("csv", "plot"):
        if flags[name] and flags["spectrum"] and flags[name].resolve() == flags["spectrum"].resolve():
            raise ValueError(f"--{name} would overwrite the spectrum {flags['spectrum']}; name another file")
    if flags["csv"] and flags["plot"] and flags["csv"].resolve() == flags["plot"].resolve():
        raise ValueError(f"--csv and --plot both name {flags['csv']}; give each its own file")


def _times(flags: Mapping[str, Any]) -> tuple[list[float], bool]:
    """The times asked for, and whether they count epochs."""
    from numerics.validation import number

    if flags["epochs"] is not None:
        if flags["at"]:
            raise ValueError("--epochs takes the place of --at; give one, or list the epochs as in --at 1,5,10ep")
        last = number("epochs", flags["epochs"], above=0)
        if last <= EVERY_EPOCH_UNTIL:
            return [*range(math.ceil(last)), last], True
        return [0, *map(round, options.parse_numbers("--epochs", [f"1:{last}"])[:-1]), last], True
    if flags["at"]:
        return options.parse_times(flags["at"])
    shuffled = flags["torch"] or (flags["order"] or "fixed").lower() != "fixed"
    short = shuffled or flags["schedule"] or isinstance(recipes.sgd_settings(flags)["momentum"], list)
    return options.parse_times([options.SHORT_RUN if short else options.LONG_RUN])
