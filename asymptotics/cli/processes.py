"""The flags with which `derive` and `verify` choose a process and change it."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from asymptotics.theory.derivation import AnyProcess

KindFlag = Annotated[str, typer.Option("--process", help="The process to start from: flow, sgd or sgd-fixed.")]
AddFlag = Annotated[
    list[str] | None,
    typer.Option(help="Add a term to a field's equation, as in 'v0: -m dot(dot(v0))'.", metavar="'FIELD: TERM'"),
]
ReplaceFlag = Annotated[
    list[str] | None,
    typer.Option(
        help="Replace a part, as in 'v0: dot(v0) = -2 v4', 'eigenvalue: k^-b + k^-3' or 'shared: u1, u2'.",
        metavar="'PART: TEXT'",
    ),
]
SetFlag = Annotated[
    list[str] | None, typer.Option("--set", help="A value for a parameter of your process.", metavar="NAME=VALUE")
]


def read_process(kind: str, add: list[str] | None, replace: list[str] | None) -> "AnyProcess":
    """Parts are replaced first, and terms added after."""
    from asymptotics.theory.process import gradient_flow
    from asymptotics.theory.sgd.process import sgd

    kinds: dict[str, AnyProcess] = {"flow": gradient_flow(), "sgd": sgd(), "sgd-fixed": sgd(order="fixed")}
    if kind not in kinds:
        raise ValueError(f"--process takes {', '.join(kinds)}; got {kind!r}")
    process = kinds[kind]
    replaced = _pairs("--replace", replace)
    if len(dict(replaced)) < len(replaced):
        raise ValueError("--replace names one part twice; give each once")
    if replaced:
        process = process.replace(**dict(replaced))
    for field, term in _pairs("--add", add):
        process = process.add(field, term)
    return process


def _pairs(flag: str, entries: list[str] | None) -> list[tuple[str, str]]:
    if bare := [entry for entry in entries or () if ":" not in entry]:
        raise ValueError(f"{flag} takes a name, a colon and a formula, as in 'v0: …'; got {bare[0]!r}")
    return [(name.strip(), text) for name, _, text in (entry.partition(":") for entry in entries or ())]
