"""What the symbolic commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from asymptotics.engine.results.rendering import Regime
    from asymptotics.engine.results.result import Result

LatexFlag = Annotated[bool, typer.Option("--latex", help="Print LaTeX instead of text.")]
Given = Annotated[
    list[str] | None, typer.Option(help="Conditions on the parameters, as in 'b > 1'.", metavar="CONDITION")
]


def regime_fields(regime: "Regime") -> dict[str, str | None]:
    """Each value but the LaTeX is text that sympy parses."""
    from asymptotics.engine.results.printing import Text

    when, remainder = (None if part is None else Text().doprint(part) for part in (regime.when, regime.remainder))
    return {"when": when, "formula": regime.formula, "remainder": remainder, "latex": regime.latex()}


def open_fields(result: "Result") -> list[dict[str, str]]:
    from asymptotics.engine.results.printing import Text

    return [{"when": Text().doprint(item.when), "reason": item.reason} for item in result.open]
