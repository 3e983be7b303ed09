import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numerics as nm
from numerics.dmft.random_order.panels import panel
from numerics.dmft.random_order.pieces import Schedule


@pytest.mark.parametrize("length", [3, 13, 1000, 10**12])
def test_a_panel_follows_a_slow_mode_and_kills_a_fast_one(length):
    found, rates = panel(length, 12), np.array([1 / length, 0.5])
    drift = -rates[:, None, None, None] * np.ones((1, found.offsets.size, 1, 1))
    slow, fast = 1 + found.solve(drift, drift)[1].ravel()
    assert slow == pytest.approx(np.exp(length * np.log1p(-rates[0])), rel=1e-13)
    assert abs(fast) < max(2 * 0.5**length, 30 / length)


def test_the_solver_for_a_steady_drift_is_the_general_one():
    rng, found = np.random.default_rng(0), panel(500, 9)
    drift, force = -0.1 * np.eye(2) + 0.01 * rng.normal(size=(3, 2, 2)), rng.normal(size=(3, 9, 2, 1))
    general = found.solve(np.repeat(drift[:, None], 9, axis=1), force)
    for steady, expected in zip(found.steady_solver(drift)(force), general, strict=True):
        np.testing.assert_allclose(steady, expected, atol=1e-10)


@given(st.integers(1, 3000), st.integers(0, 3000), st.integers(1, 3000), st.floats(0.01, 0.9))
def test_the_pieces_of_a_schedule_are_few_and_reproduce_it(warmup, held, drop, factor):
    rates = np.concatenate(
        [nm.schedules.warmup(1, warmup + held, warmup_steps=warmup), nm.schedules.cosine(factor, drop)]
    )
    pieces = Schedule(nm.SGD(rates, 1), rates.size, 1e-8).pieces
    assert len(pieces) < 10
    assert [piece.start for piece in pieces] == [0, *(piece.end for piece in pieces[:-1])]
    for piece in (piece for piece in pieces if piece.series is not None):
        np.testing.assert_allclose(
            piece.at(np.arange(piece.start, piece.end))[0], rates[piece.start : piece.end], atol=1e-8
        )
