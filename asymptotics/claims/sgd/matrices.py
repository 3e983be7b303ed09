"""The witness of the fixed order: the solver's own matrices, put into each derived equation.

The solver marches other equations, row by row, and shares no code with the derivation. It returns R₁, R₃, H_k and C₀.
What it does not return is worked out here from its derived equation, and is tested through the equations that use it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp

import numerics as nm
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.witness import Witness
from asymptotics.engine.errors import Unsupported
from asymptotics.theory.derivation import Derivation, derive
from asymptotics.theory.sgd.operators import OverModes, SameBatch, Transposed
from asymptotics.theory.sgd.process import FixedOrder, sgd
from numerics.dmft.two_time.correlation import TwoTime
from numerics.validation import count

METHOD = "the solver's matrices"
TOLERANCE = 1e-8
MODES, WIDTH, BATCH, STEPS_PER_EPOCH, STEPS, MEMBERS = 12, 9, 5, 3, 40, 3
# Well inside the unit circle, so that 40 steps give each series to rounding.
POINTS = (0.45 * np.exp(0.4j), 0.4 * np.exp(-1.1j))
_DEFINING = ("H", "mode-responses", "M", "C1", "C2", "C3", "C1-cross", "C2-cross")


@dataclass(frozen=True, eq=False)
class ShortRun:
    """One short run in a fixed order, and the equations that are said to hold for it. `values` has eta and the like."""

    results: Derivation
    model: nm.Model
    run: nm.SGD
    values: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def solved(self) -> TwoTime:
        return nm.correlation(self.model, self.run, STEPS, rtol=1e-11)

    @property
    def period(self) -> int:
        return int(self.model.data // self.run.batch)

    @cached_property
    def numbers(self) -> dict[str, Any]:
        """The first axis of every value is the mode."""
        spectrum = self.model.spectrum
        assert isinstance(spectrum, nm.Spectrum)
        sizes = {"N": self.model.width, "B": self.run.batch, "eta": self.run.lr, "E": MEMBERS}
        modes = {"lambda": spectrum.eigenvalues[:, None, None], "w": spectrum.target[:, None, None]}
        return {**sizes, **modes, "sigma": self.model.noise_std, **self.values}

    def sides(self, id: str) -> dict[sp.Expr, sp.Expr]:
        return self.results.symbolic(id).cases[0].value.sides

    def number(self, expr: sp.Expr) -> Any:
        names = list(expr.free_symbols)
        return sp.lambdify(names, expr, dummify=True)(*(self.numbers[name.name] for name in names))

    def residual(self, id: str) -> float:
        """The largest relative gap between the two sides of a step's equations, or of those that depend on it."""
        return _InSeries(self).residual(id) if id.startswith("series") else self._matrices.residual(id)

    @cached_property
    def _matrices(self) -> "_InMatrices":
        return _InMatrices(self)


def _gap(found: Any, known: Any) -> float:
    return float(np.max(np.abs(found - known)) / np.max(np.abs(known)))


class _InMatrices:
    def __init__(self, short: ShortRun) -> None:
        self.short, solved, size = short, short.solved, STEPS + 1
        place = np.arange(size) % short.period
        self.identity, self.same_batch = np.eye(size), np.equal.outer(place, place)
        theta, run = np.tri(size, k=-1), short.run
        # The solver counts weight decay as part of Θ, and the derivation as part of H.
        decay = np.linalg.inv(self.identity + run.lr * run.weight_decay * theta)
        self.theirs = {
            "R1": solved.R1,
            "R3": solved.R3,
            "H": np.array([solved.H(value) @ decay for value in short.numbers["lambda"].ravel()]),
            "C0": solved.C0(),
            "C0_cross": solved.C0(np.inf),
            "C0_ensemble": solved.C0(MEMBERS),
        }
        self.known = {"Theta": theta, "one": np.ones((size, 1)), **self.theirs}
        for id in _DEFINING:
            for name, side in short.sides(id).items():
                if name.name not in self.known:
                    self._define(name, side)

    def _define(self, name: sp.Symbol, side: sp.Expr) -> None:
        """An equation that holds its own left side is causal, so each sweep settles one more step."""
        self.known[name.name] = 0 * self.identity
        for _ in range(len(self.identity) if side.has(name) else 1):
            self.known[name.name] = self.value(side)

    def value(self, expr: sp.Expr) -> Any:
        if expr.is_commutative:
            return self.short.number(expr) * self.identity
        if expr.is_Symbol:
            return self.known[expr.name]
        if expr.is_Mul:
            numbers, matrices = expr.args_cnc()
            return self.short.number(sp.Mul(*numbers)) * reduce(np.matmul, map(self.value, matrices))
        if expr.is_Pow:
            return np.linalg.matrix_power(self.value(expr.base), int(expr.exp))
        if expr.is_Add:
            return sum(map(self.value, expr.args))
        operations: dict[type, Callable[[Any], Any]] = {
            Transposed: lambda inner: np.swapaxes(inner, -1, -2),
            SameBatch: lambda inner: inner * self.same_batch,
            OverModes: lambda inner: inner.sum(axis=0),
        }
        return operations[expr.func](self.value(expr.args[0]))

    def residual(self, id: str) -> float:
        sides = {name.name: side for name, side in self.short.sides(id).items()}
        if id == "C1":  # its diagonal is the loss on the batch
            return _gap(self.known["C1"].diagonal(), self.short.solved.curve.minibatch())
        if id == "theorem-1":
            return max(self._theorem(sides), *(_gap(self.value(sides[x]), self.theirs[x]) for x in ("R1", "R3")))
        gaps = [_gap(self.value(side), self.theirs[name]) for name, side in sides.items() if name in self.theirs]
        return max(gaps)

    def _theorem(self, sides: Mapping[str, sp.Expr]) -> float:
        """The covariance that the theorem gives the error, from those of its two noises, against the solver's C₀."""
        numbers, size = self.short.numbers, len(self.identity)
        variances = {
            "u4": self.known["C3"] / numbers["N"],
            "u2": numbers["lambda"] * self.same_batch * self.known["C1"] / numbers["B"],
        }

        def error(**sources: Any) -> Any:
            self.known |= dict.fromkeys(variances, np.zeros((size, 1))) | sources
            self.known |= {name: self.value(sides[name]) for name in ("xi_Model", "xi_Data")}
            return self.value(sides["v0"])

        mean = error()
        total = mean @ np.swapaxes(mean, -1, -2)
        for source, variance in variances.items():
            gain = error(**{source: self.identity}) - mean
            total = total + gain @ variance @ np.swapaxes(gain, -1, -2)
        return _gap((numbers["lambda"] * total).sum(axis=0), self.theirs["C0"])


