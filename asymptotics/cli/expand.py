"""`tauberian expand`: the expansion of a formula, or of a sum over modes."""

from pathlib import Path
from typing import Annotated

import typer

from asymptotics.cli.formulas import Given, LatexFlag, open_fields, regime_fields
from asymptotics.cli.options import assignments
from asymptotics.cli.output import JsonFlag, to_json


def expand(
    formula: Annotated[
        str, typer.Argument(help="A formula, as in 'sum(k^-b, k, 1, M)', or a summand in k, as in 'k^-a/(1 + r k^-b)'.")
    ],
    index: Annotated[
        str | None,
        typer.Option(
            "--sum", help="Sum over this index, from 1 to infinity. By default k, if it is free.", metavar="SYMBOL"
        ),
    ] = None,
    large: Annotated[str | None, typer.Option(help="The variable that grows.", metavar="SYMBOL")] = None,
    small: Annotated[str | None, typer.Option(help="Or the variable that vanishes.", metavar="SYMBOL")] = None,
    terms: Annotated[int, typer.Option(help="How many distinct powers to give.")] = 2,
    given: Given = None,
    where: Annotated[
        list[str] | None, typer.Option(help="What a symbol stands for, as in 'N=P^q'.", metavar="NAME=FORMULA")
    ] = None,
    check: Annotated[
        list[str] | None,
        typer.Option(
            help="Compare with the formula itself at these values, as in 'a=2,b=1.5'; '' if there are none.",
            metavar="VALUES",
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the phase diagram: .pdf, .svg or .png.", metavar="FILE")
    ] = None,
    latex: LatexFlag = False,
    json: JsonFlag = False,
) -> None:
    """Expand a formula or a sum in a large or small variable, with constants, regimes and a remainder."""
    import sympy as sp

    from asymptotics.engine import parsing
    from asymptotics.engine.expand import expand as expand_formula
    from asymptotics.engine.regimes.branching import read_limit

    meanings = assignments("--where", where)
    values = assignments("--check", [item for item in check or () if item.strip()])
    whole, limit = parsing.formula(formula), read_limit(large, small)
    if index is None and parsing.symbol("k") in whole.free_symbols - {limit.variable} and "k" not in meanings:
        index = "k"
    if index is not None:
        over = parsing.variable(index, "the index of the sum")
        if over == limit.variable:
            raise ValueError(f"{over} cannot be both the index of the sum and the variable of the expansion")
        if over not in whole.free_symbols:
            raise ValueError(f"the summand does not depend on {over}; check the names")
        whole = sp.Sum(whole, (over, 1, sp.oo))
    result = expand_formula(whole, large=large, small=small, terms=terms, given=given, where=meanings)
    checked = None if check is None else result.check(values)
    if plot is not None:
        from numerics import plots

        plots.save(result.plot(), plot)
    if json:
        regimes = [
            {("expansion" if key == "formula" else key): text for key, text in regime_fields(regime).items()}
            for regime in result.regimes
        ]
        asked = {"formula": formula, "sum": index, "large": large, "small": small, "terms": terms, "given": given or []}
        found = {"regimes": regimes, "open": open_fields(result), "check": None if checked is None else vars(checked)}
        print(to_json(asked | {"where": meanings}, found))
    else:
        print(result.latex() if latex else result)
        if checked is not None:
            print(f"{'% ' * latex}check {checked}")
    raise typer.Exit(checked is not None and not checked)
