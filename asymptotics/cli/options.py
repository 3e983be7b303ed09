"""The flags that describe a problem, shared by `solve`, `simulate`, `plan` and `tune`, and how their text is read."""

import math
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from numerics.problem.model import Model
    from numerics.problem.spectra import PowerLaw, Spectrum

DEFAULT_A, DEFAULT_B, DEFAULT_LR, DEFAULT_BATCH = 2.0, 1.5, 0.1, 32
MOST_POINTS = 100_000
EPOCH_UNIT = r"\s*ep(?:ochs?)?\b"
LONG_RUN, SHORT_RUN = "0,1:1e6", "0,1:256:9"

A = Annotated[float | None, Option("--a", help=f"Target exponent: λ_k w_k² = k^-a.  [default: {DEFAULT_A:g}]")]
B = Annotated[float | None, Option("--b", help=f"Spectral exponent: λ_k = k^-b.  [default: {DEFAULT_B:g}]")]
Modes = Annotated[float | None, Option("--modes", help="Modes of the power law.  [default: inf]")]
SpectrumFile = Annotated[
    Path | None,
    Option(
        "--spectrum", metavar="FILE", help="Eigenvalues and target (.npy, .npz or a table) in place of --a and --b."
    ),
]
Width = Annotated[float, Option("--width", help="Random features N.")]
Data = Annotated[float, Option("--data", help="Training examples P; with inf, SGD makes one pass.")]
NoiseStd = Annotated[float, Option("--noise-std", help="Standard deviation σ of the label noise.")]
SharedNoise = Annotated[bool, Option(help="Whether the members of an ensemble see the same label noise.")]

Lr = Annotated[float | None, Option("--lr", help=f"SGD's learning rate η, or its peak.  [default: {DEFAULT_LR:g}]")]
Batch = Annotated[
    float | None,
    Option("--batch", help=f"SGD's batch size B. A short last batch is dropped.  [default: {DEFAULT_BATCH}]"),
]
WeightDecay = Annotated[float, Option("--weight-decay", help="Weight decay γ.")]
Momentum = Annotated[
    str | None,
    Option(
        "--momentum",
        metavar="LIST",
        help="SGD's momentum β. A list such as 0.95,0.85,0.95 is a schedule, joined by straight lines from the first "
        "step to the last.  [default: 0]",
    ),
]
Nesterov = Annotated[bool, Option("--nesterov", help="Use Nesterov's momentum.")]
CoupledDecay = Annotated[bool, Option("--coupled-decay", help="Pass the weight decay through the momentum.")]
Average = Annotated[float, Option("--average", help="Report the losses of w̄ ← αw̄ + (1 − α)w, with this α.")]
Torch = Annotated[
    bool,
    Option("--torch", help="Rates and decays are those of torch.optim.SGD on nn.MSELoss, and the data is reshuffled."),
]
Order = Annotated[str | None, Option("--order", help="SGD's order: fixed, reshuffle or resample.  [default: fixed]")]
SharedOrder = Annotated[bool, Option(help="Whether the members of an ensemble see SGD's batches in the same order.")]
Schedule = Annotated[
    str | None,
    Option("--schedule", help="warmup, linear, cosine or warmup-stable-decay; it ends at the last step of --at."),
]
Shape = Annotated[
    str | None, Option("--schedule", help="constant, warmup, linear, cosine or warmup-stable-decay, over each run.")
]
WarmupSteps = Annotated[int | None, Option("--warmup-steps", help="Steps over which the schedule rises to --lr.")]
DecaySteps = Annotated[int | None, Option("--decay-steps", help="Steps over which warmup-stable-decay falls.")]
Final = Annotated[float | None, Option("--final", help="The rate at which the schedule ends.  [default: 0]")]
EpochTime = Annotated[float | None, Option("--epoch-time", help="ηT of continuum SGD; --at is then in epochs.")]

At = Annotated[
    list[str] | None,
    Option(
        "--at",
        metavar="LIST",
        help="Steps of SGD, or times of gradient flow: 0,10,1e3,inf, or FIRST:LAST[:COUNT] for a log-spaced range."
        " A list that ends in ep, as in 1,2.5,10ep, counts epochs."
        f"  [default: {LONG_RUN}; with a schedule or a shuffled order, {SHORT_RUN}]",
    ),
]
Epochs = Annotated[
    float | None, Option("--epochs", help="Run SGD for this many epochs, and report at their ends, in place of --at.")
]
Ensemble = Annotated[
    list[str] | None, Option("--ensemble", metavar="LIST", help="Ensemble sizes, such as 1,4,inf.  [default: 1]")
]
CsvFile = Annotated[Path | None, Option("--csv", metavar="FILE", help="Also write the table to this file.")]
PlotFile = Annotated[Path | None, Option("--plot", metavar="FILE", help="Also draw a figure: .pdf, .png or .svg.")]


