"""Spectra of real tasks.

Read `building` (from features or a kernel), `reading` (from a file) and `power_laws` (the nearest exponents).
`building` diagonalises the data in `gram`, and checks its fourth moments in `tails`. If the data are a sample, `ridge`
measures what they show of their population, and `population` finds one that fits.
"""

from numerics.measured.building import spectrum_from_features, spectrum_from_kernel
from numerics.measured.power_laws import estimate_exponents
from numerics.measured.reading import read_spectrum

__all__ = ["estimate_exponents", "read_spectrum", "spectrum_from_features", "spectrum_from_kernel"]
