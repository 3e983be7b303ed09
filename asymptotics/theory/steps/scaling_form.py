"""The rest of appendix E: the threshold forms of (13)–(15), (22), both terms of (25), and (29) with its constants."""

from functools import partial

import sympy as sp

from asymptotics.engine.algebra import normal
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.regimes.branching import Answer, answer
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Limit, Series, SeriesTerm
from asymptotics.engine.tidying import tidy
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.steps.closure import DET_G
from asymptotics.theory.steps.early import LOSS
from asymptotics.theory.steps.guards import critical, undamped
from asymptotics.theory.steps.reduction import exact_determinant
from asymptotics.theory.symbols import C0, C2, R1, R3, E, N, P, R, lam, p, p_prime, primed, r, u, w, x
from asymptotics.theory.threshold import LOW_FREQUENCY

STEPS = Steps()
_R_PRIME = sp.Symbol("R_prime", positive=True)
_UNKNOWNS = sp.ImmutableMatrix([C0, C2])


def _system(setting: Setting) -> tuple[sp.Matrix, sp.Matrix]:
    """G and the source, with the one response R at each frequency."""
    one = {R1: R, R3: R, primed(R1): _R_PRIME, primed(R3): _R_PRIME, N: setting.threshold.width}
    matrix, source = setting.closure.system(False)
    return matrix.xreplace(one), source.xreplace(one)


def _correlation(row: int, setting: Setting) -> Result:
    """C₀ and C₂ are defined by the system for any N and P, so that `check` tests the form at the threshold."""
    matrix, source = _system(setting)
    feedback = ((sp.eye(2) - matrix) * _UNKNOWNS)[row]
    general, drive = (part.xreplace({N: setting.threshold.width}) for part in setting.closure.system(False))
    solved = general.adjugate() * drive / exact_determinant(setting)
    where = (Definition(R, R1), Definition(_R_PRIME, primed(R1)), *map(Definition, _UNKNOWNS, solved), *setting.where())
    name = _UNKNOWNS[row]
    return setting.formula(source[row] + feedback, lhs=name, where=where, reference=name, identity=True)


STEPS.add("C0-threshold", "the equation for C0 at the threshold", "(13)")(partial(_correlation, 0))
STEPS.add("C2-threshold", "the equation for C2 at the threshold", "(14)")(partial(_correlation, 1))


@STEPS.add("G-threshold", "the two as one linear system", "(15)")
def linear_system(setting: Setting) -> Result:
    matrix, source = map(sp.ImmutableMatrix, _system(setting))
    return setting.formula(sp.Eq(sp.MatMul(matrix, _UNKNOWNS), source, evaluate=False), identity=True)


@STEPS.add("spectrum", "the eigenvalues and the target's power", "(22)")
def spectrum(setting: Setting) -> Result:
    laws = {lam: setting.process.eigenvalue, lam * w**2: setting.process.target}
    return setting.formula(sp.Tuple(*(sp.Eq(*sides, evaluate=False) for sides in laws.items())), identity=True)


def _two_terms(setting: Setting) -> Series:
    closure = critical(undamped(setting)).closure
    series = setting.threshold.expansion(closure.reduced(closure.determinant(False))).first(2)
    equal = {p: sp.S.One, p_prime: sp.S.One}
    return Series(tuple(SeriesTerm(power, normal(size.xreplace(equal))) for power, size in series.terms), series.errors)


@STEPS.add("det-G-two-term", "det G at one low frequency, to two terms", "(25)")
def two_term_determinant(setting: Setting) -> Result:
    """The second term is not the paper's R² alone: the first correction to K moves the first term by as much."""
    where = (Definition(p_prime, p), *setting.where())
    value = answer(LOW_FREQUENCY, _two_terms(setting))
    return setting.formula(*value, lhs=DET_G, limit=LOW_FREQUENCY, where=where, reference=exact_determinant(setting))


@STEPS.add("det-G-two-term-P", "the same at large P; the second term is negative", "(25)")
def two_term_in_data(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        sizes = [(power, Limit(P).expr(setting.in_data(size, region))) for power, size in _two_terms(setting).terms]
        return (LOW_FREQUENCY.expr(Series(tuple(SeriesTerm(*term) for term in sizes))),)

    onset = (Definition(p_prime, p), *setting.where())
    return setting.result(
        compute, lhs=DET_G, limit=LOW_FREQUENCY, where=onset, leading=True, assumes=(1 / (p * r**2), P)
    )


@STEPS.add("scaling-form", "the scaling form with its constants, for large u and P", "(29)")
def scaling_form(setting: Setting) -> Result:
    """Each term is right where it is the largest. With label noise the floor is reached only after the onset."""
    crossover = setting["crossover"]

    def compute(region: Region) -> Answer:
        early, floor, source = (setting.value_in(id, region) for id in ("early-law", "floor", "source"))
        spread = (source + setting.noise**2) * setting.value_in("crossover", region) / E
        return (tidy(early, region) + tidy(floor, region) + tidy(spread, region),)

    where = (Definition(x, u / r**2), *crossover.where, *setting.where())
    assumes = (u if setting.noise == 0 else u / r**2, P)
    return setting.result(compute, lhs=LOSS, where=where, leading=True, assumes=assumes)
