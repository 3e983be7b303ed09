"""Whether an expansion keeps its promise: the discrepancy over the claimed remainder stays bounded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mpmath import mp

from asymptotics.engine.series import Limit

DIGITS = 36
# From one point to the next log X doubles, so even a missing logarithm would double the ratio.
GROWTH_ALLOWED = 1.5
POINTS = 4
LARGEST_LOG = 300

Estimate = tuple[Any, Any]  # a value and its error


@dataclass(frozen=True)
class Check:
    """`passed` is None when rounding hides the answer. `ratios` are discrepancy over remainder at the points `at`."""

    passed: bool | None
    message: str
    at: tuple[float, ...] = ()
    ratios: tuple[float, ...] = ()

    def __bool__(self) -> bool:
        return self.passed is True

    def __repr__(self) -> str:
        return f"{'undecided' if self.passed is None else 'passed' if self.passed else 'FAILED'}: {self.message}"


def compare(value: Estimate, reference: Estimate) -> Check:
    """For a result that claims to be exact."""
    gap, error = abs(value[0] - reference[0]), 10 * (value[1] + reference[1])
    scale = max(abs(value[0]), abs(reference[0]))
    words = f"{mp.nstr(value[0], 12)} against {mp.nstr(reference[0], 12)}"
    return Check(None if gap <= error and error > 1e-4 * scale else bool(gap <= error), words)


def choose_points(limit: Limit, share: Callable[[Any], Any], smallest: float) -> list[Any]:
    """Go as far as the remainder's `share` of the value stays above `smallest`, and halve log X on the way back."""
    log = mp.mpf(LARGEST_LOG)
    while log > 1 and share(mp.exp(limit.direction * log)) < smallest:
        log *= 0.9
    return [mp.exp(limit.direction * log / 2**step) for step in reversed(range(POINTS))]


def resolvable_further(value: Estimate, reference: Estimate) -> bool:
    """Whether a discrepancy that goes as a power would still stand above rounding with log X doubled."""
    return abs(value[0] - reference[0]) ** 2 > 100 * abs(reference[0]) * (value[1] + reference[1])


def judge(limit: Limit, at: Sequence[Any], rows: Sequence[tuple[Estimate, Estimate, Any]]) -> Check:
    """Each row holds the expansion, the reference and the remainder at one point, in the order of the limit."""
    ratios, noise = [], []
    for value, reference, remainder in rows:
        with mp.workdps(2 * DIGITS):
            ratios.append(float(abs((value[0] - reference[0]) / remainder)))
            noise.append(float(10 * (value[1] + reference[1]) / abs(remainder)))
    earlier = [ratio for ratio, level in zip(ratios[:-1], noise, strict=False) if ratio > level]
    # The remainder has a unit constant, so with nothing else seen, to stay below it is to be bounded.
    if max(ratios[-1], noise[-1]) <= (GROWTH_ALLOWED * max(earlier) if earlier else 1):
        passed, verdict = True, "stays bounded"
    elif earlier and ratios[-1] > noise[-1]:
        passed, verdict = False, "grows"
    else:
        passed, verdict = None, "is lost in rounding"
    listed = ", ".join(f"{ratio:.3g} at {limit.variable} = {float(x):.2g}" for x, ratio in zip(at, ratios, strict=True))
    return Check(passed, f"discrepancy/remainder {verdict} ({listed})", tuple(map(float, at)), tuple(ratios))