class _InSeries:
    """Each series at the points zω^j and z'ω^-j, with ω a root of unity, so that 𝒟 is a mean over j."""

    def __init__(self, short: ShortRun) -> None:
        self.short, solved = short, short.solved
        turns = np.exp(2j * np.pi * np.arange(short.period) / short.period)
        self.points = {"": POINTS[0] * turns, "_prime": POINTS[1] / turns}
        self.known: dict[str, Any] = {}
        for mark, z in self.points.items():
            self.known |= {
                f"z{mark}": z,
                **{x + mark: self._powers(mark) @ getattr(solved, x)[:, 0] for x in ("R1", "R3")},
            }
            for name, side in short.sides("series-responses").items():
                if name.name not in ("R1", "R3"):
                    self.known[name.name + mark] = self.value(side, mark)
        self._define("series-sums")

    def _powers(self, mark: str) -> Any:
        return self.points[mark][:, None] ** np.arange(STEPS + 1)

    def _define(self, id: str) -> None:
        for name, side in self.short.sides(id).items():
            self.known[name.name] = self.value(side)

    def value(self, expr: sp.Expr, mark: str = "") -> Any:
        if expr.is_Symbol and expr.name + mark in self.known:
            return self.known[expr.name + mark]
        if expr.is_Atom:
            return self.short.number(expr)
        parts = [self.value(item, mark) for item in expr.args]
        operations: dict[type, Callable[..., Any]] = {
            sp.Add: lambda *terms: sum(terms),
            sp.Mul: lambda *factors: reduce(np.multiply, factors),
            sp.Pow: lambda base, power: base ** float(power),
            SameBatch: np.mean,
            OverModes: lambda inner: inner.sum(axis=(0, 1)),
        }
        return operations[expr.func](*parts)

    def residual(self, id: str) -> float:
        if id == "series-responses":
            sides = self.short.sides(id).items()
            return max(_gap(self.value(side), self.known[x.name]) for x, side in sides if x.name in ("R1", "R3"))
        self._define(id)
        losses = self.short.solved.C0(np.inf if id.endswith("cross") else 1) + self.short.model.noise_std**2
        return _gap(self.known["X"], np.sum(self._powers("") @ losses * self._powers("_prime"), axis=1))


@lru_cache(maxsize=4)
def _short_run(lab: Lab) -> ShortRun:
    process, paper = lab.process, sgd(order="fixed")
    assert isinstance(process, FixedOrder) and isinstance(paper, FixedOrder)
    same = (process.sides, process.covariances, process.flow.shared) == (
        paper.sides,
        paper.covariances,
        paper.flow.shared,
    )
    if not same:
        raise Unsupported("the solver's matrices are those of the paper's equations, so only the spectrum may change")
    modes = np.arange(1, MODES + 1)
    eigenvalues, power = np.exp(lab.spectrum.layout.log_density(np.log(modes))) / modes
    spectrum = nm.Spectrum(eigenvalues, np.sqrt(power / eigenvalues))
    batch = count("B", lab.values.get("B", BATCH))
    model = nm.Model(spectrum, WIDTH, batch * STEPS_PER_EPOCH, lab.noise_std)
    run = nm.SGD(lab.values.get("eta", 0.3 / eigenvalues[0]), batch)
    return ShortRun(derive(paper, noise_std=lab.noise_std), model, run)


def holds(id: str, lab: Lab) -> Witness:
    short = _short_run(lab)
    residual = short.residual(id)
    sizes = {"modes": MODES, "N": WIDTH, "B": short.run.batch, "T": STEPS_PER_EPOCH, "steps": STEPS}
    return Witness(METHOD, residual < TOLERANCE, 0.0, sizes | {"residual": residual})
