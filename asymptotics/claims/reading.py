"""What the solvers need to know of a process, read from its equations."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy as sp

import numerics as nm
from asymptotics.claims.witnesses.inversion import ClosureInversion, Pair
from asymptotics.claims.witnesses.twin import Twin
from asymptotics.engine.algebra import monomial, normal, same
from asymptotics.engine.errors import Unsupported
from asymptotics.theory.closure import Closure
from asymptotics.theory.process import Process, gradient_flow, with_values, with_weight_decay
from asymptotics.theory.stability import numerical
from asymptotics.theory.symbols import R1, R3, K, K_prime, N, P, d, k, p, p_prime, s1, s2, sigma, t1, t2
from asymptotics.theory.threshold import capacity_of
from numerics.problem.functions import FunctionSpectrum
from numerics.problem.layout import AnySpectrum

Point = tuple[tuple[sp.Symbol, sp.Expr], ...]
# Late times go as a power 1/α of the gain, and have to fit in a float.
SMALLEST_ORDER = 0.1


def _function(arguments: Any, formula: sp.Expr) -> Callable[..., Any]:
    return sp.lambdify(arguments, formula, ["numpy", "scipy"], dummify=True, cse=True)


@lru_cache(maxsize=32)
def read_spectrum(process: Process, point: Point) -> AnySpectrum:
    eigenvalue, target = (law.xreplace(dict(point)) for law in (process.eigenvalue, process.target))
    powers = [monomial(law, k) for law in (target, eigenvalue)]
    exponents = [-float(found[1]) for found in powers if found and found[0] == 1]
    if len(exponents) == 2:
        return nm.PowerLaw(exponents[0], exponents[1])
    return FunctionSpectrum(_function(k, eigenvalue), _function(k, target))


@lru_cache(maxsize=32)
def read_twin(process: Process, point: Point) -> Twin:
    """`point` has a value for each of the process's symbols."""
    if process == gradient_flow():
        return Twin()
    values = dict(point)
    closure = Closure(with_values(process, values), sigma)
    data, width = _share(closure, R1, P), _share(closure, R3, N)
    noise = normal(closure.floor / sigma**2)
    if not noise.is_number:
        raise Unsupported(f"the label noise has the variance {closure.floor}; write it as a multiple of sigma^2")
    effective = {P: data * P, N: width * N, sigma: sp.sqrt(noise) * sigma}
    sharing = next((shared for shared in (True, False) if _is_model(closure, effective, shared)), None)
    damped = _damped(process, values)
    decay = damped.damping
    others = {name: value for name, value in values.items() if name != decay}
    twin = Twin(
        propagator=None if closure.propagator == 1 / p else numerical(closure.propagator),
        ridge=_function(decay or sp.Dummy(), damped.ridge.xreplace(others)),
        decay=decay.name if decay else "",
        eigenvalue=_function(k, closure.process.eigenvalue),
        width_share=float(width),
        data_share=float(data),
        noise_scale=float(sp.sqrt(noise)),
        shared_noise=sharing is not False,
        inversion=_inversion(closure, data, width, noise) if sharing is None else None,
    )
    if 0 < twin.order < SMALLEST_ORDER:
        raise Unsupported(f"the solvers reach derivatives of order {SMALLEST_ORDER} and above; below that, use derive")
    return twin


def _share(closure: Closure, name: sp.Symbol, size: sp.Symbol) -> sp.Expr:
    """The c of a response 1 − d/(c·size)."""
    response = closure.responses[name]
    share = normal(capacity_of(response) / size)
    if response.subs(d, 0) != 1 or not share.is_number or share <= 0:
        raise Unsupported(f"no solver has the response {name} = {response}; it must be 1 - d/(c {size})")
    return share


def _is_model(closure: Closure, effective: dict[sp.Symbol, sp.Expr], shared_noise: bool) -> bool:
    """Whether both losses are those of the random feature model at the effective sizes and noise."""
    paper = gradient_flow()
    model = Closure(paper if shared_noise else paper.replace(shared=paper.shared - {"epsilon"}), sigma)
    return all(same(closure.loss(cross), model.loss(cross).xreplace(effective)) for cross in (False, True))


def _damped(process: Process, values: dict[sp.Symbol, sp.Expr]) -> Closure:
    """With the process's own damping or, if it has none, with weight decay."""
    closure = Closure(process, sigma)
    return closure if closure.ridge != 0 else Closure(with_weight_decay(process, set(values)), sigma)


def _inversion(closure: Closure, data: sp.Expr, width: sp.Expr, noise: sp.Expr) -> ClosureInversion:
    JH, HJ, power_HH, power_JH, noise_std = (sp.Dummy(positive=True) for _ in range(5))
    arguments = Pair(p, p_prime, R1, R3, d, JH, HJ, power_HH, power_JH, noise_std)
    sums = {t1: JH / K, t2: (d - JH) / (K * K_prime), s1: power_HH, s2: power_JH / K}
    sizes = {P: d / (data * (1 - R1)), N: d / (width * (1 - R3)), sigma: noise_std / sp.sqrt(noise or 1)}

    def function(reduced: sp.Expr) -> Callable[..., Any]:
        formula = normal(reduced.xreplace(sums | sizes).xreplace({K_prime: K * HJ / JH}))
        if formula.has(K):
            raise Unsupported("the noises of this process grow with the gain K, which the inversion does not follow")
        return _function(list(arguments), formula)

    determinant = function(closure.reduced(closure.determinant(False)))
    own, cross = (function(closure.loss(sector)) for sector in (False, True))
    return ClosureInversion(own, cross, determinant, numerical(closure.propagator))
