import pytest
import sympy as sp

from asymptotics.engine.evaluation.analyticity import is_singular_on_the_right
from asymptotics.engine.evaluation.contour import Inverse
from asymptotics.engine.evaluation.evaluator import Evaluator
from asymptotics.engine.parsing import formula, symbol
from asymptotics.engine.regimes.merging import Case
from asymptotics.engine.regimes.regions import EVERYWHERE
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Limit

p, u, f = map(symbol, "puf")


@pytest.mark.parametrize(
    ("transform", "singular"),
    [
        ("1/(p (p - 1000))", True),
        ("1/(sqrt(p) (p^2 - p/100 + 1e-4))", True),
        ("log(p - 1)/p", True),
        ("exp(-p) log(p)/p^3", False),
        ("1/(sqrt(p) (p^2 + p/1000 + 1))", False),
        ("exp(-sqrt(p))/p", False),
    ],
)
def test_a_singularity_on_the_right_is_seen(transform, singular):
    expr = formula(transform)
    assert is_singular_on_the_right(lambda x: Evaluator({p: x})(expr)) is singular


def test_a_check_sees_a_pole_that_the_contour_would_miss():
    """The inverse grows as exp(u/2), and a contour for late times passes to the left of that pole."""
    inverse = Inverse(f, formula("1/(p log(1/2 + p))"), sp.Tuple(p), u)
    case = Case(EVERYWHERE, -1 / sp.log(2), formula("exp(-log(u)^2)"))
    checked = Result((case,), limit=Limit(u), where=(inverse,), reference=f).check()
    assert checked.passed is False
    assert "grows exponentially" in checked.message
