"""Random problems of every kind, each put through a random operation, against numbers that no result had a hand in.

The exact value is built here from the problem's own text, and added up, solved or inverted numerically.
TAUBERIAN_DRAWS=300 gives the long run, and TAUBERIAN_FIRST_DRAW moves it on to fresh problems.
"""

import operator
import os
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp

import asymptotics as asy
from asymptotics.engine.evaluation.contour import Inverse
from asymptotics.engine.evaluation.evaluator import Evaluator, Root
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.parsing import equation, formula, symbol

FIRST = int(os.environ.get("TAUBERIAN_FIRST_DRAW", 0))
DRAWS = int(os.environ.get("TAUBERIAN_DRAWS", 12))
DIGITS = 18
x, y, c, p, q = map(symbol, "xycpq")

# x is large. c is a parameter, and the letters in braces are drawn: a > 1, b > 1, 0 < h < 1, and n is 1 or 2.
FORMULAS = [
    "sum(k^-{a}/(1 + c x k^-{b})^{n}, k)",
    "sum(k^-{a} exp(-c x k^-{b}), k)",
    "sum(k^-{a} log(k)/(1 + c x k^-{b}), k)",
    "sum(log(1 + c x k^-{b}), k)",
    "sum(k^-{h}, k, 1, c x)",
    "sum(c k^-{b} + 1/k, k, 1, x)",
    "sum(k^-{h}/(k^-{h} + c/x), k, 1, x)",
    "sum(k^-{a} (1 - k^-{b}/(2 + c))^(2 x), k)",
    "sum((k + {h})^-{a}/(1 + c x (k + {h})^-{b}), k)",
    "sum((2 k + 1)/(1 + (k (k + 1))^2/(c x)), k)",
    "sum(k^({n} - 1)/(exp(c k/x) - 1), k)",
    "sum(1/(exp(c k^{n}/x) + 1), k)",
    "sum(exp(-k)/(exp(-k) + c/x), k)",
    "integral(k^-{a}/(1 + c x k^-{b}), k, 1, oo)",
    "integral(k^-{h} exp(-c x k), k, 0, 1)",
    "(x^{a} + c x^{h})^{h}",
    "sqrt(x^2 + c x) - x",
    "log(1 + c x^{h})/(x + c)",
    "(1 + c/x)^x",
    "gamma(x + {h})/gamma(x) + c",
    "atan(c x^{h})",
    "min(c x^{h}, x) + x^-{b}",
]
EQUATIONS = [
    "x = sum(1/(1 + k^{b}/y), k) + c",
    "x = sum(k^-{b}/(k^-{b} + y), k) + c/y",
    "y^{a} + c y^{h} = x",
    "y log(1 + y) = c x",
    "y exp(y) = c/x",
    "y^{n} + y/x = c x^-{h}",
]
LOSSES = ["y^-{h} + c y^{n}/x", "y^{a} + c y^-{h}/x + 1/x", "c y^-{b} + y/x + y^2/x^3"]
TRANSFORMS = ["1/(p (c + p^{h}))", "log(p)/(p^{h} (c + p))", "exp(-c sqrt(p))/p"]


@dataclass(frozen=True)
class Draw:
    """`exact` is the value of `solve()`, in the symbols that `where` defines."""

    text: str
    solve: Callable
    exact: sp.Expr
    where: tuple = ()

    def tied(self, values):
        definitions = tuple(item.substituted(values) for item in self.where)
        return replace(self, exact=self.exact.xreplace(values), where=definitions)


def problem(draw, kinds=("formula",) * 6 + ("root", "root", "minimum", "inverse")):
    letters = {
        "a": draw.choice(["(3/2)", "2", "(5/2)", "3"]),
        "b": draw.choice(["(3/2)", "2"]),
        "h": draw.choice(["(1/2)", "(1/3)", "(3/4)"]),
        "n": draw.choice("12"),
    }
    kind, terms, name = draw.choice(kinds), draw.choice([1, 2]), sp.Dummy(positive=True)
    texts = {"formula": FORMULAS, "root": EQUATIONS, "minimum": LOSSES, "inverse": TRANSFORMS}[kind]
    text = draw.choice(texts).format(**letters)
    if kind == "formula":
        return Draw(text, lambda: asy.expand(text, large="x", terms=terms), formula(text))
    if kind == "root":
        root = Root(name, equation(text).xreplace({y: name}))
        return Draw(text, lambda: asy.solve_implicit(text, "y", large="x", terms=terms), name, (root,))
    if kind == "minimum":
        loss = formula(text).xreplace({y: name})
        slope = Root(name, sp.expand(name * loss.diff(name)))
        return Draw(text, lambda: asy.balance(text, "y", large="x"), loss, (slope,))
    inverse = Inverse(name, formula(text), sp.Tuple(p), x)
    return Draw(text, lambda: asy.invert(text, "p", time="x", terms=terms), name, (inverse,))


