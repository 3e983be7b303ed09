"""`tauberian simulate`: loss curves from training on random draws."""

from typing import Annotated, Any

from typer import Option

from asymptotics.cli import options
from asymptotics.cli.curve_request import read_request
from asymptotics.cli.curves import report
from asymptotics.cli.output import JsonFlag


def simulate(
    a: options.A = None,
    b: options.B = None,
    modes: options.Modes = None,
    spectrum: options.SpectrumFile = None,
    width: options.Width = 256,
    data: options.Data = 256,
    noise_std: options.NoiseStd = 0.0,
    shared_noise: options.SharedNoise = True,
    lr: options.Lr = None,
    batch: options.Batch = None,
    weight_decay: options.WeightDecay = 0.0,
    momentum: options.Momentum = None,
    nesterov: options.Nesterov = False,
    coupled_decay: options.CoupledDecay = False,
    average: options.Average = 0.0,
    torch: options.Torch = False,
    order: options.Order = None,
    shared_order: options.SharedOrder = True,
    schedule: options.Schedule = None,
    warmup_steps: options.WarmupSteps = None,
    decay_steps: options.DecaySteps = None,
    final: options.Final = None,
    at: options.At = None,
    epochs: options.Epochs = None,
    ensemble: options.Ensemble = None,
    members: Annotated[int, Option(help="Models trained in each trial; two give every ensemble size.")] = 2,
    trials: Annotated[int, Option(help="Random data sets to average over.")] = 100,
    seed: Annotated[int, Option(help="The same seed gives the same result.")] = 0,
    workers: Annotated[int, Option(help="Processes to use, at most one a core; the result is the same.")] = 1,
    csv: options.CsvFile = None,
    plot: options.PlotFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Train the model on random draws, and give mean losses with standard errors.

    It runs gradient flow, unless a flag of SGD such as --lr selects SGD.
    """
    flags = dict(locals())
    import numerics as nm
    from asymptotics.cli.workers import pool
    from numerics.validation import count

    request = read_request(flags)
    if members == 1 and request.ensembles != [1]:
        raise ValueError("an ensemble's loss needs a pair of members; use --members 2 or more")
    settings: dict[str, Any] = {"members": members, "trials": trials, "seed": seed}
    with pool(count("workers", workers)) as executor:
        runs = nm.simulate(request.model, request.dynamics, request.at, **settings, executor=executor)
    report(request, runs, "stderr", flags, **settings)
