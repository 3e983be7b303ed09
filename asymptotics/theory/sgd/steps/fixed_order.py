"""Fixed-order SGD: Theorem 1, appendices B and C, and their form as power series."""

from collections.abc import Mapping
from functools import partial

import sympy as sp

from asymptotics.engine.results.result import Result
from asymptotics.theory import symbols as sy
from asymptotics.theory.setting import Steps
from asymptotics.theory.sgd.matrix_closure import C0, C1, C2, C3, CROSS, H_BAR, R1, R3, H, M
from asymptotics.theory.sgd.operators import ONES, Equations, OverModes, matrix
from asymptotics.theory.sgd.setting import FixedOrderSetting

MATRICES, SERIES = Steps(), Steps()


def _stated(setting: FixedOrderSetting, sides: Mapping[sp.Expr, sp.Expr]) -> Result:
    return setting.formula(Equations.of(sides), identity=True)


@MATRICES.add("process", "the single-site process", "(1)-(6)")
def process(setting: FixedOrderSetting) -> Result:
    return setting.formula(setting.discrete.statement, identity=True)


@MATRICES.add("site-responses", "the responses of an example and of a random feature", "(7), (8)")
def site_responses(setting: FixedOrderSetting) -> Result:
    return _stated(setting, setting.matrices.site_responses)


@MATRICES.add("H", "the transfer matrix of mode k", "B.5")
def transfer(setting: FixedOrderSetting) -> Result:
    return _stated(setting, {H: setting.matrices.transfer, H_BAR: OverModes(sy.lam * H)})


@MATRICES.add("mode-responses", "the responses of the modes, summed", "B.5")
def mode_responses(setting: FixedOrderSetting) -> Result:
    return _stated(setting, setting.matrices.summed_responses)


def _response(name: sp.Symbol, setting: FixedOrderSetting) -> Result:
    return _stated(setting, {name: setting.matrices.responses[name]})


MATRICES.add("R1", "the response of an example, closed", "B.6")(partial(_response, R1))
MATRICES.add("R3", "the response of a random feature, closed", "B.6")(partial(_response, R3))


@MATRICES.add("theorem-1", "the error of mode k, driven by its target and by two Gaussian noises", "Theorem 1")
def theorem(setting: FixedOrderSetting) -> Result:
    closure = setting.matrices
    noises = {matrix(name): closure.drives[x] * matrix(x) for name, x in (("xi_Model", sy.u4), ("xi_Data", sy.u2))}
    error = H * (closure.drives[sy.w] * sy.w * ONES + sp.Add(*noises))
    # R = 1 + (1 − 1/R) R is the form in which the theorem has each response.
    responses = {name: 1 + sp.expand((1 - 1 / side) * name) for name, side in closure.responses.items()}
    return _stated(setting, {matrix(sy.v0): error, **noises, **setting["H"].cases[0].value.sides, **responses})


@MATRICES.add("M", "how the noise of the data reaches the gradient", "B.6")
def passage(setting: FixedOrderSetting) -> Result:
    return _stated(setting, {M: setting.matrices.second_gain(sy.u2)})


def _correlation(name: sp.Symbol, cross: bool, setting: FixedOrderSetting) -> Result:
    names = CROSS if cross else {}
    return _stated(setting, {name.xreplace(names): setting.matrices.correlations(cross)[name].xreplace(names)})


for _name in (C0, C1, C2, C3):
    MATRICES.add(_name.name, f"the equation for {_name}", "B.6")(partial(_correlation, _name, False))
for _name, _equation in ((C0, "(10)"), (C1, "C.2"), (C2, "C.4")):
    MATRICES.add(f"{_name}-cross", f"{_name} between two members", _equation)(partial(_correlation, _name, True))


@MATRICES.add("ensemble", "C0 of the mean of E members", "(9)")
def ensemble(setting: FixedOrderSetting) -> Result:
    """Of the E² pairs of members, E are a member with itself."""
    mean = sp.expand((sy.E * C0 + sy.E * (sy.E - 1) * CROSS[C0]) / sy.E**2)
    return _stated(setting, {matrix("C0_ensemble"): mean})


@SERIES.add("series-responses", "the responses at a constant rate, as power series in z")
def series_responses(setting: FixedOrderSetting) -> Result:
    return _stated(setting, setting.generating.responses)


@SERIES.add("series-sums", "the sums over modes, with a prime for the second variable")
def series_sums(setting: FixedOrderSetting) -> Result:
    return _stated(setting, setting.generating.sums)


@SERIES.add("series-loss", "the series X, whose coefficient of `(z z')^s` is the test loss at step s")
def series_loss(setting: FixedOrderSetting) -> Result:
    return _stated(setting, setting.generating.correlations(False))


@SERIES.add("series-loss-cross", "the same between two members")
def series_cross(setting: FixedOrderSetting) -> Result:
    return _stated(setting, setting.generating.correlations(True))
