import pytest

import asymptotics as asy
import numerics as nm

RESULTS = asy.derive(a=2, b=1.5)
MODEL = nm.Model(nm.PowerLaw(2, 1.5), 1e8, 1e8)


@pytest.mark.parametrize("id", ["C0-threshold", "C2-threshold"])
def test_the_threshold_forms_hold_for_the_solution_of_the_general_system(id):
    at = nm.responses(nm.Model(nm.PowerLaw(2, 1.5), 50, 50), nm.GradientFlow(), 0.1, 0.3)
    sums = {name: getattr(at, name).real.item() for name in ("T1", "T2", "B0", "B2")}
    assert RESULTS[id].check({"p": 0.1, "p'": 0.3, "P": 50, **sums})


def test_the_second_term_of_det_g_is_the_solvers():
    p = 1e-16
    exact = nm.responses(MODEL, nm.GradientFlow(), p).det_G.real.item()
    first = RESULTS["det-G-low"].evaluate({"p": p, "p'": p, "P": 1e8})
    for id in ("det-G-two-term", "det-G-two-term-P"):
        assert RESULTS[id].evaluate(p=p, P=1e8) - first == pytest.approx(exact - first, rel=0.02)
    assert exact < first  # the paper's second term is positive


@pytest.mark.parametrize(("time", "members"), [(1e6, 1), (1e17, 1), (1e17, 100)])
def test_the_scaling_form_is_the_solvers_on_both_sides_of_the_onset(time, members):
    law = RESULTS["scaling-form"].estimate({"u": time, "P": 1e8, "E": members})
    assert nm.solve(MODEL, nm.GradientFlow(), time).test(members)[0] == pytest.approx(law, rel=0.01, abs=0)
