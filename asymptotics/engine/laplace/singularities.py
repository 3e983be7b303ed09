"""Whether p = 0 is the rightmost singularity of a transform, so that low frequencies set its late times."""

from collections.abc import Sequence
from itertools import combinations

import sympy as sp

from asymptotics.engine.algebra import monomial, rational, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import Region

MAX_DEGREE = 60


def require_decay(transform: sp.Expr, frequencies: Sequence[sp.Symbol], region: Region) -> None:
    """Refuse unless every singularity away from p = 0 is shown to lie in Re p < 0."""
    for call in (item for item in transform.atoms(sp.Function) if item.has(*frequencies)):
        if isinstance(call, sp.log):
            continue
        powers = [_powers(term, frequencies) for term in summands(call.args[0], set(frequencies))]
        if not isinstance(call, sp.exp) or not all(
            found and all(region.sign(power) >= 0 and region.sign(power - 1) <= 0 for power in found[1:])
            for found in powers
        ):
            raise Unsupported(f"{call} has singularities whose effect on late times no power of the frequency shows")
    brackets = {item.base for item in transform.atoms(sp.Pow) if not (item.exp.is_Integer and item.exp > 0)}
    for bracket in brackets | {item.args[0] for item in transform.atoms(sp.log)}:
        for part in sp.Mul.make_args(bracket):
            if part.is_Add and part.has(*frequencies) and not _free_of_zeros(part, frequencies, region):
                raise Unsupported(
                    f"{part} may have a root that does not decay, so low frequencies need not set late times"
                )


def _powers(term: sp.Expr, frequencies: Sequence[sp.Symbol]) -> tuple[sp.Expr, ...] | None:
    """The coefficient of a monomial, then its power of each frequency."""
    powers = []
    for frequency in frequencies:
        if (found := monomial(term, frequency)) is None:
            return None
        term = found[0]
        powers.append(found[1])
    return term, *powers


def _free_of_zeros(bracket: sp.Expr, frequencies: Sequence[sp.Symbol], region: Region) -> bool:
    inside = [item for item in frequencies if bracket.has(item)]
    parts = summands(bracket, set(inside))
    terms = [found for term in parts if (found := _powers(term, inside))]
    if len(terms) < len(parts):
        return False
    if len(inside) == 2 and len({rational(sum(term[1:])) for term in terms}) == 1:
        return True  # homogeneous: it is inverted exactly, or refused there
    if len(inside) == 1 and bracket.is_polynomial(*inside) and not bracket.has(sp.Sum):
        return _routh(sp.Poly(bracket, *inside).terms_gcd()[1].all_coeffs(), region)
    if len(inside) == 1 and all(term[0].is_number and term[1].is_Rational for term in terms):
        return _roots_decay(terms)
    # Terms of one sign whose phases span less than π cannot cancel.
    if len({region.sign(term[0]) for term in terms}) > 1:
        return False
    if len(inside) == 2:
        return all(min(map(region.sign, term[1:])) >= 0 and region.sign(sum(term[1:]) - 1) <= 0 for term in terms)
    return all(region.sign(side * (x[1] - y[1]) - 2) < 0 for x, y in combinations(terms, 2) for side in (1, -1))


def _routh(coefficients: list[sp.Expr], region: Region) -> bool:
    upper, lower = coefficients[::2], coefficients[1::2]
    side = region.sign(upper[0])
    while lower:
        if region.sign(lower[0]) != side:
            return False
        padded = [*lower[1:], sp.S.Zero]
        upper, lower = lower, [x - upper[0] * y / lower[0] for x, y in zip(upper[1:], padded, strict=False)]
    return True


def _roots_decay(terms: list[tuple[sp.Expr, ...]]) -> bool:
    """With p = zⁿ, the closed right half-plane is |arg z| ≤ π/2n."""
    n, lowest, z = sp.ilcm(1, *(power.q for _, power in terms)), min(power for _, power in terms), sp.Dummy()
    spread = max(power for _, power in terms) - lowest
    if spread < 2 and len({sp.sign(size) for size, _ in terms}) == 1:
        return True
    if n * spread > MAX_DEGREE:
        return False
    polynomial = sp.Poly(sum(size.evalf(30) * z ** (n * (power - lowest)) for size, power in terms), z)
    return all(abs(sp.arg(root)) > sp.pi / (2 * n) + 1e-9 for root in polynomial.nroots(maxsteps=500))
