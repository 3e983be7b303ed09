"""`tauberian derive`: the steps of the derivation."""

from typing import Annotated

import typer

from asymptotics.cli.formulas import LatexFlag, regime_fields
from asymptotics.cli.options import assignments
from asymptotics.cli.output import JsonFlag, to_json
from asymptotics.cli.processes import AddFlag, KindFlag, ReplaceFlag, SetFlag, read_process


def derive(
    ids: Annotated[
        list[str] | None, typer.Argument(help="Ids of steps and claims; all by default.", metavar="[ID]...")
    ] = None,
    a: Annotated[float | None, typer.Option(help="The target's decay; symbolic by default.")] = None,
    b: Annotated[float | None, typer.Option(help="The spectrum's decay; symbolic by default.")] = None,
    noise_std: Annotated[
        str, typer.Option(help="The label noise, or 'sigma' to keep it symbolic.", metavar="FLOAT")
    ] = "0",
    process: KindFlag = "flow",
    add: AddFlag = None,
    replace: ReplaceFlag = None,
    values: SetFlag = None,
    latex: LatexFlag = False,
    json: JsonFlag = False,
) -> None:
    """Derive the closure, det G and the scaling laws from the single-site process."""
    import asymptotics as asy
    from asymptotics.engine.results.printing import Latex
    from asymptotics.engine.results.rendering import words
    from asymptotics.theory.glossary import Glossary
    from numerics.io.progress import track

    chosen, numbers = read_process(process, add, replace), assignments("--set", values)
    try:
        level = None if noise_std == "sigma" else float(noise_std)
    except ValueError:
        raise ValueError(f"--noise-std takes a number or 'sigma', got {noise_std!r}") from None
    results = asy.derive(chosen, a, b, level, values=numbers)
    everything = [id for section in results.sections.values() for id in section]
    try:
        found = [results[id] for id in track(ids or everything, "steps") if ids or id in results]
    except KeyError as error:
        raise ValueError(error.args[0]) from None
    missing = {} if ids else results.unavailable
    if json:
        listed = [
            {
                "id": item.id,
                "title": item.title,
                "equation": item.equation,
                "regimes": list(map(regime_fields, item.regimes)),
            }
            for item in found
        ]
        given = {"ids": ids or [], "a": a, "b": b, "noise_std": level, "add": add or []}
        changes = {"process": process, "replace": replace or [], "set": numbers}
        print(to_json({**given, **changes}, {"results": listed, "unavailable": missing}))
        return
    glossary = Glossary()
    for result in found:
        print(f"% {result.id}\n\\[ {result.latex()} \\]" if latex else result)
        for definition in result.definitions if ids and not latex else glossary.new_in(result):
            written = Latex(result.notation).doprint(definition) if latex else words(definition)
            print(f"\\[ \\text{{where }} {written} \\]" if latex else f"    where {written}")
        print()
    for id, cause in missing.items():
        print(f"{'% ' * latex}{id} is not derived: {cause}")
