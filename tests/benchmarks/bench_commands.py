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


def run(program, *arguments):
    """The peak memory in GB."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([PROGRAMS / program, *arguments], env=os.environ | ONE_THREAD, **quiet) as child:
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def rows():
    yield Row("`tauberian --help`", in_y(lambda: run("tauberian", "--help"), repeat=3), 0.5, "Y")
    memory = []
    yield Row("`tauberian verify`", in_y(lambda: memory.append(run("tauberian", "verify"))), 40, "Y")
    yield Row("its memory", memory[0], 1, "GB")
    yield Row("`tauberian verify --full`", in_y(lambda: run("tauberian", "verify", "--full")), 400, "Y")
    for path in sorted(NOTEBOOKS.glob("*.ipynb")):
        yield Row(f"notebook {path.stem[0]}", in_y(lambda path=path: run("jupyter", "execute", path)), 60, "Y")
