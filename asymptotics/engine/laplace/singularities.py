"""Whether p = 0 is the rightmost singularity of a transform, so that low frequencies set its late times."""

from collections.abc import Sequence
from itertools import combinations

import sympy as sp

from asymptotics.engine.algebra import monomial, normal, rational, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.laplace.sectors import Sectors
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.series import Limit
from asymptotics.engine.series.ranges import Along, End
from asymptotics.engine.sums.expander import SumExpander

MAX_DEGREE = 60
# Each is analytic while its last argument has a positive real part, and may grow as exp(argument^this).
_RIGHT_ANALYTIC = {
    **dict.fromkeys((sp.besselk, sp.besseli, sp.expint, sp.uppergamma, sp.lowergamma, sp.sinh, sp.cosh, sp.tanh), 1),
    **dict.fromkeys((sp.gamma, sp.loggamma, sp.polygamma, sp.atan, sp.asinh), 1),
    **dict.fromkeys((sp.erf, sp.erfc), 2),
}
_SINGULAR_ON_AXIS = (sp.tanh, sp.atan, sp.asinh)
# These vanish nowhere in the closed right half-plane, and those on its imaginary axis alone.
_NO_ZEROS = (sp.besselk, sp.erfc, sp.gamma)
_ZEROS_ON_AXIS = (sp.sinh, sp.cosh, sp.tanh, sp.besseli, sp.atan, sp.asinh)


def require_decay(transform: sp.Expr, frequencies: Sequence[sp.Symbol], region: Region) -> None:
    """Refuse unless every singularity away from p = 0 is shown to lie in Re p < 0."""
    _require_analytic(transform, frequencies, region, ())


def _require_analytic(
    expr: sp.Expr, frequencies: Sequence[sp.Symbol], region: Region, indices: tuple[sp.Symbol, ...]
) -> None:
    """`indices` are those of the sums and integrals around `expr`."""
    if expr.is_Atom or not expr.has(*frequencies):
        return
    if isinstance(expr, sp.Sum | sp.Integral):
        if sp.Tuple(*expr.limits).has(*frequencies) or len(expr.limits) > 1:
            raise Unsupported(f"{expr} is inverted only if it has one index, and ends that are free of the frequency")
        index, low, high = expr.limits[0]
        inner = Along.of(SumExpander(Limit(frequencies[0]), region, 1), index, (End(low, 1), End(high, -1)))
        _require_analytic(expr.function, frequencies, inner, (*indices, index))
        return
    for item in expr.args:
        _require_analytic(item, frequencies, region, indices)
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0):
        return
    if isinstance(expr, sp.log) or (expr.is_Pow and not expr.exp.has(*frequencies)):
        for part in sp.Mul.make_args(expr.args[0]):
            if not _free_of_zeros(part, frequencies, region, indices):
                raise Unsupported(
                    f"{part} may have a root that does not decay, so low frequencies need not set late times"
                )
    elif expr.has(*indices) or not _tame(expr, frequencies, region):
        raise Unsupported(f"{expr} may have singularities whose effect on late times no power of the frequency shows")


def _tame(call: sp.Expr, frequencies: Sequence[sp.Symbol], region: Region) -> bool:
    """Whether a function is analytic on the right, has no essential singularity at 0, and grows at most as a delay."""
    argument = call.exp * sp.log(call.base) if call.is_Pow else call.args[-1]
    inside = [item for item in frequencies if argument.has(item)]
    if sp.Tuple(*call.args[:-1]).has(*frequencies):
        return False
    if len(inside) > 1:
        terms = [_powers(term, inside) for term in summands(argument, set(inside))]
        delays = (found and all(region.sign(x) >= 0 and region.sign(x - 1) <= 0 for x in found[1:]) for found in terms)
        return isinstance(call, sp.exp) and all(delays)
    exponential = call.is_Pow or isinstance(call, sp.exp)
    if not exponential:
        strictly = isinstance(call, _SINGULAR_ON_AXIS)
        if call.func not in _RIGHT_ANALYTIC or not Sectors(inside[0], region).on_the_right(argument, strictly):
            return False
    low, high = (SumExpander(Limit(inside[0], side), region, 1).leading(argument).series.lead.power for side in (-1, 1))
    finite = isinstance(call, sp.atan | sp.asinh) or region.sign(low) <= 0
    return finite and region.sign(high * _RIGHT_ANALYTIC.get(call.func, 1) - 1) <= 0


def _powers(term: sp.Expr, frequencies: Sequence[sp.Symbol]) -> tuple[sp.Expr, ...] | None:
    """The coefficient of a monomial, then its power of each frequency."""
    powers = []
    for frequency in frequencies:
        if (found := monomial(term, frequency)) is None:
            return None
        term = found[0]
        powers.append(found[1])
    return term, *powers


def _free_of_zeros(
    expr: sp.Expr, frequencies: Sequence[sp.Symbol], region: Region, indices: tuple[sp.Symbol, ...]
) -> bool:
    inside = [item for item in frequencies if expr.has(item)]
    if not inside or expr.is_Symbol or isinstance(expr, sp.exp):
        return True
    if expr.is_Mul or expr.is_Pow:
        return all(
            _free_of_zeros(item, inside, region, indices) for item in ([expr.base] if expr.is_Pow else expr.args)
        )
    terms = [_powers(term, inside) for term in summands(expr, set(inside))]
    if all(terms) and (not expr.has(*indices) or _is_damped_mode(expr, inside, indices)):
        return _powers_never_cancel(expr, [term for term in terms if term], inside, region)
    if len(inside) > 1:
        return False
    sectors = Sectors(inside[0], region)
    if isinstance(expr, _NO_ZEROS + _ZEROS_ON_AXIS):
        plain = all(region.sign(order) >= 0 for order in expr.args[:-1])
        return plain and sectors.on_the_right(expr.args[-1], strictly=isinstance(expr, _ZEROS_ON_AXIS))
    if sectors.of(expr) is not None:
        return True
    if expr.is_Add and not expr.has(sp.Function, sp.Sum, sp.Integral) and (top := sp.numer(normal(expr))) != expr:
        return sp.denom(normal(expr)).has(*inside) and _free_of_zeros(top, inside, region, indices)
    return bool(expr.is_Add) and not expr.has(*indices) and sectors.constant_prevails(expr)


def _is_damped_mode(bracket: sp.Expr, frequencies: list[sp.Symbol], indices: tuple[sp.Symbol, ...]) -> bool:
    """Whether the poles of faint modes stay clear of the imaginary axis: m p² + p + λ, but not p² + λ p + λ."""
    if len(frequencies) > 1:
        return True
    friction = bracket.is_polynomial(*frequencies) and sp.Poly(bracket, *frequencies).coeff_monomial(*frequencies)
    return bool(friction) and not friction.has(*indices)


def _powers_never_cancel(
    bracket: sp.Expr, terms: list[tuple[sp.Expr, ...]], inside: list[sp.Symbol], region: Region
) -> bool:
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
