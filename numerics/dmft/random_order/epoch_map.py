"""An epoch as a linear map of the state. While the rate is constant it repeats, and the epochs go on panels too."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from numerics.dmft.gram.weights import Gram
from numerics.dmft.limits import require_finite
from numerics.dmft.random_order.epoch import Epoch
from numerics.dmft.random_order.grid import log_multipliers, panel_length
from numerics.dmft.random_order.panels import Panel, panel
from numerics.dmft.random_order.run import Run
from numerics.dmft.random_order.scatter import Scatter
from numerics.errors import Diverged, NotConverged
from numerics.io.progress import track
from numerics.validation import Floats

# One panel of epochs costs about as much as this many times its points in single epochs.
PANEL_COST = 8
MOST_PANELS = 3000


@dataclass(frozen=True, eq=False)
class State:
    """Between two epochs: the mean state of each node, and the covariance of the noise for each pair of nodes."""

    mean: Floats
    covariance: Floats


class EpochMap:
    """The steps from `start` up to `end`. Only a `whole` epoch is resolved well enough at its end to be carried on.

    Only one that is to be `read` is resolved well enough inside.
    """

    def __init__(self, run: Run, fresh: Gram, start: int, end: int, *, whole: bool = True, read: bool = True) -> None:
        self.run = run
        grid = replace(run.grid, read=read)
        self.epoch = Epoch(run, fresh, grid.spans(start, end, both_ends=whole and run.noisy))

    @cached_property
    def scatter(self) -> Scatter:
        return Scatter(self.epoch)

    @cached_property
    def pair_drift(self) -> Floats:
        return self.run.pairs.drift(self.epoch.drift)

    def inside(self, state: State, steps: np.ndarray) -> Floats:
        """The three losses at steps of the epoch that begins with `state`."""
        if self.run.noisy:
            return self.epoch.at_steps(self.scatter.losses(state.mean, state.covariance), steps)
        return self.epoch.at_steps(self.epoch.mean_losses(state.mean)[[0, 1, 1]], steps)

    def next(self, state: State) -> State:
        covariance = state.covariance
        if self.run.noisy:
            injected = self.scatter.injected(*self.scatter.correlation(state.mean, covariance))
            covariance = covariance + self.pair_drift @ covariance + injected
            require_finite(covariance)
        return State(state.mean + self.epoch.drift @ state.mean + self.epoch.push, covariance)

    def repeated(self, state: State, count: int, wanted: np.ndarray) -> Iterator[State]:
        """The states after each of the ascending numbers of epochs `wanted`, and then after `count` epochs."""
        order, logs, done = self.run.resolution.order, log_multipliers(self.epoch.drift), 0
        lengths = []
        while done < count:
            length = min(panel_length(logs, done, order), count - done)
            lengths.append(length if length > PANEL_COST * order else min(length, order))
            done += lengths[-1]
            if len(lengths) > MOST_PANELS:
                raise NotConverged("a mode rings for too many epochs, as it does at the edge of stability; lower lr")
        # Panels would smooth a growth that is faster than they are, so it has to be ruled out first.
        if max(lengths) > order and self.loop_gain(count) >= 1:
            raise Diverged(
                "the rate is unstable: the mean loss grows exponentially from epoch to epoch; lower lr, with "
                "max_stable_lr as a guide, or raise batch"
            )
        done = 0
        for length in track(lengths, "epochs") if len(lengths) > 1 else lengths:
            found = panel(length, order)
            inside, state = self._stepped(state, length) if found.exact else self._on_panel(state, found)
            for row in found.interpolation(wanted[(wanted >= done) & (wanted < done + length)] - done):
                yield State(np.tensordot(row, inside.mean, (0, 1)), np.tensordot(row, inside.covariance, (0, 1)))
            done += length
        yield state

    def loop_gain(self, epochs: float) -> float:
        """The largest eigenvalue of the map from A, through the noise of about `epochs` later epochs, back to A."""
        from scipy.sparse.linalg import LinearOperator, eigs

        if np.abs(1 + np.linalg.eigvals(self.epoch.drift)).max() >= 1 + 1 / epochs + 1e-14:
            return math.inf
        if not self.run.noisy:
            return 0.0
        scatter, rank = self.scatter, self.scatter.basis.shape[1]
        settled = np.linalg.inv(4 / epochs * np.eye(self.run.optimiser.size**2) - self.pair_drift)

        def fed_back(flat: Floats) -> Floats:
            correlation = flat.reshape(rank, rank)
            injected = scatter.injected(correlation, scatter.diagonal(correlation))
            return scatter.carried_correlation(settled @ injected).ravel()

        start = np.eye(rank).ravel()
        if rank == 1:
            return float(fed_back(start)[0])
        loop = LinearOperator((rank**2, rank**2), fed_back, dtype=float)
        # The shift keeps the relative tolerance meaningful when the gain is nearly zero.
        shifted = loop + LinearOperator(loop.shape, lambda flat: flat, dtype=float)
        return float(eigs(shifted, 1, which="LR", v0=start, tol=1e-5, return_eigenvectors=False)[0].real) - 1

    def _stepped(self, state: State, count: int) -> tuple[State, State]:
        states = [state]
        for _ in range(count):
            states.append(self.next(states[-1]))
        means, covariances = zip(*((item.mean, item.covariance) for item in states[:-1]), strict=True)
        return State(np.stack(means, 1), np.stack(covariances, 1)), states[-1]

    def _on_panel(self, state: State, found: Panel) -> tuple[State, State]:
        """The states at the panel's points (second axis), and after it."""
        points, drift = found.offsets.size, self.epoch.drift
        change = np.repeat((drift @ state.mean + self.epoch.push)[:, None], points, axis=1)
        inside, after = found.steady_solver(drift)(change)
        means, entering = state.mean[:, None] + inside, state.covariance
        within, added = (
            self._noise_on_panel(means, entering, found) if self.run.noisy else (np.zeros((points, 1, 1)), 0.0)
        )
        return State(means, entering[:, None] + within), State(state.mean + after, entering + added)

    def _noise_on_panel(self, means: Floats, entering: Floats, found: Panel) -> tuple[Floats, Floats]:
        """The change of the covariances. They feed back through A, which GMRES finds at all the points together."""
        from scipy.sparse.linalg import LinearOperator, gmres

        scatter, solve = self.scatter, found.steady_solver(self.pair_drift)
        sources = [scatter.injected(*scatter.correlation(mean, entering)) for mean in means.swapaxes(0, 1)]
        force = (self.pair_drift @ entering)[:, None] + np.stack(sources, 1)
        shape = (found.offsets.size, *2 * scatter.basis.shape[1:])

        def noise(correlations: Floats) -> Floats:
            return np.stack([scatter.injected(part, scatter.diagonal(part)) for part in correlations.reshape(shape)], 1)

        def carried(force: Floats) -> Floats:
            return np.ravel([scatter.carried_correlation(part) for part in solve(force)[0].swapaxes(0, 1)])

        direct, size = carried(force), int(np.prod(shape))
        loop = LinearOperator((size, size), lambda values: values - carried(noise(values)), dtype=float)
        precision = 0.1 * self.run.resolution.tolerance
        floor = precision * np.linalg.norm(scatter.carried_correlation(entering))
        solution, failed = gmres(loop, direct, rtol=precision, atol=floor, restart=40, maxiter=3)
        if failed:
            raise NotConverged("the noise of late epochs did not settle, as at the edge of stability; lower lr")
        return solve(force + noise(solution))
