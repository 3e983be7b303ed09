"""The two sides check each other only while they share no code."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text("utf-8"))
    for package in ("asymptotics", "numerics", "typeset")
    for path in (ROOT / package).rglob("*.py")
}


def imported_by(module):
    """Imports inside functions and under TYPE_CHECKING count too."""
    for node in ast.walk(SOURCES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports(folder):
    package = folder.replace("/", ".")
    return (name for module in SOURCES if module.startswith(package) for name in imported_by(module))


def test_no_import_circles():
    def home(name):
        return name if name in SOURCES else name.rpartition(".")[0]

    graph = {module: {home(name) for name in imported_by(module)} & SOURCES.keys() for module in SOURCES}
    assert set(TopologicalSorter(graph).static_order()) == set(SOURCES)  # a circle raises CycleError, which lists it


def test_no_two_classes_share_a_name():
    names = Counter(node.name for tree in SOURCES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("numerics", ("asymptotics", "sympy")),
        ("numerics/simulator", ("numerics.dmft", "numerics.solv")),
        ("numerics/planning", ("numerics.dmft",)),
        ("typeset", ("asymptotics", "numerics", "sympy")),
        ("asymptotics/engine", ("numerics", "asymptotics.theory", "asymptotics.claims")),
        ("asymptotics/theory", ("numerics", "asymptotics.claims")),
    ],
)
def test_layers(folder, forbidden):
    found = list(imports(folder))
    assert found
    assert [name for name in found if name.startswith(forbidden)] == []


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("numerics", {"sympy", "pandas", "matplotlib"}), ("asymptotics.cli.main", {"sympy", "numpy", "rich"})],
)
def test_heavy_libraries_are_imported_late(module, heavy):
    command = [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"]
    loaded = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    assert module in loaded
    assert heavy.isdisjoint(loaded)
