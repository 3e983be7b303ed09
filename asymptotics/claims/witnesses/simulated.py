"""The simulator as a witness: its own slopes at sizes that it can afford, each beside the DMFT at the same sizes.

No window is placed with the exponent under test. Late times are counted in units of r², measured on sampled kernels,
and a stopping time is the lowest point of a grid that covers the whole curve. A growing term is read from the rise of
the loss between two times, in which the floor cancels.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.special import zeta

import numerics as nm
from asymptotics.claims.witnesses.lab import Lab
from asymptotics.claims.witnesses.witness import Witness
from numerics.problem.dynamics import Dynamics
from numerics.results.curve import Curve
from numerics.simulator.kernels import ResponseScale, response_scale
from numerics.simulator.runs import Runs, standard_error
from numerics.validation import Floats

BATCH = 64
# Trials at each size. The scatter of one trial falls as the size grows, and its cost rises faster.
KERNELS = {128: 30, 256: 12, 512: 5, 1024: 3}
SQUARE = {128: 240, 256: 100, 512: 24, 1024: 6}
FINAL = {32: 120, 64: 60, 128: 28}
EARLY_SIZE = 2048
ENSEMBLE_SIZE, ENSEMBLE_MEMBERS, ENSEMBLE_TRIALS = 128, 16, 60
# The grid has two times an octave and ends at LAST r², where some P/16 modes are still to be fitted; any later, the
# mean is carried by rare draws. Growth is read over its last LATE points, from 16 r² on.
LAST, LATE = 256, 9
# Gradient flow takes over where SGD's epochs would pile up rounding error.
MOST_EPOCHS = 1e10
RESAMPLES = 200


@dataclass(frozen=True, eq=False)
class Sampled:
    """`measured` is the log-log slope of `y` in `x`, and `uncertainty` its standard error over the trials.

    `dmft_slope` is the same statistic of the DMFT at the same sizes, and `distance` is the largest |y/y_DMFT − 1|.
    For `cross-monotone` both statistics are booleans, and `uncertainty` is that of the relative rise.
    """

    measured: float | bool
    uncertainty: float
    x: Floats
    y: Floats
    stderr: Floats
    dmft_slope: float | bool
    distance: float
    sizes: dict[str, Any]


@dataclass(frozen=True, eq=False)
class PairedRun:
    """One call of the simulator and the matching call of the solver, each made once. `times` are flow times u."""

    model: nm.Model
    dynamics: Dynamics
    times: Floats
    members: int
    trials: int
    seed: int

    @property
    def at(self) -> Floats:
        return np.rint(self.times / self.dynamics.lr) if isinstance(self.dynamics, nm.SGD) else self.times

    @cached_property
    def runs(self) -> Runs:
        seed = hash((self.seed, self.model.width, self.model.data, self.members)) % 2**32
        return nm.simulate(self.model, self.dynamics, self.at, members=self.members, trials=self.trials, seed=seed)

    @cached_property
    def curve(self) -> Curve:
        return nm.solve(self.model, self.dynamics, self.at, rtol=1e-4)


# From an experiment and its mean test losses (ensemble sizes × times) to one or more values of y.
Statistic = Callable[[PairedRun, Floats], Any]


class Simulations:
    """Measurements for one task. Claims that can share a simulation do, and the same seed gives the same result.

    Sizes are those of the process's numerical twin. The paper's dynamics are run as SGD where that is affordable.
    """

    def __init__(self, lab: Lab, seed: int = 0) -> None:
        self.spectrum, self.noise_std, self.twin, self.seed = lab.spectrum, lab.noise_std, lab.twin, seed
        self.sgd = nm.SGD(lr=lab.lr, batch=BATCH)
        self._scale = cache(self._sample_scale)
        self._measured: dict[str, Sampled | None] = {}

    def witness(self, claim_id: str) -> Witness | None:
        if (sampled := self.measure(claim_id)) is None:
            return None
        return Witness("simulator", **{name: value for name, value in vars(sampled).items() if name != "stderr"})

    def measure(self, claim_id: str) -> Sampled | None:
        """None if the claim is not about r, a loss curve or a stopping time, or if the runs cannot resolve it."""
        if claim_id not in self._measured:
            try:
                self._measured[claim_id] = self._measure(claim_id)
            except (nm.NotConverged, nm.Diverged):  # a small draw can have an eigenvalue past the limit of stability
                self._measured[claim_id] = None
        return self._measured[claim_id]

    def _measure(self, claim_id: str) -> Sampled | None:
        methods: dict[str, Callable[[], Sampled | None]] = {
            "r-P": self._response_scale,
            "early-s": self._early_decay,
            "data-P": lambda: self._final_loss(width=8, data=1, ensemble=math.inf),
            "width-N": lambda: self._final_loss(width=1, data=8, ensemble=1),
            "growth-s": self._growth_in_time,
            "growth-E": self._growth_in_ensemble,
            "growth-P": self._growth_in_data,
            "stop-P": lambda: self._stop_in_data(per_example=False),
            "epochs-P": lambda: self._stop_in_data(per_example=True),
            "stop-E": self._stop_in_ensemble,
            "cross-monotone": self._cross_monotone,
        }
        return methods[claim_id]() if claim_id in methods else None

    def _sample_scale(self, size: int) -> ResponseScale:
        return response_scale(self.spectrum, size, trials=KERNELS[size], seed=self.seed)

    def _square(self, size: int, members: int, trials: int) -> PairedRun:
        """A whole curve at N = P. With label noise the minimum falls in SGD's first epochs, where SGD's own noise
        would set it, so gradient flow is run instead."""
        last = LAST * self._scale(size).r ** 2
        times = self.twin.time(last * 2 ** (-np.arange(int(2 * math.log2(last)))[::-1] / 2))
        epochs = LAST * self._scale(max(SQUARE)).r ** 2 / self.sgd.lr * BATCH / max(SQUARE)
        stepped = self.twin.plain and not self.noise_std and epochs <= MOST_EPOCHS
        model = nm.Model(self.spectrum, size, size, self.noise_std, shared_noise=self.twin.shared_noise)
        return PairedRun(model, self.sgd if stepped else self.twin.dynamics, times, members, trials, self.seed)

    @cached_property
    def _ladder(self) -> list[PairedRun]:
        # Gradient flow costs half as much.
        return [self._square(size, 1, trials * (2 if self.noise_std else 1)) for size, trials in SQUARE.items()]

    @cached_property
    def _ensemble(self) -> PairedRun:
        return self._square(ENSEMBLE_SIZE, ENSEMBLE_MEMBERS, ENSEMBLE_TRIALS)

    def _response_scale(self) -> Sampled:
        x = np.array(list(KERNELS), float)
        y, stderr = np.array([(self._scale(size).r, self._scale(size).stderr) for size in KERNELS]).T
        exact = []
        for size, p in zip(x, 1e-14 / y**2, strict=True):
            response = nm.responses(nm.Model(self.spectrum, size, size), nm.GradientFlow(), p).R1
            exact.append(np.real(response).item() / math.sqrt(p))
        replicas = np.random.default_rng(self.seed).normal(y, stderr, (RESAMPLES, y.size))
        sizes = {"dynamics": "kernel spectra", "width": list(KERNELS), "data": list(KERNELS)}
        return _sampled(x, y, replicas, np.array(exact), sizes | {"trials": list(KERNELS.values())})

    def _early_decay(self) -> Sampled | None:
        """While modes 3 to 10 are learned, for an infinite ensemble with no label noise, as at N = P = ∞.

        Modes past the 256th have not begun to move, so their target is label noise and a much larger model fits in.
        """
        if not isinstance(self.spectrum, nm.PowerLaw):
            return None
        a, b = self.spectrum.a, self.spectrum.b
        times = self.twin.time(np.geomspace(3, 10, 7) ** b / 2)
        stepped = self.twin.plain and times[-1] / self.sgd.lr < 1000
        size = EARLY_SIZE if stepped else EARLY_SIZE // 4
        model = nm.Model(nm.PowerLaw(a, b, 256), size, size, math.sqrt(zeta(a, 257)))
        experiment = PairedRun(model, self.sgd if stepped else self.twin.dynamics, times, 2, 24, self.seed)
        return self._slope(experiment.at, [experiment], lambda _, losses: losses[0], [math.inf])

    def _final_loss(self, width: int, data: int, ensemble: float) -> Sampled | None:
        """The larger size grows in proportion, which leaves the exponent of its limit. Past N = P the infinite
        ensemble ends at the loss of infinite width."""
        experiments = [
            PairedRun(
                nm.Model(self.spectrum, width * size, data * size),
                nm.GradientFlow(),
                np.array([math.inf]),
                1 if ensemble == 1 else 4,
                trials,
                self.seed,
            )
            for size, trials in FINAL.items()
        ]
        return self._slope(list(FINAL), experiments, lambda _, losses: losses[0], [ensemble])

    def _growth_in_time(self) -> Sampled | None:
        experiment = self._ladder[1]
        return self._slope(
            experiment.at[-LATE:-2], [experiment], lambda _, losses: losses[0, 2 - LATE :] - losses[0, -LATE:-2]
        )

    def _growth_in_ensemble(self) -> Sampled | None:
        ensembles = [1, 2, 4, 8]
        return self._slope(
            ensembles, [self._ensemble], lambda _, losses: losses[:, -1] - losses[:, -LATE], ensembles, averaged=True
        )

    def _growth_in_data(self) -> Sampled | None:
        def amplitude(experiment: PairedRun, losses: Floats) -> float:
            return np.polyfit(experiment.times[-LATE:] ** (self.twin.order / 2), losses[0, -LATE:], 1)[0]

        return self._slope(list(SQUARE), self._ladder, amplitude)

    def _stop_in_data(self, per_example: bool) -> Sampled | None:
        def stop(experiment: PairedRun, losses: Floats) -> float:
            return _lowest(experiment.at, losses[0]) * (BATCH / experiment.model.data if per_example else 1)

        experiments = self._ladder[1:]  # the smallest size is furthest from the limit
        if not all(_turns_up(experiment.runs.test()) for experiment in experiments):
            return None
        return self._slope(list(SQUARE)[1:], experiments, stop)

    def _stop_in_ensemble(self) -> Sampled | None:
        ensembles, experiment = [4, 8, 16, 32], self._ensemble
        if not _turns_up(experiment.runs.test(ensembles[-1])):
            return None
        return self._slope(
            ensembles, [experiment], lambda _, losses: [_lowest(experiment.at, row) for row in losses], ensembles
        )

    def _cross_monotone(self) -> Sampled:
        """A rise counts if it is over 1% and, in the simulation, over 3.5 standard errors of the paired difference."""
        experiment = self._ensemble
        samples, exact = experiment.runs.samples.test(math.inf), experiment.curve.test(math.inf)
        y = samples.mean(axis=0)
        earlier, later = np.triu_indices(y.size, 1)
        rises = (samples[:, later] - samples[:, earlier]) / y[earlier]
        rise, error = rises.mean(axis=0), standard_error(rises)
        return Sampled(
            measured=not np.any(rise > np.maximum(0.01, 3.5 * error)),
            uncertainty=float(error[np.argmax(rise / error)]),
            x=experiment.at,
            y=y,
            stderr=standard_error(samples),
            dmft_slope=not np.any(exact[later] > 1.01 * exact[earlier]),
            distance=float(np.max(np.abs(y / exact - 1))),
            sizes=_sizes([experiment]),
        )

    def _slope(
        self,
        x: Sequence[float] | Floats,
        experiments: list[PairedRun],
        statistic: Statistic,
        ensembles: Sequence[float] = (1,),
        averaged: bool = False,
    ) -> Sampled | None:
        """Apply one statistic to the simulated means, to bootstrap resamples of the trials, and to the DMFT."""
        rng = np.random.default_rng(self.seed)
        columns = []
        for experiment in experiments:
            source = (experiment.runs.averaged if averaged else experiment.runs).samples
            samples = np.stack([source.test(ensemble) for ensemble in ensembles], axis=1)
            exact = np.array([experiment.curve.test(ensemble) for ensemble in ensembles])
            # Resamples of n − 1 trials have the right variance even when n is small.
            resampled = [rng.choice(samples, len(samples) - 1).mean(axis=0) for _ in range(RESAMPLES)]
            columns.append([statistic(experiment, losses) for losses in (samples.mean(axis=0), exact, *resampled)])
        values = np.column_stack(columns)
        if np.any(values[0] <= 0):  # lost in the scatter
            return None
        return _sampled(np.array(x, float), values[0], values[2:], values[1], _sizes(experiments))


def _sampled(x: Floats, y: Floats, replicas: Floats, exact: Floats, sizes: dict[str, Any]) -> Sampled:
    def slope(values: Floats) -> Any:
        return np.polyfit(np.log(x), np.log(np.abs(values)).T, 1)[0]

    return Sampled(
        measured=float(slope(y)),
        uncertainty=float(np.std(slope(replicas))),
        x=x,
        y=y,
        stderr=replicas.std(axis=0),
        dmft_slope=float(slope(exact)),
        distance=float(np.max(np.abs(y / exact - 1))),
        sizes=sizes,
    )


def _sizes(experiments: list[PairedRun]) -> dict[str, Any]:
    first = experiments[0]
    sgd = {"lr": first.dynamics.lr, "batch": BATCH} if isinstance(first.dynamics, nm.SGD) else {}
    return {
        "dynamics": "SGD" if sgd else "gradient flow" if isinstance(first.dynamics, nm.GradientFlow) else "linear",
        **sgd,
        "noise_std": first.model.noise_std,
        "width": [int(experiment.model.width) for experiment in experiments],
        "data": [int(experiment.model.data) for experiment in experiments],
        "members": first.members,
        "trials": [experiment.trials for experiment in experiments],
    }


def _turns_up(losses: Floats) -> bool:
    return 0 < int(np.argmin(losses)) < losses.size - 1


def _lowest(at: Floats, losses: Floats) -> float:
    """The vertex of the parabola in ln(at) through the lowest point and its neighbours."""
    middle = int(np.clip(np.argmin(losses), 1, losses.size - 2))
    near = np.log(at[middle - 1 : middle + 2])
    curvature, tilt, _ = np.polyfit(near - near[1], losses[middle - 1 : middle + 2], 2)
    return math.exp(np.clip(near[1] - tilt / (2 * curvature), near[0], near[2]))
