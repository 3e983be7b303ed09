"""A fitted law."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerics.fitting import budget, figures, prediction
from numerics.fitting.budget import Allocation
from numerics.fitting.latex import law_latex, table_latex
from numerics.fitting.prediction import Advice, FittedStop
from numerics.fitting.refits import Refits, named
from numerics.fitting.search.identification import Parameter
from numerics.fitting.sheets import fit_title, parameter_row
from numerics.results.display import Sheet, Tabular
from numerics.results.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Fit(Tabular):
    """A law fitted to runs. `notes` say what was read, dropped and chosen; `warnings` what to doubt.

    A setting names any of params, unique_tokens, members and strategy. The others keep the values of the run that
    repeats its data most. `r2` is taken on the loss itself.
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
    overfitting: bool | None  # whether the overfitting term is kept; None if the law has none
    varied: tuple[str, ...]  # which of step, params, unique_tokens, members and strategy change in the runs
    _refits: Refits = field(compare=False)

    def setting(self, **setting: Any) -> dict[str, Any]:
        """The complete setting at which `predict` evaluates the law."""
        return named(self._refits.variables(setting))

    def predict(self, **setting: Any) -> Estimate:
        """The law at a setting and a `step`, `tokens`, `epochs` or `flops` (or at `x`); each may be a list."""
        return prediction.predict(self._refits, setting)

    def best_stop(self, **setting: Any) -> FittedStop:
        """The step and the epoch at which the fitted loss is least."""
        return prediction.best_stop(self._refits, setting)

    def ensemble_or_width(self, **setting: Any) -> Advice:
        """Whether twice the members or twice the parameters give the lower loss, each at its own best step."""
        return prediction.ensemble_or_width(self._refits, setting)

    def compute_optimal(self, flops: float | str, **setting: Any) -> Allocation:
        """The size and duration with the least loss within `flops` = 6 × params × members × tokens."""
        return budget.compute_optimal(self._refits, flops, setting)

    def latex(self) -> str:
        """The law, with numbers for what is identified or held and symbols for the rest."""
        return law_latex(self._refits.law, self.parameters)

    def latex_table(self) -> str:
        """The parameters and their intervals as a LaTeX tabular, which needs amsmath."""
        return table_latex(self._refits.law, self.parameters, self.level)

    def plot(self, ax: "Axes | None" = None, kind: str = "curves", *, epochs: bool = False, **setting: Any) -> "Axes":
        """Draw "curves" or "residuals"; for the ensemble law also "members" or "prefactor".

        A setting, such as unique_tokens="100M", keeps only those runs. With `epochs`, they replace steps on the axis.
        """
        return figures.draw(self._refits, ax, kind, epochs, setting)

    def save_plots(self, path: str | Path, *, epochs: bool = False) -> None:
        """Save every plot of the fit. Runs that differ in two sizes get a panel for each value of one."""
        figures.save_report(self._refits, Path(path), epochs)

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _sheet(self) -> Sheet:
        return Sheet(
            fit_title(self.law, self.points, self.runs, self.r2),
            ("parameter", "value", f"{100 * self.level:g}% interval", ""),
            [parameter_row(name, *astuple(found)) for name, found in self.parameters.items()],
            [*(f"note: {note}" for note in self.notes), *(f"warning: {warning}" for warning in self.warnings)],
        )
