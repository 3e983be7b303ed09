"""Learning-rate schedules. Each returns one rate a step, to pass as `SGD(lr=...)`.

A warm-up of w steps rises as lr/w, 2·lr/w, …, lr. A decay starts at `lr` and would reach `final` one step after
the last, so that no step is wasted at a rate of zero.
"""

import numpy as np

from numerics.validation import Floats, count, number

__all__ = ["cosine", "linear", "warmup", "warmup_stable_decay"]

_MOST_STEPS = 10**7


def warmup(lr: float, steps: int, *, warmup_steps: int) -> Floats:
    """Rise to `lr` and stay there.

    >>> warmup(1.0, 5, warmup_steps=4).tolist()
    [0.25, 0.5, 0.75, 1.0, 1.0]
    """
    return _schedule(lr, steps, warmup_steps, 0, 0.0)


def linear(lr: float, steps: int, *, warmup_steps: int = 0, final: float = 0.0) -> Floats:
    """Fall in a straight line from `lr` to the rate `final`.

    >>> linear(1.0, 4).tolist()
    [1.0, 0.75, 0.5, 0.25]
    """
    return _schedule(lr, steps, warmup_steps, None, final)


def cosine(lr: float, steps: int, *, warmup_steps: int = 0, final: float = 0.0) -> Floats:
    """Fall along half a cosine from `lr` to the rate `final`.

    >>> cosine(1.0, 3).round(2).tolist()
    [1.0, 0.75, 0.25]
    """
    return _schedule(lr, steps, warmup_steps, None, final, curved=True)


def warmup_stable_decay(lr: float, steps: int, *, warmup_steps: int, decay_steps: int, final: float = 0.0) -> Floats:
    """Rise to `lr`, hold it, and fall in a straight line to the rate `final` over the last `decay_steps`.

    >>> warmup_stable_decay(1.0, 6, warmup_steps=2, decay_steps=2).tolist()
    [0.5, 1.0, 1.0, 1.0, 1.0, 0.5]
    """
    return _schedule(lr, steps, warmup_steps, count("decay_steps", decay_steps, least=0), final)


def _schedule(lr: float, steps: int, rise: int, fall: int | None, final: float, *, curved: bool = False) -> Floats:
    """`fall=None` decays over every step after the warm-up."""
    lr, final = number("lr", lr, above=0), number("final", final, least=0)
    steps, rise = count("steps", steps), count("warmup_steps", rise, least=0)
    if steps > _MOST_STEPS:
        raise ValueError(f"steps = {steps} is past a schedule's limit of {_MOST_STEPS}; use a constant rate")
    if rise + (fall or 0) > steps:
        phases = f"warmup_steps = {rise}" + (f" plus decay_steps = {fall}" if fall else "")
        raise ValueError(f"{phases} is more than steps = {steps}; shorten it or add steps")
    fall = steps - rise if fall is None else fall
    done = np.linspace(0, 1, fall, endpoint=False)
    left = (1 + np.cos(np.pi * done)) / 2 if curved else 1 - done
    rising = lr * np.linspace(0, 1, rise + 1)[1:]
    return np.concatenate([rising, np.full(steps - rise - fall, lr), final + (lr - final) * left])
