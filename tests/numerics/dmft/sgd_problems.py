"""Reference cases and random problems for the tests of the SGD solvers."""

import json
import math
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import numerics as nm


def reference(name):
    """For each case: the model, the dynamics, the times, the expected losses and the tolerance."""
    file = json.loads((Path(__file__).parents[2] / "reference" / f"{name}.json").read_text())
    for case in file["cases"]:
        given = dict(case["input"])
        spectrum = nm.PowerLaw(given.pop("a"), given.pop("b"), given.pop("modes"))
        model, at = nm.Model(spectrum, given.pop("width"), given.pop("data"), given.pop("noise")), given.pop("at")
        dynamics = nm.ContinuumSGD(**given) if "epoch_time" in given else nm.SGD(**given)
        yield model, dynamics, at, case["expected"], file["rtol"]


def assert_meets(curve, expected, rtol):
    found = {"test": curve.test(), "cross": curve.test(math.inf), "train": curve.train()}
    found["minibatch"] = curve.minibatch()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=rtol, err_msg=name)


def assert_within_errors(curve, other):
    np.testing.assert_array_less(np.abs(curve.sectors - other.sectors), curve.error.sectors + other.error.sectors)


@st.composite
def problems(draw, orders=("fixed",)):
    """A model, and a stable SGD with every option drawn at random."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    period, batch = int(rng.choice([1, 2, 3, 4, 7, 100])), int(rng.choice([1, 4, 64]))
    spectra = [
        nm.PowerLaw(rng.uniform(1.2, 4), rng.uniform(1.2, 3)),
        nm.PowerLaw(rng.uniform(0.5, 4), rng.uniform(0.5, 3), modes=40),
        nm.Spectrum(3 * rng.random(30) ** 3, rng.normal(size=30)),
    ]
    width = rng.choice([period * batch, 5, 200, math.inf])
    model = nm.Model(
        spectra[rng.integers(3)], width, period * batch, rng.choice([0.05, 0.3]), shared_noise=rng.random() < 0.5
    )
    momentum = rng.choice([0, 0, 0.5, 0.8])
    gentle = nm.max_stable_lr(nm.Model(model.spectrum, width, batch), nm.SGD(1, batch)) * (1 - momentum)
    options = {"weight_decay": rng.choice([0, 0.03]), "order": rng.choice(orders), "shared_order": rng.random() < 0.5}
    return model, nm.SGD(rng.uniform(0.1, 0.6) * gentle, batch, momentum=momentum, **options)
