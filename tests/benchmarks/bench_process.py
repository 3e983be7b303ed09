"""The whole ledger of six changed processes, each in a new process."""

import json

from tests.benchmarks.bench_commands import run
from tests.benchmarks.unit import Row, in_y

CHANGES = {
    "inertia": ("--add", "v0: -m dot(dot(v0))", "--set", "m=2"),
    "a short delay": ("--replace", "v0: dot(v0) = -exp(-p/2) v4"),
    "a fractional derivative": ("--replace", "v0: sqrt(p) (v0 - w) = -v4"),
    "another spectrum": ("--replace", "eigenvalue: k^-b + k^-3"),
    "separate label noise": ("--replace", "shared: u1, u2, u3", "--noise-std", "0.5"),
    "half the data": ("--replace", "v1: v1 = u1 + sigma epsilon + 2 R02 v1/P", "--replace", "u2: 2 C1 lambda/P"),
}


def judged(flags):
    ledger = json.loads(run("tauberian", "verify", "--json", *flags))
    assert not ledger["skipped"]
    assert sum(claim["verdict"] != "confirmed" for claim in ledger["claims"]) <= 2


def rows():
    for name, flags in CHANGES.items():
        yield Row(f"`tauberian verify`, with {name}", in_y(lambda flags=flags: judged(flags)), 80, "Y")
