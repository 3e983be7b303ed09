"""A spectrum with infinitely many modes, given as two functions of the mode k."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numerics.problem.layout import Layout
from numerics.problem.profiles import SMALLEST, Profile, Reader, read_profile, sampled_modes
from numerics.problem.spectra import LARGEST
from numerics.results.display import Sheet, Tabular
from numerics.validation import Floats

LISTED = 2**14


class FunctionSpectrum(Tabular):
    """λ_k = `eigenvalue(k)` and λ_k w*_k² = `power(k)` for k = 1, 2, … without end. Both must have finite sums.

    The first 16,384 modes are taken one by one, and may do anything. After them the eigenvalues must not rise, and
    both functions must be smooth between a few kinks or jumps, which are found. They are sampled there about every
    12% in k, so a narrower spike can be missed. Both are read here, once, and are not kept.

    >>> import numerics as nm
    >>> broken = FunctionSpectrum(lambda k: np.minimum(k**-1.5, 1e3 * k**-2.5), lambda k: k**-2.0)
    >>> print(nm.solve(nm.Model(broken, 1e6, 1e6), nm.GradientFlow(), [0]).test().round(9))
    [1.64493407]
    """

    def __init__(self, eigenvalue: Callable[[Any], Any], power: Callable[[Any], Any]) -> None:
        readers = Reader("eigenvalue(k)", eigenvalue), Reader("power(k)", power)
        for reader in readers:
            if not callable(reader.function):
                raise ValueError(f"{reader.name} must be a function, such as lambda k: k**-2; lists go in a Spectrum")
        eigenvalues, powers = (reader.values(np.arange(1.0, LISTED + 1)) for reader in readers)
        if max(eigenvalues.max(), powers.max()) > LARGEST:
            raise ValueError(f"eigenvalue(k) and power(k) must decay, and be at most {LARGEST:g}; rescale them")
        self._profiles = [read_profile(reader, LISTED) for reader in readers]
        _check_decay(readers[0], self._profiles[0], eigenvalues)
        eigenvalues = _holding(eigenvalues, powers)
        order = np.argsort(-eigenvalues, kind="stable")
        breaks = np.union1d(*(profile.edges for profile in self._profiles))
        self._layout = Layout(math.inf, eigenvalues[order], np.sqrt(powers[order]), self._log_density, breaks)

    @property
    def modes(self) -> None:
        """None, for infinitely many."""
        return None

    @property
    def layout(self) -> Layout:
        """The modes, in the form that the solvers and the simulator read."""
        return self._layout

    def _log_density(self, log_k: Floats) -> Floats:
        return np.array([profile(log_k) for profile in self._profiles])

    def _sheet(self) -> Sheet:
        layout = self._layout
        rows = [[k, layout.eigenvalues[k - 1], layout.signal[k - 1] ** 2] for k in (1, 10, 100, 1000)]
        far = np.array([1e6, 1e9, 1e12])
        rows += np.vstack([far, np.exp(self._log_density(np.log(far))) / far]).T.tolist()
        return Sheet("FunctionSpectrum: infinitely many modes", ("mode", "eigenvalue", "power"), rows)


def _check_decay(reader: Reader, profile: Profile, listed: Floats) -> None:
    """The later eigenvalues must lie below most of the listed ones, never rise, and reach zero only by underflow."""
    if not listed.any():
        raise ValueError("eigenvalue(k) is zero everywhere; at least one eigenvalue must be positive")
    if profile.cut_off:
        raise ValueError("eigenvalue(k) drops to zero, so there are finitely many modes; list them in a Spectrum")
    later = sampled_modes(profile.edges[:-1], profile.edges[1:]).ravel()
    values = np.append(np.median(listed), reader.values(later))
    rises = values[1:] > values[:-1] * (1 + 1e-11)
    if rises.any():
        raise ValueError(
            f"eigenvalue(k) rises at k = {later[rises][0]:.6g}; past mode {LISTED} it must decay, largest modes first"
        )


def _holding(eigenvalues: Floats, powers: Floats) -> Floats:
    """The listed eigenvalues, such that all power lies in modes with λ > 0. Those that underflowed get the least."""
    underflowed = np.arange(LISTED) > np.flatnonzero(eigenvalues).max()
    empty = np.flatnonzero((eigenvalues == 0) & (powers > 0) & ~underflowed)
    if empty.size:
        raise ValueError(f"eigenvalue(k) is zero at k = {empty[0] + 1}, where no target can have power; shift k by 1")
    return np.where(underflowed, SMALLEST, eigenvalues)
