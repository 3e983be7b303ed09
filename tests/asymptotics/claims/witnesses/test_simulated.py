"""The designs at smaller sizes. At a = 3.5, b = 1.5 the paper's growth-P is wrong by one."""

import json

import numpy as np
import pytest

from asymptotics.claims.witnesses import simulated
from asymptotics.claims.witnesses.lab import Lab
from numerics import PowerLaw

SMALLER = {
    "BATCH": 16,
    "KERNELS": {32: 40, 64: 20, 128: 10, 256: 4},
    "SQUARE": {32: 300, 64: 200, 128: 80, 256: 20},
    "FINAL": {16: 60, 32: 30, 64: 12},
    "EARLY_SIZE": 1024,
    "ENSEMBLE_SIZE": 64,
    "ENSEMBLE_TRIALS": 40,
}


@pytest.fixture(scope="module", autouse=True)
def smaller():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SMALLER.items():
            patch.setattr(simulated, name, value)
        yield


@pytest.fixture(scope="module")
def easy_task():
    return simulated.Simulations(Lab(PowerLaw(3.5, 1.5), 0))


@pytest.mark.parametrize(
    ("claim", "exponent"), [("r-P", 0.75), ("growth-s", 0.5), ("growth-E", -1), ("growth-P", -2.25)]
)
@pytest.mark.slow
def test_the_simulators_own_slope_is_near_the_exponent(easy_task, claim, exponent):
    found = easy_task.measure(claim)
    assert found.measured == pytest.approx(exponent, abs=0.1)
    assert 0 < found.uncertainty < 0.1


@pytest.mark.parametrize("claim", ["r-P", "early-s", "data-P", "width-N", "growth-P", "stop-P", "epochs-P", "stop-E"])
def test_the_slope_is_that_of_the_dmft_at_the_same_sizes(easy_task, claim):
    found = easy_task.measure(claim)
    assert found.measured == pytest.approx(found.dmft_slope, abs=3 * found.uncertainty + 0.02)
    assert found.measured == pytest.approx(np.polyfit(np.log(found.x), np.log(found.y), 1)[0])
    assert 0 < found.distance < 0.3
    assert json.loads(json.dumps(found.sizes)) == found.sizes


def test_claims_share_their_runs(easy_task):
    steps, epochs = easy_task.measure("stop-P"), easy_task.measure("epochs-P")
    assert steps.sizes["dynamics"] == "SGD"
    assert epochs.measured == pytest.approx(steps.measured - 1)
    assert easy_task.measure("det-P") is None


def test_label_noise_makes_the_infinite_ensemble_overfit(easy_task):
    clean, noisy = (
        easy_task.measure("cross-monotone"),
        simulated.Simulations(Lab(PowerLaw(2, 1.5), 0.5)).measure("cross-monotone"),
    )
    assert (clean.measured, clean.dmft_slope) == (True, True)
    assert (noisy.measured, noisy.dmft_slope) == (False, False)
    assert noisy.sizes["dynamics"] == "gradient flow"
