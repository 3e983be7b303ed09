"""Whether every mode settles: the closed loop 1 + xΘ(p) has no zero with Re p ≥ 0, for x up to the top eigenvalue.

As x grows from 0, a zero can enter the right half-plane only across the imaginary axis, where Θ(iω) = −1/x. So the
loop is stable up to the x at which Θ(iω) first crosses the negative real axis. This is Nyquist's criterion.
"""

from collections.abc import Callable

import numpy as np
import sympy as sp
from sympy.codegen.rewriting import expm1_opt, optimize

from asymptotics.engine.algebra import monomial, normal
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.laplace.singularities import require_decay
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regimes.regions import EVERYWHERE, Region, explore
from asymptotics.engine.series import Expander, Limit, Series
from asymptotics.theory.symbols import k, p

LOW_FREQUENCY = Limit(p, -1)
POSITIVE = frozenset({1})
FREQUENCIES = np.logspace(-30, 30, 12001)
FIRST_MODES = np.arange(1.0, 10001)
Propagator = Callable[[np.ndarray], np.ndarray]


def stable_where(propagator: sp.Expr, eigenvalue: sp.Expr) -> tuple[Condition, ...]:
    """Conditions on the parameters under which the loop is stable at large N and P. An unstable one is refused."""
    if (conditions := _passive(propagator)) is not None:
        return conditions
    explore(lambda region: _require_open_loop(propagator, region), [EVERYWHERE])
    if _stable_at_any_gain(propagator):
        return ()
    top, parameters = _top(eigenvalue), propagator.free_symbols - {p}
    if parameters:
        return (_bound_on_time_constant(propagator, top, parameters),)
    critical, frequency = _first_crossing(numerical(propagator))
    if top >= critical:
        rate = _growth_rate(propagator, critical, frequency, top)
        raise Unsupported(
            f"the process is unstable: mode 1 grows at the rate {rate:.2g}, as its eigenvalue {top:g} is not below "
            f"{critical:.4g}; lower the rate or shorten the lag"
        )
    return ()


def at_low_frequency(formula: sp.Expr, region: Region) -> Series:
    """The leading term in p, with a sharp remainder."""
    return Expander(LOW_FREQUENCY, region, 1).deepen(lambda deeper: deeper.expand(formula))


def numerical(propagator: sp.Expr) -> Propagator:
    """A moving average has 1 − exp(−p) in it, which would be lost in rounding at low frequency."""
    top, bottom = sp.fraction(normal(propagator))
    lag = sp.Mul(*(part for part in sp.Mul.make_args(sp.factor_terms(bottom)) if isinstance(part, sp.exp)))
    delayed = sp.factor_terms(sp.expand(top / lag)) / normal(bottom / lag) if lag != 1 else propagator
    return sp.lambdify(p, optimize(delayed, [expm1_opt]), "numpy", dummify=True)


def powers_of_rate(propagator: sp.Expr) -> list[sp.Expr] | None:
    """The powers of p in 1/Θ, if it is a sum of such powers with positive coefficients."""
    terms = [monomial(term, p) for term in sp.Add.make_args(sp.expand(normal(1 / propagator)))]
    powers = [term[1] for term in terms if term and term[0].is_positive]
    return powers if len(powers) == len(terms) else None


def _passive(propagator: sp.Expr) -> tuple[Condition, ...] | None:
    """Friction and inertia alone, with powers from 0 to 2, keep 1/Θ(iω) above the real axis at any eigenvalue."""
    powers = powers_of_rate(propagator)
    if powers is None or set(powers) <= {0, 2} or any(power.is_number and not 0 <= power <= 2 for power in powers):
        return None
    return tuple((margin, POSITIVE) for power in powers if not power.is_number for margin in (power, 2 - power))


def _require_open_loop(propagator: sp.Expr, region: Region) -> None:
    """The faintest modes are stable, and Θ has no singularity of its own on the right."""
    propagator = region.resolve(propagator)
    require_decay(propagator, [p], region)
    order, coefficient = at_low_frequency(propagator, region).lead
    if region.sign(coefficient) < 0:
        raise Unsupported("the feedback on a mode is positive, so the process is unstable")
    if region.sign(order - 2) > 0:
        raise Unsupported(f"the process is unstable: with Θ ~ p^{-order} the slow modes oscillate and grow")
    if region.sign(order - 2) == 0:
        raise Unsupported(
            "with Θ ~ p^-2 the slow modes ring for longer and longer, so no power law can be derived; "
            "the lowest derivative of v0 must be of an order below 2"
        )
    if region.sign(order) < 0:
        raise Unsupported("Θ vanishes at low frequency, so no mode stays learned")


