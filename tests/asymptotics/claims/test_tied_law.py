import numpy as np
import pytest
import sympy as sp

import numerics as nm
from asymptotics.claims.tied_law import law_from, tied_law
from tests.numerics.fitting.synthetic import make_runs

TRUTH = {"a": 1.4, "b": 0.9, "c1": 20, "c2": 150, "c3": 300, "c4": 2000, "sigma2": 1}


def theorem_2(s, N, P, E):
    return 20 * s ** (-0.4 / 0.9) + 150 * N**-0.4 + 300 * P**-0.4 + 2000 * s**0.5 * P ** -(0.4 + 0.45) / E + 1


@pytest.mark.parametrize("sizes", [(1e6, 1e7, 1e8), (1e6, 1e8)])
def test_a_and_b_are_recovered_even_from_two_sizes(sizes):
    fit = nm.fit(make_runs(theorem_2, N=sizes), tied_law(), draws=20, starts=12)
    assert {name: found.value for name, found in fit.parameters.items()} == pytest.approx(TRUTH, rel=1e-6)
    assert all(found.identified for found in fit.parameters.values())


def test_a_constant_data_size_keeps_its_tied_power():
    fit = nm.fit(make_runs(theorem_2, P=[2e6]), tied_law(), draws=0, starts=12)
    assert fit.parameters["c3"].flag == "folded"
    assert fit.parameters["c4"].value == pytest.approx(2000, rel=1e-6)


@pytest.mark.parametrize("noise_std", [0, 0.3])
def test_the_solvers_curves_give_a_and_b_or_a_warning_of_label_noise(noise_std):
    def solved(s, N, P, E):
        return nm.solve(nm.Model(nm.PowerLaw(2, 1.5), P, P, noise_std=noise_std), nm.GradientFlow(), at=s).test()

    runs = make_runs(solved, N=[1], P=(256, 1024, 4096), E=[1], steps=np.geomspace(10, 1e5, 12))
    fit = nm.fit(runs.assign(params=runs["unique_tokens"]), tied_law(), draws=0, starts=8)
    is_right = [fit.parameters[name].value for name in "ab"] == pytest.approx([2, 1.5], rel=0.02)
    is_warned_of = any("label noise" in warning for warning in fit.warnings)
    assert (is_right, is_warned_of) == (noise_std == 0, noise_std > 0)


def test_exponents_that_are_not_tied_are_no_finding():
    assert nm.fit(make_runs(), tied_law(), draws=0, starts=8).parameters["b"].flag == "the law's form fails"


def test_what_is_no_power_law_is_refused():
    with pytest.raises(ValueError, match="not a product of powers"):
        law_from(sp.exp(-sp.Symbol("s")))
