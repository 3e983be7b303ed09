from dataclasses import replace
from math import inf

import numpy as np
import pytest

import numerics as nm
from numerics.planning import effective_data

MODEL = nm.Model(nm.PowerLaw(2, 1.5, 300), inf, 1024, 0.1)
SGD = nm.SGD(0.2, 32, order="reshuffle")


def one_pass_losses(rates, batch=32):
    """The test loss after each step, from the second moment of each mode."""
    k = np.arange(1.0, 301)
    eigenvalues, errors, losses = k**-1.5, k**-2, []
    for rate in rates:
        errors = (1 - rate * eigenvalues) ** 2 * errors + (rate * eigenvalues) ** 2 * (errors.sum() + 0.01) / batch
        losses.append(errors.sum() + 0.01)
    return np.array(losses)


def test_one_pass_over_that_many_examples_has_the_same_loss():
    at = 32 * np.array([4, 30, 300])
    losses, goals = one_pass_losses(np.full(10_000, 0.2)), nm.solve(MODEL, SGD, at).test()
    expected = 32 * np.interp(-goals, -losses, np.arange(1, 10_001))
    assert effective_data(MODEL, SGD, at) == pytest.approx(expected, rel=2e-4)
    assert np.all(np.diff(expected / at) < 0)


@pytest.mark.slow
def test_a_schedule_is_stretched_over_the_pass():
    sgd = replace(SGD, lr=nm.schedules.cosine(0.5, 640))
    steps = int(effective_data(MODEL, sgd, 640) / 32)
    shorter, longer = (one_pass_losses(nm.schedules.cosine(0.5, steps + extra))[-1] for extra in (-1, 2))
    assert shorter > nm.solve(MODEL, sgd, 640).test()[0] > longer


def test_examples_that_have_not_repeated_are_worth_their_number_and_resampled_ones_less():
    assert effective_data(MODEL, SGD, [0, 7, 32]).tolist() == [0, 224, 1024]
    assert effective_data(replace(MODEL, data=inf), SGD, 1e9) == 32e9
    assert 900 < effective_data(MODEL, replace(SGD, order="resample"), 32) < 1024


def test_a_run_can_be_worth_nothing_or_more_than_any_pass():
    assert effective_data(nm.Model(MODEL.spectrum, 64, 64, 1.0), SGD, 1e9) == 0
    # Descent on one batch settles at σ²/P, and on fresh batches at this rate it keeps three times that.
    assert effective_data(nm.Model(nm.Spectrum([1], [10]), inf, 4096, 1.0), nm.SGD(1.5, 4096), 100) == inf


def test_the_theory_s_doubts_are_passed_on():
    with pytest.warns(UserWarning, match="batch = 2"):
        effective_data(MODEL, nm.SGD(0.6, 2, order="resample"), 20)


def test_gradient_flow_is_refused():
    with pytest.raises(ValueError, match="only SGD"):
        effective_data(MODEL, nm.GradientFlow(), 1)
