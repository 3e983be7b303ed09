"""What is released keeps working: interface.txt may gain lines and optional arguments, and lose nothing.

`python tests/test_interface.py > tests/interface.txt` writes it again.
"""

import inspect
from pathlib import Path

import typer

import asymptotics
import numerics
from asymptotics.cli.main import app


def signature(function):
    found = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in found.parameters.values()]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def public(module):
    for name in sorted(module.__all__):
        item = getattr(module, name)
        if inspect.ismodule(item):
            yield from public(item)
        elif inspect.isclass(item) and issubclass(item, Exception):
            yield f"{module.__name__}.{name} < {item.__base__.__name__}"
        else:
            yield f"{module.__name__}.{name}{signature(item) if callable(item) else ''}"


def interface():
    yield from public(asymptotics)
    yield from public(numerics)
    for name, command in typer.main.get_command(app).commands.items():
        yield f"tauberian {name} {' '.join(flag for parameter in command.params for flag in parameter.opts)}"


def test_the_public_interface_is_the_recorded_one():
    assert list(interface()) == Path(__file__).with_name("interface.txt").read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    print(*interface(), sep="\n")
