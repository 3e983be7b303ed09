"""`verify`: derive each claim, measure it, and judge it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from threadpoolctl import threadpool_limits

import numerics as nm
from asymptotics.claims.catalogue import CATALOGUE, PAPER
from asymptotics.claims.claim import Claim, own_witness
from asymptotics.claims.entry import Entry
from asymptotics.claims.ledger import Ledger
from asymptotics.claims.listing import EXPONENT, VALUE, YES_OR_NO, Amplitude, Listed
from asymptotics.claims.verdicts import Value, judge
from asymptotics.claims.witnesses.lab import CONTINUUM, DISCRETE, FLOW, Lab
from asymptotics.claims.witnesses.simulated import Simulations
from asymptotics.claims.witnesses.witness import Witness, limit_of
from asymptotics.engine import parsing
from asymptotics.engine.results.result import Result
from asymptotics.theory.derivation import Derivation, derive
from asymptotics.theory.setting import power_of
from numerics.io.progress import track
from numerics.validation import number

LARGEST_A, LARGEST_B = 30, 12
# Closer than this to a boundary at which a claim jumps, no size within reach shows the limit.
NEAR_BOUNDARY = 0.01
TOO_NEAR = f"a boundary between regimes is within {NEAR_BOUNDARY}, which is too near to resolve"


@dataclass(frozen=True)
class Judge:
    lab: Lab
    full: bool

    @cached_property
    def point(self) -> dict[str, float]:
        return {"a": self.lab.spectrum.a, "b": self.lab.spectrum.b, "sigma": self.lab.noise_std}

    @cached_property
    def results(self) -> Derivation:
        return derive(a=self.point["a"], b=self.point["b"], noise_std=self.point["sigma"])

    @cached_property
    def simulations(self) -> Simulations:
        return Simulations(self.lab.spectrum.a, self.lab.spectrum.b, self.lab.noise_std)

    def _number(self, value: Any) -> Value:
        if value is None or isinstance(value, bool):
            return value
        if not isinstance(value, Result):
            value = Result.exact(parsing.formula(value), identity=True)
        return (power_of(value) if value.limit else value).evaluate(self.point)

    def _sizes(self, witness: Witness) -> dict[str, float]:
        return self.point | {name: x for name, x in witness.sizes.items() if isinstance(x, float) and math.isfinite(x)}

    def _witnesses(self, listed: Listed) -> tuple[Witness, ...]:
        found = []
        for method in (FLOW, DISCRETE, CONTINUUM) if self.full and listed.curve else (FLOW,):
            try:
                found.append(listed.witness(replace(self.lab, method=method)))
            except nm.NotConverged as error:
                found.append(Witness(method, None, math.nan, {}, note=str(error)))
        if self.full and (sampled := self.simulations.measure(listed.id)):
            fields = {name: value for name, value in vars(sampled).items() if name != "stderr"}
            found.append(Witness("simulator", **fields))
        return tuple(found)

    def _constant(self, amplitude: Amplitude, witness: Witness) -> Witness:
        """The logarithm of the measured y over the derived law, in the limit."""
        law, sizes = self.results.symbolic(amplitude.step), self._sizes(witness)
        assert law.limit is not None
        names = [item.name for item in (law.limit.variable, *law.limit.along)]

        def log_ratio(place: int) -> float:
            predicted = law.estimate(sizes | dict.fromkeys(names, witness.x[place])) * amplitude.scale(sizes)
            return math.log(witness.y[place] / predicted) if predicted > 0 else math.nan

        if names[0] in ("N", "P"):  # only these limits are slow
            return limit_of(witness.method, names[0], witness.x, list(map(log_ratio, range(witness.x.size))))
        last = int(np.argmax(law.limit.direction * witness.x))
        return Witness(witness.method, log_ratio(last), 0.0, sizes)

    def _near_boundary(self, result: Result) -> bool:
        values = {
            result.symbols[name]: parsing.exact(value) for name, value in self.point.items() if name in ("a", "b")
        }
        given = {boundary for boundary, _ in result.given}
        gaps = [
            item.xreplace(values) for case in result.cases for item, _ in case.region.decisions if item not in given
        ]
        return any(gap.is_number and 0 < abs(gap) < NEAR_BOUNDARY for gap in gaps)

    def listed(self, listed: Listed) -> Entry:
        result, witnesses = self.results.near(listed.near).symbolic(listed.id), self._witnesses(listed)
        if self._near_boundary(result):
            witnesses = tuple(replace(witness, caveat=TOO_NEAR) for witness in witnesses)
        first = witnesses[0]
        stated, sizes = self._number(listed.stated), self._sizes(first)
        derived = None if listed.kind == VALUE and first.measured is None else listed.read(result, sizes)
        constant = self._constant(listed.amplitude, first) if listed.amplitude and first.measured is not None else None
        verdict, reason = judge(stated, derived, witnesses, constant)
        source = "paper" if listed in PAPER else "ours"
        title = listed.title.replace("`", "") or result.title
        text = result.regime_at(sizes).formula
        return Entry(listed.id, title, source, listed.kind, stated, derived, text, witnesses, constant, verdict, reason)

    def own(self, claim: Claim) -> Entry:
        stated, derived = self._number(claim.stated), self._number(claim.derived)
        kind = EXPONENT if claim.measure else _listed(claim.id).kind
        if not all(
            isinstance(value, bool if kind == YES_OR_NO else float) for value in (stated, derived) if value is not None
        ):
            raise ValueError(
                f"the claim {claim.id!r} takes {'True or False' if kind == YES_OR_NO else 'a real number'}"
            )
        witnesses = (own_witness(claim, claim.measure),) if claim.measure else self._witnesses(_listed(claim.id))
        formula = str(claim.derived) if isinstance(claim.derived, str | sp.Expr) else None
        verdict, reason = judge(stated, derived, witnesses, None)
        return Entry(claim.id, claim.title, "user", kind, stated, derived, formula, witnesses, None, verdict, reason)


def _listed(id: Any) -> Listed:
    if not isinstance(id, str) or id not in CATALOGUE:
        raise ValueError(f"no claim is called {id!r}; give a Claim with a measure, or one of {', '.join(CATALOGUE)}")
    return CATALOGUE[id]


def verify(
    a: float = 2,
    b: float = 1.5,
    noise_std: float = 0,
    claims: Iterable[str | Claim] | None = None,
    *,
    full: bool = False,
) -> Ledger:
    """Derive, measure and judge claims for λ_k = k^-b and λ_k w_k² = k^-a.

    `claims` lists ids and `Claim`s of your own; by default it is the whole ledger. With `full`, discrete SGD,
    continuum SGD and the simulator join gradient flow as witnesses.

    >>> verify(a=3.5, claims=["width-N"])
    width-N: corrected (stated -2.500, derived -1.500, measured -1.500 ± 0.001)
    """
    lab = Lab(nm.PowerLaw(a, b), number("noise_std", noise_std, least=0))
    if a > LARGEST_A or b > LARGEST_B:
        raise ValueError(f"the witnesses reach a ≤ {LARGEST_A} and b ≤ {LARGEST_B}; past that, use derive")
    trial = Judge(lab, full)
    asked = list(CATALOGUE) if claims is None else [claims] if isinstance(claims, str | Claim) else list(claims)
    chosen = [claim if isinstance(claim, Claim) else _listed(claim) for claim in asked]
    with threadpool_limits(1):  # the matrices are small, and threads only contend
        entries = [
            trial.own(claim) if isinstance(claim, Claim) else trial.listed(claim)
            for claim in track(chosen, "claims")
            if isinstance(claim, Claim) or claims is not None or claim.id in trial.results.near(claim.near)
        ]
    return Ledger(lab.spectrum.a, lab.spectrum.b, lab.noise_std, entries)
