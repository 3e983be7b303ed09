from dataclasses import astuple

import numpy as np
import pytest

import numerics as nm

MODEL = nm.Model(nm.PowerLaw(2, 1.5), 48, 64, 0.2)
SGD = nm.SGD(0.3, 16, weight_decay=0.01, momentum=0.3)


def test_responses_are_the_transforms_of_the_marched_matrices():
    p = np.array([1.5, 1.2 + 4j])
    matrices, found = nm.correlation(MODEL, SGD, 90, rtol=1e-9), nm.responses(MODEL, SGD, p)
    powers = np.exp(-SGD.lr * np.outer(p, np.arange(91)))
    for name in ("R1", "R3", "K"):
        np.testing.assert_allclose(getattr(found, name), powers @ getattr(matrices, name)[:, 0], rtol=1e-8)
    np.testing.assert_allclose(found.H(0.2) / found.theta, powers @ matrices.H(0.2)[:, 0], rtol=1e-8)


@pytest.mark.parametrize("small", [lambda h: nm.SGD(h / 4, 16), nm.ContinuumSGD])
def test_responses_approach_those_of_gradient_flow_at_first_order(small):
    p, p2 = np.array([0.3j, 1e-4]), 0.05
    flow = np.array(astuple(nm.responses(MODEL, nm.GradientFlow(), p, p2)))
    gaps = [np.abs(astuple(nm.responses(MODEL, small(h), p, p2)) / flow - 1).max() for h in (0.02, 0.01)]
    assert gaps[1] < 0.01
    assert gaps[0] / gaps[1] == pytest.approx(2, abs=0.05)


def test_det_g_vanishes_as_a_square_root_at_the_interpolation_threshold():
    det_G = nm.responses(nm.Model(MODEL.spectrum, 64, 64), nm.SGD(0.5, 16), [1e-20, 4e-20]).det_G
    assert det_G.dtype == float
    assert det_G[1] / det_G[0] == pytest.approx(2, rel=1e-6)


@pytest.mark.parametrize(
    ("sgd", "p"),
    [(SGD, 0), (SGD, -1 + 1j), (SGD, "x"), (SGD, 1e9), (nm.SGD(0.3, 16, order="reshuffle"), 1), (nm.SGD([0.3], 16), 1)],
)
def test_refusals(sgd, p):
    with pytest.raises(ValueError, match=r"must|need"):
        nm.responses(MODEL, sgd, p)


def test_the_two_time_correlation_has_the_loss_on_its_diagonal():
    matrices = nm.correlation(MODEL, SGD, 20)
    np.testing.assert_allclose(matrices.C0(4).diagonal() + 0.04, nm.solve(MODEL, SGD, range(21)).test(4), rtol=1e-6)
    assert np.linalg.eigvalsh(matrices.C0()).min() > -1e-12


def test_the_correlation_with_step_zero_is_the_mean_residual():
    k = np.arange(1.0, 9)
    matrices = nm.correlation(nm.Model(nm.PowerLaw(2, 1.5, 8), 6, 8), nm.SGD(0.3, 2, order="reshuffle"), 12)
    np.testing.assert_allclose(matrices.C0()[0], sum(n**-2 * matrices.H(n**-1.5).sum(axis=1) for n in k))


@pytest.mark.parametrize(("dynamics", "steps"), [(nm.GradientFlow(), 5), (SGD, -1), (SGD, 10**6)])
def test_correlation_refuses_what_it_cannot_hold(dynamics, steps):
    with pytest.raises(ValueError, match="steps"):
        nm.correlation(MODEL, dynamics, steps)
