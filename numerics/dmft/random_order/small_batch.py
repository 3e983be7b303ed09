"""What the mean-field theory leaves out at small batches.

A Gaussian feature has a fourth moment, which adds λ²e²/B to the variance of its own mode's gradient, where e is that
mode's error. The theory keeps only the sum over all modes. For one pass at infinite width the term can be kept exactly,
and the difference that it makes there is the estimate for any run.
"""

import math
from dataclasses import replace

import numpy as np

from numerics.dmft.compression import Rule, top_eigenvalue
from numerics.dmft.quadrature import nodes
from numerics.dmft.random_order.grid import Grid, Span
from numerics.dmft.random_order.moments import Moments, NodePairs, stationary_variance
from numerics.dmft.random_order.optimiser import Optimiser
from numerics.dmft.random_order.run import Course
from numerics.dmft.random_order.stability import unit_gain
from numerics.dmft.random_order.stream import mean_path
from numerics.errors import Diverged
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.results.curve import Curve
from numerics.validation import Floats

LARGEST_SHARE = 0.02
# The relative effect on a mode grows as the mode decays, and no loss is followed down more than e^-30.
LARGEST_DECAY = 30
ORDER = 5


def one_pass_limit(model: Model, sgd: SGD) -> float:
    """The largest constant rate that one pass over Gaussian features at infinite width can bear."""
    momentum = float(np.max(sgd.momentum))
    ceiling = Optimiser(sgd).largest_rate(top_eigenvalue(model.spectrum), momentum)
    return unit_gain(lambda rate: _exact_gains(model, sgd, rate, momentum)[0], 0.0, ceiling)


def _exact_gains(model: Model, sgd: SGD, rate: float, momentum: float) -> tuple[float, float]:
    """The gain Σ λ²g/(B − λ²g) of the loss on itself, and the top mode's λ²g/B. g is the variance under unit noise."""
    optimiser, top = Optimiser(replace(sgd, average=0.0)), top_eigenvalue(model.spectrum)
    if rate >= optimiser.largest_rate(top, momentum):
        return math.inf, math.inf
    rule = nodes(model.spectrum, 1e6 / top)
    values = np.append(rule.eigenvalues, top)
    own = values**2 * stationary_variance(optimiser.frozen(rate, momentum), values, 1e-100) / sgd.batch
    return (float(rule.multiplicity @ (own / (1 - own))[:-1]) if own.max() < 1 else math.inf), float(own[-1])


def small_batch_warnings(course: Course, curve: Curve) -> tuple[str, ...]:
    model, sgd = course.model, course.sgd
    if model.data == sgd.batch or not course.last:
        return ()
    rates, momenta = course.schedule.values
    hottest = int(np.argmax(rates / (1 - momenta)))
    gain, top_share = _exact_gains(model, sgd, course.rate, float(momenta[hottest]))
    if gain < 1 and LARGEST_DECAY * top_share < LARGEST_SHARE * (1 - gain):
        return ()
    remedy = "raise batch, lower lr or use simulate"
    start = f"at batch = {sgd.batch} the theory leaves out a term of order 1/batch"
    try:
        shares = _dropped_shares(course, curve)
    except Diverged:
        shares = np.full(curve.at.size, math.inf)
    worst = int(shares.argmax())
    if shares[worst] <= LARGEST_SHARE:
        return ()
    if gain >= 1 and not shares[worst] < 1:
        return (f"{start}, which makes lr = {course.rate:g} unstable: the true mean loss is far larger; {remedy}",)
    return (f"{start}, which raises the loss by about {shares[worst]:.1%} at step {curve.at[worst]}; {remedy}",)


@np.errstate(over="ignore", invalid="ignore")
def _dropped_shares(course: Course, curve: Curve) -> Floats:
    """A finite width or data set raises the loss much as label noise does, so the pass takes the noise that matches."""
    steps, place = np.unique(curve.at, return_inverse=True)
    (signal, per_noise), (exact_signal, exact_per_noise) = _one_pass_losses(course, steps)[:, :, place]
    noise = np.maximum(curve.minibatch() - signal, 0) / per_noise
    dropped = exact_signal - signal + noise * (exact_per_noise - per_noise)
    shares = dropped / np.maximum(np.maximum(curve.test(), curve.minibatch()), 1e-11 * course.rule.target.weights.sum())
    return np.nan_to_num(shares, nan=math.inf, posinf=math.inf)


def _one_pass_losses(course: Course, steps: np.ndarray) -> Floats:
    """Without and with the term (first axis), the loss from the target and from unit label noise (second axis)."""
    sgd, top = replace(course.sgd, average=0.0), top_eigenvalue(course.model.spectrum)
    reach = course.rate * course.last / (1 - np.max(sgd.momentum))
    rule = course.rule.compressed(8 + 2 * round(math.log1p(reach * top)), reach)
    passes = [_Pass(rule, sgd, exact) for exact in (False, True)]
    losses = np.empty((2, 2, steps.size))
    for span in Grid(Optimiser(sgd), course.schedule, top, ORDER).spans(0, course.last + 1):
        values = np.array([item.advance(span) for item in passes])
        asked = slice(*np.searchsorted(steps, [span.start, span.start + span.panel.length]))
        losses[..., asked] = values @ span.panel.interpolation(steps[asked] - span.start).T
    return losses


class _Pass:
    """The modes of the trace are shaken by the whole loss. With the term, those of the target shake themselves too."""

    def __init__(self, rule: Rule, sgd: SGD, exact: bool) -> None:
        eigenvalues, trace, target = rule.trace.eigenvalues, rule.trace.weights, rule.target
        self.values, self.power, self.exact = np.append(eigenvalues, target.eigenvalues), target.weights, exact
        self.shaken, self.batch = eigenvalues.size, sgd.batch
        self.weights = np.append(trace * eigenvalues, target.weights * target.eigenvalues**2) / sgd.batch
        size = Optimiser(sgd).size
        self.mean, self.covariance = np.zeros((target.weights.size, size, 1)), np.zeros((self.values.size, size**2, 2))

    def advance(self, span: Span) -> Floats:
        """The two losses at the panel's points."""
        single, shaken, points = span.update.closed(self.values), self.shaken, span.panel.offsets.size
        path, self.mean = mean_path(span, single[shaken:], self.mean)
        unlearnt = (1 - self.values[shaken:, None] * path[..., 0]) ** 2
        drift = NodePairs(self.values.size, diagonal=True).drift(single)
        noise = np.zeros((self.values.size, points, 2))
        if self.exact:
            drift[..., 0] += self.values[:, None, None] ** 2 / self.batch * span.update.push_squared
            noise[shaken:, :, 0] = unlearnt
        moments = Moments(span, drift)
        variances = self.weights[:, None, None] * moments.inside[:, :, 0]
        known = (variances @ np.concatenate([self.covariance, noise], axis=1)).sum(axis=0)
        known += np.column_stack([self.power @ unlearnt, np.ones(points)])
        gain = variances[:shaken, :, -points:].sum(axis=0)
        moments.require_damped(gain)
        noise[:shaken] = losses = np.linalg.solve(np.eye(points) - gain, known)
        self.covariance = self.covariance + moments.after @ np.concatenate([self.covariance, noise], axis=1)
        return losses.T
