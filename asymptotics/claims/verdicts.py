"""How a measurement is judged against the stated and the derived value."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from asymptotics.claims.witnesses.witness import Witness

TOLERANCE = 0.02
LARGEST_UNCERTAINTY = 0.05
SIMULATOR_TOLERANCE = 0.1
# A value that vanishes has no size of its own, and is judged against this one.
SIZE_OF_ZERO, ZERO = 0.01, 1e-7

Value = float | bool | None


def sized(witness: Witness, size: Callable[[float], float], values: Sequence[Value]) -> Witness:
    """The witness of a quantity that is no exponent, with tolerances that shrink with it."""
    if witness.measured is None:
        return witness
    vanishes = all(abs(value) < ZERO for value in values if value is not None)
    return replace(witness, size=max(size(witness.measured), SIZE_OF_ZERO if vanishes else 0.0))


def agrees(witness: Witness, value: float | bool) -> bool:
    if witness.measured is None or isinstance(value, bool):
        return witness.measured == value
    return abs(witness.measured - value) <= max(2 * witness.uncertainty, TOLERANCE * witness.size)


def doubt(witness: Witness) -> str:
    """Why the witness cannot decide, or an empty string if it can."""
    if witness.measured is None:
        return witness.note
    if witness.drifting:
        return "the slope is still drifting"
    largest = LARGEST_UNCERTAINTY * witness.size
    return f"the uncertainty is over {largest:.2g}" if witness.uncertainty > largest else ""


def _matches_dmft(witness: Witness) -> bool:
    """The simulator is too small for the limit, so it answers for the DMFT at its own sizes."""
    if witness.measured is None or witness.dmft_slope is None or isinstance(witness.measured, bool):
        # Scatter can hide a rise that the DMFT has, but it must not show one that the DMFT lacks.
        return witness.measured is not False or not witness.dmft_slope
    return abs(witness.measured - witness.dmft_slope) <= max(3 * witness.uncertainty, SIMULATOR_TOLERANCE)


def _excluded(constant: Witness | None) -> bool:
    return constant is not None and not doubt(constant) and not agrees(constant, 0.0)


def judge(
    stated: Value,
    derived: Value,
    witnesses: Sequence[Witness],
    constant: Witness | None,
    stated_constant: Witness | None = None,
) -> tuple[str, str]:
    """The verdict and its reason. The first witness decides, and any other can overturn it.

    `constant` measures the logarithm of the measured amplitude over the derived one, and `stated_constant` that over
    the stated one.
    """
    first = witnesses[0]
    if reason := doubt(first):
        return "inconclusive", reason
    if derived is not None:
        for witness in witnesses:
            if witness.dmft_slope is None and not doubt(witness) and not agrees(witness, derived):
                if not witness.caveat:
                    return "failed", f"the {witness.method} witness excludes the derived value"
                if witness is first:
                    return "inconclusive", first.caveat
        if _excluded(constant):
            if first.caveat:
                return "inconclusive", first.caveat
            return "failed", "the exponent agrees, but the derived constant is excluded"
    if not all(_matches_dmft(witness) for witness in witnesses if witness.dmft_slope is not None):
        return "inconclusive", "the simulator differs from the DMFT at the same sizes"
    if stated is not None and (not agrees(first, stated) or _excluded(stated_constant)):
        if derived is None and first.caveat:
            return "inconclusive", first.caveat
        reason = "the exponent agrees, but the stated constant is excluded" if agrees(first, stated) else ""
        return "refuted" if derived is None else "corrected", reason
    if stated is not None and derived is not None and abs(stated - derived) > 1e-9:
        return "inconclusive", "the stated and the derived value differ, but both agree with the measurement"
    if any(item and doubt(item) for item in (constant, stated_constant)):
        return "confirmed", "the exponent agrees, though the constant could not be resolved"
    return "confirmed", ""
