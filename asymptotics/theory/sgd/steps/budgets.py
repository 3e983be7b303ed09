"""One pass on a budget: the best width for the compute, and the best rate and batch for the steps or the examples."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import sympy as sp

from asymptotics.engine.algebra import merged, monomial, normal, rational
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.minima.balancing import OPEN_CONSTANT, Optimum, balance
from asymptotics.engine.minima.circuits import Monomial, minimise
from asymptotics.engine.parsing import symbol
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.merging import Case, relation
from asymptotics.engine.regimes.regions import Region
from asymptotics.engine.results.result import Result
from asymptotics.engine.series import Limit
from asymptotics.engine.tidying import tidy
from asymptotics.theory.setting import Steps, power_of
from asymptotics.theory.sgd.setting import ResampledSetting
from asymptotics.theory.sgd.steps.kernels import solved_for
from asymptotics.theory.sgd.steps.one_pass import IN_STEPS, Terms, in_steps, onset_power
from asymptotics.theory.sgd.symbols import COMPUTE, EXAMPLES, rho
from asymptotics.theory.steps.early import LOSS
from asymptotics.theory.symbols import B, N, eta, s

STEPS = Steps()


def _visibly_positive(sizes: list[sp.Expr], region: Region) -> tuple[list[sp.Expr], dict[sp.Symbol, sp.Expr]]:
    """Positive sizes, with a name in the place of each whose formula hides its sign; and what the names mean."""
    shown = [size if region.known_sign(size) == 1 else symbol(f"size_{place}") for place, size in enumerate(sizes)]
    return shown, {name: size for name, size in zip(shown, sizes, strict=True) if name != size}


def least(terms: list[sp.Expr], variable: sp.Symbol, large: sp.Symbol, region: Region) -> tuple[sp.Expr, sp.Expr]:
    """Where a sum of positive power laws is least in one variable as another grows, and its value there."""
    in_large = [monomial(term, large) for term in terms]
    in_both = [found and monomial(found[0], variable) for found in in_large]
    if None in in_both:
        raise Unsupported(f"the loss is not made of powers of {variable} and {large}")
    sizes, names = _visibly_positive([tidy(size, region) for size, _ in filter(None, in_both)], region)
    powers = zip(sizes, filter(None, in_large), filter(None, in_both), strict=True)
    laws = [Monomial(size, outer[1], (inner[1],)) for size, outer, inner in powers]
    laws, (place,) = minimise(laws, [Monomial(sp.S.One, sp.S.Zero, (sp.S.One,))], [variable], region)
    best, *values = (sp.S(law.coefficient).xreplace(names) * large**law.power for law in (place, *laws))
    return best, sp.Add(*values)


def _phases(setting: ResampledSetting, case: Case) -> Optimum:
    """Minimise the terms of one regime. A logarithm, which only a boundary has, leaves the exponents as they are."""
    like: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in map(sp.expand_power_base, sp.Add.make_args(case.value)):
        scale = N ** Limit(N).order(term).power * s ** IN_STEPS.order(term).power
        like[scale] += term.xreplace({N: sp.S.One, s: sp.S.One})
    names = {symbol(f"size_{place}"): size for place, size in enumerate(like.values())}  # each is positive
    total = sp.Add(*(size * scale for size, scale in zip(names, like, strict=True)))
    given = list(map(relation, case.region.conditions))
    found = balance(total, [N, s], large=COMPUTE, subject_to=sp.Eq(COMPUTE, N * s), given=given)
    phases = (_with_constants(setting, phase, names) for phase in found.cases if setting.wanted(phase.region))
    return replace(found, cases=tuple(phases))


def _written_out(names: dict[sp.Symbol, sp.Expr], region: Region, part: sp.Basic) -> sp.Basic:
    """Put in the sizes, under one power where they share it, so that their common factors cancel."""

    def one_power(product: sp.Expr) -> sp.Expr:
        rest, named = product.as_independent(*names, as_Add=False)
        factors = [factor.as_base_exp() for factor in sp.Mul.make_args(named)]
        if len(factors) != 2 or not (whole := rational(factors[0][1] + factors[1][1])).is_Integer:
            return product
        (first, power), (second, _) = factors
        ratio = tidy(region.resolve((first / second).xreplace(names)), region)
        return rest * second**whole * ratio**power

    return part.replace(lambda item: item.is_Mul and item.has(*names), one_power).xreplace(names)


def _with_constants(setting: ResampledSetting, phase: Case, names: dict[sp.Symbol, sp.Expr]) -> Case:
    """The sum of the terms is not the loss just as the last modes are learned, so a minimum there has no constant."""
    value, (width, steps), places = phase.details
    if phase.region.sign(rational(steps - width * onset_power(setting, N, phase.region))) < 0:
        return phase.mapped(partial(_written_out, names, phase.region))
    unknown = sp.Tuple(*(sp.Tuple(0, scale) for _, scale in places))
    return replace(phase, value=OPEN_CONSTANT * COMPUTE**value, details=sp.Tuple(value, (width, steps), unknown))


@STEPS.add("sgd-compute", "the best width and steps of one pass for the compute C = `N s`, without label noise")
def compute_optimal(setting: ResampledSetting) -> Result:
    law = setting.quiet["sgd-loss"]
    parts = [_phases(setting, case) for case in law.cases]
    cases = tuple(phase for part in parts for phase in part.cases)
    return replace(
        parts[0], cases=cases, given=law.given, lhs=LOSS, where=law.where, reference=None, leading=True,
        notation={**parts[0].notation, **law.notation},
    )  # fmt: skip


def _compute_exponent(pick: int | None, setting: ResampledSetting) -> Result:
    def compute(region: Region) -> Answer:
        # The exponents are the same at every stable ρ.
        for case in setting["sgd-compute"].cases:
            if all(region.sign(boundary) == sign for boundary, sign in case.region.decisions if not boundary.has(rho)):
                return (region.resolve(case.details[0] if pick is None else case.details[1][pick]),)
        raise Divergent("the loss has no compute-optimal phase for these values")

    return setting.result(compute)


STEPS.add("sgd-compute-N", "exponent of the best N in C")(partial(_compute_exponent, 0))
STEPS.add("sgd-compute-L", "exponent of the least loss in C")(partial(_compute_exponent, None))


def _best(setting: ResampledSetting, variable: sp.Symbol, budget: sp.Symbol, region: Region) -> tuple[sp.Expr, sp.Expr]:
    """The best rate or batch, with the other held fixed, and the loss above the label noise there."""
    terms, steps = Terms(setting, region), {s: EXAMPLES / B} if budget == EXAMPLES else {}
    own = solved_for(variable, setting, rho)

    def on_budget(term: sp.Expr) -> sp.Expr:
        return sp.expand_power_base(in_steps(term).xreplace(steps))

    if terms.noisy:
        # The floor forces ρ → 0, so every other term that the noise brings is smaller than what it adds to the floor.
        cost = terms.floor.diff(rho).subs(rho, 0) * setting.feedback
        return least([on_budget(terms.bias.subs(rho, 0)), cost], variable, budget, region)
    if terms.tail.is_Add:
        raise Divergent("the bias and the noise tie, so the best value has no closed form")
    loss = sp.expand_power_base(on_budget(terms.tail).xreplace({variable: own}))
    slope = normal(sp.Add(*(power * base.diff(rho) / base for base, power in loss.as_powers_dict().items())))
    roots = [root for root in sp.solve(sp.numer(slope), rho) if region.sign(root) > 0 and region.sign(1 - root) > 0]
    if len(roots) != 1:
        raise Divergent(f"the loss has no minimum in {variable} at which SGD is stable")
    return own.xreplace({rho: roots[0]}), loss.xreplace({rho: roots[0]})


def _best_law(variable: sp.Symbol, budget: sp.Symbol, setting: ResampledSetting) -> Result:
    def compute(region: Region) -> Answer:
        return (merged(sp.expand_power_base(region.resolve(_best(setting, variable, budget, region)[0]))),)

    return setting.result(compute, lhs=symbol(f"{variable}_star"), limit=Limit(budget), leading=True)


def _with_label_noise(law: str, setting: ResampledSetting) -> Result:
    return power_of(setting.noisy[law])


STEPS.add("sgd-rate", "the best constant rate for s steps of one pass, at infinite width")(partial(_best_law, eta, s))
STEPS.add("sgd-rate-s", "its exponent in s, with label noise")(partial(_with_label_noise, "sgd-rate"))
STEPS.add("sgd-best-rate", "the best rate for D examples in batches of B")(partial(_best_law, eta, EXAMPLES))
STEPS.add("sgd-best-batch", "the best batch for D examples at the rate `eta`")(partial(_best_law, B, EXAMPLES))
STEPS.add("sgd-batch-D", "its exponent in D, with label noise")(partial(_with_label_noise, "sgd-best-batch"))


@STEPS.add("sgd-best-loss", "the loss for D examples at the best rate")
def best_loss(setting: ResampledSetting) -> Result:
    def compute(region: Region) -> Answer:
        return (region.resolve(_best(setting, eta, EXAMPLES, region)[1]),)

    return setting.result(compute, lhs=LOSS - setting.noise**2, limit=Limit(EXAMPLES), leading=True)


STEPS.add("sgd-loss-D", "its exponent in D, with label noise")(partial(_with_label_noise, "sgd-best-loss"))
