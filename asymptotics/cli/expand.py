"""`tauberian expand`: the expansion of a sum over modes."""

from typing import Annotated

import typer

from asymptotics.cli.formulas import Given, LatexFlag, assignments, regime_fields
from asymptotics.cli.output import JsonFlag, to_json


def expand(
    formula: Annotated[str, typer.Argument(help="The summand, as in 'k^-a/(1 + r k^-b)'.")],
    index: Annotated[
        str, typer.Option("--sum", help="The index, which runs from 1 to infinity.", metavar="SYMBOL")
    ] = "k",
    large: Annotated[str | None, typer.Option(help="The variable that grows.", metavar="SYMBOL")] = None,
    small: Annotated[str | None, typer.Option(help="Or the variable that vanishes.", metavar="SYMBOL")] = None,
    terms: Annotated[int, typer.Option(help="How many distinct powers to give.")] = 2,
    given: Given = None,
    check: Annotated[
        list[str] | None,
        typer.Option(
            help="Compare with the sum itself at these values, as in 'a=2,b=1.5'; '' if there are none.",
            metavar="VALUES",
        ),
    ] = None,
    latex: LatexFlag = False,
    json: JsonFlag = False,
) -> None:
    """Expand a sum over k in a large or small variable, with constants, regimes and a remainder."""
    import asymptotics as asy

    result = asy.expand_sum(formula, index, large=large, small=small, terms=terms, given=given)
    checked = None if check is None else result.check(assignments(check, "--check"))
    if json:
        regimes = [
            {("expansion" if key == "formula" else key): text for key, text in regime_fields(regime).items()}
            for regime in result.regimes
        ]
        asked = {"formula": formula, "sum": index, "large": large, "small": small, "terms": terms, "given": given or []}
        print(to_json(asked, {"regimes": regimes, "check": None if checked is None else vars(checked)}))
    else:
        print(result.latex() if latex else result)
        if checked is not None:
            print(f"{'% ' * latex}check {checked}")
    raise typer.Exit(checked is not None and not checked)
