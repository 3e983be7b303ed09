import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics import schedules


@given(st.integers(1, 50), st.integers(1, 50), st.sampled_from([schedules.linear, schedules.cosine]))
def test_a_decay_rises_to_the_rate_and_then_falls_towards_the_final_one(rise, fall, schedule):
    rates = schedule(0.5, rise + fall, warmup_steps=rise, final=0.1)
    np.testing.assert_allclose(rates[:rise], 0.5 * np.arange(1, rise + 1) / rise)
    assert rates.size == rise + fall
    assert rates[rise] == pytest.approx(0.5)
    assert np.all(np.diff(np.append(rates[rise:], 0.1)) < 0)


def test_warmup_stable_decay_holds_the_rate_between_its_phases():
    rates = schedules.warmup_stable_decay(2.0, 10, warmup_steps=2, decay_steps=4, final=1.0)
    assert rates.tolist() == [1, 2, 2, 2, 2, 2, 2, 1.75, 1.5, 1.25]


@pytest.mark.parametrize(
    ("lr", "steps", "rise", "fall", "message"),
    [(0, 9, 0, 0, "lr"), (1, 2.5, 0, 0, "whole"), (1, 9, 5, 5, "more than steps"), (1, 1e12, 0, 0, "limit")],
)
def test_bad_input(lr, steps, rise, fall, message):
    with pytest.raises(ValueError, match=message):
        schedules.warmup_stable_decay(lr, steps, warmup_steps=rise, decay_steps=fall)
