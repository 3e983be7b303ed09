"""Dominant balance: the scales of the unknown at which terms of an equation can cancel, and the root that follows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

import sympy as sp

from asymptotics.engine.algebra import normal, summands
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.roots.finite import PositiveRoot, positive_roots
from asymptotics.engine.series import SPARE_TERMS, Cancelled, Expander, Limit, Order, Series, SeriesTerm
from asymptotics.engine.series.ranges import INFINITY, ORIGIN, Along
from asymptotics.engine.series.scales import LogarithmicScale, Stage, Sweep
from asymptotics.engine.series.terms import NEGLIGIBLE, ONE, ZERO, Scaled, is_periodic
from asymptotics.engine.sums.expander import SumExpander

IN_LOG = Limit(sp.Dummy("log", positive=True))  # log X, as the large variable of an inner equation


class Wave(sp.Function):
    """An oscillation of this amplitude that never decays, held fixed while an equation is solved."""

    is_real = True


@dataclass(frozen=True)
class Balance:
    """The unknown grows (`heading` 1), vanishes (−1) or tends to a constant (0), and `scale` is its leading term.

    The coefficient of that term is a root of `equation`. `weight` is the leading term of unknown·∂/∂unknown of the
    residual. A root that is no series in powers of X has `series`, which gives it to a number of terms.
    """

    heading: int
    scale: SeriesTerm
    weight: SeriesTerm
    equation: sp.Expr = sp.S.Zero
    series: Callable[[int], Scaled] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Implicit:
    """The equation residual = 0, for a positive unknown. An inner equation looks in the `headings` that it is given."""

    residual: sp.Expr
    unknown: sp.Symbol
    limit: Limit
    region: Region
    headings: tuple[int, ...] = (1, -1)

    @cached_property
    def expander(self) -> Expander:
        return SumExpander(self.limit, self.region, 1)

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep(self.residual, self.unknown, self.expander, whole=True)

    def _lead(self, stage: Stage) -> SeriesTerm:
        return self.sweep.inside(stage).leading(self.sweep.at(self.residual, stage)).series.lead

    def balances(self) -> list[Balance]:
        """Every way in which a positive unknown can solve the equation in the limit."""
        start = Stage(sp.S.Zero)
        found = list(self._at_stage(start)) if len(self.headings) == 2 else []
        for heading in self.headings:
            last = start
            try:
                for last in self.sweep.walk(start, heading):
                    found += self._at_stage(last)
                    if found and len(self.headings) == 1:
                        return found
            except LogarithmicScale as meeting:
                if self.limit == IN_LOG:
                    raise
                found += self._logarithmic(meeting.stage, meeting.heading)
            else:
                found += self._exponential(last, heading) if self.limit != IN_LOG else []
        return found

    def only_balance(self) -> Balance:
        try:
            found = self.balances()
        except Cancelled:
            raise Unsupported("the terms of the equation cancel identically; simplify it first") from None
        if len(found) != 1:
            raise Unsupported(
                f"the equation has {len(found) or 'no'} dominant balances with {self.unknown} positive, and needs one"
            )
        return found[0]

    def _at_stage(self, stage: Stage) -> Iterator[Balance]:
        power, coefficient = self._lead(stage)
        equation = sp.Add(*summands(coefficient, {self.unknown}))
        unsolved = Balance(
            self.region.sign(stage.scale), SeriesTerm(stage.scale, self.unknown), SeriesTerm(power, sp.S.One), equation
        )
        moving = sp.factor_terms(coefficient).as_independent(self.unknown, as_Add=False)[1]
        if moving.has(LOG) and (moving.has(sp.log(self.unknown)) or not _is_linear(sp.numer(moving), self.unknown)):
            if self.limit == IN_LOG:
                raise Unsupported("the root needs logarithms beyond log log")
            inner = Implicit(moving.xreplace({LOG: IN_LOG.variable}), self.unknown, IN_LOG, self.region)
            for balance in inner.balances():
                yield replace(unsolved, series=partial(self._from_log, inner, balance, stage))
        else:
            for root in positive_roots(moving, self.unknown, self.expander):
                yield replace(unsolved, scale=SeriesTerm(stage.scale, root))

    def _logarithmic(self, stage: Stage, heading: int) -> list[Balance]:
        """An exponential of the unknown meets a power of X, so the logarithms of the two sides are compared."""
        variable, large = self.limit.variable, sp.exp(self.limit.direction * IN_LOG.variable)
        terms = summands(self.sweep.at(self.residual, stage), {self.unknown, variable})
        signs = Along.of(replace(self.expander, region=Along.eventually(self.expander)), self.unknown, (INFINITY,) * 2)
        gains = sp.Add(*(term for term in terms if signs.sign(term) > 0))
        losses = gains - sp.Add(*terms)
        if 0 in (gains, losses):
            return []
        ratio = (sp.log(gains) - sp.log(losses)).xreplace({variable: large})
        inner = Implicit(sp.expand_log(ratio), self.unknown, IN_LOG, self.region, (heading,))
        unsolved = Balance(self.region.sign(stage.scale) or heading, SeriesTerm(stage.scale, self.unknown), _NO_WEIGHT)
        return [replace(unsolved, series=partial(self._from_log, inner, item, stage)) for item in inner.balances()]

    def _from_log(self, inner: "Implicit", balance: Balance, stage: Stage, terms: int) -> Scaled:
        """X^scale times the root of an inner equation in log X."""
        series = inner.series(balance, terms).series
        if any(order.loglogs != 0 for order in (*series.errors, *(term.order for term in series.terms))):
            raise Unsupported("the root needs logarithms beyond log log")
        value = sp.Add(*(c.xreplace({LOG: sp.log(LOG)}) * LOG**power for power, c in series.terms))
        exact = normal(
            self.sweep.at(self.residual, stage).subs(self.unknown, self.limit.term(SeriesTerm(sp.S.Zero, value)))
        )
        # What is smaller than every power of log X may still be a power of X.
        faint = Order(series.terms[-1].power - terms)
        errors = [faint if error.power == -sp.oo else error for error in series.errors] or ([faint] if exact else [])
        orders = tuple(Order(stage.scale, power, logs) for power, logs, _ in errors)
        return Scaled(Series((SeriesTerm(stage.scale, value),), orders))

    def _exponential(self, last: Stage, heading: int) -> list[Balance]:
        """Past the last scale, a logarithm of the unknown can still overtake a power of X."""
        end, unknown = INFINITY if heading > 0 else ORIGIN, self.unknown
        sizes = ([self.sweep.growth(term.coefficient, end).size for term in pair] for pair in self.sweep.contests(last))
        if not any(held.power == rival.power and not held.covers(rival, self.region) for held, rival in sizes):
            return []
        fixed = replace(self.expander, region=Along.eventually(self.expander))
        if end.sign(self.residual, unknown, fixed) == end.sign(self.limit.term(self._lead(last)), unknown, fixed):
            return []
        near, totals = replace(fixed, limit=Limit(unknown, heading), keep=2), {}
        for total in (item for item in self.residual.atoms(sp.Sum, sp.Integral) if unknown in item.free_symbols):
            series = near.deepen(lambda deeper, total=total: deeper.expand(total))  # type: ignore[misc]
            totals[total] = near.limit.expr(series).replace(is_periodic, _held)
        in_log = sp.expand_log(self.residual.xreplace(totals).xreplace({unknown: sp.exp(heading * unknown)}))
        inner = Implicit(in_log, unknown, self.limit, self.region, (1,))

        def series_of(balance: Balance, terms: int) -> Scaled:
            def compute(deeper: Expander) -> Scaled:
                exponent = deeper.add(inner.series(balance, deeper.keep).series, NEGLIGIBLE if totals else ZERO)
                return deeper.exp(deeper.multiply(Series.of(sp.Integer(heading)), exponent))

            return replace(self.expander, keep=terms).deepen_scaled(compute)

        unsolved = Balance(heading, SeriesTerm(heading * sp.oo, unknown), _NO_WEIGHT)
        return [replace(unsolved, series=partial(series_of, item)) for item in inner.balances()]

    def at_root(self, balance: Balance, root: sp.Expr) -> Balance:
        """A balance with its weight, once the root of its equation has a name or a value."""
        slope = _taylor_coefficient(balance.equation, self.unknown, root, self.expander, 1)
        return replace(
            balance, scale=SeriesTerm(balance.scale.power, root), weight=SeriesTerm(balance.weight.power, slope)
        )

    def series(self, balance: Balance, terms: int, sharp: bool = True) -> Scaled:
        if balance.series is not None:
            return balance.series(terms)
        root = balance.scale.coefficient
        # A root whose sign is hard to see, such as √(γ² + 4λ) − γ, goes by a name until the end.
        name = root if self.region.known_sign(root) == 1 else PositiveRoot.of(balance.equation, self.unknown)
        powers = (item.exp for item in self.residual.atoms(sp.Pow) if item.base.has(self.limit.variable))
        sharp = sharp and all(power.is_number for power in powers)
        found = self.solve(self.at_root(balance, name), replace(self.expander, keep=terms, sharp=sharp))
        return Scaled(Series(tuple(SeriesTerm(p, c.xreplace({name: root})) for p, c in found.terms), found.errors))

    def solve(self, balance: Balance, expander: Expander) -> Series:
        """The series of the unknown. Each residual, over the slope of the dominant terms, gives the next term."""
        if balance.weight.coefficient == 0:
            raise Unsupported(f"the leading root for {self.unknown} is a multiple root")
        relative: tuple[SeriesTerm, ...] = ()
        while True:
            step, last = ZERO, len(relative) + 1 == expander.keep
            rough = last and not expander.sharp
            for keep in range(len(relative) + (1 if rough else 2), 2 * len(relative) + SPARE_TERMS):
                previous, step = step, self._correction(balance, relative, replace(expander, keep=keep))
                if step.terms or step.finished or (step == previous and keep > len(relative) + 4):
                    break
                if rough and all(self.region.known_sign(x.power - _last_power(relative)) == -1 for x in step.errors):
                    break
            if not step.terms or last:
                return expander.multiply(Series((balance.scale,)), Series((*ONE.terms, *relative), step.size))
            relative = (*relative, step.lead)

    def _correction(self, balance: Balance, relative: tuple[SeriesTerm, ...], expander: Expander) -> Series:
        """What the unknown still lacks, as a share of its leading term, when `relative` is known."""
        (scale, root), (size, slope) = balance.scale, balance.weight
        stage = Stage(scale)
        local = self.sweep.inside(stage, expander.keep).scaled(self.sweep.at(self.residual, stage), {}).series
        terms, errors = [], [error.times(Order(-size)) for error in local.errors]
        for power, function in local.terms:
            coefficient = partial(_taylor_coefficient, function, self.unknown, root, self.expander)
            part = expander.taylor(coefficient, Series(relative))
            terms += [SeriesTerm(own + power - size, -c / slope) for own, c in part.terms]
            errors += [error.times(Order(power - size)) for error in part.errors]
        # The orders that are already solved for cancel, even where the algebra could not see it.
        unsolved = [term for term in terms if self.region.sign(term.power - _last_power(relative)) < 0]
        return replace(expander, keep=1).collect(unsolved, errors)


def _last_power(relative: tuple[SeriesTerm, ...]) -> sp.Expr:
    return relative[-1].power if relative else sp.S.Zero


@lru_cache(maxsize=4096)
def _taylor_coefficient(
    function: sp.Expr, unknown: sp.Symbol, root: sp.Expr, expander: Expander, order: int
) -> sp.Expr:
    """The coefficient of ε^order in function(root·(1 + ε))."""
    term = unknown**order * function.diff(unknown, order) / sp.factorial(order)
    totals = {item: item.xreplace({unknown: root}) for item in term.atoms(sp.Sum, sp.Integral, PositiveRoot)}

    def at_root(part: sp.Expr) -> sp.Expr:
        if part.is_Pow and part.base == unknown and not part.exp.has(unknown):
            return expander.region.power(root, part.exp)
        if part in totals or unknown not in part.free_symbols:
            return totals.get(part, part)
        return root if part == unknown else part.func(*map(at_root, part.args))

    return normal(at_root(term))


_NO_WEIGHT = SeriesTerm(sp.S.Zero, sp.S.Zero)


def _is_linear(expr: sp.Expr, unknown: sp.Symbol) -> bool:
    return bool(expr.is_polynomial(unknown)) and sp.degree(expr, unknown) == 1


def _held(wave: sp.Sum) -> sp.Expr:
    amplitude, phase = wave.function.as_independent(sp.sin, sp.cos, as_Add=False)
    if not isinstance(phase, sp.sin | sp.cos):
        raise Unsupported(
            "the sum oscillates for ever, and so does the root; the integral over the modes gives its mean"
        )
    return Wave(sp.Abs(amplitude.subs(wave.variables[0], 1)))
