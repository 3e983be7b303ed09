"""The spectrum of a data set, whose examples are either the whole population or a sample of it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from numerics.measured.gram import DataSet, from_features, from_kernel
from numerics.measured.population import recover_population
from numerics.measured.tails import heavy_tailed_trace
from numerics.problem.layout import Layout, Provenance
from numerics.problem.spectra import Spectrum
from numerics.results.display import Sheet
from numerics.validation import switch


@dataclass(frozen=True, eq=False, init=False, repr=False)
class MeasuredSpectrum(Spectrum):
    """`noise_std` is the root mean square of the part of the labels that the features cannot express.

    That part belongs to no mode. It acts as label noise, so pass it on: `Model(s, N, P, noise_std=s.noise_std)`.
    `examples` is the number of rows that the spectrum was measured on.
    """

    noise_std: float
    examples: int
    _provenance: Provenance = field(init=False)

    def __init__(
        self,
        eigenvalues: ArrayLike,
        target: ArrayLike,
        noise_std: float,
        examples: int,
        *,
        provenance: Provenance | None = None,
    ) -> None:
        super().__init__(eigenvalues, target)
        object.__setattr__(self, "noise_std", noise_std)
        object.__setattr__(self, "examples", examples)
        object.__setattr__(self, "_provenance", provenance or Provenance(examples, noise_std))

    @cached_property
    def layout(self) -> Layout:
        """The modes, in the form that the solvers and the simulator read."""
        return replace(super().layout, provenance=self._provenance)

    def _sheet(self) -> Sheet:
        role = "the whole population" if self._provenance.population else "a sample"
        summary = f"noise_std = {self.noise_std:.6g}, from {self.examples} examples taken as {role}"
        return replace(super()._sheet(), notes=[summary, *(f"warning: {doubt}" for doubt in self._provenance.doubts)])


class RecoveredSpectrum(MeasuredSpectrum):
    """A population that explains a sample, whose own spectrum is `sample`.

    It predicts losses at up to `examples` examples. Its single modes, and their number, are not determined.
    """

    sample: MeasuredSpectrum

    def __init__(self, data: DataSet, sample: MeasuredSpectrum) -> None:
        found = recover_population(data)
        noise_std, target = math.sqrt(found.noise), np.sqrt(found.power / found.eigenvalues)
        provenance = replace(sample._provenance, noise_std=noise_std, population=False, doubts=found.doubts)
        super().__init__(found.eigenvalues, target, noise_std, data.examples, provenance=provenance)
        object.__setattr__(self, "sample", sample)


def spectrum_from_features(features: ArrayLike, labels: ArrayLike, *, population: bool = True) -> MeasuredSpectrum:
    """The spectrum of an n × M matrix Ψ and its n labels. Pass the result's `noise_std` to `Model`.

    With `population=False` the rows are a sample, such as a training set, and the result predicts the loss on unseen
    examples for any P ≤ n. By default they are the whole population, which stands for unseen examples only at P ≪ n:
    the eigenvalues are those of ΨᵀΨ/n, and the target is the least-squares fit in their eigenbasis.

    Labels may have several columns, such as one-hot classes. Every loss is then the sum over the columns.

    >>> spectrum = spectrum_from_features([[2.0], [2.0]], [1.0, 3.0])
    >>> print(spectrum.eigenvalues.round(9), abs(spectrum.target).round(9), round(spectrum.noise_std, 9))
    [4.] [1.] 1.0
    """
    population = switch("population", population)
    return _spectrum(from_features(features, labels), population)


def spectrum_from_kernel(kernel: ArrayLike, labels: ArrayLike, *, population: bool = True) -> MeasuredSpectrum:
    """The same from the n × n kernel ΨΨᵀ, not divided by n.

    A kernel of full rank fits any labels, so only with `population=False` does it show their noise.
    """
    population = switch("population", population)
    return _spectrum(from_kernel(kernel, labels), population)


def _spectrum(data: DataSet, population: bool) -> MeasuredSpectrum:
    overlaps = data.basis.T @ data.labels
    noise_std = math.sqrt(np.sum((data.labels - data.basis @ overlaps) ** 2) / data.examples)
    # The columns are trained alike and their losses add, so a mode's power is that of all columns.
    size = overlaps[:, 0] if overlaps.shape[1] == 1 else np.linalg.norm(overlaps, axis=1)
    target = size / np.sqrt(data.examples * data.eigenvalues)
    provenance = Provenance(data.examples, noise_std, heavy_tailed_trace=heavy_tailed_trace(data))
    own = MeasuredSpectrum(data.eigenvalues, target, noise_std, data.examples, provenance=provenance)
    return own if population else RecoveredSpectrum(data, own)
