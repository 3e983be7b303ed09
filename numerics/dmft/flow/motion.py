"""What the solver and the search for a minimum ask of dynamics in continuous time, and gradient flow's answers."""

from dataclasses import dataclass
from typing import Protocol

from numerics.dmft.flow.closure import FlowClosure
from numerics.dmft.flow.sectors import Window
from numerics.problem.model import Model
from numerics.validation import Floats

LATEST = 1e250


class TimeLosses(Protocol):
    """The self and cross losses as functions of time, each with a bound on its rounding."""

    def test(self, times: Floats, *, slope: bool = False) -> tuple[Floats, Floats]:
        """Less σ². With `slope`, u times the derivative."""

    def train(self, times: Floats) -> tuple[Floats, Floats]: ...


class Motion(Protocol):
    """A model under linear dynamics. A gain is Θ at p = 1/time: by then the modes with λ·gain > 1 have moved."""

    @property
    def model(self) -> Model: ...

    @property
    def weight_decay(self) -> float:
        """Of the gradient flow that has the same final loss."""

    @property
    def monotone(self) -> bool:
        """Whether a mode that is learnt on its own is nearest to its target at the end."""

    @property
    def end_of_ringing(self) -> float:
        """Until this time the loss may oscillate, and is costly to follow."""

    @property
    def settled(self) -> float:
        """A time after which nothing changes, or the latest that can be reached."""

    def gain(self, times: Floats) -> Floats: ...

    def time_of(self, gain: float) -> float:
        """Within a factor of ten, the time at which the gain would reach this value without weight decay."""

    def swings(self, time: float) -> float:
        """How many times the loss can rise and fall in the decade after `time`."""

    def window(self, closure: FlowClosure, first: float, last: float, digits: float) -> TimeLosses: ...


@dataclass(frozen=True)
class FlowMotion:
    model: Model
    weight_decay: float
    monotone = True
    end_of_ringing = 0.0

    @property
    def settled(self) -> float:
        return 100 / self.weight_decay if self.weight_decay else LATEST

    def gain(self, times: Floats) -> Floats:
        return times

    def time_of(self, gain: float) -> float:
        return gain

    def swings(self, time: float) -> float:
        return 0

    def window(self, closure: FlowClosure, first: float, last: float, digits: float) -> TimeLosses:
        return Window(closure, self.weight_decay, first, last, digits)
