"""Runs of discrete SGD that stand for a process, and what the witnesses read from their curves.

No run is placed with the value under test. Rates are shares of 1/λ₁ or of the solver's own limit of stability.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike
from scipy.interpolate import PPoly, make_interp_spline

import numerics as nm
from asymptotics.claims.witnesses.lab import VANISHING_FREQUENCY, Lab
from asymptotics.engine import parsing
from asymptotics.engine.errors import Unsupported
from asymptotics.theory.closure import Closure
from asymptotics.theory.sgd.process import Resampled
from asymptotics.theory.sgd.symbols import L_train
from asymptotics.theory.sgd.volterra import Volterra
from asymptotics.theory.symbols import B, eta
from numerics.problem.sgd import LAST_STEP
from numerics.results.curve import Curve
from numerics.validation import Floats

METHOD = "discrete SGD"
# The laws drop terms of relative order ηλ₁/2, so their constants are compared at this ηλ₁ or below.
SMALL_RATE = 0.025
LARGE_RATE = "the law is for a small rate, and drops terms of the order of eta"


@dataclass(frozen=True)
class Pace:
    """A rate and a batch, as the solver takes them."""

    lr: float
    batch: int = 1


@dataclass(frozen=True)
class Bench:
    """A process that moves c times as fast, with m times the noise, is SGD at the rate cη and the batch B/m."""

    lab: Lab

    @cached_property
    def _reading(self) -> tuple[float, float, float]:
        """c, the weight decay and m."""
        process = self.lab.process
        assert isinstance(process, Resampled)
        values = {parsing.symbol(name): parsing.exact(value) for name, value in self.lab.values.items()}
        speed, decay = Volterra(Closure(process.flow, sp.S.Zero)).relaxation
        noise = sp.cancel(process.strength * B / (eta * L_train))
        if noise == 0 or noise.has(eta, B, L_train) or not self.lab.twin.exists:
            raise Unsupported("no run of SGD follows this process: its noise must be a multiple of eta L_train/B")
        found = [item.xreplace(values) for item in (speed, decay / speed, noise)]
        if missing := sorted(item.name for item in sp.Tuple(*found).free_symbols):
            raise ValueError(f"the process has the parameter {missing[0]}; give it a value")
        return float(found[0]), float(found[1]), float(found[2])

    def sgd(self, run: Pace) -> nm.SGD:
        return nm.SGD(run.lr, run.batch, weight_decay=self._reading[1], order="resample")

    def sizes(self, run: Pace) -> dict[str, float]:
        """The run's rate and batch, as the process calls them."""
        speed, _, noise = self._reading
        return {"eta": run.lr / speed, "B": float(run.batch * noise)}

    def one_pass(self, width: float = math.inf, noise_std: float | None = None) -> nm.Model:
        return self.lab.model(width, math.inf, noise_std)

    @cached_property
    def unit(self) -> float:
        """1/λ₁, from the rate at which steps with no noise diverge."""
        return self.limit(LAST_STEP) / 2

    @cache  # noqa: B019 (benches are few, and kept anyway)
    def limit(self, batch: int = 1) -> float:
        return nm.max_stable_lr(self.one_pass(), self.sgd(Pace(1.0, batch)))

    @cached_property
    def given(self) -> Pace | None:
        """The user's own rate and batch, if there is either."""
        values, (speed, _, noise) = self.lab.values, self._reading
        if not {"eta", "B"} & set(values):
            return None
        batch = values.get("B", noise) / noise
        if batch < 1 or not float(batch).is_integer():
            raise ValueError(f"B stands for a batch of {batch:g} examples, which must be a whole number")
        run = Pace(speed * values["eta"] if "eta" in values else SMALL_RATE * self.unit, int(batch))
        if not 0 < run.lr < (limit := self.limit(run.batch)):
            raise ValueError(f"SGD is stable at this batch for eta between 0 and {limit / speed:.4g}")
        return run

    @property
    def small(self) -> Pace:
        return self.given or Pace(SMALL_RATE * self.unit)

    @property
    def hot(self) -> Pace:
        return self.given or Pace(0.7 * self.limit())

    @cached_property
    def audible(self) -> float:
        """The task's label noise, brought near the size of the target.

        An exponent is the same at any label noise, but at a very weak or very strong one it sets in out of reach.
        """
        target = math.sqrt(self.curve(self.one_pass(noise_std=0), self.small, 0).test()[0])
        return float(np.clip(self.lab.noise_std, 0.6 * target, 2 * target))

    @property
    def sigma(self) -> float:
        """That noise, as the process calls it."""
        return self.audible / self.lab.twin.noise_scale

    def caveat(self, run: Pace) -> str:
        return LARGE_RATE if run.lr > 1.01 * SMALL_RATE * self.unit else ""

    def curve(self, model: nm.Model, run: Pace, steps: ArrayLike, rtol: float = 1e-5) -> Curve:
        return nm.solve(model, self.sgd(run), steps, rtol=rtol)

    @cache  # noqa: B019
    def onset(self, size: float) -> float:
        """r², the flow time by which that many modes are learned."""
        gain = nm.responses(self.lab.square(size), nm.GradientFlow(), VANISHING_FREQUENCY).K
        return float(np.real(gain).item())

    def largest_size(self, run: Pace, lateness: float) -> float:
        """The largest P, among the powers of 2, at which the run can reach `lateness` times r²."""
        sizes = (2.0**power for power in range(30, 3, -1))
        return next((size for size in sizes if lateness * self.onset(size) < run.lr * LAST_STEP), 8.0)


bench_of = lru_cache(maxsize=8)(Bench)


def ladder(first: float, last: float, per_decade: int = 4) -> Floats:
    """Whole numbers of steps, evenly spread in their logarithm."""
    last = min(last, LAST_STEP)
    count = max(8, round(per_decade * math.log10(last / first)))
    return np.unique(np.minimum(np.round(np.geomspace(first, last, count)), LAST_STEP))


def smooth(x: Floats, y: Floats) -> PPoly:
    """y between its points, as a function of log x."""
    return PPoly.from_spline(make_interp_spline(np.log(x), y, k=5), extrapolate=False)


def last_crossing(first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> tuple[float, float]:
    """The last x at which two positive curves cross, and their y there. Both are NaN if they do not cross."""
    shared = first[0][(first[0] >= second[0][0]) & (first[0] <= second[0][-1])]
    if shared.size < 6:
        return math.nan, math.nan
    one, other = (smooth(x, np.log(y)) for x, y in (first, second))
    roots = smooth(shared, one(np.log(shared)) - other(np.log(shared))).roots()
    return (math.exp(np.nanmax(roots)), math.exp(one(np.nanmax(roots)))) if roots.size else (math.nan, math.nan)


def at_zero_rate(rates: Floats, values: ArrayLike) -> tuple[float, float]:
    """The limit of a quantity that is smooth in the rate, and how far it moves without the largest rate."""
    found = [
        np.polyfit(rates[:count], np.asarray(values)[:count], count - 1)[-1] for count in (rates.size, rates.size - 1)
    ]
    return float(found[0]), float(abs(found[0] - found[1]))