def build_spectrum(a: float | None, b: float | None, modes: float | None, file: Path | None) -> "PowerLaw | Spectrum":
    import numerics as nm
    from numerics.problem.doubts import SpectrumWarning

    if file is None:
        whole: Any = modes  # a float, so that 1e4 and inf can be typed
        return nm.PowerLaw(DEFAULT_A if a is None else a, DEFAULT_B if b is None else b, whole)
    if (a, b, modes) != (None, None, None):
        raise ValueError("--spectrum takes the place of --a, --b and --modes; give one or the other")
    warnings.simplefilter("ignore", SpectrumWarning)  # the command prints the same lines with its result
    return nm.read_spectrum(file)


def spectrum_input(spectrum: "PowerLaw | Spectrum", file: Path | None) -> dict[str, Any]:
    """The spectrum's part of a command's JSON `input`."""
    exponents = {name: getattr(spectrum, name, None) for name in ("a", "b")}
    return {**exponents, "modes": spectrum.modes or math.inf, "spectrum": file}


def build_model(flags: Mapping[str, Any]) -> tuple["Model", dict[str, Any]]:
    """The model, and its part of a command's JSON `input`."""
    import numerics as nm

    spectrum = build_spectrum(flags["a"], flags["b"], flags["modes"], flags["spectrum"])
    sizes = {name: flags[name] for name in ("width", "data", "noise_std", "shared_noise")}
    return nm.Model(spectrum, **sizes), spectrum_input(spectrum, flags["spectrum"]) | sizes


def assignments(flag: str, entries: Sequence[str] | None) -> dict[str, str]:
    """NAME=VALUE pairs, from a flag that is repeated or holds a list. A value may have commas of its own.

    >>> assignments("--set", ["a = 2, b=Max(1, c),", "m=3"])
    {'a': '2', 'b': 'Max(1, c)', 'm': '3'}
    """
    pairs: dict[str, str] = {}
    for entry in entries or ():
        for item in re.split(r",(?=[^,=]+=)", entry.strip(", ")):
            name, _, value = (part.strip() for part in item.partition("="))
            if not (name and value):
                raise ValueError(f"{flag} takes NAME=VALUE, got {item!r}")
            if name in pairs:
                raise ValueError(f"{flag} names {name} twice; give it one value")
            pairs[name] = value
    return pairs


def parse_numbers(flag: str, texts: Sequence[str]) -> list[float]:
    """Read lists and log-spaced ranges. A range with no count has three points a decade.

    >>> parse_numbers("--at", ["0, 1:100:3", "inf"])
    [0.0, 1.0, 10.0, 100.0, inf]
    """
    values = []
    for word in re.split(r"[,;\s]+", " ".join(texts).strip("[](),; ")):
        try:
            parts = [float(part) for part in word.split(":")]
        except ValueError:
            parts = []
        # A leading zero is what is left of a thousands separator, as in 10,000.
        if not 1 <= len(parts) <= 3 or re.match(r"0\d", word):
            raise ValueError(f"{flag} cannot read {word!r}; write a list such as 1,10,1e4,inf or a range such as 1:1e4")
        values += parts if len(parts) == 1 else _log_range(flag, *parts)
    return values


def parse_times(texts: Sequence[str]) -> tuple[list[float], bool]:
    """The numbers of --at, and whether they count epochs.

    >>> parse_times(["0.5, 1:4:3 epochs"]), parse_times(["1ep,2ep"])
    (([0.5, 1.0, 2.0, 4.0], True), ([1.0, 2.0], True))
    """
    text = " ".join(texts).strip("[](),; ")
    numbers, units = re.subn(EPOCH_UNIT, "", text)
    if units and not re.search(f"{EPOCH_UNIT}$", text):
        raise ValueError(f"--at cannot mix epochs and steps in {text!r}; end the list in ep, as in 1,5,10ep")
    return parse_numbers("--at", [numbers]), units > 0


def _log_range(flag: str, first: float, last: float, count: float | None = None) -> list[float]:
    import numpy as np

    if not 0 < first < last < math.inf:
        raise ValueError(
            f"{flag} FIRST:LAST is log-spaced and needs 0 < FIRST < LAST < inf; add ends as in 0,1:1e4,inf"
        )
    if count is None:
        count = max(2, round(3 * (math.log10(last) - math.log10(first))) + 1)
    if not 2 <= count <= MOST_POINTS or count % 1:
        raise ValueError(f"the COUNT in {flag} FIRST:LAST:COUNT must be a whole number from 2 to {MOST_POINTS}")
    return [float(f"{value:.12g}") for value in np.geomspace(first, last, int(count))]
