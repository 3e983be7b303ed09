"""The search over width and weight decay: a survey under gradient flow, then a descent from its best points."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from numerics.io.progress import track
from numerics.planning.landscape import Candidate, Landscape
from numerics.planning.training import Training
from numerics.validation import Floats

# The mean-field theory says little about fewer features than this.
LEAST_WIDTH = 8.0
# The descent multiplies and divides the width by each of these in turn, and the weight decay by their squares.
FLOW_STRIDES, SGD_STRIDES = 2 ** (0.5 ** np.arange(7)), 2 ** (0.5 ** np.arange(3))
# A move must gain this share of the loss, so that the descent does not wander on a plateau.
FLOW_GAIN, SGD_GAIN = 1e-7, 1e-4
ENSEMBLE_GAIN = 1e-5  # an ensemble that gains less than this over one wide model is not worth advising
NEARBY = 3.1  # the factor within which the stopping step is sought after a move; its square fits one contour
FAR = 1e3
RIVAL = 1.005  # where each loss is costly, a second descent starts only this close to the best


def width_range(landscape: Landscape) -> Floats:
    """The widths that may be chosen, or the two ends of their range."""
    if landscape.widths is not None:
        return landscape.widths
    return np.array([LEAST_WIDTH, landscape.most_width], dtype=float)


def top_eigenvalue(landscape: Landscape) -> float:
    return math.exp(landscape.training.model.spectrum.layout.log_level(1))


def survey(landscape: Landscape, budgets: Sequence[float]) -> list[list[Candidate]]:
    """For each budget, the best points of a coarse grid."""
    landscape = replace(landscape, training=replace(landscape.training, flow=True))
    found = [
        landscape.best(width, decay, budgets, span, 12, rough=True)
        for width in track(_widths(landscape, unlimited=math.isinf(budgets[-1])), "survey")
        for decay, span in _decays(landscape)
    ]
    return [_best_of_each_kind(candidates) for candidates in zip(*found, strict=True)]


def _widths(landscape: Landscape, *, unlimited: bool) -> Floats:
    """The widths to survey: two a decade, and one a decade far beyond the number of examples."""
    if landscape.widths is not None:
        return landscape.widths
    data, (least, most) = landscape.training.model.data, width_range(landscape)
    if math.isinf(data):  # nothing is overfitted, so the widest model is the best
        return np.array([math.inf]) if unlimited else np.geomspace(least, most, 2 + int(2 * math.log10(most))).round()
    ratios = 10 ** np.append(np.arange(-30, 2, 0.5), np.arange(2, 10))
    widths = np.unique(np.round(data * ratios).clip(least, most))
    # A large ensemble of narrow models can beat one of infinite width.
    return np.append(widths[widths <= 10 * max(data, least)], math.inf) if unlimited else widths


def _best_of_each_kind(candidates: Sequence[Candidate]) -> list[Candidate]:
    """One member, two members, a larger ensemble and an infinite width each have their own basin."""
    kinds = {
        (min(candidate.ensemble, 3), math.isinf(candidate.width)): candidate
        for candidate in sorted(candidates, reverse=True)
    }
    return list(kinds.values())


def _decays(landscape: Landscape) -> Iterator[tuple[float, tuple[float, float]]]:
    """The weight decays to survey, each with the steps at which it differs both from none and from its final state."""
    whole, lr = (1.0, landscape.last_step), float(landscape.training.sgd.lr)
    if landscape.weight_decays is not None:
        yield from ((decay, whole) for decay in landscape.weight_decays)
        return
    yield 0.0, whole
    if math.isinf(landscape.training.model.data):
        return
    top = top_eigenvalue(landscape)
    for decay in top / 10.0 ** np.arange(math.log10(max(10, top * lr * landscape.last_step / 100))):
        yield decay, (0.2 / (lr * decay), 19 / (lr * decay))


def descend(landscape: Landscape, budget: float, seeds: Sequence[Candidate]) -> Candidate:
    """The best of the local minima that a compass search reaches from the promising `seeds`."""
    least = min(seeds).excess
    starts = [_start(landscape, budget, seed) for seed in seeds if seed.excess <= 1.1 * least]
    if landscape.training.is_costly:
        starts = [start for start in sorted(starts)[:2] if start.excess <= RIVAL * min(starts).excess]
    best = min(_descend(landscape, budget, start) for start in starts)
    return _polished(landscape, budget, _merged(landscape, budget, best))


def _merged(landscape: Landscape, budget: float, best: Candidate) -> Candidate:
    """One wide model in place of an ensemble, if that is as good."""
    if landscape.widths is not None or landscape.ensembles is not None or not 1 < best.ensemble < math.inf:
        return best
    # At large widths the loss depends on little but E·N, and the descent can stall in that valley.
    merged = replace(best, width=min(best.width * best.ensemble, width_range(landscape)[-1]))
    alone = replace(landscape, ensembles=np.ones(1))
    single = _start(alone, budget, merged)
    if not landscape.training.is_costly or single.excess <= RIVAL * best.excess:
        single = _descend(alone, budget, single)
    return single if single.excess <= best.excess * (1 + ENSEMBLE_GAIN) else best


def _tried(
    landscape: Landscape, budget: float, width: float, decay: float, steps: float, reach: float = NEARBY
) -> Candidate:
    training, span = landscape.training, (steps / reach, steps * reach)
    return landscape.best(width, decay, [budget], span, _density(training), rough=training.is_costly)[0]


def _start(landscape: Landscape, budget: float, seed: Candidate) -> Candidate:
    """A point of the survey, with the loss that the descent is to lower."""
    training = landscape.training
    reach = NEARBY
    # With no budget to stop it, SGD's noise can put the best step far from the flow's.
    if math.isinf(budget) and training.is_costly and training.shape is None:
        reach = math.inf if math.isinf(training.model.data) else FAR
    best = _tried(landscape, budget, seed.width, seed.weight_decay, seed.steps, reach)
    # SGD may be unstable where gradient flow does best, and more features steady it.
    while math.isinf(best.excess) and not training.flow:
        wider = max(_neighbours(landscape.widths, best.width, 2), default=0)
        if not best.width < wider <= min(budget / training.sgd.batch, width_range(landscape)[-1]):
            break
        best = _tried(landscape, budget, wider, seed.weight_decay, seed.steps)
    return best


def _descend(landscape: Landscape, budget: float, best: Candidate) -> Candidate:
    training = landscape.training
    if math.isinf(best.excess) and not training.flow:
        return best
    strides, gain = (FLOW_STRIDES, FLOW_GAIN) if training.flow else (SGD_STRIDES, SGD_GAIN)
    seen: set[tuple[float, float, float]] = set()
    for stride in strides:
        while True:
            for width, decay in _moves(landscape, best, stride):
                if (width, decay, best.steps) not in seen:
                    seen.add((width, decay, best.steps))
                    candidate = _tried(landscape, budget, width, decay, best.steps)
                    if candidate.excess < best.excess * (1 - gain):
                        best = candidate
                        break
            else:
                break
    if training.is_costly:
        return best
    return min(best, _closer(landscape, budget, best, 10 ** (1 / _density(training)), 60))


def _density(training: Training) -> int:
    """How many steps in a decade are compared."""
    return 100 if training.flow or training.is_costly else 24


def _polished(landscape: Landscape, budget: float, best: Candidate) -> Candidate:
    """The best step, from solved losses in place of interpolated ones."""
    if not landscape.training.is_costly or math.isinf(best.excess):
        return best
    if landscape.training.shape:  # each length is a run of its own
        return _closer(landscape, budget, best, 1.2, 1)
    wide = _closer(landscape, budget, best, 1.4, 9)
    return min(wide, _closer(landscape, budget, wide, 1.06, 9))


def _closer(landscape: Landscape, budget: float, at: Candidate, reach: float, between: int) -> Candidate:
    """The best of the steps a factor `reach` on either side, and of that many between them."""
    span, density = (at.steps / reach, at.steps * reach), (between + 0.5) / math.log10(reach**2)
    return landscape.best(at.width, at.weight_decay, [budget], span, density)[0]


def _moves(landscape: Landscape, at: Candidate, stride: float) -> Iterator[tuple[float, float]]:
    """Neighbouring pairs of width and weight decay. Staying put is one, as the best step may lie further on."""
    least, most = width_range(landscape)[[0, -1]]
    if math.isfinite(at.width):
        for width in _neighbours(landscape.widths, at.width, stride):
            whole = math.ceil(width) if width > at.width else math.floor(width)
            yield float(np.clip(float(whole), least, most)), at.weight_decay
    if landscape.weight_decays is not None or at.weight_decay:
        yield from ((at.width, decay) for decay in _neighbours(landscape.weight_decays, at.weight_decay, stride**2))
    if landscape.weight_decays is None:
        yield at.width, 0.0 if at.weight_decay else (stride - 1) / (float(landscape.training.sgd.lr) * at.steps)
    yield at.width, at.weight_decay


def _neighbours(choices: Floats | None, value: float, factor: float) -> list[float]:
    if choices is None:
        return [value * factor, value / factor]
    index = np.searchsorted(choices, value)
    return [float(choices[other]) for other in (index + 1, index - 1) if 0 <= other < choices.size]
