"""What the solvers of SGD say when a request is too long, or its loss too large."""

import numpy as np

from numerics.errors import Diverged


def require_finite(values: np.ndarray) -> None:
    if not np.isfinite(values).all():
        raise Diverged("the mean loss grows past the range of floats; lower lr, with max_stable_lr as a guide")


def duration(seconds: float) -> str:
    """
    >>> duration(7200), duration(90)
    ('2 hours', '90 seconds')
    """
    units = (("years", 3.156e7), ("days", 86400), ("hours", 3600), ("minutes", 60))
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("seconds", 1))
    return f"{float(f'{seconds / length:.2g}'):g} {name}"
