"""When the five losses of SGD count as accurate."""

from dataclasses import dataclass, replace

import numpy as np

from numerics.dmft.quadrature import nodes
from numerics.errors import NotConverged
from numerics.problem.model import Model
from numerics.results.curve import Curve, Losses
from numerics.validation import Floats

NEGLIGIBLE = 1e-11


@dataclass(frozen=True)
class Tolerance:
    """The test losses are held to `rtol`. Train losses can fall to zero, so they are held to rtol × the test loss.

    With at most min(N, P) modes the test loss can fall exponentially to zero too, and then an error of `floor` passes.
    """

    rtol: float
    floor: float = 0.0

    @classmethod
    def of(cls, model: Model, rtol: float) -> "Tolerance":
        modes = model.spectrum.modes
        if modes is None or modes > min(model.width, model.data):
            return cls(rtol)
        return cls(rtol, NEGLIGIBLE * float(nodes(model.spectrum, 1.0).power.sum()))

    def tightened(self, factor: float) -> "Tolerance":
        return replace(self, rtol=self.rtol / factor, floor=self.floor / factor)

    def scale(self, losses: Floats) -> Floats:
        """What each error is measured against."""
        return np.maximum(np.abs(losses), np.abs(losses[[0, 1, 0, 0, 0]])).clip(max(self.floor / self.rtol, 1e-300))

    def met(self, losses: Floats, error: Floats) -> np.ndarray:
        """One boolean for each time."""
        return np.asarray((error <= self.rtol * self.scale(losses)).all(axis=0))

    def curve(self, losses: Floats, error: Floats, at: np.ndarray, method: str, unit: str) -> Curve:
        """The result, if it is accurate enough to hand over."""
        if (missed := np.flatnonzero(~self.met(losses, error))).size:
            first = missed[np.argmin(at[missed])]
            sector = np.argmax(error[:, first] / self.scale(losses)[:, first])
            raise NotConverged(
                f"a loss at {unit} {at[first]:g} is {losses[sector, first]:.3g} ± {error[sector, first]:.1g}, "
                f"which misses rtol = {self.rtol:g}; raise rtol"
            )
        return Curve(np.maximum(losses, 0), at, Losses(error), method, unit)
