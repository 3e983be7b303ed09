"""Removing from a law what runs with a constant variable cannot tell from a constant."""

from collections.abc import Collection
from dataclasses import replace

from numerics.fitting.laws.forms import Law, Term
from numerics.fitting.points import COLUMN_OF, Points


def fold(law: Law, points: Points, fixed: Collection[str]) -> tuple[Law, list[str]]:
    """The law that is left, and a note for each change.

    A power of a constant variable stays if its exponent is known by other means: 1/E stays in runs of single models.
    """
    if law.effective:
        return law, []  # its terms depend on more than their own variables
    known = set(fixed)
    for term in law.terms:
        known.update(name for symbol, power in term.powers.items() if points.varies(symbol) for name in power.uses)
    floor = next((term for term in law.terms if not term.powers and term.knot is None), None)

    def reason(symbols: Collection[str]) -> str:
        return " and ".join(
            f"{COLUMN_OF[symbol]} {'never varies' if symbol in points.variables else 'is not given'}"
            for symbol in symbols
        )

    in_steps = next((term for term in law.terms if list(term.powers) == ["s"]), None)
    terms: list[Term] = []
    notes = []
    for term in law.terms:
        lost = [
            symbol
            for symbol, power in term.powers.items()
            if symbol not in points.variables or not known.issuperset(power.uses)
        ]
        is_constant = term.powers and not any(map(points.varies, term.powers))
        if floor and is_constant and (lost or term.coefficient not in fixed):
            notes.append(f"{reason(term.powers)}, so the term of {term.coefficient} is folded into {floor.coefficient}")
            continue
        if (
            points.fresh
            and in_steps
            and list(term.powers) == ["P"]
            and {term.coefficient, *term.uses}.isdisjoint(fixed)
        ):
            notes.append(
                f"no data repeat, so the term of {term.coefficient} is folded into that of {in_steps.coefficient}"
            )
            continue
        notes += [f"{reason([symbol])}, so its power is folded into {term.coefficient}" for symbol in lost]
        terms.append(replace(term, powers={key: power for key, power in term.powers.items() if key not in lost}))
    return law.with_terms(terms), notes
