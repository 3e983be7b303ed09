"""From the process to det G, for any N, P and σ (appendix D.1.1)."""

from functools import partial

import sympy as sp

from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import symbol
from asymptotics.engine.results.result import Result
from asymptotics.theory.closure import over_modes
from asymptotics.theory.setting import Setting, Steps
from asymptotics.theory.symbols import C0, C1, C2, C3, R1, R3, H, d, lam, primed

STEPS = Steps()
DET_G = symbol("det_G")


def _identity(setting: Setting, lhs: sp.Expr, value: sp.Basic) -> Result:
    return setting.formula(value, lhs=lhs, where=setting.closure.definitions, identity=True)


@STEPS.add("process", "the single-site process", "D.1.1")
def process(setting: Setting) -> Result:
    return setting.formula(setting.process.statement, identity=True)


@STEPS.add("H", "the transfer function of mode k", "D.1.1")
def transfer(setting: Setting) -> Result:
    return _identity(setting, H, setting.closure.transfer)


def _response(name: sp.Symbol, setting: Setting) -> Result:
    closure = setting.closure
    return _identity(setting, name, closure.responses[name].xreplace({d: closure.stiffness[1] * over_modes(lam * H)}))


STEPS.add("R1", "the response of an example", "D.1.1")(partial(_response, R1))
STEPS.add("R3", "the response of a random feature", "D.1.1")(partial(_response, R3))


def _correlation(name: sp.Symbol, cross: bool, setting: Setting) -> Result:
    return _identity(setting, name, setting.closure.correlations(cross)[name])


for _name in (C0, C1, C2, C3):
    STEPS.add(_name.name, f"the two-frequency equation for {_name}", "D.1.1")(partial(_correlation, _name, False))
for _name in (C0, C1, C2, C3):
    STEPS.add(f"{_name}-cross", f"{_name} between two members", "C.4")(partial(_correlation, _name, True))


@STEPS.add("G", "the matrix that couples C0 and C2", "(16)")
def coupling(setting: Setting) -> Result:
    return _identity(setting, symbol("G"), sp.ImmutableMatrix(setting.closure.system(False)[0]))


@STEPS.add("det-G", "the denominator of the correlations", "(16)")
def determinant(setting: Setting) -> Result:
    return _identity(setting, DET_G, setting.closure.determinant(False))


@STEPS.add("det-G-cross", "the denominator between two members", "C.4")
def cross_determinant(setting: Setting) -> Result:
    return _identity(setting, DET_G, setting.closure.determinant(True))


@STEPS.add("test", "the transform of the test loss: a fresh example has no response", "B.3")
def fresh_loss(setting: Setting) -> Result:
    return _solved(setting, symbol("Lhat"), setting.closure.fresh)


@STEPS.add("train", "the transform of the train loss", "B.3")
def train_loss(setting: Setting) -> Result:
    return _solved(setting, symbol("Lhat_train"), R1 * primed(R1) * setting.closure.fresh)


@STEPS.add("gap", "the transform of the test loss less the train loss")
def gap(setting: Setting) -> Result:
    return _solved(setting, symbol("Lhat") - symbol("Lhat_train"), (1 - R1 * primed(R1)) * setting.closure.fresh)


def _solved(setting: Setting, lhs: sp.Expr, value: sp.Expr) -> Result:
    """C₀ is the solution of (15), so the formula can be evaluated."""
    where = (Definition(C0, setting.closure.solution(False)), *setting.closure.definitions)
    return setting.formula(value, lhs=lhs, where=where, identity=True)
