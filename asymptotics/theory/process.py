"""The single-site process of appendix D.1.1. This is the only place where the model's equations are written."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.parsing import Formula
from asymptotics.engine.results.printing import Latex
from asymptotics.engine.results.rendering import words
from asymptotics.theory.symbols import FIELDS, MODEL, NOISES, NOTATION, RESERVED, TIMES, k, v4

DOT = sp.Function("dot")  # d/du
_FIELDS, _NOISES = tuple(map(str, FIELDS)), tuple(map(str, NOISES))


def _formula(source: Formula) -> sp.Expr:
    return parsing.formula(source, {"dot": DOT})


def _equation(source: str | sp.Eq) -> sp.Eq:
    sides = source.args if isinstance(source, sp.Eq) else str(source).replace("==", "=").split("=")
    if len(sides) != 2:
        raise ValueError(f"expected one equation, such as 'dot(v0) = -v4', got {source!r}")
    return sp.Eq(*map(_formula, sides), evaluate=False)


@dataclass(frozen=True, repr=False)
class Process:
    """Linear equations for the fields v0…v4, in which a product with a response is a convolution in time.

    v0 starts at w, the target's coefficient; w and epsilon are constant in time, and dot(v0) is a time derivative.
    """

    equations: tuple[sp.Eq, ...]
    covariances: tuple[sp.Expr, ...]
    shared: frozenset[str]  # the noises that the members of an ensemble have in common
    eigenvalue: sp.Expr  # λ_k
    target: sp.Expr  # λ_k w_k²

    @property
    def noises(self) -> dict[sp.Symbol, sp.Expr]:
        """Each noise with its covariance."""
        return dict(zip(NOISES, self.covariances, strict=True))

    def add(self, field: str, term: Formula) -> "Process":
        """Add a term to the right side of a field's equation. Weight decay is add("v0", "-gamma*(v0 - w)")."""
        if field not in _FIELDS:
            raise ValueError(f"the fields are {', '.join(_FIELDS)}; got {field!r}")
        left, right = self.equations[_FIELDS.index(field)].args
        return self.replace(**{field: sp.Eq(left, right + _formula(term), evaluate=False)})

    def replace(self, **parts: Formula | sp.Eq | Iterable[str]) -> "Process":
        """Change equations (v0="dot(v0) = -2 v4"), covariances (u4="2 C3/N"), `eigenvalue`, `target` or `shared`."""
        known = (*_FIELDS, *_NOISES, "eigenvalue", "target", "shared")
        shared = parts.get("shared", self.shared)
        shared = shared.replace(",", " ").split() if isinstance(shared, str) else list(shared)  # type: ignore[arg-type]
        if unknown := (set(parts) - set(known)) | (set(shared) - set(_NOISES)):
            raise ValueError(f"a process has no {min(unknown)!r}; its parts are {', '.join(known)}")
        changed = replace(
            self,
            equations=tuple(_equation(parts.get(name, old)) for name, old in zip(_FIELDS, self.equations, strict=True)),
            covariances=tuple(
                _formula(parts.get(name, old)) for name, old in zip(_NOISES, self.covariances, strict=True)
            ),
            shared=frozenset(shared),
            eigenvalue=_formula(parts.get("eigenvalue", self.eigenvalue)),
            target=_formula(parts.get("target", self.target)),
        )
        _require_own_names(changed)
        return changed

    @property
    def statement(self) -> sp.Tuple:
        """The five equations and the five covariances."""
        variance = sp.Function("cov")
        return sp.Tuple(
            *self.equations, *(sp.Eq(variance(x), value, evaluate=False) for x, value in self.noises.items())
        )

    def __repr__(self) -> str:
        return words(self.statement)

    def _repr_latex_(self) -> str:
        return f"${Latex(NOTATION).doprint(self.statement)}$"


def _require_own_names(process: Process) -> None:
    dynamics = sp.Tuple(*process.equations, *process.covariances).free_symbols
    spectrum = sp.Tuple(process.eigenvalue, process.target).free_symbols - {k}
    names = {item.name for item in dynamics | spectrum}
    if clock := names & TIMES:
        raise Unsupported(
            f"{min(clock)} is read as time, and a coefficient that depends on time has no Laplace closure; "
            "if it is a constant, give it another name"
        )
    if taken := names & RESERVED:
        raise ValueError(f"{min(taken)} has a meaning in the derivation; give your parameter another name")


def gradient_flow() -> Process:
    """The process of gradient flow on the training loss, with the power laws (22)."""
    equations = (
        "dot(v0) = -v4",
        "v1 = u1 + sigma epsilon + R02 v1/P",
        "v2 = u2 + lambda R1 v0",
        "v3 = u3 + R24 v3/N",
        "v4 = u4 + R3 v2",
    )
    return Process(
        equations=tuple(map(_equation, equations)),
        covariances=tuple(map(_formula, ("C0", "lambda C1/P", "C2", "C3/N", "1"))),
        shared=frozenset(_NOISES) - {"u4"},  # u4 comes from a member's own random features
        eigenvalue=_formula("k^-b"),
        target=_formula("k^-a"),
    )


def symbols_of(process: Process) -> set[sp.Symbol]:
    return sp.Tuple(*process.equations, *process.covariances, process.eigenvalue, process.target).free_symbols


def parameters(process: Process) -> set[sp.Symbol]:
    """The user's own symbols."""
    return symbols_of(process) - MODEL - {*FIELDS, *NOISES}


def with_values(process: Process, values: Mapping[sp.Symbol, sp.Expr]) -> Process:
    return replace(
        process,
        equations=tuple(
            sp.Eq(*(side.xreplace(values) for side in equation.args), evaluate=False) for equation in process.equations
        ),
        covariances=tuple(covariance.xreplace(values) for covariance in process.covariances),
        eigenvalue=process.eigenvalue.xreplace(values),
        target=process.target.xreplace(values),
    )


def with_weight_decay(process: Process, taken: set[sp.Symbol]) -> Process:
    """Decay pulls the trained weights to zero, and so v0 back to its starting value, as the gradient's force acts.

    It is called γ, unless that symbol is `taken`.
    """
    decay = "gamma_wd" if parsing.symbol("gamma") in taken else "gamma"
    left, right = process.equations[0].args
    sign = "+" if (right - left).diff(v4).is_positive else "-"
    pulled = sp.Eq(left, right + _formula(f"{sign}{decay}*(v0 - w)"), evaluate=False)
    return replace(process, equations=(pulled, *process.equations[1:]))
