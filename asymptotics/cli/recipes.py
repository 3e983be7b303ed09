"""How a model is trained, as the flags of `solve`, `simulate`, `plan` and `tune` describe it."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from asymptotics.cli.options import DEFAULT_BATCH, DEFAULT_LR, parse_numbers

if TYPE_CHECKING:
    from numerics.problem.dynamics import Dynamics
    from numerics.problem.sgd import SGD

# The flags that only SGD has, each with the value that it has when it is not given.
SGD_FLAGS = {
    "lr": None,
    "batch": None,
    "momentum": None,
    "order": None,
    "shared_order": True,
    "nesterov": False,
    "coupled_decay": False,
    "average": 0.0,
    "torch": False,
    "schedule": None,
}
SCHEDULE_FLAGS = ("warmup_steps", "decay_steps", "final")
# PyTorch's MSELoss has no factor 1/2: its rates are this much smaller than ours, and its decays this much larger.
TORCH_SCALE = 2


def selects_sgd(flags: Mapping[str, Any]) -> bool:
    return any(flags[name] != unset for name, unset in SGD_FLAGS.items())


def continuous_dynamics(flags: Mapping[str, Any]) -> "Dynamics":
    """Gradient flow, or continuum SGD if --epoch-time is given."""
    import numerics as nm

    if flags.get("epoch_time") is None:
        return nm.GradientFlow(flags["weight_decay"])
    if selects_sgd(flags) or flags["weight_decay"]:
        raise ValueError("--epoch-time selects continuum SGD, which takes none of SGD's flags and no weight decay")
    return nm.ContinuumSGD(flags["epoch_time"])


def sgd_settings(flags: Mapping[str, Any], default_order: str = "fixed") -> dict[str, Any]:
    """SGD's part of a command's JSON `input`: the flags as they were typed, with every default filled in."""
    from numerics.validation import count

    momenta = parse_numbers("--momentum", [flags["momentum"] or "0"])
    return {
        "lr": DEFAULT_LR if flags["lr"] is None else flags["lr"],
        "batch": DEFAULT_BATCH if flags["batch"] is None else count("batch", flags["batch"]),
        "weight_decay": flags["weight_decay"],
        "momentum": momenta if len(momenta) > 1 else momenta[0],
        "order": (flags["order"] or ("reshuffle" if flags["torch"] else default_order)).lower(),
        "shared_order": flags["shared_order"],
        "nesterov": flags["nesterov"],
        "coupled_decay": flags["coupled_decay"] or flags["torch"],
        "average": flags["average"],
        "torch": flags["torch"],
    }


def build_sgd(settings: Mapping[str, Any], steps: int | None = None, rates: Any = None) -> "SGD":
    """A list of momenta is spread over `steps`, and `rates` take the place of the constant rate."""
    import numpy as np

    import numerics as nm
    from numerics.planning.shapes import require_schedulable
    from numerics.validation import vector

    given = {name: value for name, value in settings.items() if name != "torch"}
    if rates is not None:
        given["lr"] = rates
    if steps and isinstance(given["momentum"], list):
        knots = vector("momentum", given["momentum"], least=0)
        require_schedulable(steps)
        given["momentum"] = np.interp(np.linspace(0, 1, steps), np.linspace(0, 1, knots.size), knots)
    sgd = nm.SGD(**given)
    if not settings["torch"]:
        return sgd
    ours = nm.SGD.from_torch(sgd.lr, sgd.batch, sgd.momentum, sgd.weight_decay, sgd.nesterov)
    return replace(ours, order=sgd.order, shared_order=sgd.shared_order, average=sgd.average)


def scheduled_rates(schedule: str | None, lr: float, steps: int, phases: Mapping[str, Any]) -> Any:
    """The rates of --schedule, or None if the rate is constant. `phases` has those of `SCHEDULE_FLAGS` that are set."""
    from numerics import schedules

    name = (schedule or "constant").lower().replace("-", "_")
    if name == "constant":
        if phases:
            raise ValueError(f"{flag_for(next(iter(phases)))} needs a --schedule that is not constant")
        return None
    if name not in schedules.__all__:
        raise ValueError(f"--schedule must be one of constant, {', '.join(schedules.__all__)}; got {schedule!r}")
    build = getattr(schedules, name)
    taken = inspect.signature(build).parameters
    for key in SCHEDULE_FLAGS:
        if key in phases and key not in taken:
            raise ValueError(f"--schedule {schedule} takes no {flag_for(key)}")
        if key not in phases and key in taken and taken[key].default is inspect.Parameter.empty:
            raise ValueError(f"--schedule {schedule} needs {flag_for(key)}")
    return build(lr, steps, **phases)


def flag_for(name: str) -> str:
    return "--" + name.replace("_", "-")
