"""Run every notebook, and the python and console blocks of the README and the docs. Name files to run just those."""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count, environ
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
LARGEST_NOTEBOOKS = 5_000_000  # bytes, all together


def commands(path: Path) -> list[list[str]]:
    if path.suffix == ".ipynb":
        return [["jupyter", "execute", str(path)]]
    text = path.read_text(encoding="utf-8")
    python, console = (re.findall(rf"^```{kind}\n(.*?)^```", text, re.M | re.S) for kind in ("python", "console"))
    lines = re.findall(r"^\$ (.*)$", "".join(console).replace("\\\n", " "), re.M)
    script = [[sys.executable, "-c", "\n".join(python)]] if python else []
    return script + [["bash", "-c", line] for line in lines]


def run(path: Path) -> bool:
    """The examples of one page share an empty folder, and its python blocks a namespace."""
    start, backend = time.perf_counter(), {} if path.suffix == ".ipynb" else {"MPLBACKEND": "Agg"}
    with TemporaryDirectory() as folder:
        for command in commands(path):
            done = subprocess.run(
                command, cwd=folder, env=environ | backend, capture_output=True, text=True, check=False
            )
            if done.returncode:
                print(f"FAILED {path.name}: {command[-1][:200]}\n{done.stdout[-2000:]}{done.stderr[-3000:]}")
                return False
    print(f"ran {path.name} in {time.perf_counter() - start:.0f} s", flush=True)
    return True


notebooks = sorted(ROOT.glob("notebooks/*.ipynb"))
if sum(path.stat().st_size for path in notebooks) > LARGEST_NOTEBOOKS:
    sys.exit(f"the notebooks weigh over {LARGEST_NOTEBOOKS} bytes")
paths = [Path(name).resolve() for name in sys.argv[1:]] or [*notebooks, ROOT / "README.md", *ROOT.glob("docs/*.md")]
with ThreadPoolExecutor(min(4, cpu_count() or 1)) as pool:
    sys.exit(not all(list(pool.map(run, paths))))
