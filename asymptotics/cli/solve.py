"""`tauberian solve`: loss curves from the mean-field theory."""

from typing import Annotated

from typer import Option

from asymptotics.cli import options
from asymptotics.cli.curve_request import read_request
from asymptotics.cli.curves import report
from asymptotics.cli.output import JsonFlag


def solve(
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
    epoch_time: options.EpochTime = None,
    rtol: Annotated[float, Option(help="Relative tolerance of every loss.")] = 1e-6,
    method: Annotated[str, Option(help="The solver: auto, or for SGD gram, circle, contour, march or dense.")] = "auto",
    csv: options.CsvFile = None,
    plot: options.PlotFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Predict test, train and minibatch loss from the mean-field theory.

    It solves gradient flow, unless a flag of SGD such as --lr selects SGD or --epoch-time selects continuum SGD.
    """
    flags = dict(locals())
    import numerics as nm

    request = read_request(flags)
    curve = nm.solve(request.model, request.dynamics, request.at, rtol=rtol, method=method)
    report(request, curve, "error", flags, rtol=rtol, method=method)
