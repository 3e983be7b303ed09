"""`derive`: every step and claim of the paper, worked out from a process when it is asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import sympy as sp

from asymptotics.engine import parsing
from asymptotics.engine.errors import Divergent, Unsupported
from asymptotics.engine.parsing import Formula
from asymptotics.engine.regimes.regions import EVERYWHERE, restrict
from asymptotics.engine.results.result import Result
from asymptotics.theory import symbols
from asymptotics.theory.closure import Closure
from asymptotics.theory.process import Process, gradient_flow, parameters, with_values
from asymptotics.theory.setting import Setting, Step, Unavailable
from asymptotics.theory.sgd.process import SGDProcess, sgd_parameters
from asymptotics.theory.sgd.steps import sections_of, setting_of
from asymptotics.theory.steps import SECTIONS, STEPS
from asymptotics.theory.tails import summable_where

# Exact constants such as (b sin(π/b))^b grow with the exponents, and so does the work on them.
LARGEST_EXPONENT = 100
AnyProcess = Process | SGDProcess


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Mapping[str, Result]):
    """Results by id, in the order of the argument. It lists the steps that can be done; `unavailable` has the rest."""

    _process: AnyProcess
    _setting: Setting
    _values: Mapping[sp.Symbol, sp.Expr]
    _finish: Callable[[Result], Result] = lambda result: result

    def symbolic(self, id: str) -> Result:
        """The regime of these a and b, before their values go in."""
        if id not in self._setting.steps:
            close = get_close_matches(str(id), self._setting.steps, 3, 0.5)
            raise KeyError(f"no step is called {id!r}" + (f"; did you mean {' or '.join(close)}?" if close else ""))
        result = self._finish(self._setting[id])
        return replace(result, fixed={symbols.sigma: sp.S.Zero}) if self._setting.noise == 0 else result

    def near(self, values: Mapping[str, float]) -> "Derivation":
        """The same derivation, spared the regimes that these further values exclude."""
        old = self._setting
        point = old.point | {parsing.symbol(name): parsing.exact(value) for name, value in values.items()}
        return replace(self, _setting=_setting(self._process, old.noise, tuple(point.items())))

    def __getitem__(self, id: str) -> Result:
        result = self.symbolic(id)
        values = {name: value for name, value in self._values.items() if name.name in result.symbols}
        if result.limit:  # a law in the weight decay is not about the one value that it was given
            values.pop(result.limit.variable, None)
        return result.subs(values) if values else result

    @property
    def sections(self) -> dict[str, list[str]]:
        """The ids of all the steps, under the title of their section."""
        return {title: [step.id for step in steps] for title, steps in _sections(self._process).items()}

    @property
    def unavailable(self) -> dict[str, str]:
        """Each step that cannot be done for this process and these values, with the reason."""
        return {id: cause for id in self._setting.steps if (cause := self._obstacle(id))}

    def _obstacle(self, id: str) -> str | None:
        try:
            self._setting[id]
        except Unavailable as error:
            return error.cause
        return None

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and id in self._setting.steps and not self._obstacle(id)

    def __iter__(self) -> Iterator[str]:
        return (id for id in self._setting.steps if id in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Derivation({', '.join(self._setting.steps)})"


def finished_by(results: Derivation, finish: Callable[[Result], Result]) -> Derivation:
    """The same derivation, with each result passed through `finish`."""
    return replace(results, _finish=finish)


def marked_title(results: Derivation, id: str) -> str:
    """The title of a step, with its formulas between backticks."""
    return results._setting.title(id)


def flow_of(process: AnyProcess) -> Process:
    """The five equations of any kind of process."""
    if isinstance(process, SGDProcess):
        return process.flow
    if not isinstance(process, Process):
        raise ValueError(f"process must come from gradient_flow() or sgd(), got {type(process).__name__}")
    return process


def _with_flow(process: AnyProcess, flow: Process) -> AnyProcess:
    return replace(process, flow=flow) if isinstance(process, SGDProcess) else flow


def _sections(process: AnyProcess) -> Mapping[str, Sequence[Step]]:
    return sections_of(process) if isinstance(process, SGDProcess) else SECTIONS


@lru_cache(maxsize=32)
def _setting(process: AnyProcess, noise: sp.Expr, point: tuple[tuple[sp.Symbol, sp.Expr], ...]) -> Setting:
    if isinstance(process, SGDProcess):
        return setting_of(process, noise, dict(point))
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


def read_values(process: AnyProcess, values: Mapping[str, Formula] | None) -> dict[sp.Symbol, sp.Expr]:
    """Values for the process's own parameters, each a positive number."""
    if not isinstance(values, Mapping | None):
        raise ValueError(f"values must map names to numbers, as in {{'m': 2}}; got {values!r}")
    own = parameters(flow_of(process)) | (set(sgd_parameters(process)) if isinstance(process, SGDProcess) else set())
    read = {parsing.symbol(str(name)): _number(str(name), value) for name, value in (values or {}).items()}
    for name, value in read.items():
        if name not in own:
            listed = f"its parameters are {', '.join(sorted(map(str, own)))}" if own else "it has none of its own"
            raise ValueError(f"the process has no parameter {name}; {listed}")
        if value <= 0:
            raise ValueError(f"{name} must be positive, got {value}; write a zero or a sign into the equation itself")
    return read


def _damping(flow: Process) -> sp.Symbol | None:
    try:
        return Closure(flow, sp.S.Zero).damping
    except Unsupported:
        return None


def _require_finite_sums(flow: Process, point: Mapping[sp.Symbol, sp.Expr]) -> None:
    listed = ", ".join(f"{name} = {float(value):g}" for name, value in point.items())
    for law, total in ((flow.eigenvalue, "the trace"), (flow.target, "the target's power")):
        for margin in summable_where(law):
            if not restrict([EVERYWHERE], [(margin.xreplace(point), frozenset({1}))]):
                start = f"at {listed}, " if point else ""
                raise Divergent(f"{start}{total} diverges over infinitely many modes; it needs {margin + 1} > 1")
    for name, value in point.items():
        if name in (symbols.a, symbols.b) and not 0 < value <= LARGEST_EXPONENT:
            raise ValueError(f"{name} must be positive and at most {LARGEST_EXPONENT}, got {float(value):g}")


def derive(
    process: AnyProcess | None = None,
    a: Formula | None = None,
    b: Formula | None = None,
    noise_std: Formula | None = 0,
    values: Mapping[str, Formula] | None = None,
) -> Derivation:
    process = gradient_flow() if process is None else process
    flow, own = flow_of(process), read_values(process, values)
    given = {symbols.a: a, symbols.b: b}
    point = {name: _number(name.name, value) for name, value in given.items() if value is not None}
    # The user's values go into the equations, but for the damping, in which some laws are expansions.
    written = {name: own[name] for name in parameters(flow) & set(own) if name != _damping(flow)}
    process = _with_flow(process, with_values(flow, written))
    _require_finite_sums(flow_of(process), point)
    point |= own
    level = None if noise_std is None else _number("noise_std", noise_std, 0)
    noise = sp.Symbol("sigma", nonnegative=True) if level is None else symbols.sigma if level else sp.S.Zero
    setting = _setting(process, noise, tuple(point.items()))
    return Derivation(process, setting, point | ({symbols.sigma: level} if level else {}))
