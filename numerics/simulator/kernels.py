"""The scale r of the response at N = P, read from the spectra of sampled kernels.

The response of gradient flow is R(p) = mean of p/(p + μ) over the eigenvalues μ of ΦΦᵀ/P, and the paper's (20) defines
r as the limit of R/√p at small p. A finite kernel has no such limit: PR counts the eigenvalues below p, and is off by a
constant once it is of order one. So ln(R/√p) is fitted by ln r + c₁ ln(1 − R) + c₂/(PR) in between, with c₁ and c₂
free. Neither (21) nor any exponent is used. The form suits spectra near a power law, where it is good to 1%.
"""

from dataclasses import dataclass

import numpy as np

from numerics.io.progress import track
from numerics.problem.layout import AnySpectrum
from numerics.problem.model import Model
from numerics.simulator.draws import draw
from numerics.simulator.modes import stand_in
from numerics.validation import Floats, count

FEWEST_BELOW, LARGEST_RESPONSE = 2.0, 0.45


@dataclass(frozen=True)
class ResponseScale:
    r: float
    stderr: float


def response_scale(spectrum: AnySpectrum, size: int, *, trials: int = 20, seed: int = 0) -> ResponseScale:
    """Estimate r at N = P = `size`, with a jackknife standard error over the kernels."""
    size, trials = count("size", size, least=32), count("trials", trials, least=2)
    model, modes = Model(spectrum, size, size), stand_in(spectrum, size)
    rng = np.random.default_rng([seed, size])
    eigenvalues = np.empty((trials, size))
    for trial in track(range(trials), "sampling kernels"):
        problem = draw(model, modes, 1, rng)
        if problem.rank < size:
            raise ValueError(f"r is infinite with fewer than {size} modes; use a smaller size")
        eigenvalues[trial] = np.linalg.svd(problem.features[0], compute_uv=False) ** 2 / size

    frequencies = np.quantile(eigenvalues, np.linspace(FEWEST_BELOW / size, LARGEST_RESPONSE, 16))
    responses = np.mean(frequencies / (frequencies + eigenvalues[..., None]), axis=1)
    total = responses.sum(axis=0)
    left_out = [_limit(frequencies, (total - one) / (trials - 1)) for one in responses]
    return ResponseScale(_limit(frequencies, total / trials), float(np.std(left_out) * np.sqrt(trials - 1)))


def _limit(frequencies: Floats, response: Floats) -> float:
    terms = np.column_stack([np.ones_like(response), np.log1p(-response), 1 / response])
    return float(np.exp(np.linalg.lstsq(terms, np.log(response / np.sqrt(frequencies)))[0][0]))
