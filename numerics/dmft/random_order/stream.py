"""Resampling and one pass, in which a batch is independent of all that came before it.

The noise is then white, with the strength D(1 − 1/T) of the minibatch loss D, and the panels follow one another.
"""

from itertools import islice

import numpy as np

from numerics.dmft.random_order.grid import Span
from numerics.dmft.random_order.moments import Moments
from numerics.dmft.random_order.run import Run
from numerics.io.progress import track
from numerics.validation import Floats

MOST_SPANS = 30_000


def streamed(run: Run, steps: np.ndarray) -> Floats:
    """Rows of test less σ², train and minibatch loss, at ascending steps."""
    size, losses = run.optimiser.size, np.empty((3, steps.size))
    mean = np.zeros((run.x.size, size, 1))
    covariance = np.zeros((run.test_noise.size, size**2, 1))
    spans = list(islice(run.grid.spans(0, int(steps[-1]) + 1), MOST_SPANS + 1))
    if len(spans) > MOST_SPANS:
        raise ValueError(
            f"the run needs over {MOST_SPANS} panels by step {spans[-1].start}, which is past the limit, because its "
            "schedule is ragged or a mode rings for long; smooth the schedule, or lower lr or momentum"
        )
    for span in track(spans, "steps"):
        drift = span.update.closed(run.x)
        path, mean = mean_path(span, drift, mean)
        values = run.mean_losses(path[..., 0], path[..., run.optimiser.output])
        if run.noisy:
            covariance = _add_noise(run, Moments(span, run.pairs.drift(drift)), covariance, values)
        asked = slice(*np.searchsorted(steps, [span.start, span.start + span.panel.length]))
        if asked.start < asked.stop:
            losses[:, asked] = values @ span.panel.interpolation(steps[asked] - span.start).T
    return losses


def mean_path(span: Span, drift: Floats, mean: Floats) -> tuple[Floats, Floats]:
    """The mean state of each node at the panel's points, and after it."""
    inside, after = span.panel.solve(drift, drift @ mean[:, None] + span.update.push[..., None])
    return (mean[:, None] + inside)[..., 0], mean + after


def _add_noise(run: Run, moments: Moments, covariance: Floats, losses: Floats) -> Floats:
    """Add the noise's part to `losses`, and return the covariances after the panel."""
    entering, within = zip(*(moments.reading(*reading) for reading in run.readings), strict=True)
    losses += np.array(entering) @ covariance.ravel()
    strength = 1 - run.batch_share
    gain = strength * within[2]
    moments.require_damped(gain)
    noise = strength * np.linalg.solve(np.eye(len(gain)) - gain, losses[2])
    losses += np.array(within) @ noise
    return moments.advanced(covariance, noise)
