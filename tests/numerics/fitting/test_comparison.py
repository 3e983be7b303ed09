import math

import numpy as np
import pytest

import numerics as nm
from tests.numerics.fitting.synthetic import TRUTH, additive, make_runs


def test_the_true_law_wins_with_the_error_of_the_noise():
    truth = TRUTH | {"c4": 3.0, "delta_N2": 0.4}
    first, second, last = nm.compare_laws(make_runs(lambda *at: additive(*at, truth), noise=0.003), starts=8)
    assert (first.law, second.law, last.law) == ("coupled", "global", "ensemble")
    assert first.error == pytest.approx(0.003 * math.sqrt(1.25 * 2 / math.pi), rel=0.4)
    assert second.error > 5 * first.error
    assert "one model size" in last.skipped


def test_the_error_is_that_of_refitting_without_each_setting():
    runs = make_runs(N=[1e7], P=[2e6], E=(1, 2, 4, 8), noise=0.01)
    errors = []
    for members, held in runs.groupby("members"):
        rest = nm.fit(runs[runs["members"] != members], draws=0, starts=8)
        errors += list(np.log(rest.predict(step=held["step"], members=members).value / held["val_loss"]))
    twins = runs.loc[runs.index.repeat(2)].assign(seed=[0, 1] * len(runs))
    (score,) = nm.compare_laws(twins, ["global"], starts=8)
    assert score.error == pytest.approx(np.abs(errors).mean(), rel=1e-3)


def test_bad_requests_name_their_cause():
    with pytest.raises(ValueError, match="three or more"):
        nm.compare_laws(make_runs(N=[1e7], P=[2e6]))
    with pytest.raises(ValueError, match="drawn from"):
        nm.compare_laws(make_runs(), ["power"])
    with pytest.raises(ValueError, match="no law can be compared"):
        nm.compare_laws(make_runs(), ["ensemble"])
    with pytest.raises(ValueError, match="spelling"):
        nm.compare_laws(make_runs(), ["global"], fix={"alpha": 1}, starts=2)
