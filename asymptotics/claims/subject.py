"""What a ledger is about: one process, at one task, with a value for each of its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp

from asymptotics.claims.catalogue import CATALOGUE
from asymptotics.claims.listing import Listed
from asymptotics.claims.reading import read_spectrum, read_twin
from asymptotics.claims.sgd.catalogue import catalogue_of
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.engine import parsing
from asymptotics.theory.derivation import AnyProcess, Derivation, derive, flow_of
from asymptotics.theory.process import gradient_flow
from asymptotics.theory.sgd.process import SGDProcess

# A claim about noisy labels is judged at this noise in a run that has none.
SOME_NOISE = 0.5
NO_TWIN = (
    "No solver simulates this process, so its own closure was inverted numerically. "
    "That checks the asymptotics only, and not the closure."
)


@dataclass(frozen=True, eq=False)
class Subject:
    process: AnyProcess
    a: float
    b: float
    noise_std: float
    values: Mapping[str, float] = field(default_factory=dict)

    @property
    def is_papers(self) -> bool:
        return self.process == gradient_flow()

    @property
    def point(self) -> dict[str, float]:
        return {"a": self.a, "b": self.b, "sigma": self.noise_std, **self.values}

    @cached_property
    def noisy(self) -> "Subject":
        return self if self.noise_std else replace(self, noise_std=SOME_NOISE)

    @cached_property
    def results(self) -> Derivation:
        return derive(self.process, self.a, self.b, self.noise_std, self.values)

    @cached_property
    def catalogue(self) -> Mapping[str, Listed]:
        """The paper states nothing about a changed process."""
        if isinstance(self.process, SGDProcess):
            return catalogue_of(self.process)
        if self.is_papers:
            return CATALOGUE
        return {id: replace(item, stated=None, source="process") for id, item in CATALOGUE.items()}

    @cached_property
    def lab(self) -> Lab:
        flow = flow_of(self.process)
        numbers = {"a": self.a, "b": self.b, **self.values}
        point: tuple[tuple[sp.Symbol, sp.Expr], ...] = tuple(
            (parsing.symbol(name), parsing.exact(value)) for name, value in numbers.items()
        )
        twin = read_twin(flow, point)
        noise_std = twin.noise_scale * self.noise_std
        return Lab(
            read_spectrum(flow, point), noise_std, twin=twin, process=self.process, given=tuple(self.values.items())
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What the reader of a ledger has to know of how it was measured."""
        twin = self.lab.twin
        notes = [] if twin.exists else [NO_TWIN]
        if twin.width_share != twin.data_share:
            notes.append(f"The threshold of this process is N = {twin.data_share / twin.width_share:g} P.")
        return tuple(notes)
