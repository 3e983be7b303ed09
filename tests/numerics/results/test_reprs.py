import numpy as np
import pytest

import numerics as nm
from numerics.results.estimates import Estimate

MODEL = nm.Model(nm.PowerLaw(2, 1.5, 40), 8, 8)


def test_runs_show_their_means_and_no_samples():
    runs = nm.simulate(MODEL, nm.SGD(0.1, 4), [0, 7], trials=5)
    title, header, _, last = repr(runs).splitlines()
    assert (title, header.split()[:3]) == ("Runs (mean of 5 trials)", ["step", "test", "stderr"])
    assert list(map(float, last.split()[:3])) == pytest.approx([7, runs.test()[1], runs.stderr.test()[1]], rel=1e-5)
    assert f"<td>{runs.averaged.train()[1]:.6g}</td>" in runs.averaged._repr_html_()
    assert repr(runs.stderr) == "StandardErrors(of PairSamples(5 trials × 2 times, from 2 members))"


@pytest.mark.parametrize("p", [0.5, [0.5, 1 + 2j], np.full((2, 3), 0.5)])
def test_responses_show_a_row_for_each_frequency(p):
    found = nm.responses(MODEL, nm.GradientFlow(), p)
    rows = repr(found).splitlines()[2:]
    assert [complex(row.split()[1]) for row in rows] == pytest.approx(np.ravel(found.R1), rel=1e-5)


def test_an_estimate_shows_its_interval_and_its_warnings():
    assert repr(Estimate(1.5, 1.25, 2.0, ("few runs",))) == "Estimate(1.5, 1.25 to 2; warning: few runs)"
    assert repr(Estimate(1.5, np.nan, np.nan)) == "Estimate(1.5, no interval)"
    assert repr(Estimate(np.array([1, 2]), np.array([0, 1]), np.array([2, 3]))).split()[-3:] == ["2", "1", "3"]
    assert "P &lt; N" in Estimate(1.5, 1, 2, ("P < N",))._repr_html_()
