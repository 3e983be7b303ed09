"""A fitted law."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerics.fitting.latex import law_latex
from numerics.fitting.prediction import Advice, FittedStop, Refits
from numerics.fitting.search.identification import Parameter
from numerics.results.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Fit:
    """`r2` is taken on the loss itself. `notes` say what was read, dropped and folded; `warnings` what to doubt.

    A setting names any of params, unique_tokens, members and strategy. The others keep the values of the run that
    repeats its data most.
    """

    law: str
    points: int
    runs: int
    r2: float
    level: float
    unit: str  # what a step counts: step, tokens or epoch; for the power law, the name of x
    parameters: Mapping[str, Parameter]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    _refits: Refits = field(repr=False, compare=False)

    def predict(self, **setting: Any) -> Estimate:
        """The law at a setting and a `step` (or at `x`, for the power law); each may be a list."""
        return self._refits.predict(setting, self.parameters)

    def best_stop(self, **setting: Any) -> FittedStop:
        """The step at which the fitted loss is least."""
        return self._refits.best_stop(setting, self.parameters)

    def ensemble_or_width(self, **setting: Any) -> Advice:
        """Whether twice the members or twice the parameters give the lower loss, each at its own best step."""
        return self._refits.ensemble_or_width(setting, self.parameters)

    def latex(self) -> str:
        """The law, with numbers for what is identified or held and symbols for the rest."""
        return law_latex(self._refits.law, self.parameters)

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def plot(self, ax: "Axes | None" = None, kind: str = "curves") -> "Axes":
        """Draw "curves" or "residuals"; for the ensemble law also "members" or "prefactor"."""
        from numerics.fitting.figures import draw

        return draw(self._refits, ax, kind)

    def save_plots(self, path: str | Path) -> None:
        """Save every plot of the fit, side by side."""
        from numerics.fitting.figures import save_report

        save_report(self._refits, Path(path))
