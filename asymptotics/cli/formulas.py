"""What the symbolic commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from asymptotics.engine.results.rendering import Regime

LatexFlag = Annotated[bool, typer.Option("--latex", help="Print LaTeX instead of text.")]
Given = Annotated[
    list[str] | None, typer.Option(help="Conditions on the parameters, as in 'b > 1'.", metavar="CONDITION")
]


def regime_fields(regime: "Regime") -> dict[str, str | None]:
    """Each value but the LaTeX is text that sympy parses."""
    from asymptotics.engine.results.printing import Text

    when, remainder = (None if part is None else Text().doprint(part) for part in (regime.when, regime.remainder))
    return {"when": when, "formula": regime.formula, "remainder": remainder, "latex": regime.latex()}


def assignments(items: list[str], flag: str) -> dict[str, str]:
    """Pairs NAME=VALUE, from flags that may each hold several, joined by commas."""
    pairs = [part.partition("=") for item in items for part in item.split(",") if part.strip()]
    if not all(sign for _, sign, _ in pairs):
        raise ValueError(f"{flag} takes NAME=VALUE, got {', '.join(items)!r}")
    return {name.strip(): value for name, _, value in pairs}
