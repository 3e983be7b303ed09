"""One claim at a time: derive it, measure it, and judge it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import sympy as sp

import numerics as nm
from asymptotics.claims.claim import Claim, own_witness, read_law
from asymptotics.claims.entry import Entry
from asymptotics.claims.listing import EXPONENT, VALUE, YES_OR_NO, Amplitude, Listed, Sizes
from asymptotics.claims.subject import Subject
from asymptotics.claims.verdicts import Value, judge, sized
from asymptotics.claims.witnesses.lab import CONTINUUM, DISCRETE, FLOW, Lab
from asymptotics.claims.witnesses.reshuffled import MEASUREMENTS, RESHUFFLED, reshuffled_witness
from asymptotics.claims.witnesses.simulated import Simulations
from asymptotics.claims.witnesses.witness import Witness, limit_of
from asymptotics.engine import parsing
from asymptotics.engine.results.result import Result
from asymptotics.theory.derivation import marked_title
from asymptotics.theory.process import Process
from asymptotics.theory.setting import power_of

# Closer than this to a boundary at which a claim jumps, no size within reach shows the limit.
NEAR_BOUNDARY = 0.01
TOO_NEAR = f"a boundary between regimes is within {NEAR_BOUNDARY}, which is too near to resolve"
# A ratio whose local slope is this small has reached its limit, and needs no extrapolation.
SETTLED = 2e-5


@dataclass(frozen=True)
class Judge:
    subject: Subject
    full: bool

    @cached_property
    def _simulations(self) -> Simulations:
        return Simulations(self.subject.lab)

    @cached_property
    def _noisy(self) -> "Judge":
        return replace(self, subject=self.subject.noisy)

    def _judge_of(self, listed: Listed) -> "Judge":
        return self._noisy if listed.noisy and not self.subject.noise_std else self

    def find(self, id: object) -> Listed:
        catalogue = self.subject.catalogue
        if not isinstance(id, str) or id not in catalogue:
            raise ValueError(
                f"no claim is called {id!r}; give a Claim with a measure, or one of {', '.join(catalogue)}"
            )
        return catalogue[id]

    def result(self, listed: Listed) -> Result:
        """The step behind a claim. It raises `Unavailable` if this process has none."""
        return self._judge_of(listed).subject.results.near(listed.near).symbolic(listed.step or listed.id)

    def _number(self, law: Result | bool | None) -> Value:
        if not isinstance(law, Result):
            return law
        return (power_of(law) if law.limit else law).evaluate(self.subject.point)

    def _sizes(self, witness: Witness) -> Sizes:
        finite = {name: x for name, x in witness.sizes.items() if isinstance(x, float) and math.isfinite(x)}
        return self.subject.point | finite

    def _witnesses(self, listed: Listed) -> tuple[Witness, ...]:
        lab = self.subject.lab
        methods = (FLOW, DISCRETE, CONTINUUM) if self.full and listed.curve and self.subject.is_papers else (FLOW,)
        found = [_attempt(listed.witness, replace(lab, method=method)) for method in methods]
        if self.full and self.subject.is_papers and listed.id in MEASUREMENTS:
            found.append(_attempt(partial(reshuffled_witness, listed.id), lab, RESHUFFLED))
        can_simulate = lab.twin.exists and isinstance(self.subject.process, Process)
        if self.full and listed.simulated:
            found.append(_attempt(listed.simulated, lab, "simulator"))
        elif self.full and can_simulate and (sampled := self._simulations.witness(listed.id)):
            found.append(sampled)
        return tuple(found)

    def _constant(self, amplitude: Amplitude, near: Sizes, witness: Witness) -> Witness:
        lab = self.subject.lab
        points = _attempt(amplitude.witness, lab) if amplitude.witness else witness
        if points.measured is None:
            return points
        sizes = self._sizes(points)
        scale = amplitude.scale(sizes | lab.scales(sizes))
        return _over_law(points, self.subject.results.near(near).symbolic(amplitude.step), sizes, scale)

    def _near_boundary(self, result: Result) -> bool:
        values = {parsing.symbol(name): parsing.exact(self.subject.point[name]) for name in "ab"}
        given = {boundary for boundary, _ in result.given}
        gaps = [
            item.xreplace(values) for case in result.cases for item, _ in case.region.decisions if item not in given
        ]
        return any(gap.is_number and 0 < abs(gap) < NEAR_BOUNDARY for gap in gaps)

    def listed(self, listed: Listed) -> Entry:
        if (other := self._judge_of(listed)) is not self:
            return other.listed(listed)
        result, witnesses = self.result(listed), self._witnesses(listed)
        if self._near_boundary(result):
            witnesses = tuple(replace(witness, caveat=TOO_NEAR) for witness in witnesses)
        first = witnesses[0]
        stated, sizes = self._number(_stated(listed)), self._sizes(first)
        derived = None if listed.kind == VALUE and first.measured is None else listed.read(result, sizes)
        if listed.kind == VALUE:
            witnesses = tuple(sized(witness, listed.size, (stated, derived)) for witness in witnesses)
        amplitude = None if first.measured is None else listed.amplitude
        constant = self._constant(amplitude, listed.near, first) if amplitude else None
        title = listed.title or marked_title(self.subject.results, listed.step or listed.id)
        return Entry(
            *(listed.id, title.replace("`", ""), listed.source, listed.kind, stated, derived),
            *(result.regime_at(sizes).formula, witnesses, constant, *judge(stated, derived, witnesses, constant)),
            about=listed.about,
            citation=listed.citation,
            _axes=listed.axes,
            _correction=listed.correction,
            _caption=title,
        )

    def own(self, claim: Claim) -> Entry:
        listed = None if claim.measure else self.find(claim.id)
        if listed and (other := self._judge_of(listed)) is not self:
            return other.own(claim)
        kind = listed.kind if listed else EXPONENT
        laws = [read_law(claim, value) for value in (claim.stated, claim.derived)]
        stated, derived = map(self._number, laws)
        wanted, words = (bool, "True or False") if kind == YES_OR_NO else (float, "a real number")
        if not all(isinstance(value, wanted) for value in (stated, derived) if value is not None):
            raise ValueError(f"the claim {claim.id!r} takes {words}")
        witnesses = (own_witness(claim, claim.measure),) if claim.measure else self._witnesses(self.find(claim.id))
        if listed and kind == VALUE:
            witnesses = tuple(sized(witness, listed.size, (stated, derived)) for witness in witnesses)
        stated_constant, constant = (self._own_constant(law, witnesses[0], listed) for law in laws)
        verdict = judge(stated, derived, witnesses, constant, stated_constant)
        formula = str(claim.derived) if isinstance(claim.derived, str | sp.Expr) else None
        return Entry(
            *(claim.id, claim.title, "user", kind, stated, derived),
            *(formula, witnesses, constant or stated_constant, *verdict),
            about=claim.title or (listed.about if listed else ""),
            _axes=listed.axes if listed else ("$x$", "$y$"),
        )

    def _own_constant(self, law: Result | bool | None, witness: Witness, listed: Listed | None) -> Witness | None:
        """The constant of a whole law. That of a law with a parameter left open cannot be judged."""
        if not isinstance(law, Result) or law.limit is None or witness.measured is None or witness.x.size == 0:
            return None
        sizes = self._sizes(witness)
        formulas = (*(case.value for case in law.cases), *(item.rhs for item in law.definitions))
        defined = {item.symbol for item in law.where} | {law.limit.variable, *law.limit.along}
        if any(item.name not in sizes for part in formulas for item in part.free_symbols - defined):
            return None
        scale = listed.amplitude.scale(sizes | self.subject.lab.scales(sizes)) if listed and listed.amplitude else 1.0
        if listed and listed.amplitude and listed.amplitude.witness:
            witness = _attempt(listed.amplitude.witness, self.subject.lab)
        return _over_law(witness, law, sizes, scale * witness.sign)


def _stated(listed: Listed) -> Result | bool | None:
    return (
        Result.exact(parsing.formula(listed.stated), identity=True) if isinstance(listed.stated, str) else listed.stated
    )


def _attempt(measure: Callable[[Lab], Witness], lab: Lab, name: str = "") -> Witness:
    try:
        return measure(lab)
    except nm.NotConverged as error:
        return Witness(name or lab.name, None, math.nan, {}, note=str(error))


def _over_law(witness: Witness, law: Result, sizes: Sizes, scale: float) -> Witness:
    """The logarithm of the measured y over `scale` times the law, in the law's limit."""
    assert law.limit is not None
    names = [item.name for item in (law.limit.variable, *law.limit.along)]
    order = np.argsort(witness.x**law.limit.direction)
    x, y = witness.x[order], witness.y[order]

    @cache
    def ratio(place: int) -> float:
        return y[place] / (scale * law.estimate(sizes | dict.fromkeys(names, x[place])))

    if (last := ratio(x.size - 1)) < 0:
        return Witness(witness.method, -math.inf, 0.0, sizes, note="the law has the wrong sign")
    if (change := abs(ratio(x.size - 2) / last - 1)) < SETTLED * abs(math.log(x[-1] / x[-2])):
        return Witness(witness.method, math.log(last), change, sizes)
    ratios = np.array(list(map(ratio, range(x.size))))
    try:
        return limit_of(witness.method, names[0], x**law.limit.direction, np.log(np.where(ratios > 0, ratios, np.nan)))
    except nm.NotConverged as error:
        return Witness(witness.method, None, math.nan, sizes, note=str(error))
