"""`tauberian verify`: derive, measure and judge each claim."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from asymptotics.cli.output import JsonFlag, print_table, to_json

if TYPE_CHECKING:
    from asymptotics.claims.ledger import Ledger


def verify(
    claims: Annotated[
        list[str] | None, typer.Argument(help="Ids of claims to judge; all by default.", metavar="[ID]...")
    ] = None,
    a: Annotated[float, typer.Option(help="The target's decay: mode k holds k^-a of the loss.")] = 2.0,
    b: Annotated[float, typer.Option(help="The spectrum's decay: eigenvalue k is k^-b.")] = 1.5,
    noise_std: Annotated[float, typer.Option(help="The label noise, sigma.")] = 0.0,
    full: Annotated[
        bool, typer.Option("--full", help="Add discrete SGD, continuum SGD and the simulator (minutes).")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="Write a LaTeX report, macros, JSON and figures here.", metavar="DIR")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Derive each claim of the paper, measure it with a solver, and judge it."""
    import asymptotics as asy

    if out is not None:
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made should fail before the work
    ledger = asy.verify(a, b, noise_std, claims or None, full=full)
    given = {"a": a, "b": b, "noise_std": noise_std, "full": full}
    document = to_json(given, {"claims": [entry.to_dict() for entry in ledger]})
    if json:
        print(document)
    else:
        _print(ledger)
    if out is not None:
        from numerics.io.files import replacing

        ledger.write_report(out)
        with replacing(out / "ledger.json") as draft:
            draft.write_text(document + "\n", encoding="utf-8")
        if not json:
            print(f"Wrote report.tex, macros.tex, ledger.json and figures/ in {out}")
    raise typer.Exit(0 if ledger.passed else 1)


def _print(ledger: "Ledger") -> None:
    from asymptotics.claims.entry import HEADER, SOURCES, WITNESS_HEADER

    print(f"a = {ledger.a:g}, b = {ledger.b:g}, noise_std = {ledger.noise_std:g}\n")
    for source, title in SOURCES.items():
        if rows := [entry.row for entry in ledger if entry.source == source]:
            shown = [place for place in range(len(HEADER)) if any(row[place] for row in rows)]
            print_table([HEADER[place] for place in shown], [[row[place] for place in shown] for row in rows], title)
            print()
    if rows := [row for entry in ledger for row in entry.witness_rows]:
        print_table(WITNESS_HEADER, rows, "The other witnesses")
        print()
    for entry in ledger:
        if entry.verdict != "confirmed":
            print(f"{entry.id} ({entry.title}): {entry.finding}")
    print(f"\n{ledger.summary}. 'constant' is the measured amplitude over the derived one.")
