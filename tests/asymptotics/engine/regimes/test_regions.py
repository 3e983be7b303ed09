import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from asymptotics.engine import parsing
from asymptotics.engine.algebra import normal
from asymptotics.engine.errors import Contradictory
from asymptotics.engine.regimes.feasibility import feasible
from asymptotics.engine.regimes.merging import Case, merge, relation
from asymptotics.engine.regimes.regions import EVERYWHERE, allowed, explore

a, b = map(parsing.symbol, "ab")
small = st.integers(-3, 3)
exponents = st.lists(st.tuples(small, small, small, st.booleans()), min_size=2, max_size=4).map(
    lambda rows: [sp.cancel((x * a + y * b + z) / (b if divided else 1)) for x, y, z, divided in rows]
)
values = st.fractions("1/2", 4, max_denominator=2).map(sp.Rational)


@given(exponents, values, values)
@pytest.mark.slow
def test_every_point_lies_in_one_regime_with_the_right_maximum(exprs, x, y):
    pieces = explore(lambda region: region.largest(normal(region.resolve(item)) for item in exprs), [EVERYWHERE])
    unions = merge([Case(region, value) for region, value in pieces], [EVERYWHERE], None)
    point = {a: x, b: y}
    (found,) = (union for union in unions if all(relation(item).subs(point) for item in union.conditions))
    assert found.cases[0].value.subs(point) == max(item.subs(point) for item in exprs)


def test_curved_conditions_are_decided_exactly():
    # ab > 1 needs a + b > 2, and the sliver just past that holds no trial point.
    assert not feasible(frozenset({a * b - 1, 2 - a - b}))
    assert feasible(frozenset({a * b - 1, 2000001 - 1000000 * a - 1000000 * b}))


@pytest.mark.parametrize("text", ["a > 2, a < 1", "a < 0", "a = b + 1, a < b", "a b > 1, a < 1, b < 1", "1 > 2"])
def test_contradictions_are_found(text):
    with pytest.raises(Contradictory):
        allowed(parsing.conditions(text))


@pytest.mark.parametrize(
    "zero",
    [
        "gamma(a + 2) - a*(a + 1) gamma(a)",
        "(a - b)/(sqrt(a) + sqrt(b)) - sqrt(a) + sqrt(b)",
        "(1 + a)^(b + 1) - (1 + a)^b - a*(1 + a)^b",
    ],
)
def test_hidden_zeros_are_seen(zero):
    assert normal(parsing.formula(zero)) == 0
    assert normal(parsing.formula(zero) + a) == a
