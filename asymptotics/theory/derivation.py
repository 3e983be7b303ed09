"""`derive`: every step and claim of the paper, worked out from a process when it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.errors import Divergent
from asymptotics.engine.regimes.regions import EVERYWHERE, restrict
from asymptotics.engine.results.result import Result
from asymptotics.theory import symbols
from asymptotics.theory.process import Process, gradient_flow
from asymptotics.theory.setting import Setting, Unavailable
from asymptotics.theory.spectral import Spectral
from asymptotics.theory.steps import STEPS


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Mapping[str, Result]):
    """Results by id, in the order of the argument. It lists the steps that can be done; `unavailable` has the rest."""

    _setting: Setting
    _values: Mapping[sp.Symbol, sp.Expr]
    finish: Callable[[Result], Result] = lambda result: result

    def symbolic(self, id: str) -> Result:
        """The regime of these a and b, before their values go in."""
        if id not in STEPS:
            close = get_close_matches(str(id), STEPS, 3, 0.5)
            raise KeyError(f"no step is called {id!r}" + (f"; did you mean {' or '.join(close)}?" if close else ""))
        result = self.finish(self._setting[id])
        return replace(result, fixed={symbols.sigma: sp.S.Zero}) if self._setting.noise == 0 else result

    def near(self, values: Mapping[str, float]) -> "Derivation":
        """The same derivation, spared the regimes that these further values exclude."""
        old = self._setting
        point = old.point | {parsing.symbol(name): parsing.exact(value) for name, value in values.items()}
        return replace(self, _setting=_setting(old.process, old.noise, tuple(point.items())))

    def __getitem__(self, id: str) -> Result:
        result = self.symbolic(id)
        values = {name: value for name, value in self._values.items() if name.name in result.symbols}
        return result.subs(values) if values else result

    @property
    def unavailable(self) -> dict[str, str]:
        """Each step that cannot be done for this process and these values, with the reason."""
        return {id: cause for id in STEPS if (cause := self._obstacle(id))}

    def _obstacle(self, id: str) -> str | None:
        try:
            self._setting[id]
        except Unavailable as error:
            return error.cause
        return None

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and id in STEPS and not self._obstacle(id)

    def __iter__(self) -> Iterator[str]:
        return (id for id in STEPS if id in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Derivation({', '.join(STEPS)})"


@lru_cache(maxsize=16)
def _setting(process: Process, noise: sp.Expr, point: tuple[tuple[sp.Symbol, sp.Expr], ...]) -> Setting:
    return Setting(process, noise, STEPS, dict(point))


def _number(name: str, value: Any, least: int | None = None) -> sp.Expr:
    try:
        number = parsing.formula(value)
    except ValueError:
        number = sp.nan
    if not number.is_Rational or (least is not None and number < least):
        raise ValueError(
            f"{name} must be a finite number{'' if least is None else f', at least {least}'}; got {value!r}"
        )
    return number


def derive(process: Process | None = None, a: Any = None, b: Any = None, noise_std: Any = 0) -> Derivation:
    process = gradient_flow() if process is None else process
    if not isinstance(process, Process):
        raise ValueError(f"process must come from gradient_flow(), got {type(process).__name__}")
    given = {symbols.a: a, symbols.b: b}
    point = {name: _number(name.name, value) for name, value in given.items() if value is not None}
    for (margin, signs), total in zip(Spectral(process).conditions, ("the trace", "the target's power"), strict=True):
        if any(value <= 0 for value in point.values()) or not restrict([EVERYWHERE], [(margin.xreplace(point), signs)]):
            listed = ", ".join(f"{name} = {float(value):g}" for name, value in point.items())
            raise Divergent(f"at {listed}, {total} diverges over infinitely many modes; it needs {margin + 1} > 1")
    level = None if noise_std is None else _number("noise_std", noise_std, 0)
    noise = sp.Symbol("sigma", nonnegative=True) if level is None else symbols.sigma if level else sp.S.Zero
    return Derivation(_setting(process, noise, tuple(point.items())), point | ({symbols.sigma: level} if level else {}))
