"""A law is a sum of terms, each a coefficient that is not negative times powers of s, N, P and E."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from numerics.validation import Floats

Variables = Mapping[str, Any]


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
    """A coefficient, its symbol in LaTeX, and the power of each variable that it multiplies."""

    coefficient: str
    latex: str
    powers: Mapping[str, Exponent] = field(default_factory=dict)
    strategy: str | None = None  # the term applies to this strategy alone
    knots: tuple[float, ...] = ()  # the steps at which a floor is free,
    knot: int | None = None  # and the one of them at which this term is that floor
    overfitting: bool = False  # the term is kept only if the runs show it

    @property
    def uses(self) -> set[str]:
        return {name for exponent in self.powers.values() for name in exponent.uses}

    def share(self, variables: Variables) -> Any:
        """How much of the term applies at each point: all, none, or a knot's part in an interpolation in log s."""
        applies = 1.0 if self.strategy is None else np.asarray(variables["strategy"]) == self.strategy
        if len(self.knots) < 2:
            return applies
        return applies * np.interp(np.log(variables["s"]), np.log(self.knots), np.eye(len(self.knots))[self.knot])


@dataclass(frozen=True, repr=False)
class Law:
    """A sum of `terms`. `bounds` holds the range of each parameter that is no coefficient."""

    name: str
    terms: tuple[Term, ...]
    bounds: Mapping[str, tuple[float, float]]
    step_scale: float = 1.0  # the terms see s times this, so that a law can be written in tokens
    effective: Callable[[Mapping[str, Any], Variables], Variables] | None = None  # from parameters, what the terms see
    symbols: Mapping[str, str] = field(default_factory=dict)  # LaTeX for variables and parameters
    looser: "Law | None" = None  # a law with more freedom; if that fits far better, this one's form is wrong
    if_wrong: str = ""  # the likely cause, and the remedy
    if_floor: str = ""  # a warning, for a law that holds only while its floor is near zero

    def __repr__(self) -> str:
        return f"Law({self.name}: {', '.join(self.parameters)})"

    @property
    def has_free_floor(self) -> bool:
        return any(term.knot is not None for term in self.terms)

    @property
    def parameters(self) -> list[str]:
        names = (name for term in self.terms for name in (term.coefficient, *sorted(term.uses, key=self._place)))
        return list(dict.fromkeys([*names, *self.bounds]))

    def _place(self, name: str) -> int:
        return list(self.bounds).index(name)

    def with_terms(self, terms: Iterable[Term]) -> "Law":
        """The law with other terms, and only the parameters that they use."""
        terms = tuple(terms)
        used = {name for term in terms for name in term.uses}
        return replace(self, terms=terms, bounds={name: ends for name, ends in self.bounds.items() if name in used})

    def seen(self, variables: Variables) -> Variables:
        """The variables with s in the law's own unit."""
        return {symbol: values * self.step_scale if symbol == "s" else values for symbol, values in variables.items()}

    def parts(self, values: Mapping[str, Any], variables: Variables) -> list[Floats]:
        """Each term at these parameter values and variables, which broadcast together."""
        parts = []
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            seen = self.effective(values, self.seen(variables)) if self.effective else self.seen(variables)
            for term in self.terms:
                logs = sum(power.at(values) * np.log(seen[symbol]) for symbol, power in term.powers.items())
                parts.append(np.exp(np.log(values[term.coefficient]) + logs) * term.share(variables))
        return parts

    def evaluate(self, values: Mapping[str, Any], variables: Variables) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(sum(self.parts(values, variables)))


def free(name: str, latex: str) -> Exponent:
    """An exponent that is a parameter of its own."""
    return Exponent((name,), lambda value: value, latex)


FLOOR = Term("sigma2", r"\sigma^2")
