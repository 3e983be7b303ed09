import math
from dataclasses import replace

import numpy as np
import pytest

import numerics as nm
from numerics.dmft.stable_rates import mean_field_limit

SMALL = nm.Model(nm.PowerLaw(2, 1.5, 32), 16, 16)


def test_a_large_rate_gives_the_true_loss_or_diverged():
    sgd = nm.SGD(1.2, 4)
    assert nm.solve(SMALL, sgd, 47, method="march").test()[0] == pytest.approx(8461.27, abs=0.01)
    limit = math.floor(nm.max_stable_lr(SMALL, sgd) * 100) / 100
    for at in (47, 4000):
        with pytest.raises(nm.Diverged, match=f"largest stable rate is {limit}"):
            nm.solve(SMALL, sgd, at)


@pytest.mark.parametrize("method", ["march", "dense"])
def test_a_loss_past_the_range_of_floats_is_diverged(method):
    with pytest.raises(nm.Diverged):
        nm.solve(SMALL, nm.SGD(5e3, 4, order="reshuffle"), 60, method=method)


@pytest.mark.parametrize(("momentum", "weight_decay", "batches"), [(0, 0, 1), (0, 0, 4), (0.5, 0.1, 3)])
def test_without_noise_the_limit_is_that_of_gradient_descent(momentum, weight_decay, batches):
    model = nm.Model(nm.Spectrum([4, 1], [1, 1]), math.inf, batches * 10**14)
    limit = nm.max_stable_lr(model, nm.SGD(1, 10**14, weight_decay, momentum))
    assert limit == pytest.approx(2 / (4 / (1 + momentum) + weight_decay), rel=3e-4)


def test_a_full_batch_is_limited_by_the_edge_of_marchenko_and_pastur():
    model = nm.Model(nm.Spectrum(np.ones(100), np.ones(100)), math.inf, 400)
    assert nm.max_stable_lr(model, nm.SGD(1, 400)) == pytest.approx(2 / (1 + 0.5) ** 2, rel=3e-4)


@pytest.mark.parametrize("order", ["fixed", "resample"])
def test_one_pass_is_limited_by_the_gain_of_the_batch_noise(order):
    """With 100 equal modes, a step multiplies the loss by (1 − η)² + η²(100 + 1)/B. The theory drops the 1."""
    model = nm.Model(nm.Spectrum(np.ones(100), np.ones(100)), math.inf, 25 * 10**6)
    assert mean_field_limit(model, nm.SGD(1, 25, order=order)) == pytest.approx(2 / (1 + 100 / 25), rel=2e-3)
    assert nm.max_stable_lr(model, nm.SGD(1, 25, order=order)) == pytest.approx(2 / (1 + 101 / 25), rel=3e-4)


@pytest.mark.parametrize(
    ("width", "data", "sgd"),
    [
        (16, 16, nm.SGD(1, 4)),
        (math.inf, 24, nm.SGD(1, 8)),
        (1000, 3, nm.SGD(1, 1, momentum=0.9, weight_decay=0.05)),
        (16, 64, nm.SGD(1, 4, order="resample", momentum=0.5)),
        (16, 16, nm.SGD(1, 4, order="reshuffle")),
        (40, 26, nm.SGD(1, 1, 0.05, 0.6, "reshuffle", nesterov=True, coupled_decay=True)),
    ],
)
@pytest.mark.slow
def test_the_marched_loss_grows_just_above_the_limit_and_not_just_below(width, data, sgd):
    model = nm.Model(SMALL.spectrum, width, data, 0.1)
    limit = mean_field_limit(model, sgd)
    below, above = (
        nm.solve(model, replace(sgd, lr=share * limit), range(301), rtol=0.01, method="march").test()
        for share in (0.98, 1.02)
    )
    assert below[-24:].max() < 1.3 * below[126:150].max()
    assert above[-24:].max() > 3 * above[126:150].max()


def test_a_narrow_resonance_of_the_top_mode_is_found():
    """The data's response lowers the top mode's gain at z = −1 itself, but not just beside it."""
    model = nm.Model(nm.PowerLaw(6, 1.1), math.inf, 2**20)
    assert 1.99 < nm.max_stable_lr(model, nm.SGD(1, 2**18)) < 2


@pytest.mark.parametrize("order", ["fixed", "resample"])
def test_weight_decay_that_overshoots_is_unstable(order):
    """A step multiplies the weights of a weak mode by 1 − ηγ."""
    model = nm.Model(nm.Spectrum([1e-4], [1]), 128, 128)
    assert nm.max_stable_lr(model, nm.SGD(1, 64, 0.5, order=order)) == pytest.approx(4, rel=1e-3)
    with pytest.raises(nm.Diverged, match=r"largest stable rate is 3\.99"):
        nm.solve(model, nm.SGD(8, 64, 0.5, order=order), [3, 10**3])


@pytest.mark.parametrize(("lr", "momentum", "steps"), [(1.5, 0, 47), (6, 0, 3), (6, 0, 24), (3, 0.9, 32)])
def test_reshuffling_at_an_unstable_rate_gives_the_true_growing_loss(lr, momentum, steps):
    sgd, at = nm.SGD(lr, 4, momentum=momentum, order="reshuffle"), range(steps + 1)
    curve, literal = (nm.solve(SMALL, sgd, at, method=method) for method in ("auto", "dense"))
    assert curve.test()[-1] > 1e3
    np.testing.assert_allclose(curve.sectors, literal.sectors, rtol=1e-6)


def test_a_cross_loss_is_not_lost_beside_a_far_larger_growing_one():
    model, sgd = nm.Model(SMALL.spectrum, 100, 40), nm.SGD(1.5, 1, order="reshuffle", shared_order=False)
    curve, literal = nm.solve(model, sgd, 45), nm.solve(model, sgd, 45, method="dense", rtol=1e30)
    assert curve.test()[0] > 1e10 * curve.test(math.inf)[0]
    assert curve.test(math.inf) == pytest.approx(literal.test(math.inf), rel=1e-6)


def test_resampling_at_an_unstable_rate_is_diverged():
    with pytest.raises(nm.Diverged, match="largest stable rate"):
        nm.solve(SMALL, nm.SGD(1.5, 4, order="resample"), 20)


@pytest.mark.parametrize(
    "dynamics", [nm.GradientFlow(), nm.SGD(1, 4, 0, 0.5, nesterov=True), nm.SGD(1, 4, 0, [0, 0.5])]
)
def test_questions_with_no_answer_are_refused(dynamics):
    with pytest.raises(ValueError, match=r"only SGD|no stability criterion|no single limit"):
        nm.max_stable_lr(SMALL, dynamics)
