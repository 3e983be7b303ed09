"""Each way of training, against the paper's update on the same random numbers."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm
from scipy.signal import lfilter

import numerics as nm
from numerics.problem.sgd import ORDERS
from numerics.simulator.epochs import leapt_weights
from numerics.simulator.flow import FlowFilter, filtered_weights
from numerics.simulator.measuring import measure
from numerics.simulator.stepping import batches, stepped_weights, stored_examples
from tests.numerics.simulator.literal import Literal

DATA, MEMBERS = 12, 3
STEPS = np.array([0, 1, 5, 12, 13, 47])
SEED = np.random.SeedSequence(1)
widths = st.sampled_from([1, 5, DATA, 17])
optimisers = st.builds(
    nm.SGD,
    lr=st.floats(0.01, 0.3),
    batch=st.sampled_from([1, 3, 5, DATA]),
    weight_decay=st.sampled_from([0, 0.1]),
    momentum=st.sampled_from([0, 0.6]),
    shared_order=st.booleans(),
    nesterov=st.booleans(),
    coupled_decay=st.booleans(),
    average=st.sampled_from([0, 0.8]),
)


def problem(width, modes=20):
    k = np.arange(1.0, modes + 1)
    return Literal(k**-1.5, k**-0.25, width, DATA, 0.3, MEMBERS, np.random.default_rng(0))


def losses_as_written(literal, sgd):
    used = np.array(list(itertools.islice(batches(sgd, DATA, MEMBERS, SEED), STEPS[-1] + 1)))
    used = np.broadcast_to(used, (len(used), MEMBERS, sgd.batch))
    paths = [[literal.predictor(e, w) for w in literal.descend(e, sgd, used[:-1, e])] for e in range(MEMBERS)]
    paths = np.array(paths)
    averages = lfilter([1 - sgd.average], [1, -sgd.average], paths, axis=1)
    columns = []
    for step in STEPS:
        members = averages[:, step]
        column = []
        for loss in (literal.test, literal.train):
            own = np.mean([loss(member) for member in members])
            pair = np.mean([loss((one + other) / 2) for one, other in itertools.combinations(members, 2)])
            column += [own, 2 * pair - own]
        column.append(np.mean([literal.train(paths[e, step], used[step, e]) for e in range(MEMBERS)]))
        for loss in (literal.test, literal.train):
            column += [loss(members[: e + 1].mean(axis=0)) for e in range(MEMBERS)]
        columns.append(column)
    return np.transpose(columns)


def stepped(draw, order, sgd, steps):
    return stepped_weights(stored_examples(draw, order), sgd, steps)


def assert_as_written(train, width, sgd):
    literal = problem(width)
    draw = literal.as_draw()
    trained = train(draw, batches(sgd, DATA, MEMBERS, SEED), sgd, STEPS)
    model = nm.Model(nm.Spectrum(literal.eigenvalues, literal.target), width, DATA, literal.noise_std)
    assert_allclose(measure(model, draw, *trained), losses_as_written(literal, sgd), rtol=1e-8)


@pytest.mark.parametrize("order", ORDERS)
@given(widths, optimisers, st.booleans(), st.booleans())
def test_steps_are_the_papers_update(order, width, sgd, rate_varies, momentum_varies):
    lr = sgd.lr * np.linspace(1, 0, STEPS[-1]) if rate_varies else sgd.lr
    momentum = np.resize([0.5, 0, 0.8], STEPS[-1]) if momentum_varies else sgd.momentum
    assert_as_written(stepped, width, replace(sgd, lr=lr, momentum=momentum, order=order))


def torch_weights(features, labels, used, lr, momentum, weight_decay, nesterov):
    """The algorithm in the manual of torch.optim.SGD, on nn.MSELoss of a linear layer with no bias."""
    theta, buffer = np.zeros(features.shape[1]), None
    for rate, batch in zip(np.resize(lr, len(used)), used, strict=True):
        grad = 2 * features[batch].T @ (features[batch] @ theta - labels[batch]) / len(batch)
        grad = grad + weight_decay * theta
        if momentum:
            buffer = grad if buffer is None else momentum * buffer + grad
            grad = grad + momentum * buffer if nesterov else buffer
        theta = theta - rate * grad
    return theta


@pytest.mark.parametrize("lr", [0.04, np.linspace(0.05, 0.01, 30)])
@pytest.mark.parametrize(("momentum", "nesterov"), [(0, False), (0.9, False), (0.9, True)])
def test_from_torch_is_pytorchs_update(lr, momentum, nesterov):
    draw, sgd = problem(7).as_draw(), nm.SGD.from_torch(lr, 5, momentum, 0.1, nesterov)
    used = [batch[0] for batch in itertools.islice(batches(sgd, DATA, MEMBERS, SEED), 30)]
    weights, _ = stepped(draw, batches(sgd, DATA, MEMBERS, SEED), sgd, np.array([30]))
    expected = torch_weights(draw.features[0], draw.labels[0], used, lr, momentum, 0.1, nesterov)
    assert_allclose(weights[0, :, 0], expected, rtol=1e-10)


@given(widths, optimisers)
def test_powers_of_the_epoch_are_the_papers_update(width, sgd):
    assert_as_written(leapt_weights, width, sgd)


@pytest.mark.parametrize("width", [5, DATA, 17])
@pytest.mark.parametrize("weight_decay", [0, 0.05])
@pytest.mark.parametrize("modes", [3, 20])
def test_flow_is_the_matrix_exponential_and_ends_at_least_squares(width, weight_decay, modes):
    draw = problem(width, modes).as_draw()
    features, labels = draw.features[0], draw.labels[0]
    hessian = features.T @ features / DATA + weight_decay * np.eye(width)
    drive = features.T @ labels / DATA
    generator = np.block([[-hessian, drive[:, None]], [np.zeros(width + 1)]])
    times = np.array([0, 0.3, 40, math.inf])
    expected = np.column_stack(
        [*(expm(u * generator)[:-1, -1] for u in times[:-1]), np.linalg.pinv(hessian, 1e-13) @ drive]
    )
    for last in (3, 4):  # an infinite time takes the other factorisation
        weights = filtered_weights(features, labels, draw.rank, FlowFilter(weight_decay, times[:last]))
        assert_allclose(weights, expected[:, :last], rtol=1e-6, atol=1e-9)


def test_a_billion_small_steps_follow_the_flow_on_the_same_draws():
    model = nm.Model(nm.PowerLaw(2, 1.5), 24, 16, 0.1)
    steps = np.array([10**6 + 1, 10**9 + 2])
    descent = nm.simulate(model, nm.SGD(1e-6, 4), steps, trials=3)
    flow = nm.simulate(model, nm.GradientFlow(), steps * 1e-6, trials=3)
    assert_allclose(descent.samples.test(2), flow.samples.test(2), rtol=1e-5)


@pytest.mark.parametrize("order", ORDERS)
def test_each_order_visits_the_examples_as_it_says(order):
    stream = batches(nm.SGD(0.1, 3, order=order, shared_order=False), DATA, 2, SEED)
    used = np.array(list(itertools.islice(stream, 40)))
    epochs = used[:, 0].reshape(10, DATA)
    assert all(len(set(batch)) == 3 for batch in used[:, 0])
    assert np.all(np.sort(epochs) == np.arange(DATA)) == (order != "resample")
    assert np.all(epochs == epochs[0]) == (order == "fixed")
    assert not np.array_equal(used[:, 0], used[:, 1])


@pytest.mark.parametrize(("order", "ever_seen"), [("fixed", 10), ("reshuffle", DATA)])
def test_a_short_batch_is_dropped(order, ever_seen):
    used = np.array(list(itertools.islice(batches(nm.SGD(0.1, 5, order=order), DATA, 1, SEED), 40)))
    assert all(len(set(epoch)) == 10 for epoch in used.reshape(20, 10))
    assert np.unique(used).size == ever_seen
