"""What the catalogue records of a claim."""

from collections.abc import Callable
from dataclasses import dataclass, field

from asymptotics.claims.corrections import CORRECTIONS
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.witness import Witness
from asymptotics.engine.results.result import Result

EXPONENT, YES_OR_NO, VALUE = "exponent", "yes-or-no", "value"
Sizes = dict[str, float]


@dataclass(frozen=True)
class Amplitude:
    """The step that predicts the measured y with its constant. `scale` turns the step's value into that y.

    It is given the witness's sizes and the lab's `scales`. A `witness` replaces the points of the slope.
    """

    step: str
    scale: Callable[[Sizes], float] = lambda sizes: 1.0
    witness: Callable[[Lab], Witness] | None = None


@dataclass(frozen=True)
class Listed:
    """`axes` label the witness's points. A claim about a `curve` gets the other solvers as witnesses too."""

    id: str
    stated: str | bool | None
    witness: Callable[[Lab], Witness]
    axes: tuple[str, str] | None = None
    amplitude: Amplitude | None = None
    curve: bool = False
    kind: str = EXPONENT
    # A value is read from its step at the witness's sizes.
    read: Callable[[Result, Sizes], float] = lambda result, sizes: result.evaluate(sizes)
    title: str = ""
    near: Sizes = field(default_factory=dict)  # only the regime of these values is derived
    about: str = ""  # in plain words, for a newcomer
    source: str = "ours"
    citation: str = ""  # where a value from the literature is stated
    step: str = ""  # the step that derives the claim, if it is not called `id`
    size: Callable[[float], float] = abs  # a value is judged relative to this
    noisy: bool = False  # about noisy labels, whatever the noise of the run
    simulated: Callable[[Lab], Witness] | None = None  # its own witness from the simulator

    @property
    def correction(self) -> str:
        return CORRECTIONS.get(self.id, "")
