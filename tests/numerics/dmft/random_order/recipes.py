"""Seeded random problems in which every option of the model and the optimiser varies."""

import math

import numpy as np

import numerics as nm

SCHEDULES = ("constant", "cosine", "stable-decay", "step-decay", "ragged", "inverse-root")


def schedule(kind, peak, steps, rng):
    step = np.arange(steps)
    return {
        "constant": peak,
        "cosine": nm.schedules.cosine(peak, steps, warmup_steps=int(rng.integers(steps // 4))),
        "stable-decay": nm.schedules.warmup_stable_decay(peak, steps, warmup_steps=steps // 9, decay_steps=steps // 3),
        "step-decay": peak * 0.3 ** (step // int(rng.integers(steps // 5, steps // 2))),
        "ragged": peak * rng.uniform(0.2, 1, steps),
        "inverse-root": peak / np.sqrt(1 + step / 10),
    }[kind]


def random_problem(seed, steps=160, kind=None):
    """A model and a stable recipe, with epochs long enough for panels."""
    rng = np.random.default_rng(seed)
    batch = int(rng.choice([2, 16, 128]))
    period = rng.choice([1.5, 3, steps // 3, steps // 2 + 0.5, steps, 10 * steps, math.inf])
    data = batch * period
    spectrum = [
        nm.PowerLaw(rng.uniform(1.2, 4), rng.uniform(1.2, 3)),
        nm.PowerLaw(rng.uniform(0.5, 4), rng.uniform(0.5, 3), modes=40),
        nm.Spectrum(3 * rng.random(30) ** 3, rng.normal(size=30)),
    ][rng.integers(3)]
    width = rng.choice([data, 7, 200, math.inf])
    model = nm.Model(spectrum, width, data, rng.choice([0, 0.05, 0.3]), shared_noise=rng.random() < 0.5)
    momentum = rng.choice([0, 0, 0.5, 0.9])
    options = {
        "weight_decay": rng.choice([0, 0.01]),
        "order": str(rng.choice(["reshuffle", "reshuffle", "resample"])),
        "shared_order": rng.random() < 0.6,
        "nesterov": rng.random() < 0.3,
        "coupled_decay": rng.random() < 0.5,
    }
    limit = nm.max_stable_lr(model, nm.SGD(1, batch, momentum=momentum, **options | {"order": "resample"}))
    rates = schedule(kind or rng.choice(SCHEDULES), rng.uniform(0.05, 0.7) * limit, steps, rng)
    if momentum and rng.random() < 0.3:
        momentum = momentum * np.linspace(0.6, 1, steps)
    return model, nm.SGD(rates, batch, momentum=momentum, average=rng.choice([0, 0, 0.9]), **options)
