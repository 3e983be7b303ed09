"""What is released keeps working: interface.txt may gain lines and optional arguments, and lose nothing.

`python tests/test_interface.py > tests/interface.txt` writes it again.
"""

import dataclasses
import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest
import typer

import asymptotics
import numerics
import numerics.fitting.laws
from asymptotics.cli.main import app

PACKAGES = (asymptotics, numerics, numerics.fitting.laws)


def is_ours(item):
    return getattr(item, "__module__", "").startswith(("asymptotics.", "numerics."))


def signature(function):
    found = inspect.signature(function)
    bare = [item.replace(annotation=item.empty) for item in found.parameters.values() if item.name != "self"]
    return re.sub(
        r"<function .*?>(?=[,)])", "<function>", str(found.replace(parameters=bare, return_annotation=found.empty))
    )


def exported(module):
    for name in sorted(module.__all__):
        item = getattr(module, name)
        yield from exported(item) if inspect.ismodule(item) else [(f"{module.__name__}.{name}", item)]


EXPORTED = {name: item for package in PACKAGES for name, item in exported(package)}
CLASSES = {name: item for name, item in EXPORTED.items() if inspect.isclass(item) and not issubclass(item, Exception)}


# Members that other modules of the project read, and that are not promised to programs.
INTERNAL = {
    "Result": "cases exact fixed given identity leading limit notation origin own_symbols problem reference "
    "unsolved where",
    "Regime": "is_exponent latex_lines notation",
    "Derivation": "near sections symbolic",
    "Entry": "guides labels row witness_rows",
    "Process": "noises statement",
    "SGDProcess": "flow statement",
    "FixedOrder": "covariances rows sides",
    "Witness": "caveat sign size",
    "Runs": "from_rows",
    "Law": "effective has_free_floor if_floor if_wrong looser parts seen with_terms",
    "Term": "knot knots share",
}


def members(cls):
    """The public fields, properties and methods."""
    found = {name: item for base in cls.__mro__[::-1] if is_ours(base) for name, item in vars(base).items()}
    found |= {field.name: field for field in (dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ())}
    internal = {"layout", *(name for base in cls.__mro__ for name in INTERNAL.get(base.__name__, "").split())}
    return {name: found[name] for name in sorted(found) if not name.startswith("_") and name not in internal}


# The arguments of these are part of the interface. The other classes are only handed back.
BUILT_BY_USERS = {
    *("Claim", "ContinuumSGD", "FunctionSpectrum", "GradientFlow", "LinearDynamics", "Model", "PowerLaw", "SGD"),
    *("Spectrum", "Exponent", "Law", "Term"),
}


def interface():
    for name, item in EXPORTED.items():
        if inspect.isclass(item) and issubclass(item, Exception):
            yield f"{name} < {item.__base__.__name__}"
        elif name in CLASSES:
            yield name + (signature(item) if item.__name__ in BUILT_BY_USERS else "")
            for member, value in members(item).items():
                is_method = inspect.isfunction(value) or isinstance(value, classmethod)
                yield f"{name}.{member}{signature(getattr(item, member)) if is_method else ''}"
        else:
            yield name + (signature(item) if inspect.isfunction(item) or hasattr(item, "cache_info") else "")
    for name, command in typer.main.get_command(app).commands.items():
        yield f"tauberian {name} {' '.join(flag for parameter in command.params for flag in parameter.opts)}"


def test_the_public_interface_is_the_recorded_one():
    assert list(interface()) == Path(__file__).with_name("interface.txt").read_text(encoding="utf-8").splitlines()


def returned_by(item):
    """The names in the annotation of what a function or a method returns."""
    item = item.func if isinstance(item, cached_property) else getattr(item, "fget", getattr(item, "__func__", item))
    annotation = getattr(item, "__annotations__", {}).get("return") if inspect.isfunction(item) else None
    return re.findall(r"(?:asymptotics|numerics)[\w.]*\.(\w+)", repr(annotation))


def test_every_class_that_comes_back_is_exported():
    functions = [*EXPORTED.values(), *(member for cls in CLASSES.values() for member in members(cls).values())]
    returned = {name for function in functions for name in returned_by(function)}
    assert len(returned) > 15
    assert returned - {cls.__name__ for cls in CLASSES.values()} == set()


@pytest.mark.parametrize("name", [name for name, item in EXPORTED.items() if is_ours(item) and callable(item)])
def test_every_export_explains_itself(name):
    item = EXPORTED[name]
    assert item.__doc__ and not item.__doc__.startswith(f"{item.__name__}(")


if __name__ == "__main__":
    print(*interface(), sep="\n")
