"""`tauberian balance`: the minimum of a sum of power laws."""

from pathlib import Path
from typing import Annotated

import typer

from asymptotics.cli.formulas import Given, LatexFlag, regime_fields
from asymptotics.cli.output import JsonFlag, to_json


def balance(
    formula: Annotated[str, typer.Argument(help="A sum of power laws, as in 's^(-(a-1)/b) + N^(-(a-1))'.")],
    over: Annotated[list[str], typer.Option(help="A variable to minimise over; repeat for more.", metavar="SYMBOL")],
    large: Annotated[str, typer.Option(help="The variable that grows.", metavar="SYMBOL")],
    subject_to: Annotated[
        list[str] | None, typer.Option(help="A constraint, as in 'C = N s + c P' or 'eta < 1'.", metavar="CONSTRAINT")
    ] = None,
    given: Given = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the phase diagram: .pdf, .svg or .png.", metavar="FILE")
    ] = None,
    latex: LatexFlag = False,
    json: JsonFlag = False,
) -> None:
    """Minimise a sum of power laws as another variable grows: the optimal exponents in each regime."""
    import asymptotics as asy
    from asymptotics.engine.results.printing import Text

    names = [name for item in over for name in item.split(",")]
    result = asy.balance(formula, names, large=large, subject_to=subject_to, given=given)
    if plot is not None:
        from numerics import plots

        plots.save(result.plot(), plot)
    if not json:
        print(result.latex() if latex else result)
        return
    text = Text().doprint
    regimes = [
        regime_fields(phase)
        | {"value": text(phase.value)}
        | {key: {name: text(item) for name, item in getattr(phase, key).items()} for key in ("exponents", "optimum")}
        for phase in result.phases
    ]
    asked = {"formula": formula, "over": names, "large": large, "subject_to": subject_to or [], "given": given or []}
    print(to_json(asked, {"regimes": regimes}))
