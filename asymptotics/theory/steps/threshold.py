"""The threshold N = P: the response and det G at low frequency, and the spectral sums (appendix E)."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine.algebra import normal
from asymptotics.engine.evaluation.evaluator import Root
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer, answer
from asymptotics.engine.regimes.regions import EVERYWHERE, Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, Series, SeriesTerm
from asymptotics.engine.tidying import tidy
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.spectral import SOURCES, TRACES, on_diagonal
from asymptotics.theory.stability import LOW_FREQUENCY, at_low_frequency
from asymptotics.theory.steps.closure import DET_G
from asymptotics.theory.steps.guards import critical, undamped
from asymptotics.theory.steps.reduction import exact_determinant
from asymptotics.theory.symbols import B2, K, N, P, R, p, p_prime, r, s2, u

STEPS = Steps()
BOTH_FREQUENCIES = Limit(p, -1, (p_prime,))


@STEPS.add("r-equation", "the dominant balance of (12): K tends to `r^2`, the root of", "(21)")
def scale_equation(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        return (Root(r, setting.threshold.balance(region).xreplace({K: r**2})).equation,)

    return replace(setting.result(compute), identity=True)  # it is exact, but only a stable process gets there


@STEPS.add("response", "the response at low frequency", "(20)")
def low_response(setting: Setting) -> Result:
    """K − r² is of the order of the first term that the balance left out, √(1/Θ) or its first correction."""

    def compute(region: Region) -> Answer:
        expander = Expander(LOW_FREQUENCY, region, 1)
        root = at_low_frequency(sp.sqrt(1 / setting.closure.propagator), region)
        shift = Series((), root.errors if setting.threshold.damped else root.size)
        settled = expander.multiply(Series.of(r), expander.add(Series.of(sp.S.One), shift))
        return answer(LOW_FREQUENCY, expander.multiply(settled, root))

    equation = setting["r-equation"].cases[0].value
    where = (Root(r, equation.lhs - equation.rhs), *setting.where())
    exact = sp.sqrt(K / setting.closure.propagator)
    assumes = () if setting.threshold.damped else (setting.threshold.lateness,)
    return setting.result(compute, lhs=R, limit=LOW_FREQUENCY, where=where, reference=exact, assumes=assumes)


@STEPS.add("r", "the scale r at large P", "(23)")
def scale(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        cutoff = setting.spectral.cutoff(undamped(setting).threshold.capacity, P, region, terms=2)
        return answer(Limit(P), Expander(Limit(P), region, 2).power(cutoff, sp.S.Half))

    return setting.result(compute, lhs=r, limit=Limit(P), where=setting.where(), reference=r)


@STEPS.add("trace", "the trace in `T1` = `calT1 Theta^2`", "(24)")
def trace(setting: Setting) -> Result:
    return undamped(setting).data_law(TRACES[2], TRACES[2])


@STEPS.add("bias", "the bias in B0 = `calB0 Theta^2`", "(27)")
def bias(setting: Setting) -> Result:
    return undamped(setting).data_law(SOURCES[2], SOURCES[2])


@STEPS.add("B2", "the source that the paper drops", "(14)")
def second_source(setting: Setting) -> Result:
    """B₂ = R²s₂/D₀², and R² = K/Θ."""
    scale = normal(setting.closure.stiffness[0] ** 2 * setting.closure.propagator)
    return undamped(setting).data_law(scale * B2, sp.expand(r**2 * on_diagonal(s2)))


@STEPS.add("source", "the sum S that sets the growth")
def source(setting: Setting) -> Result:
    return undamped(setting).data_law(SOURCES[1], SOURCES[1])


def two_frequency(setting: Setting, lhs: sp.Expr, series: Series, exact: sp.Expr) -> Result:
    value = sp.Add(*(tidy(term.coefficient) for term in series.terms))
    remainder = BOTH_FREQUENCIES.bound(series.errors)
    low = {"limit": BOTH_FREQUENCIES, "assumes": (setting.threshold.lateness,)}
    return setting.formula(value, remainder, lhs=lhs, where=setting.where(), reference=exact, **low)


def _low_determinant(setting: Setting) -> Series:
    closure = critical(undamped(setting)).closure
    return setting.threshold.expansion(closure.reduced(closure.determinant(False))).first(1)


@STEPS.add("det-G-low", "det G at two low frequencies", "(25)")
def low_determinant(setting: Setting) -> Result:
    exact = exact_determinant(setting)
    if setting.threshold.damped:
        settled = on_diagonal(setting.closure.reduced(setting.closure.determinant(False)))
        value = settled.xreplace({N: setting.threshold.width})
        # The frequency enters through 1/Θ alone, so the remainder is the first correction to that.
        rate = at_low_frequency(normal(1 / setting.closure.propagator), EVERYWHERE)
        remainder, where = LOW_FREQUENCY.bound(rate.errors), setting["response"].where
        return setting.formula(tidy(value), remainder, lhs=DET_G, limit=BOTH_FREQUENCIES, where=where, reference=exact)
    return two_frequency(setting, DET_G, _low_determinant(setting), exact)


def _determinant_amplitude(setting: Setting) -> SeriesTerm:
    power, coefficient = _low_determinant(setting).lead
    return SeriesTerm(power, normal(coefficient.xreplace({p: sp.S.One, p_prime: sp.S.One})))


@STEPS.add("det-G-amplitude", "the amplitude of det G at equal frequencies", "(26)")
def amplitude(setting: Setting) -> Result:
    power, coefficient = _determinant_amplitude(setting)
    return setting.data_law(DET_G * p**power, coefficient)


def onset_time(setting: Setting) -> sp.Expr:
    """1/p where the low-frequency law of det G meets its value at high frequency, 1."""
    power, coefficient = _determinant_amplitude(setting)
    return coefficient ** (-1 / power)


@STEPS.add("onset", "the time at which det G leaves 1 for its low-frequency law", "(25)")
def onset(setting: Setting) -> Result:
    return setting.data_law(symbol(f"{u}_0"), onset_time(setting))


STEPS.exponent("response-omega", "exponent of R in ω", "response", "(20)")
STEPS.exponent("r-P", "exponent of r in P", "r", "(23)")
STEPS.exponent("trace-P", "exponent of the trace `calT1` in P", "trace", "(24)")
STEPS.exponent("bias-P", "exponent of the bias `calB0` in P", "bias", "(27)")


@STEPS.add("det-omega", "exponent of det G in ω", "(26)")
def determinant_exponent(setting: Setting) -> Result:
    low = setting["det-G-low"].cases[0].value
    return setting.formula(-LOW_FREQUENCY.order(low.xreplace({p_prime: p})).power)


STEPS.exponent("det-P", "exponent of det G in P", "det-G-amplitude", "(26)")
STEPS.exponent("onset-P", "exponent of the onset time in P", "onset", "(25)")
