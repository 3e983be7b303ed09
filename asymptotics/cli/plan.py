"""`tauberian plan`: the best width, ensemble size, stopping step and weight decay for each budget."""

import math
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from asymptotics.cli import options, recipes
from asymptotics.cli.output import JsonFlag, print_remarks, print_table, say, to_json

if TYPE_CHECKING:
    from numerics.planning import Plan, Point


def _listed(flag: str, text: str) -> Any:
    return Option(flag, metavar="LIST", help=text)


def plan(
    a: options.A = None,
    b: options.B = None,
    modes: options.Modes = None,
    spectrum: options.SpectrumFile = None,
    data: options.Data = 1024,
    noise_std: options.NoiseStd = 0.0,
    shared_noise: options.SharedNoise = True,
    compute: Annotated[
        list[str] | None,
        _listed(
            "--compute",
            "The budget E·N·B·s, or several: 1e9,1e12 or FIRST:LAST[:COUNT].  [default: until more stops paying]",
        ),
    ] = None,
    lr: options.Lr = None,
    batch: options.Batch = None,
    momentum: options.Momentum = None,
    nesterov: options.Nesterov = False,
    coupled_decay: options.CoupledDecay = False,
    average: options.Average = 0.0,
    torch: options.Torch = False,
    schedule: options.Shape = None,
    flow: Annotated[
        bool | None,
        Option("--flow/--sgd", help="Take losses from gradient flow, or from SGD with its noise.  [default: flow]"),
    ] = None,
    order: options.Order = None,
    shared_order: options.SharedOrder = True,
    width: Annotated[list[str] | None, _listed("--width", "Widths to choose from.  [default: any]")] = None,
    ensemble: Annotated[
        list[str] | None, _listed("--ensemble", "Ensemble sizes to choose from.  [default: any]")
    ] = None,
    weight_decay: Annotated[
        list[str] | None, _listed("--weight-decay", "Weight decays to choose from.  [default: any]")
    ] = None,
    max_steps: Annotated[float | None, Option(help="The longest run to consider.")] = None,
    within: Annotated[float, Option(help="More compute stops paying within this share of the floor, less σ².")] = 0.01,
    plot: options.PlotFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Choose the width, ensemble size, stopping step and weight decay with the lowest test loss for a budget.

    Under gradient flow, --lr and --batch only turn compute into time. A data order or --average selects --sgd.
    """
    flags = dict(locals())
    import numerics as nm

    noisy = order is not None or not shared_order or average > 0
    if flow and noisy:
        raise ValueError("gradient flow has no data order and no noise to average; use --sgd in place of --flow")
    if plot:
        nm.plots.metadata_for(plot)  # refuse an unknown format before the search
    task = options.build_spectrum(a, b, modes, spectrum)
    recipe = recipes.sgd_settings(flags | {"weight_decay": 0.0})
    scale = recipes.TORCH_SCALE if torch else 1
    lists = {"compute": compute, "width": width, "ensemble": ensemble, "weight_decay": weight_decay}
    chosen = {
        name: texts and options.parse_numbers(f"--{name.replace('_', '-')}", texts) for name, texts in lists.items()
    }
    budgets = chosen["compute"]
    settings: dict[str, Any] = {
        "data": data,
        "noise_std": noise_std,
        "shared_noise": shared_noise,
        "flow": not noisy if flow is None else flow,
        "schedule": schedule,
        "max_steps": max_steps,
        "within": within,
    }
    result = nm.plan(
        task,
        recipes.build_sgd(recipe),
        compute=budgets[0] if budgets and len(budgets) == 1 else budgets,
        widths=chosen["width"],
        ensembles=chosen["ensemble"],
        weight_decays=chosen["weight_decay"] and [decay / scale for decay in chosen["weight_decay"]],
        **settings,
    )
    result = _with_decays_scaled(result, scale)
    if plot:
        from matplotlib import pyplot

        figure, (left, right) = nm.plots.panels(2)
        nm.plots.frontier(result, left)
        nm.plots.choices(result, right)
        nm.plots.save(figure, plot)
        pyplot.close(figure)
    if as_json:
        given = options.spectrum_input(task, spectrum) | recipe | settings | chosen
        print(to_json(given, {**asdict(result), "best": asdict(result.best)}))
    else:
        dynamics = "gradient flow" if settings["flow"] else f"SGD in {recipe['order']} order"
        title = f"{dynamics}: data={data:g}, lr={recipe['lr']:g}, batch={recipe['batch']}"
        _print(result, title + (f", schedule={schedule}" if schedule else ""), data, within)


def _with_decays_scaled(result: "Plan", scale: float) -> "Plan":
    def scaled(point: "Point") -> "Point":
        return replace(point, weight_decay=scale * point.weight_decay)

    return replace(result, frontier=tuple(map(scaled, result.frontier)), enough=result.enough and scaled(result.enough))


def _print(result: "Plan", title: str, data: float, within: float) -> None:
    ratio = ["N/P"] if math.isfinite(data) else []
    rows = (
        [
            f"{point.compute:.3g}",
            *(f"{size:.12g}" for size in (point.width, point.ensemble, point.steps)),
            f"{point.weight_decay:.3g}",
            *([f"{point.width / data:.3g}"] if ratio else []),
            f"{point.loss:.6g}",
            ", ".join(point.edges),
        ]
        for point in result.frontier
    )
    print_table(["compute", "width", "ensemble", "steps", "weight decay", *ratio, "loss", "edge"], rows, title)
    say(f"\nLowest loss at compute {result.best.compute:.3g}: {_described(result.best)}.")
    say(f"Floor, with unlimited compute: {result.floor:.6g}.")
    if result.enough is None:
        say(f"No budget in the search comes within {100 * within:g}% of the floor.")
    else:
        say(f"More compute stops paying at {result.enough.compute:.3g} (within {100 * within:g}% of the floor):")
        say(f"  {_described(result.enough)}.")
    for name, point in (("The best plan", result.best), ("The plan near the floor", result.enough)):
        if point and point.edges:
            edges = " and ".join(point.edges).replace("_", " ")
            say(f"{name} lies on the edge of the search in {edges}; a better one may lie beyond it.")
    print_remarks(result.notes, result.warnings)


def _described(point: "Point") -> str:
    return (
        f"{point.loss:.6g}, with width {point.width:.12g}, ensemble {point.ensemble:.12g}, {point.steps:.12g} steps "
        f"and weight decay {point.weight_decay:.3g}"
    )
