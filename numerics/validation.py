"""Checks of users' numbers, each with a one-line message."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]


def number(name: str, value: object, *, least: float | None = None, above: float | None = None,
           infinite: bool = False) -> float:  # fmt: skip
    """Return `value` as a float, or say which bound it breaks."""
    if isinstance(value, bool) or not isinstance(value, Real) or value != value:
        raise ValueError(f"{name} must be a number, got {value!r}")
    try:
        result = float(value)
    except OverflowError:
        raise ValueError(f"{name} is past the range of floats, which ends at 1.8e308") from None
    if least is not None and result < least:
        raise ValueError(f"{name} must be at least {least:g}, got {result:g}")
    if above is not None and result <= above:
        raise ValueError(f"{name} must be greater than {above:g}, got {result:g}")
    if math.isinf(result) and not infinite:
        raise ValueError(f"{name} must be finite, got {result:g}")
    return result


def count(name: str, value: object, *, least: int = 1) -> int:
    """Return `value` as an int; a whole float such as 1e4 is accepted."""
    result = number(name, value, least=least)
    if not result.is_integer():
        raise ValueError(f"{name} must be a whole number, got {result:g}")
    return int(result)


def switch(name: str, value: object) -> bool:
    """Return `value` as a bool. Text such as "no" is refused, since it would count as true."""
    if not (isinstance(value, Real | np.bool_) and value in (0, 1)):
        raise ValueError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def vector(name: str, values: ArrayLike, *, least: float | None = None, infinite: bool = False) -> Floats:
    """Return a read-only one-dimensional copy of `values`; a single number becomes a list of one."""
    try:
        if np.iscomplexobj(values):
            raise TypeError
        result = np.array(values, dtype=float, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a list of real numbers") from None
    if result.ndim != 1 or result.size == 0:
        raise ValueError(f"{name} must be a flat, non-empty list of numbers, got shape {result.shape}")
    for extreme in (result.min(), result.max()):
        number(f"every entry of {name}", float(extreme), least=least, infinite=infinite)
    result.flags.writeable = False
    return result
