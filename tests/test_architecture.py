"""The two sides check each other only while they share no code."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, path
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("numerics", ("asymptotics", "sympy")),
        ("numerics/simulator", ("numerics.dmft", "numerics.quadrature", "numerics.solv")),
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
