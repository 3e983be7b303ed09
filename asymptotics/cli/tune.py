"""`tauberian tune`: the best rate, batch and weight decay for a number of examples seen."""

import math
from typing import Annotated, Any

from typer import Option

from asymptotics.cli import options, recipes
from asymptotics.cli.output import JsonFlag, print_remarks, print_table, say, to_json

DEFAULT_EPOCHS = 10
EDGES = {
    "lr": "The rate is on an edge: a little more is unstable, or no training at all is best.",
    "batch": "The batch is on an edge: it is the smallest or the largest that can be run.",
}


def tune(
    a: options.A = None,
    b: options.B = None,
    modes: options.Modes = None,
    spectrum: options.SpectrumFile = None,
    width: options.Width = 256,
    data: options.Data = 256,
    noise_std: options.NoiseStd = 0.0,
    shared_noise: options.SharedNoise = True,
    examples: Annotated[float | None, Option(help="How many examples the run sees, repeats included.")] = None,
    epochs: Annotated[float | None, Option(help=f"The same, in epochs.  [default: {DEFAULT_EPOCHS}]")] = None,
    over: Annotated[str, Option(metavar="LIST", help="The settings to choose.")] = "lr,batch,weight-decay",
    schedule: options.Shape = None,
    warmup: Annotated[float | None, Option(help="The share of the run over which the schedule rises.")] = None,
    lr: options.Lr = None,
    batch: options.Batch = None,
    weight_decay: options.WeightDecay = 0.0,
    momentum: options.Momentum = None,
    nesterov: options.Nesterov = False,
    coupled_decay: options.CoupledDecay = False,
    average: options.Average = 0.0,
    torch: options.Torch = False,
    order: Annotated[str, Option(help="SGD's order: fixed, reshuffle or resample.")] = "reshuffle",
    shared_order: options.SharedOrder = True,
    ensemble: Annotated[float, Option(help="The size of the ensemble whose loss is minimised.")] = 1,
    rtol: Annotated[float, Option(help="Relative tolerance of the loss that is reported.")] = 1e-6,
    as_json: JsonFlag = False,
) -> None:
    """Choose SGD's rate, batch and weight decay for the lowest test loss at the end of a run.

    A setting that is left out of --over keeps the value of its flag. Batches are --batch, halved or doubled.
    """
    flags = dict(locals())
    from numerics import planning

    model, given = options.build_model(flags)
    settings = recipes.sgd_settings(flags)
    # The library stretches a schedule of the momentum over each run, so any fine grid will do.
    sgd, chosen = recipes.build_sgd(settings, steps=1000), over.lower().replace("-", "_").replace(",", " ").split()
    # An epoch drops its short batch, which is known only if the batch is.
    dropped = 0 if "batch" in chosen or math.isinf(model.data) else model.data % sgd.batch
    search: dict[str, Any] = {
        "examples": _examples(examples, epochs, model.data - dropped),
        "over": chosen,
        **{name: flags[name] for name in ("schedule", "warmup", "ensemble", "rtol")},
    }
    best = planning.tune(model, sgd, **search)
    scale = recipes.TORCH_SCALE if torch else 1
    found = {"lr": best.lr / scale, "batch": best.sgd.batch, "weight_decay": best.sgd.weight_decay * scale}
    if as_json:
        result = {name: getattr(best, name) for name in ("steps", "loss", "edges", "warnings", "notes")}
        print(to_json(given | settings | search, found | result))
        return
    row = [f"{found['lr']:.4g}", f"{best.sgd.batch}", f"{found['weight_decay']:.3g}", f"{best.steps}"]
    convention = ", in PyTorch's conventions" if torch else ""
    title = f"The best {schedule or 'constant'} run of {search['examples']:.12g} examples{convention}:"
    print_table(["lr", "batch", "weight decay", "steps", "test loss"], [[*row, f"{best.loss:.6g}"]], title)
    for edge in best.edges:
        say(EDGES[edge])
    print_remarks(best.notes, best.warnings)


def _examples(examples: float | None, epochs: float | None, data: float) -> float:
    from numerics.validation import number

    if examples is not None:
        if epochs is not None:
            raise ValueError("--examples and --epochs both set the length of the run; give one")
        return examples
    if math.isinf(data):
        raise ValueError("infinite data has no epochs; give --examples")
    return round(data * number("epochs", DEFAULT_EPOCHS if epochs is None else epochs, above=0))
