"""Runs made from known laws, written out here without the fitter's own code."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

SAMPLES = Path(__file__).parent / "samples"
QUICK = {"draws": 20, "starts": 8}
TRUTH = {
    "c1": 20.0, "delta_s1": -0.5, "c2": 150.0, "delta_N": -0.35, "c3": 300.0, "delta_P1": -0.4,
    "c4": 3000.0, "delta_P2": -1.1, "delta_s2": 1.0, "sigma2": 1.0,
}  # fmt: skip
STEPS = np.geomspace(100, 30_000, 8).round()


def additive(s, N, P, E, t=TRUTH):
    overfitting = t["c4"] * P ** t["delta_P2"] * s ** t["delta_s2"] * N ** t.get("delta_N2", 0) / E
    return (
        t["c1"] * s ** t["delta_s1"]
        + t["c2"] * N ** t["delta_N"]
        + t["c3"] * P ** t["delta_P1"]
        + overfitting
        + t["sigma2"]
    )


def chinchilla(N, D):
    return 1.8 + 480 * N**-0.35 + 2100 * D**-0.37


def ladder(law=chinchilla, noise=0.0, seed=0):
    """Four sizes, each trained for one pass on 20 to 200 tokens a parameter."""
    N, ratio = np.transpose(list(product([2e8, 4e8, 8e8, 1.3e9], [20, 40, 100, 200])))
    loss = law(N, ratio * N) * np.exp(noise * np.random.default_rng(seed).normal(size=N.size))
    return pd.DataFrame({"params": N, "tokens": ratio * N, "val_loss": loss})


def make_runs(
    law=additive, *, N=(1e6, 4e6, 2e7, 1e8), P=(2e6, 6e6, 2e7, 1e8), E=(1, 4), steps=STEPS, noise=0.0, seed=0
):
    """Each run is shifted as a whole by `noise`, and each of its points by half as much again."""
    rng = np.random.default_rng(seed)
    parts = []
    for n, p, e in product(N, P, E):
        loss = law(steps, n, p, e) * np.exp(noise * (rng.normal() + rng.normal(size=len(steps)) / 2))
        parts.append(np.column_stack(np.broadcast_arrays(len(parts), steps, n, p, e, loss)))
    return pd.DataFrame(np.vstack(parts), columns=["run", "step", "params", "unique_tokens", "members", "val_loss"])


def ensemble_runs(noise=0.0, steps=STEPS, seed=0):
    """Two strategies over a floor that is no power law."""
    parts = []
    for place, (name, c, p, beta) in enumerate([("init", 0.002, 0.6, 0.8), ("init+shuffle", 0.004, 0.5, 1.1)]):

        def law(s, N, P, E, c=c, p=p, beta=beta):
            return c * s**p * E**-beta + 3 + 5 / np.log(s)

        runs = make_runs(law, N=[1e8], P=[2e7], E=(1, 2, 3, 4, 6, 8), steps=steps, noise=noise, seed=2 * seed + place)
        parts.append(runs.assign(strategy=name))
    return pd.concat(parts)
