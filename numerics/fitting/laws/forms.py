"""A law is a sum of terms, each a coefficient that is not negative times powers of s, N, P and E."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numerics.fitting.points import Points
from numerics.validation import Floats

LAW_NAMES = ("global", "coupled", "ensemble", "power")
MOST_KNOTS, MOST_STRATEGIES = 48, 8


@dataclass(frozen=True)
class Exponent:
    """`value` takes the parameters named in `uses`, in that order, as arrays."""

    uses: tuple[str, ...]
    value: Callable[..., Any]
    latex: str

    def at(self, values: Mapping[str, Any]) -> Any:
        return self.value(*(values[name] for name in self.uses))


@dataclass(frozen=True)
class Term:
    coefficient: str
    latex: str
    powers: Mapping[str, Exponent] = field(default_factory=dict)
    strategy: str | None = None  # the term applies to this strategy alone
    knot: int | None = None  # the term is the floor at this one of the law's knots

    @property
    def uses(self) -> set[str]:
        return {name for exponent in self.powers.values() for name in exponent.uses}


@dataclass(frozen=True)
class Law:
    """`bounds` holds the range of each parameter in the exponents; `knots` are the steps at which a floor is free."""

    name: str
    terms: tuple[Term, ...]
    bounds: Mapping[str, tuple[float, float]]
    knots: tuple[float, ...] = ()

    @property
    def parameters(self) -> list[str]:
        names = (name for term in self.terms for name in (term.coefficient, *sorted(term.uses, key=self._place)))
        return list(dict.fromkeys(names))

    def _place(self, name: str) -> int:
        return list(self.bounds).index(name)

    def share(self, term: Term, variables: Mapping[str, Any]) -> Any:
        """How much of the term applies at each point: all, none, or a knot's part in an interpolation in log s."""
        if term.knot is not None:
            return np.interp(np.log(variables["s"]), np.log(self.knots), np.eye(len(self.knots))[term.knot])
        return 1.0 if term.strategy is None else np.asarray(variables["strategy"]) == term.strategy

    def evaluate(self, values: Mapping[str, Any], variables: Mapping[str, Any]) -> Floats:
        """The law at these parameter values and variables, which broadcast together."""
        total: Any = 0.0
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            for term in self.terms:
                logs = sum(power.at(values) * np.log(variables[symbol]) for symbol, power in term.powers.items())
                total = total + np.exp(np.log(values[term.coefficient]) + logs) * self.share(term, variables)
        return np.asarray(total)


def free(name: str, latex: str) -> Exponent:
    """An exponent that is a parameter of its own."""
    return Exponent((name,), lambda value: value, latex)


FLOOR = Term("sigma2", r"\sigma^2")
_DECAYS = (-3.0, 0.0)


def _additive(name: str, coupling: Mapping[str, Exponent]) -> Law:
    """Equation A.2 of "Scaling Theory for SlowRunning", with `coupling` as further factors of its overfitting term."""

    def delta(index: str) -> Exponent:
        return free(f"delta_{index}", rf"\delta_{{{index}}}")

    overfitting = {"E": Exponent((), lambda: -1.0, "-1"), **coupling, "P": delta("P2"), "s": delta("s2")}
    terms = (
        Term("c1", "c_1", {"s": delta("s1")}),
        Term("c2", "c_2", {"N": delta("N")}),
        Term("c3", "c_3", {"P": delta("P1")}),
        Term("c4", "c_4", overfitting),
        FLOOR,
    )
    bounds = {"delta_s1": _DECAYS, "delta_N": _DECAYS, "delta_P1": _DECAYS, "delta_P2": (-6.0, 0.0)}
    bounds |= {"delta_s2": (0.0, 6.0)} | {power.uses[0]: (-3.0, 3.0) for power in coupling.values()}
    return Law(name, terms, bounds)


def _knots(steps: Floats) -> Floats:
    """Every step, or MOST_KNOTS of them spread evenly between equal counts and equal ratios."""
    steps = np.unique(steps)
    if steps.size <= MOST_KNOTS:
        return steps
    place = np.linspace(0, 1, steps.size) + np.log(steps / steps[0]) / np.log(steps[-1] / steps[0])
    return steps[np.unique(np.searchsorted(place, np.linspace(0, place[-1], MOST_KNOTS)))]


def _ensemble(points: Points) -> Law:
    """Equation A.1: L = c s^p E^-β + L(s, ∞), with c, p and β for each strategy and one floor for all."""
    if not points.varies("E"):
        raise ValueError("the ensemble law needs several ensemble sizes; name their column with --column members=NAME")
    if points.varies("N") or points.varies("P"):
        raise ValueError("the ensemble law holds at one model size and one data size; pick them with --where")
    strategies = np.unique(points.variables["strategy"]).tolist() if points.varies("strategy") else [None]
    if len(strategies) > MOST_STRATEGIES:
        raise ValueError(f"the ensemble law takes at most {MOST_STRATEGIES} strategies; pick some with --where")
    terms: list[Term] = []
    bounds: dict[str, tuple[float, float]] = {}
    for strategy in strategies:
        tag = "" if strategy is None else f"[{strategy}]"
        powers = {"s": free(f"p{tag}", "p"), "E": Exponent((f"beta{tag}",), np.negative, r"-\beta")}
        terms.append(Term(f"c{tag}", "c", powers, strategy))
        bounds |= {f"p{tag}": (-4.0, 4.0), f"beta{tag}": (0.0, 4.0)}
    knots = _knots(points.variables["s"])
    terms += [Term(f"floor[{step:.12g}]", r"L_{s,\infty}", knot=place) for place, step in enumerate(knots)]
    return Law("ensemble", tuple(terms), bounds, tuple(knots))


def law_for(law: str | Law, points: Points) -> Law:
    if isinstance(law, Law):
        return law
    match law:
        case "global":
            return _additive(law, {})
        case "coupled":
            return _additive(law, {"N": free("delta_N2", r"\delta_{N2}")})
        case "ensemble":
            return _ensemble(points)
        case "power":
            return Law(law, (Term("c", "c", {"x": free("exponent", "p")}),), {"exponent": (-20.0, 20.0)})
        case "tied":
            raise ValueError("the tied law comes from the symbolic side: pass law=asymptotics.tied_law()")
    raise ValueError(f"unknown law {law!r}; choose from {', '.join(LAW_NAMES)} and tied")
