"""Whole commands and notebooks, each in a new process, so that start-up counts and nothing is cached."""

import os
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.unit import Row, in_y

PROGRAMS = Path(sys.executable).parent
NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
}

# A child inherits its parent's peak memory, so a small process stands between this one and the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(*command):
    return subprocess.run(command, env=os.environ | ONE_THREAD, check=True, capture_output=True).stdout


def number(notebook):
    return int(notebook.stem.split("_")[0])


def rows():
    yield Row("`tauberian --help`", in_y(lambda: run("tauberian", "--help"), repeat=3), 0.5, "Y")
    yield Row("`tauberian verify`", in_y(lambda: run("tauberian", "verify")), 40, "Y")
    peak = int(run(sys.executable, "-c", LAUNCHER, "tauberian", "verify"))
    yield Row("`tauberian verify`: memory", peak / (1e9 if sys.platform == "darwin" else 1e6), 1, "GB")
    yield Row("`tauberian verify --full`", in_y(lambda: run("tauberian", "verify", "--full")), 400, "Y")
    for path in sorted(NOTEBOOKS.glob("*.ipynb"), key=number):
        yield Row(f"notebook {number(path)}", in_y(lambda path=path: run("jupyter", "execute", path)), 60, "Y")
