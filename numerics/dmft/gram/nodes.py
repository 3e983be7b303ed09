"""Real nodes on which any function of the Gram eigenvalue x can be interpolated, if it is analytic inside a loop.

By Cauchy's formula such a function is a sum of 1/(x − z) over the points z of the loop. The rational function with
zeros at the nodes and poles at chosen points of the loop is small on the spectrum and large on the loop, and their
ratio bounds the error. Leja and Bagby's rule chooses both greedily: each new node goes where that function is largest,
and each new pole where it is smallest.
"""

import math
from dataclasses import dataclass

import numpy as np

from numerics.dmft.compression import Measure
from numerics.errors import NotConverged
from numerics.problem.model import Model
from numerics.validation import Complexes, Floats

MOST_NODES = 600


@dataclass(frozen=True, eq=False)
class GramNodes:
    """`poles` are the chosen points of the loop's upper half, one for each two nodes. The loop passes 0 at `margin`."""

    x: Floats
    poles: Complexes
    margin: float

    @classmethod
    def inside(cls, loop: Complexes, edge: float, tolerance: float) -> "GramNodes":
        """Nodes in [0, `edge`], for a loop given by close points along its upper half."""
        # A point much nearer to its own mirror image than to the spectrum would say the same thing twice.
        loop = loop[loop.imag > 0.25 * np.abs(loop - loop.real.clip(0, edge))]
        margin = float(np.abs(loop).min())
        edge = max(edge, 1e-3 * margin)  # from a far loop, nodes any closer together would look like one
        cosine = (1 - np.cos(np.linspace(0, np.pi, loop.size // 2))) / 2
        candidates = np.concatenate([edge * cosine, margin * np.expm1(cosine * math.log1p(edge / margin))])
        on_spectrum, on_loop = np.ones(candidates.size), np.ones(loop.size)
        nodes: list[float] = []
        poles: list[complex] = []
        mirror, error = loop.conj(), math.inf
        while error > tolerance:
            if len(nodes) >= MOST_NODES:
                raise NotConverged(
                    f"the modes ring too long to be summed on {MOST_NODES} eigenvalues; lower lr or momentum"
                )
            poles.append(pole := loop[on_loop.argmin()])
            to_pole = np.hypot(candidates - pole.real, pole.imag)
            for points in (loop, mirror):
                nodes.append(node := candidates[on_spectrum.argmax()])
                on_spectrum *= np.abs(candidates - node) / to_pole
                on_loop *= np.abs(loop - node) / np.maximum(np.abs(points - pole), 1e-30 * abs(pole))
            largest = on_spectrum.max()
            on_spectrum /= largest
            on_loop = np.minimum(on_loop / largest, 1e200)
            error = 1 / on_loop.min()
        return cls(np.array(nodes), np.array(poles), margin)


def upper_edge(model: Model, trace: Measure, top: float) -> float:
    """The largest Gram eigenvalue, where `top` is the largest of the population's.

    Past the spectrum the response equations have the real solution x = t(1 + d/N)(1 + d/P) with d = Σ λ/(t − λ) and
    t > top. It ends where x is least.
    """
    if math.isinf(model.width) and math.isinf(model.data):
        return top
    gaps = top * np.geomspace(1e-14, 1e3 * trace.weights.sum() / top + 1, 24)
    for _ in range(3):
        d = (trace.weights / (gaps[:, None] + (top - trace.eigenvalues).clip(0))).sum(axis=1)
        x = (top + gaps) * (1 + d / model.width) * (1 + d / model.data)
        best = int(x.argmin())
        gaps = np.geomspace(gaps[max(best - 1, 0)], gaps[min(best + 1, gaps.size - 1)], 24)
    return float(x[best])