def _stable_at_any_gain(propagator: sp.Expr) -> bool:
    """Routh's test, for a rational Θ that falls at high frequency."""
    top, bottom = sp.fraction(normal(propagator))
    if not (top.is_polynomial(p) and bottom.is_polynomial(p)) or sp.degree(top, p) >= sp.degree(bottom, p):
        return False
    loop = sp.expand(bottom + sp.Dummy("x", positive=True) * top)
    try:
        explore(lambda region: require_decay(1 / region.resolve(loop), [p], region), [EVERYWHERE])
    except Unsupported:
        return False
    return True


def _top(eigenvalue: sp.Expr) -> float:
    if all(monomial(term, k) for term in sp.Add.make_args(eigenvalue)) and eigenvalue.subs(k, 1).is_number:
        return float(eigenvalue.subs(k, 1))
    if unknown := eigenvalue.free_symbols - {k}:
        raise Unsupported(f"stability depends on the top eigenvalue; give a value for {_listed(unknown)}")
    return float(np.max(sp.lambdify(k, eigenvalue, ["numpy", "scipy"])(FIRST_MODES)))


def _first_crossing(theta: Propagator) -> tuple[float, float]:
    """The smallest eigenvalue that is not stable, and the frequency at which it oscillates."""
    with np.errstate(all="ignore"):
        values = theta(1j * FREQUENCIES)
        if not abs(theta(FREQUENCIES[-1:]).item()) < 1e-3 * np.nanmax(np.abs(values[:-1000])) > abs(values[-1]):
            raise Unsupported("Θ does not fall at high frequency, so the force acts at once or ahead of time")
    below = np.signbit(values.imag)
    crossed = np.flatnonzero((below[:-1] != below[1:]) & (np.minimum(values.real[:-1], values.real[1:]) < 0))
    if not crossed.size:
        return np.inf, np.nan
    low, high = FREQUENCIES[crossed], FREQUENCIES[crossed + 1]
    for _ in range(50):
        middle = (low + high) / 2
        before = np.signbit(theta(1j * middle).imag) == below[crossed]
        low, high = np.where(before, middle, low), np.where(before, high, middle)
    depths = -theta(1j * low).real
    return (float(1 / depths.max()), float(low[depths.argmax()])) if depths.max() > 0 else (np.inf, np.nan)


def _growth_rate(propagator: sp.Expr, critical: float, frequency: float, top: float) -> float:
    """Follow the zero of Θ + 1/x from the imaginary axis, by Newton's method, as x rises to the top eigenvalue."""
    theta, slope = numerical(propagator), numerical(propagator.diff(p))
    zero = np.array(1j * frequency)
    for x in np.repeat(np.geomspace(critical, top, 200), 3):
        zero = zero - (theta(zero) + 1 / x) / slope(zero)
    return max(float(zero.real), 0.0)


def _bound_on_time_constant(propagator: sp.Expr, top: float, parameters: set[sp.Symbol]) -> Condition:
    """A lone parameter τ that only sets the unit of time, Θ(p) = τ Θ₁(τp), is bounded by the limit of Θ₁."""
    tau = min(parameters, key=str)
    scaled = normal(propagator.xreplace({p: p / tau}) / tau)
    if scaled.free_symbols != {p} or np.isinf(critical := _first_crossing(numerical(scaled))[0]):
        raise Unsupported(f"whether the process is stable depends on {_listed(parameters)}; give each a value")
    # Four digits, rounded towards safety.
    unit = sp.Integer(10) ** (int(np.floor(np.log10(critical / top))) - 3)
    return int(critical / top / float(unit) + 1e-6) * unit - tau, POSITIVE


def _listed(symbols: set[sp.Symbol]) -> str:
    return " and ".join(sorted(map(str, symbols)))
