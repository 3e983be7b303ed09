"""The laws of appendix A of "Scaling Theory for SlowRunning"."""

import numpy as np

from numerics.fitting.laws.forms import FLOOR, Exponent, Law, Term, free
from numerics.fitting.points import Points
from numerics.validation import Floats

MOST_KNOTS, MOST_STRATEGIES = 48, 8
_DECAYS = (-3.0, 0.0)


def additive(coupled: bool = False) -> Law:
    """Equation A.2. If `coupled`, its overfitting term also has a power of N."""

    def delta(index: str) -> Exponent:
        return free(f"delta_{index}", rf"\delta_{{{index}}}")

    coupling = {"N": delta("N2")} if coupled else {}
    growth = {"E": Exponent((), lambda: -1.0, "-1"), **coupling, "P": delta("P2"), "s": delta("s2")}
    terms = (
        Term("c1", "c_1", {"s": delta("s1")}),
        Term("c2", "c_2", {"N": delta("N")}),
        Term("c3", "c_3", {"P": delta("P1")}),
        Term("c4", "c_4", growth, overfitting=True),
        FLOOR,
    )
    bounds = {"delta_s1": _DECAYS, "delta_N": _DECAYS, "delta_P1": _DECAYS, "delta_P2": (-6.0, 0.0)}
    bounds |= {"delta_s2": (0.0, 6.0)} | ({"delta_N2": (-3.0, 3.0)} if coupled else {})
    return Law("coupled" if coupled else "global", terms, bounds)


def _knots(steps: Floats, most: int) -> Floats:
    """Every step, or `most` of them spread evenly between equal counts and equal ratios."""
    steps = np.unique(steps)
    if steps.size <= most:
        return steps
    place = np.linspace(0, 1, steps.size) + np.log(steps / steps[0]) / np.log(steps[-1] / steps[0])
    return steps[np.unique(np.searchsorted(place, np.linspace(0, place[-1], most)))]


def _floor(points: Points, strategy: str | None, most_knots: int) -> list[Term]:
    """L(s, ∞) for one strategy or for all: a free value at each step."""
    tags = [] if strategy is None else [strategy]
    if "s" not in points.variables:
        return [Term(f"floor[{strategy}]" if tags else "floor", r"L_\infty", strategy=strategy, knot=0)]
    steps = points.variables["s"]
    knots = tuple(_knots(steps[points.variables["strategy"] == strategy] if tags else steps, most_knots))
    names = (f"floor[{':'.join([*tags, f'{step:.12g}'])}]" for step in knots)
    return [Term(name, r"L_{s,\infty}", strategy=strategy, knots=knots, knot=at) for at, name in enumerate(names)]


def ensemble(points: Points, separate_floors: bool) -> Law:
    """Equation A.1: L = c s^p E^-β + L(s, ∞), with c, p and β for each strategy, and one floor or one for each."""
    if not points.varies("E"):
        raise ValueError("the ensemble law needs several ensemble sizes; name them with columns={'members': NAME}")
    if points.varies("N") or points.varies("P"):
        raise ValueError("the ensemble law holds at one model size and one data size; pick them with `where`")
    strategies = np.unique(points.variables["strategy"]).tolist() if points.varies("strategy") else [None]
    if len(strategies) > MOST_STRATEGIES:
        raise ValueError(f"the ensemble law takes at most {MOST_STRATEGIES} strategies; pick some with `where`")
    terms: list[Term] = []
    bounds: dict[str, tuple[float, float]] = {}
    for strategy in strategies:
        tag = "" if strategy is None else f"[{strategy}]"
        powers = {"s": free(f"p{tag}", "p"), "E": Exponent((f"beta{tag}",), np.negative, r"-\beta")}
        terms.append(Term(f"c{tag}", "c", powers, strategy))
        bounds |= {f"p{tag}": (-4.0, 4.0), f"beta{tag}": (0.0, 4.0)}
    most_knots = min(MOST_KNOTS, 2 * MOST_KNOTS // len(strategies))
    floors = [term for strategy in strategies for term in _floor(points, strategy, most_knots)]
    separate = Law("ensemble", (*terms, *floors), bounds)
    if separate_floors or len(strategies) == 1:
        return separate
    if_wrong = "the strategies do not share a floor, and that distorts beta; give each its own with `separate_floors`"
    return Law("ensemble", (*terms, *_floor(points, None, MOST_KNOTS)), bounds, looser=separate, if_wrong=if_wrong)
