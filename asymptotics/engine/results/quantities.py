"""A result as a function of its symbols, so that it can stand in any formula."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count, product
from typing import Any, ClassVar

import sympy as sp

from asymptotics.engine.errors import Divergent, OutOfTime, Unsupported
from asymptotics.engine.evaluation.evaluator import Definition, Evaluator, Root, measured
from asymptotics.engine.evaluation.precision import mp
from asymptotics.engine.parsing import Condition
from asymptotics.engine.quantity import Quantity
from asymptotics.engine.regimes.merging import Case
from asymptotics.engine.regimes.regions import LOG, Region
from asymptotics.engine.results.lookup import case_at
from asymptotics.engine.results.rendering import ordered_terms, words
from asymptotics.engine.results.statement import Statement, Values, formulas_of, needed
from asymptotics.engine.results.substitution import (
    can_solve_again,
    eventual_sign,
    parameters,
    refusal,
    solved_again,
    tied,
)
from asymptotics.engine.series import BigO, Expander, Limit, Series
from asymptotics.engine.sums.expander import SumExpander

_NUMBERS = count()


class ResultCall(Quantity):
    """`source` with the arguments in the place of its `parameters`."""

    source: ClassVar[Statement]
    parameters: ClassVar[tuple[sp.Symbol, ...]]
    positive: ClassVar[bool]

    @property
    def values(self) -> Values:
        return {name: value for name, value in zip(self.parameters, self.args, strict=True) if name != value}

    @property
    def label(self) -> sp.Expr:
        """What it is called in print."""
        lhs = self.source.lhs
        if lhs is None:
            return sp.Symbol(self.source.id.replace("-", "_") or "f")
        return lhs if lhs.is_Symbol else sp.UnevaluatedExpr(lhs.xreplace(self.values))

    def _sympystr(self, printer: Any) -> str:
        return printer._print(self.label) if self.label.is_Symbol else f"({printer._print(self.label.args[0])})"

    def _latex(self, printer: Any) -> str:
        written = printer._print(self.label if self.label.is_Symbol else self.label.args[0])
        return written if self.label.is_Symbol else rf"\left({written}\right)"

    def _eval_is_positive(self) -> bool | None:
        return self.positive or None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        """The exact slope: that of a formula, or of a root through its equation. A remainder has no slope."""
        source, name = self.source, self.parameters[argindex - 1]
        behind = needed(source.where, [source.reference]) if isinstance(source.reference, sp.Expr) else None
        if behind == []:
            return sp.diff(source.reference, name).xreplace(self.values)
        if behind and len(behind) == 1 and isinstance(root := behind[0], Root) and root.symbol == source.reference:
            slope = -root.expr.diff(name) / root.expr.diff(root.symbol)
            return slope.xreplace(self.values | {root.symbol: self})
        raise Unsupported(f"the slope of {words(self)} in {name} is not known; use its `expr` if its terms are enough")

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return None if self.free_symbols else sp.sympify(measured(self, Evaluator({}), precision // 3)[0])

    @property
    def definitions(self) -> list[Definition]:
        """Those of the auxiliary symbols in its terms."""
        behind = needed(self.source.where, [*formulas_of(self.source.cases), *self.source.assumes])
        return [item.substituted(self.values) for item in behind]

    def number(self, known: Evaluator) -> Any:
        source = self.source
        exact = {key: value for key, value in known.values.items() if isinstance(value, sp.Basic)}
        # Exponents have to stay exact, since regimes are told apart by them.
        arguments = ((item, item.xreplace(exact)) for item in self.args)
        numbers = [put if put.is_Rational else known(item) for item, put in arguments]
        point = dict(zip(self.parameters, numbers, strict=True))
        if isinstance(source.reference, sp.Expr):
            return Evaluator(point, source.where)(source.reference)
        if source.limit or source.leading:
            raise ValueError(f"{words(self)} has no exact value built in; give a number as against=")
        rational = {key: x if isinstance(x, sp.Basic) else sp.Rational(mp.nstr(x, 15)) for key, x in point.items()}
        return Evaluator(point, source.where)(case_at(source, rational).value)

    def series(self, expander: Expander) -> Series:
        if self.source.leading:
            raise Unsupported(f"only the leading order of {words(self)} is known; use its `expr` if that is enough")
        value, remainder = self.answer(expander.limit, expander.region, expander.keep)
        return expander.expand(value + BigO(remainder) if remainder != 0 else value)

    def answer(self, limit: Limit | None, region: Region, terms: int) -> tuple[sp.Expr, sp.Expr]:
        """A value and a remainder that hold in this limit and region, with `terms` terms if there is a way to them."""
        source, values = self.source, self.values
        if source.limit is None:
            return self._stored(source, values, limit, region)
        assert limit is not None
        ties, own = tied(source, values, {limit.variable}), source.limit
        if not ties and not own.along and self._heads_for_its_limit(limit, region):
            held = {key: value for key, value in values.items() if key != own.variable}
            # The limit variable goes in last, and so must not be mistaken for a symbol of the other values.
            if _has_more_powers(source, terms) and not sp.Tuple(*held.values()).has(own.variable):
                try:
                    deeper = solved_again(source, held, own, terms)
                    return self._stored(deeper, {own.variable: values.get(own.variable, own.variable)}, limit, region)
                except OutOfTime:
                    raise
                except Unsupported:
                    pass  # the terms that it has are still right
            return self._stored(source, values, limit, region)
        if can_solve_again(source, values, limit):
            return self._stored(solved_again(source, values, limit, terms), {}, limit, region)
        if ties:
            raise refusal(source, ties)
        if own.along:
            raise Unsupported(f"{words(self)} is an expansion in several variables at once, and goes into no formula")
        raise Divergent(f"{words(self)} is known only as {own.variable} -> {'oo' if own.direction > 0 else 0}")

    def _heads_for_its_limit(self, limit: Limit, region: Region) -> bool:
        own = self.source.limit
        assert own is not None
        argument = region.resolve(self.values.get(own.variable, own.variable))
        lead = SumExpander(limit, region, 1).deepen(lambda deeper: deeper.expand(argument)).lead
        heading = region.sign(lead.power) or region.sign(lead.order.logs)
        return heading == own.direction and region.sign(lead.coefficient) > 0

    def _stored(
        self, source: Statement, values: Values, limit: Limit | None, region: Region
    ) -> tuple[sp.Expr, sp.Expr]:
        case = _case_in(source, values, limit, region)
        behind = [item.substituted(values) for item in needed(source.where, [case.value])]
        if source is not self.source and not set(behind) <= set(self.definitions):
            raise Unsupported(f"a constant of {words(self)} has no closed form in this limit")
        if limit and (moving := [item.symbol for item in behind if limit.variable in item.inputs]):
            raise Unsupported(f"{words(self)} is written in {moving[0]}, which changes with {limit.variable}")
        return region.resolve(case.value.xreplace(values)), region.resolve(case.remainder.xreplace(values))


def _has_more_powers(source: Statement, terms: int) -> bool:
    """Whether solving again could give `terms` powers. A series in 1/log X never gets past its first."""
    if source.problem is None or source.limit is None or source.problem.terms >= terms:
        return False
    order = source.limit.order
    return not any(
        order(term).power == order(bound).power
        for case in source.cases
        for term, bound in product(sp.Add.make_args(case.value), sp.Add.make_args(case.remainder))
        if bound != 0
    )


def _case_in(source: Statement, values: Values, limit: Limit | None, region: Region) -> Case:
    """The region branches until it lies in one regime. It is not cut where only the remainder changes."""

    def meets(conditions: Iterable[Condition]) -> bool:
        moved = [(item.xreplace(values), signs) for item, signs in conditions]
        fixed = [(item, signs) for item, signs in moved if limit is None or not item.has(limit.variable)]
        if any(region.known_sign(item) not in (None, *signs) for item, signs in fixed):
            return False
        return all(eventual_sign(item, limit, region) in signs for item, signs in moved)

    if meets(source.given):
        for union in source._unions:
            if meets(union.conditions):
                return replace(union.cases[0], remainder=union.remainder)
        for case in source.unsolved:
            if meets(case.region.conditions):
                raise Unsupported(case.obstacle)
    raise Divergent("the conditions of the results leave no values of the parameters in common")


def _leads_positive(result: Statement) -> bool:
    if any(isinstance(item, Root) and item.symbol == result.reference for item in result.where):
        return True
    if result.limit is None:
        return False
    log = {sp.log(result.limit.variable): result.limit.direction * LOG}
    cases = (union.cases[0] for union in result._unions)
    leads = ((case.region, ordered_terms(case.value, result.limit, case.region)[0]) for case in cases)
    return all(region.known_sign(lead.xreplace(log)) == 1 for region, lead in leads)


def as_quantity(result: Statement) -> sp.Expr:
    if not all(isinstance(case.value, sp.Expr) and not case.value.is_Matrix for case in result.cases):
        raise ValueError(f"{result.id or 'this result'} is not a single quantity, so it cannot go into a formula")
    if result.limit is None and not result.leading and any(case.remainder != 0 for case in result.cases):
        raise Unsupported(f"{result.id or 'this result'} has a remainder and no limit; use its `expr`")
    names = parameters(result)
    members = {"source": result, "parameters": names, "positive": _leads_positive(result)}
    return type(f"Result{next(_NUMBERS)}", (ResultCall,), members)(*names)
