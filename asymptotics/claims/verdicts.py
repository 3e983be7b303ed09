"""How a measurement is judged against the stated and the derived value."""

from collections.abc import Sequence

from asymptotics.claims.witnesses.witness import Witness

TOLERANCE = 0.02
LARGEST_UNCERTAINTY = 0.05
SIMULATOR_TOLERANCE = 0.1

Value = float | bool | None


def agrees(witness: Witness, value: float | bool) -> bool:
    if witness.measured is None or isinstance(value, bool):
        return witness.measured == value
    return abs(witness.measured - value) <= max(2 * witness.uncertainty, TOLERANCE)


def doubt(witness: Witness) -> str:
    """Why the witness cannot decide, or an empty string if it can."""
    if witness.measured is None:
        return witness.note
    if witness.drifting:
        return "the slope is still drifting"
    return f"the uncertainty is over {LARGEST_UNCERTAINTY}" if witness.uncertainty > LARGEST_UNCERTAINTY else ""


def _matches_dmft(witness: Witness) -> bool:
    """The simulator is too small for the limit, so it answers for the DMFT at its own sizes."""
    if witness.measured is None or witness.dmft_slope is None or isinstance(witness.measured, bool):
        # Scatter can hide a rise that the DMFT has, but it must not show one that the DMFT lacks.
        return witness.measured is not False or not witness.dmft_slope
    return abs(witness.measured - witness.dmft_slope) <= max(3 * witness.uncertainty, SIMULATOR_TOLERANCE)


def judge(stated: Value, derived: Value, witnesses: Sequence[Witness], constant: Witness | None) -> tuple[str, str]:
    """The verdict and its reason. The first witness decides, and any other can overturn it.

    `constant` measures the logarithm of the measured amplitude over the derived one.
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
        if constant and not doubt(constant) and not agrees(constant, 0.0):
            if first.caveat:
                return "inconclusive", first.caveat
            return "failed", "the exponent agrees, but the derived constant is excluded"
    if not all(_matches_dmft(witness) for witness in witnesses if witness.dmft_slope is not None):
        return "inconclusive", "the simulator differs from the DMFT at the same sizes"
    if stated is None:
        return "confirmed", ""
    if not agrees(first, stated):
        if derived is None and first.caveat:
            return "inconclusive", first.caveat
        return "refuted" if derived is None else "corrected", ""
    if derived is not None and abs(stated - derived) > 1e-9:
        return "inconclusive", "the stated and the derived value differ, but both agree with the measurement"
    return "confirmed", ""
