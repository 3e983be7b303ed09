"""The simulator against the solver at 500 steps an epoch, with the recipes that people use."""

import math
from dataclasses import replace

import numpy as np
import pytest

import numerics as nm
from tests.numerics.simulator.test_against_dmft import misfit

# Many modes of like size keep both the scatter between draws and the small-batch term low, while SGD's noise is strong.
MODEL = nm.Model(nm.PowerLaw(1.2, 0.4, modes=300), width=400, data=2003, noise_std=1.0)
STEPS = [40, 400, 500, 750, 1000]
RISING = np.linspace(0.3, 0.8, STEPS[-1])
RECIPES = {
    "reshuffle": (MODEL, nm.SGD.from_torch(nm.schedules.cosine(0.008, 1000), 4, 0.8, 0.02, nesterov=True)),
    "resample": (MODEL, nm.SGD(0.04, 4, 0.01, 0.5, "resample", shared_order=False, average=0.9)),
    "one pass": (replace(MODEL, data=math.inf), nm.SGD(0.016, 4, 0.01, RISING, nesterov=True, average=0.5)),
}


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.slow
def test_the_simulator_agrees_with_the_solver_on_long_epochs(recipe):
    model, sgd = RECIPES[recipe]
    runs = nm.simulate(model, sgd, STEPS, trials=12)
    assert misfit(runs, nm.solve(model, sgd, STEPS, rtol=1e-3)) < 1
    quieter = replace(sgd, batch=8)
    assert misfit(runs, nm.solve(model, quieter, STEPS, rtol=1e-3)) > 1
