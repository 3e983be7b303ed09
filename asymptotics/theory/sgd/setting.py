"""A process of SGD with its algebra."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp

from asymptotics.engine.algebra import monomial, normal
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.evaluation.evaluator import Definition
from asymptotics.engine.parsing import Condition
from asymptotics.engine.regimes.branching import Answer
from asymptotics.engine.regimes.regions import EVERYWHERE, Region
from asymptotics.engine.results.result import Result
from asymptotics.theory import symbols as sy
from asymptotics.theory.closure import over_modes
from asymptotics.theory.setting import Setting
from asymptotics.theory.sgd.generating import Generating
from asymptotics.theory.sgd.matrix_closure import MatrixClosure
from asymptotics.theory.sgd.process import FixedOrder
from asymptotics.theory.sgd.symbols import NOTATION, L_train, rho
from asymptotics.theory.sgd.volterra import TRACE, TRAIN, Volterra
from asymptotics.theory.steps import STEPS as FLOW_STEPS

POSITIVE = frozenset({1})
_volterra = lru_cache(maxsize=16)(Volterra)


@dataclass(frozen=True, eq=False)
class SGDSetting(Setting):
    """`process` is the gradient flow that goes with the SGD."""

    def result(self, compute: Callable[[Region], Answer], also: Iterable[Condition] = (), **fields: Any) -> Result:
        return replace(super().result(compute, also, **fields), notation=NOTATION)


@dataclass(frozen=True, eq=False)
class FixedOrderSetting(SGDSetting):
    discrete: FixedOrder = field(kw_only=True)

    @cached_property
    def matrices(self) -> MatrixClosure:
        return MatrixClosure(self.discrete, self.noise)

    @cached_property
    def generating(self) -> Generating:
        return Generating(self.matrices)


@dataclass(frozen=True, eq=False)
class ResampledSetting(SGDSetting):
    """The laws are written in ρ, the share of the train loss that the noise gives back. `stable_law` defines it."""

    strength: sp.Expr = field(kw_only=True)

    @cached_property
    def flow(self) -> Setting:
        return Setting(self.process, self.noise, FLOW_STEPS, self.point)

    @cached_property
    def quiet(self) -> "ResampledSetting":
        """The same without label noise."""
        return self if self.noise == 0 else replace(self, noise=sp.S.Zero)

    @cached_property
    def noisy(self) -> "ResampledSetting":
        """The same with some label noise."""
        return self if self.noise == sy.sigma else replace(self, noise=sy.sigma)

    @property
    def volterra(self) -> Volterra:
        return _volterra(self.closure)

    @cached_property
    def heat(self) -> sp.Expr:
        """The noise's strength over the train loss: η/B."""
        found = normal(self.strength / L_train)
        if found.has(L_train, *sy.FIELDS, *sy.NOISES, *(sy.MODEL - {sy.a, sy.b})):
            raise Unsupported(f"cov(xi) = {self.strength} must be L_train times a constant that is free of N and P")
        if EVERYWHERE.known_sign(found) not in (0, 1):
            raise Unsupported(f"cov(xi) = {self.strength} is a variance, and is not shown to be positive")
        return found

    def total(self, summand: sp.Expr) -> sp.Expr:
        """A sum over the modes, in zeta values if it is made of powers of k."""
        explicit = self.spectral.explicit(summand)
        powers = [monomial(term, sy.k) for term in sp.Add.make_args(sp.expand(explicit))]
        if None in powers:
            return over_modes(explicit)
        return sp.Add(*(size * sp.zeta(-power) for size, power in filter(None, powers)))

    @cached_property
    def feedback(self) -> sp.Expr:
        """ρ: the heat times the integral of the train kernel. It holds d only if the weights decay."""
        return (self.heat * self.volterra.kernels[TRAIN].subs(sy.p, 0) / 2).xreplace({TRACE: self.total(sy.lam)})

    @cached_property
    def one_pass_feedback(self) -> sp.Expr:
        """ρ at infinite N and P."""
        _, mode = self.volterra.per_mode(self.volterra.kernels[TRAIN])
        return self.heat * self.total(mode.subs(sy.p, 0)) / 2

    @property
    def rho(self) -> sp.Expr:
        return sp.S.Zero if self.heat == 0 else rho

    def stable_law(
        self, compute: Callable[[Region], Answer], where: Iterable[Definition] = (), **fields: Any
    ) -> Result:
        """Run `compute` in every regime with ρ < 1."""
        if self.heat == 0:
            return self.result(compute, where=tuple(where), **fields)
        defined = (Definition(rho, self.one_pass_feedback), *where)
        return self.result(compute, [(1 - rho, POSITIVE)], where=defined, **fields)
