"""The threshold N = P: det G reduced to one trace, at equal frequencies (appendix E)."""

import sympy as sp

from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.results.result import Result
from asymptotics.theory.closure import over_modes
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.steps.closure import DET_G
from asymptotics.theory.symbols import PRIMED, R1, R3, T1, T2, H, K, N, P, R, d, lam, p, p_prime

STEPS = Steps()
_UNPRIMED = {value: key for key, value in PRIMED.items()}


def _one_frequency(setting: Setting, expr: sp.Expr) -> sp.Expr:
    return expr.xreplace(_UNPRIMED).xreplace({R1: R, R3: R, N: setting.threshold.width})


def _on_diagonal(setting: Setting, lhs: sp.Expr, value: sp.Expr, reference: sp.Expr) -> Result:
    where = (Definition(R, R1), Definition(p_prime, p), *setting.where())
    return setting.formula(value, lhs=lhs, where=where, reference=reference, identity=True)


@STEPS.add("threshold", "the width at which R1 equals R3. The steps below hold there, unless they say otherwise")
def threshold(setting: Setting) -> Result:
    return setting.formula(setting.threshold.width, lhs=N, identity=True)


@STEPS.add("R", "the response at the threshold", "(12)")
def response(setting: Setting) -> Result:
    summed = setting.threshold.response.xreplace({d: setting.closure.stiffness[1] * over_modes(lam * H)})
    return _on_diagonal(setting, R, _one_frequency(setting, summed), sp.sqrt(K / setting.closure.propagator))


def exact_determinant(setting: Setting) -> sp.Expr:
    return setting.closure.determinant(False).xreplace({N: setting.threshold.width})


def _diagonal_determinant(setting: Setting) -> sp.Expr:
    return _one_frequency(setting, setting.closure.determinant(False))


def _eliminated_t2(setting: Setting) -> sp.Expr:
    """Σ λH = Σ λH² (D₀ + λD₁) = D₀T₁ + D₁T₂, and the response equation gives Σ λH."""
    bare, feedback = (_one_frequency(setting, part) for part in setting.closure.stiffness)
    (found,) = sp.solve(setting.threshold.response.xreplace({d: feedback * (bare * T1 + feedback * T2)}) - R, T2)
    return found


@STEPS.add("det-G-diagonal", "det G at the threshold, at equal frequencies", "(17)")
def diagonal(setting: Setting) -> Result:
    exact = exact_determinant(setting)
    return _on_diagonal(setting, DET_G, _diagonal_determinant(setting), exact)


@STEPS.add("T2", "`T2` eliminated by the response equation", "(18)")
def second_trace(setting: Setting) -> Result:
    scale = _one_frequency(setting, setting.closure.stiffness[1]) ** 2 / P
    return _on_diagonal(setting, scale * T2, sp.expand(scale * _eliminated_t2(setting)), scale * T2)


@STEPS.add("det-G-reduced", "det G without `T2`", "(19)")
def reduced(setting: Setting) -> Result:
    before = _diagonal_determinant(setting)
    after = sp.collect(sp.expand(before.xreplace({T2: _eliminated_t2(setting)})), T1, sp.factor)
    return _on_diagonal(setting, DET_G, after, before)
