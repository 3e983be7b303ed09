"""What `check` compares a law with where mpmath cannot afford to: the solver, run on the process's numerical twin."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from asymptotics.claims.subject import Subject
from asymptotics.claims.witnesses.beyond import end_of_growth
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.theory.derivation import flow_of
from asymptotics.theory.process import Process, parameters, symbols_of

Estimate = tuple[float, float]  # a value and its error
# The final losses need no inversion, and are good to this share.
FINAL_ERROR = 1e-11


class Given(dict[str, float]):
    """The values at which a law is checked."""

    def __missing__(self, name: str) -> float:
        raise ValueError(f"give a value for {name}")


def _late(loss: str, ensemble: float) -> Callable[[Lab, Given], Estimate]:
    def solved(lab: Lab, at: Given) -> Estimate:
        curve = lab.curve(lab.square(at["P"]), at["u"])
        return getattr(curve, loss)(ensemble)[0], getattr(curve.error, loss)(ensemble)[0]

    return solved


def _early(lab: Lab, at: Given) -> Estimate:
    curve = lab.curve(lab.model(math.inf, math.inf, 0), at["u"])
    return curve.test()[0], curve.error.test()[0]


def _fitted_noise(lab: Lab, at: Given) -> Estimate:
    """P times what unit label noise adds, at sizes so large that it is of first order in 1/P."""

    def added(size: float) -> np.ndarray:
        quiet, noisy = (lab.curve(lab.scaled(1, size, level), at["u"]) for level in (0, 1))
        excess, error = noisy.test() - quiet.test() - 1, noisy.error.test() + quiet.error.test()
        return lab.twin.noise_scale**2 * size * np.concatenate([excess, error])

    size = next((size for size in 10.0 ** np.arange(4, 60) if added(size)[0] < 1e-4 * size), 1e60)
    (rough, _), (value, error) = added(size), added(2 * size)
    return 2 * value - rough, 3 * error + (value - rough) ** 2 / value


def _final(weights: tuple[float, float, float]) -> Callable[[Lab, Given], Estimate]:
    """A combination of the test losses of one model and of infinitely many, and of the train loss."""

    def solved(lab: Lab, at: Given) -> Estimate:
        losses = lab.final_losses(lab.scaled(at["nu"], at["P"]))
        return float(losses @ weights), FINAL_ERROR * float(losses @ np.abs(weights))

    return solved


def _rounded(value: float, share: float) -> Estimate:
    return value, share * value


def _plateau(lab: Lab, at: Given) -> Estimate:
    decay = at[lab.twin.decay] if lab.twin.decay else 1.0
    return _rounded(lab.final(lab.square(at["P"]), 1, decay), FINAL_ERROR)


def _growth_end(lab: Lab, at: Given) -> Estimate:
    """The width is rounded, and with it the distance δ from the threshold."""
    return _rounded(end_of_growth(lab, at["P"], at["delta"]), 1e-6 + 1e-15 / at["delta"] / lab.twin.order)


REFERENCES: Mapping[str, Callable[[Lab, Given], Estimate]] = {
    "early-law": _early,
    "noise-law": _fitted_noise,
    "growth-law": _late("test", 1),
    "floor-law": _late("test", math.inf),
    "train-law": _late("train", 1),
    "final-loss": _final((1, 0, 0)),
    "final-cross": _final((0, 1, 0)),
    "final-train": _final((0, 0, 1)),
    "final-gap": _final((1, 0, -1)),
    "plateau": _plateau,
    "growth-end": _growth_end,
    "stop-law": lambda lab, at: _rounded(lab.stop(lab.square(at["P"]), at["E"]), 1e-6),
}
_WITHOUT_NOISE = ("early-law", "noise-law")


def solver_reference(process: Process, id: str, known: Mapping[str, float], values: dict[str, float]) -> Estimate:
    """`known` has the values that `derive` was given, and `values` those of the check."""
    at, flow = Given({**known, **values}), flow_of(process)
    used = {item.name for item in symbols_of(flow)}
    a, b = (at[name] if name in used else 2.0 for name in "ab")
    own = {item.name: known.get(item.name) or at[item.name] for item in parameters(flow)}
    return REFERENCES[id](Subject(process, a, b, 0.0 if id in _WITHOUT_NOISE else at["sigma"], own).lab, at)
