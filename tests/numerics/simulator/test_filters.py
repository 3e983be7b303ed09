"""Linear dynamics on real draws."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numerics as nm
from numerics.problem.linear import LinearDynamics
from numerics.simulator.linear import tabulated
from numerics.simulator.modes import stand_in
from tests.numerics.linear_cases import delay, fractional, inertia, resonance
from tests.numerics.simulator.test_against_dmft import misfit

TASK = nm.PowerLaw(2, 1.5)
MODEL = nm.Model(TASK, 64, 96, 0.3)


@pytest.mark.parametrize(
    ("case", "last", "tolerance"),
    [
        (inertia(300), 1e12, 1e-8),
        (inertia(3, decay=0.1), 100, 1e-8),
        (resonance(1e-3, 0.02), 3e3, 1e-8),
        (fractional(0.6), 10, 1e-8),
        (fractional(1.9), 50, 1e-8),
        (delay(0.6), 50, 1e-6),
    ],
)
def test_the_filter_is_the_closed_form_and_can_be_sent_to_a_worker(case, last, tolerance):
    x, times = np.array([1e-4, 0.03, 0.4, 2.0]), np.append(0, np.geomspace(0.1, last, 12))
    phi = pickle.loads(pickle.dumps(tabulated(case.dynamics, times, MODEL, stand_in(TASK, 64))))
    assert_allclose(1 - x * phi(x).T, case.table(x, times), atol=tolerance, rtol=0)


@pytest.mark.parametrize("decay", [0, 0.01])
@pytest.mark.parametrize("times", [[0], [math.inf], [1e9, 0, 0.5, math.inf, 300]])
def test_one_over_p_is_gradient_flow_on_the_same_draws(decay, times):
    found, expected = (
        nm.simulate(nm.Model(TASK, 24, 12, 0.3), dynamics, times, trials=2).samples.sectors
        for dynamics in (LinearDynamics(lambda p: 1 / (p + decay)), nm.GradientFlow(decay))
    )
    assert_allclose(found, expected, rtol=1e-7, atol=1e-14)


@pytest.mark.parametrize(
    "propagator",
    [
        lambda p: 1 / (p + 6 * p * p),
        lambda p: 1 / (p * (1 + 2 * p) + 0.01),
        lambda p: np.exp(-0.5 * p) / p,
        lambda p: p**-0.5,
        lambda p: p**-1.5,
    ],
    ids=["inertia", "averaging and decay", "delay", "order 0.5", "order 1.5"],
)
def test_the_simulator_agrees_with_the_solver_and_not_with_gradient_flow(propagator):
    dynamics, times = LinearDynamics(propagator), [0.75, 2, 5, 20, 200, math.inf]
    runs = nm.simulate(MODEL, dynamics, times, trials=30)
    assert misfit(runs, nm.solve(MODEL, dynamics, times)) < 1 < misfit(runs, nm.solve(MODEL, nm.GradientFlow(), times))


@pytest.mark.parametrize("dynamics", [delay(4).dynamics, fractional(2.5).dynamics])
def test_an_unstable_draw_is_refused(dynamics):
    with pytest.raises(nm.Diverged):
        nm.simulate(MODEL, dynamics, 5, trials=1)
