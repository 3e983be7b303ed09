"""`python -m tests.benchmarks [NAME…]` runs every bench_NAME.py and prints each ratio beside its target."""

import sys
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from tests.benchmarks.unit import y_seconds

names = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
print(f"Y = {y_seconds():.3f} s\n\n| benchmark | measured | target | met |\n|---|---|---|---|")
all_met = True
for name in names:
    module = import_module(f"tests.benchmarks.bench_{name}")
    with threadpool_limits(1):
        for row in module.rows():
            unit = {"x": "×", "ratio": "×"}.get(row.unit, f" {row.unit}")
            target = f"{'≥' if row.unit == 'x' else '≤'} {row.target:g}{unit}"
            print(f"| {row.name} | {float(f'{row.value:.3g}'):g}{unit} | {target} | {'yes' if row.met else 'no'} |")
            all_met &= row.met
sys.exit(not all_met)
