"""`tauberian verify`: derive, measure and judge each claim."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asymptotics.cli.options import assignments
from asymptotics.cli.output import JsonFlag, print_table, say, to_json
from asymptotics.cli.processes import AddFlag, KindFlag, ReplaceFlag, SetFlag, read_process

if TYPE_CHECKING:
    from asymptotics.claims.ledger import Ledger


def verify(
    claims: Annotated[
        list[str] | None, typer.Argument(help="Ids of claims to judge; all by default.", metavar="[ID]...")
    ] = None,
    a: Annotated[float, typer.Option(help="The target's decay: mode k holds k^-a of the loss.")] = 2.0,
    b: Annotated[float, typer.Option(help="The spectrum's decay: eigenvalue k is k^-b.")] = 1.5,
    noise_std: Annotated[float, typer.Option(help="The label noise, sigma.")] = 0.0,
    process: KindFlag = "flow",
    add: AddFlag = None,
    replace: ReplaceFlag = None,
    values: SetFlag = None,
    full: Annotated[
        bool, typer.Option("--full", help="Add discrete SGD, continuum SGD and the simulator (minutes).")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="Write a LaTeX report, macros, JSON and figures here.", metavar="DIR")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Derive each claim of the paper, or each law of your own process, measure it with a solver, and judge it."""
    import asymptotics as asy
    from numerics.io.files import replacing, together

    chosen, numbers = read_process(process, add, replace), assignments("--set", values)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made should fail before the work
    ledger = asy.verify(a, b, noise_std, claims or None, full=full, process=chosen, values=numbers)
    task = {"a": a, "b": b, "noise_std": noise_std, "full": full}
    changes = {"process": process, "add": add or [], "replace": replace or [], "set": numbers}
    found = {"claims": [entry.to_dict() for entry in ledger], "skipped": ledger.skipped, "notes": ledger.notes}
    document = to_json(task | changes, found)
    if json:
        print(document)
    else:
        _print(ledger, numbers)
    if out is not None:
        with together():
            ledger.write_report(out)
            with replacing(out / "ledger.json") as draft:
                draft.write_text(document + "\n", encoding="utf-8")
        if not json:
            print(f"Wrote report.tex, macros.tex, ledger.json and figures/ in {out}")
    raise typer.Exit(0 if ledger.passed else 1)


def _print(ledger: "Ledger", numbers: dict[str, str]) -> None:
    from asymptotics.claims.entry import SOURCES, WITNESS_HEADER, filled_columns, omissions

    own = "".join(f", {name} = {value}" for name, value in numbers.items())
    print(f"a = {ledger.a:g}, b = {ledger.b:g}, noise_std = {ledger.noise_std:g}{own}\n")
    for source, title in SOURCES.items():
        if entries := [entry for entry in ledger if entry.source == source]:
            print_table(*filled_columns(entries), title)
            print()
    if rows := [row for entry in ledger for row in entry.witness_rows]:
        print_table(WITNESS_HEADER, rows, "The other witnesses")
        print()
    for entry in ledger:
        if entry.verdict != "confirmed" or entry.reason:
            say(f"{entry.id} ({entry.title}): {entry.finding}")
        if entry.citation:
            say(f"{entry.id} is stated in {entry.citation}")
    for remark in (*omissions(ledger.skipped), *ledger.notes):
        say(remark)
    print()
    say(f"{ledger.summary}. 'constant' is the measured amplitude over the derived one.")
