"""The best stopping time, from Theorem 2's additive form and from the closure's own expansions."""

from dataclasses import replace

import sympy as sp

from asymptotics.engine.algebra import rational
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.minima.circuits import Monomial, minimise
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.merging import Case
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Expander, Limit, SeriesTerm
from asymptotics.engine.tidying import tidy
from asymptotics.theory.ringing import loss_rings
from asymptotics.theory.setting import Setting, Steps, power_of
from asymptotics.theory.spectral import SOURCES, on_diagonal
from asymptotics.theory.steps.early import LOSS, at_large
from asymptotics.theory.steps.late_time import late_series
from asymptotics.theory.symbols import B, E, N, P, eta, s, u

STEPS = Steps()


@STEPS.add("theorem-2", "the additive form, assembled as the paper does, for a bias set by the tail", "Theorem 2")
def additive_form(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        ids = ("early-s", "bias-P", "onset-P", "det-P", "det-omega", "growth-E")
        early, bias, onset, determinant, slow, members = (setting.value_in(id, region) for id in ids)
        if region.sign(bias - early * onset) != 0:
            raise Divergent("the additive form holds only while the unlearned tail sets the bias")
        return (s**early + N**bias + P**bias + E**members * P ** rational(bias - determinant) * s**slow,)

    return setting.result(compute, lhs=LOSS, identity=True, leading=True)


@STEPS.add("stop-additive", "the best stopping time that the additive form implies", "Theorem 2")
def additive_stop(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        return (_order_of_minimum(setting.value_in("theorem-2", region), region),)

    return setting.result(compute, lhs=symbol("s_star"), identity=True, leading=True)


def _order_of_minimum(form: sp.Expr, region: Region) -> sp.Expr:
    """Minimise over s as P grows, and again as E grows."""
    terms = [term.as_powers_dict() for term in sp.Add.make_args(form) if term.has(s)]
    order = sp.S.One
    for large in (P, E):
        order *= large ** _best_power([(sp.S(term[large]), term[s]) for term in terms], region)
    return order


def _best_power(terms: list[tuple[sp.Expr, sp.Expr]], region: Region) -> sp.Expr:
    """The exponent of the u that minimises Σ X^power u^slope."""
    laws = [Monomial(None, rational(power), (rational(slope),)) for power, slope in terms]
    return minimise(laws, [Monomial(None, sp.S.Zero, (sp.S.One,))], [u], region)[1][0].power


def _in_epochs(steps: sp.Expr) -> sp.Expr:
    return sp.powsimp(steps * B / P)


@STEPS.add("epochs-additive", "the best number of epochs that the additive form implies", "Theorem 2")
def additive_epochs(setting: Setting) -> Result:
    stop = setting["stop-additive"]
    return replace(
        stop, lhs=symbol("epochs_star"), cases=tuple(Case(case.region, _in_epochs(case.value)) for case in stop.cases)
    )


def finite_size_term(setting: Setting, region: Region) -> SeriesTerm:
    """P times the first correction to the loss, before the onset, as a power of u.

    This is the paper's own step from frequency to time: at equal frequencies, p ~ 1/u gives the order and the sign.
    """
    ridge = on_diagonal(setting.closure.loss(False)).xreplace({N: setting.threshold.width})
    power, coefficient = setting.spectral.at_large_k(at_large(ridge, P, 1), region).lead
    return SeriesTerm(rational(power * setting.threshold.gain(region).power), coefficient)


def best_scale(setting: Setting, decay: sp.Expr, growth: SeriesTerm, onset: sp.Expr, region: Region) -> sp.Expr:
    """The exponent in P of the u at which the loss is least, when it starts as u^decay and ends as `growth`."""
    falling, correction = (sp.S.Zero, decay), finite_size_term(setting, region)
    if region.sign(_overtakes(decay, correction) - onset) < 0:
        if region.sign(correction.coefficient) <= 0:
            raise Unsupported("the first finite-size correction is negative, so it does not say where the minimum is")
        if region.sign(correction.power) > 0:
            return _best_power([falling, (sp.S.NegativeOne, correction.power)], region)
        falling = (sp.S.NegativeOne, correction.power)
    return _best_power([falling, (setting.in_data(growth.coefficient, region).lead.power, growth.power)], region)


def _overtakes(decay: sp.Expr, correction: SeriesTerm) -> sp.Expr:
    return rational(1 / (correction.power - decay))


@STEPS.add("early-end", "exponent in P of the time at which the early decay ends")
def early_end(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        overtaken = _overtakes(setting.value_in("early-s", region), finite_size_term(setting, region))
        return (-region.largest([-setting.value_in("onset-P", region), -overtaken]),)

    return setting.result(compute)


@STEPS.add("stop-P", "exponent of the best stopping time in P, for one model", "Theorem 2")
def stop_in_data(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        decay, onset = (setting.value_in(id, region) for id in ("early-s", "onset-P"))
        return (best_scale(setting, decay, late_series(setting, False).lead, onset, region),)

    return setting.result(compute)


@STEPS.add("epochs-P", "exponent of the best number of epochs in P, at fixed batch and rate", "Theorem 2")
def epochs_in_data(setting: Setting) -> Result:
    stop = setting["stop-P"]
    cases = tuple(Case(case.region, _in_epochs(P**case.value / eta)) for case in stop.cases)
    return power_of(replace(stop, cases=cases, limit=Limit(P)))


def _approach(setting: Setting, region: Region) -> SeriesTerm | None:
    """The first correction to the floor that survives at large P, if the loss comes down to the floor."""
    for term in late_series(setting, True).terms[1:]:
        if (series := setting.in_data(term.coefficient, region)).terms:
            return term if region.sign(series.lead.coefficient) > 0 else None
    raise Unsupported("every correction to the floor that was computed vanishes at large P")


@STEPS.add("cross-monotone", "whether the infinite ensemble falls to its floor without rising, at large P", "Section 3")
def monotone(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        if region.sign(late_series(setting, True).lead.power) > 0 or _approach(setting, region) is None:
            return (sp.false,)
        parts = (setting.closure.propagator, setting.process.eigenvalue, setting.process.target)
        if loss_rings(*(part.xreplace(setting.point) for part in parts)):
            return (sp.false,)
        if region.sign(setting.threshold.order - 1) > 0:
            raise Unsupported(
                "with a derivative of order above 1 every mode overshoots, and the loss may ring at the onset"
            )
        return (sp.true,)

    return setting.result(compute)


@STEPS.add("stop-E", "exponent of the best stopping time in E, at large E", "Theorem 2")
def stop_in_members(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        members, growth = setting.value_in("growth-E", region), late_series(setting, False).lead
        if members == 0 or (falling := _approach(setting, region)) is None:
            return (sp.S.Zero,)  # the infinite ensemble has a minimum of its own, and E only nudges it
        return (_best_power([(sp.S.Zero, falling.power), (members, growth.power)], region),)

    return setting.result(compute)


def _late_optimum(setting: Setting, region: Region) -> tuple[sp.Expr, sp.Expr]:
    """u* = (ratio·E)^power, where the fall of the correction to the floor stops paying for the growth."""
    growth = late_series(setting, False).lead
    if setting.value_in("growth-E", region) != -1 or (falling := _approach(setting, region)) is None:
        raise Divergent("the best time tends to a constant as E grows, which no late-time expansion reaches")
    ratio = -falling.power * falling.coefficient / (growth.power * growth.coefficient)
    return ratio, 1 / (growth.power - falling.power)


@STEPS.add("stop-law", "the best stopping time at large E, with its constant (if a equals b, for P far above E)")
def stop_law(setting: Setting) -> Result:
    def compute(region: Region) -> Answer:
        ratio, power = _late_optimum(setting, region)
        return (tidy(region.resolve(ratio)) ** power * E**power,)

    # The members' own noise has to be averaged down below the bias that they share.
    many = E * SOURCES[2] / (SOURCES[1] + setting.closure.floor)
    where = setting.where()
    return setting.result(compute, lhs=symbol("u_star"), limit=Limit(E), where=where, leading=True, assumes=(many,))


@STEPS.add("stop-constant", "the same at large P")
def stop_constant(setting: Setting) -> Result:
    limit = Limit(P)

    def compute(region: Region) -> Answer:
        ratio, power = _late_optimum(setting, region)
        series = Expander(limit, region, 1).power(setting.in_data(ratio, region), power)
        return (limit.expr(series) * E**power,)

    law = setting["stop-law"]
    return setting.result(compute, lhs=law.lhs, limit=limit, where=law.where, leading=True, reference=law.expr)