def operated(draw):
    first = problem(draw)
    choice = draw.choice(["nothing", "tie", "tie", "symbolic tie", "variable", "arithmetic", "power", "result"])
    if choice in ("tie", "symbolic tie", "variable"):
        values = {
            "tie": {c: x ** draw.choice([-2, -1, -sp.S.Half, sp.S.Half])},
            "symbolic tie": {c: x**-q},
            "variable": {x: draw.choice([x**2, 3 * x + 1, x**q, x * sp.log(x)])},
        }[choice]
        return replace(first.tied(values), text=f"{first.text} at {values}", solve=lambda: first.solve().subs(values))
    if choice == "power":
        power = draw.choice([-1, 2, 3])
        return Draw(f"({first.text})^{power}", lambda: first.solve() ** power, first.exact**power, first.where)
    if choice == "arithmetic":
        second, join = problem(draw), draw.choice([operator.add, operator.sub, operator.mul, operator.truediv])
        text, exact = f"{join.__name__} of {first.text} and {second.text}", join(first.exact, second.exact)
        return Draw(text, lambda: join(first.solve(), second.solve()), exact, first.where + second.where)
    if choice == "result":
        name, text = sp.Dummy(positive=True), draw.choice(["y^2 + y = x", "y^3 + y = x^2"])
        inner, tied = Root(name, equation(text).xreplace({y: name})), first.tied({x: name})

        def solve():
            return first.solve().subs(x=asy.solve_implicit(text, "y", large="x"))

        return Draw(f"{first.text} at x = the root of {text}", solve, tied.exact, (*tied.where, inner))
    return first


def regime_at(result, point):
    return result.regime_at({key: value for key, value in point.items() if key not in result.fixed})


def verdict(draw, result, point):
    """None if discrepancy/remainder stays bounded as log x doubles twice, else what was seen."""
    regime = regime_at(result, point)

    def at(expr, where, log):
        return Evaluator(point | {x: mp.exp(log)}, where)(expr)

    # A difference of roots cancels, and Γ and log(1 + small) lose the digits of their arguments.
    spare = 60 if any(part in draw.text for part in ("sqrt(x^2", "gamma", "log(1 +")) else 0
    with mp.workdps(DIGITS):
        log, floor = mp.mpf(64), mp.mpf(10) ** (6 - DIGITS)
        size = regime.expr if regime.expr != 0 else sp.S.One
        while log > 12 and 0 < abs(at(regime.remainder / size, result.where, log)) < 100 * floor:
            log *= 0.8
        rows = []
        for here in (log / 4, log / 2, log):
            with mp.extradps(spare):
                exact = at(draw.exact, draw.where, here)
            gap = abs(exact - at(regime.expr, result.where, here))
            rows.append((gap, abs(at(regime.remainder, result.where, here)), abs(exact)))
    gap, remainder, exact = rows[-1]
    if gap <= floor * exact:
        return None
    bounded = remainder and gap / remainder <= 1.8 * max(item[0] / item[1] for item in rows[:-1])
    informative = regime.expr == 0 or gap < exact / 2
    return (
        None if bounded and informative else f"{regime}: gap, remainder, value = {[list(map(float, r)) for r in rows]}"
    )


def outcome(seed):
    draw = random.Random(seed)
    problem = operated(draw)
    point = {c: sp.Rational(draw.choice([1, 3, 4]), 2), q: sp.Rational(draw.choice([1, 2, 3, 5]), 2)}
    try:
        result = problem.solve()
        str(result), result.latex()
        regime_at(result, point)
    except (asy.Unsupported, asy.Divergent, asy.Contradictory) as error:
        return "refused", f"{seed}: {problem.text}: {error}"
    wrong = verdict(problem, result, point)
    return ("wrong", f"{seed}: {problem.text}: {wrong}") if wrong else ("right", f"{seed}: {problem.text}")


def test_no_draw_is_wrong_and_few_are_refused():
    outcomes = [outcome(seed) for seed in range(FIRST, FIRST + DRAWS)]
    assert [text for kind, text in outcomes if kind == "wrong"] == []
    refused = [text for kind, text in outcomes if kind == "refused"]
    assert len(refused) <= max(0.15 * DRAWS, 2), refused


def test_a_wrong_answer_would_be_seen():
    text = "sum(k^-2/(1 + c x k^-3), k)"
    stale = asy.expand(text, large="x", terms=1).subs(c=2)
    draw = Draw(text, None, formula(text))
    assert verdict(draw, stale, {c: sp.Integer(2)}) is None
    assert verdict(draw, stale, {c: sp.Rational(201, 100)})
