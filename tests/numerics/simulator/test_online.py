"""One pass over fresh examples, against the exact mean over the examples for the same features."""

import itertools
import math

import numpy as np
import pytest

import numerics as nm
from numerics.simulator.draws import draw
from numerics.simulator.modes import stand_in
from numerics.simulator.online import fresh_examples

TASK = nm.PowerLaw(1.3, 1.1)  # much of its trace and of its target lies past the modes that are drawn


@pytest.mark.parametrize("shared_order", [True, False])
@pytest.mark.parametrize("shared_noise", [True, False])
def test_fresh_examples_have_the_covariance_of_the_draw(shared_order, shared_noise):
    model = nm.Model(TASK, 2, math.inf, 0.9, shared_noise=shared_noise)
    problem = draw(model, stand_in(TASK, 2), 2, np.random.default_rng(0))
    stream = fresh_examples(model, problem, nm.SGD(0.1, 100, shared_order=shared_order), np.random.SeedSequence(1))
    columns = [
        np.hstack(np.dstack([features, np.broadcast_to(labels, (2, 100))]))
        for features, labels in itertools.islice(stream, 1000)
    ]
    found = np.cov(np.vstack(columns).T)

    mixing = np.hstack([np.column_stack([readout, problem.signal]) for readout in problem.readouts])
    label, same_member = np.array([0, 0, 1] * 2), np.kron(np.eye(2), np.ones((3, 3)))
    noise = 0.81 * (1 if shared_noise else same_member)
    expected = mixing.T @ mixing + np.diag(problem.blur * (1 - label))
    expected += np.outer(label, label) * (problem.unlearnable + noise)
    expected *= 1 if shared_order else same_member
    spread = np.sqrt(np.outer(np.diag(expected), np.diag(expected)) * 2e-5)
    assert np.all(np.abs(found - expected) < 4 * spread)


@pytest.mark.parametrize("shared_noise", [True, False])
def test_infinite_data_is_a_first_epoch_that_never_ends(shared_noise):
    sgd, steps = nm.SGD(0.05, 2, momentum=0.5, average=0.7), [0, 5, 25]
    online, stored = (
        nm.simulate(nm.Model(TASK, 6, data, 0.9, shared_noise=shared_noise), sgd, steps, trials=150)
        for data in (math.inf, 600)
    )
    for read in (lambda runs: runs.test(), lambda runs: runs.train(math.inf), lambda runs: runs.minibatch()):
        gap = np.abs(read(online) - read(stored))
        assert np.all(gap <= 3.5 * np.hypot(read(online.stderr), read(stored.stderr)) + 1e-12)
    assert online.train() == pytest.approx(online.test())


def test_an_unstable_rate_on_fresh_examples_is_named():
    with pytest.raises(nm.Diverged, match="largest stable rate"):
        nm.simulate(nm.Model(TASK, 6, math.inf), nm.SGD(30, 4), 200, trials=1)
