import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numerics as nm
from numerics.solving import flow_excess

TIMES = np.geomspace(0.1, 1e14, 40)


@pytest.mark.parametrize(
    "task", [nm.PowerLaw(2, 1.5), nm.PowerLaw(6, 1.1), nm.PowerLaw(1.1, 4), nm.PowerLaw(2, 1.5, modes=30)]
)
@pytest.mark.parametrize(("width", "data", "noise"), [(1e3, 1e3, 0.3), (1e6, math.inf, 0)])
def test_the_quick_excess_is_the_loss_less_the_noise(task, width, data, noise):
    model = nm.Model(task, width, data, noise)
    expected = nm.solve(model, nm.GradientFlow(), TIMES).sectors[:2] - noise**2
    assert_allclose(flow_excess(model, nm.GradientFlow(), TIMES), expected, rtol=1e-5, atol=2e-11 * bool(task.modes))
