import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import zeta

import numerics as nm
from numerics.simulator.kernels import response_scale


@pytest.mark.parametrize("b", [1.2, 1.5, 3])
def test_sampled_kernels_give_the_r_of_equation_21(b):
    k = np.arange(1.0, 100_001)
    log_r2 = brentq(lambda x: np.sum(1 / (1 + k**b / math.exp(x))) + math.exp(x) * zeta(b, k.size + 1) - 64, 0, 20)
    found = response_scale(nm.PowerLaw(2, b), 64, trials=60)
    assert found.stderr < 0.015 * found.r
    assert found.r == pytest.approx(math.exp(log_r2 / 2), abs=3 * found.stderr)


def test_the_standard_error_is_the_scatter_between_seeds():
    found = [response_scale(nm.PowerLaw(2, 1.5), 32, trials=10, seed=seed) for seed in range(40)]
    assert np.std([one.r for one in found]) == pytest.approx(np.mean([one.stderr for one in found]), rel=0.3)


def test_too_few_modes_are_refused():
    with pytest.raises(ValueError, match="r is infinite"):
        response_scale(nm.PowerLaw(2, 1.5, modes=10), 32)
