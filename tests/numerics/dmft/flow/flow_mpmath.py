"""Gradient flow in arbitrary precision, written as in appendix D.1.1 with none of the solver's rearrangements."""

from functools import cache

import mpmath
from mpmath import mp

import numerics as nm


def resolvent_sum(spectrum, s, K):
    """Σ k^-s/(1 + K k^-b): term by term, or in closed form for infinitely many modes with b = 2 and even s."""
    if spectrum.modes:
        return mp.fsum(mp.mpf(k) ** -s / (1 + K * mp.mpf(k) ** -spectrum.b) for k in range(1, spectrum.modes + 1))
    assert spectrum.b == 2
    assert s % 2 == 0
    if s == 2:
        root = mp.pi * mp.sqrt(K)
        return (root * mp.coth(root) - 1) / (2 * K)
    return (mp.zeta(s - 2) - resolvent_sum(spectrum, s - 2, K)) / K


class Frequency:
    def __init__(self, model, weight_decay, p):
        self.p, self.epsilon = p, p + weight_decay
        self.sum = cache(lambda s: resolvent_sum(model.spectrum, s, self.K))

        def responses(K):
            learnt = K * resolvent_sum(model.spectrum, model.spectrum.b, K)
            return 1 - learnt / model.data, 1 - learnt / model.width

        guess = mp.mpc(complex(nm.responses(model, nm.GradientFlow(weight_decay), complex(p)).K))
        factor = mp.findroot(lambda x: mp.fprod(responses(guess * x)) / (self.epsilon * guess * x) - 1, (1, 1 + 1e-14))
        self.K = guess * factor
        self.R1, self.R3 = responses(self.K)

    def paired(self, other, s):
        """Σ k^-s H H', by partial fractions."""
        return (self.K * self.sum(s) - other.K * other.sum(s)) / ((self.K - other.K) * self.epsilon * other.epsilon)


def closure(model, x, y):
    """The four sectors' transforms, and the entries of appendix E."""
    a, b, N, P = model.spectrum.a, model.spectrum.b, model.width, model.data
    T1, T2, B0, B2 = (x.paired(y, s) for s in (b, 2 * b, a, a + b))
    R1, R3, both, step = x.R1 * y.R1, x.R3 * y.R3, x.epsilon * y.epsilon, 1 / (x.p * y.p)
    noise = mp.mpf(model.noise_std) ** 2 * step
    G00, G02 = 1 - T2 * R1 * R3 / P, -T1 * R3 / N
    G20, G22 = -both * T1 * R1 / P, 1 - T2 * R1 * R3 / N
    source0, source2 = B0 * both * step + (1 - G00) * noise, R1 * B2 * both * step - G20 * noise
    det_G = G00 * G22 - G02 * G20
    own = (source0 * G22 - G02 * source2) / det_G
    shared = noise if model.shared_noise else 0
    cross = (B0 * both * step + (1 - G00) * shared) / G00
    sectors = [own + noise, cross + noise, R1 * (own + noise), R1 * (cross + shared)]
    return sectors, {"T1": T1, "T2": T2, "B0": B0, "B2": R1 * B2, "det_G": det_G}


def contour(time, points):
    """The upper half of Weideman's Talbot contour, with its weights."""

    def path(theta):
        return points / mp.mpf(time) * (0.5017 * theta * mp.cot(0.6407 * theta) - 0.6122 + 0.2645j * theta)

    angles = [(2 * index + 1) * mp.pi / points for index in range(points // 2)]
    return [(path(theta), mp.exp(path(theta) * time) * mp.diff(path, theta) / (1j * points)) for theta in angles]


def losses(model, weight_decay, time, digits=30, points=32):
    with mpmath.workdps(digits):
        rows = [(Frequency(model, weight_decay, p), w) for p, w in contour(time, points)]
        # A second contour keeps p' away from p, where the partial fractions fail.
        half = contour(time, points + 2)
        half += [(p.conjugate(), w.conjugate()) for p, w in half]
        columns = [(Frequency(model, weight_decay, p), w) for p, w in half]
        terms = [[w * v * sector for sector in closure(model, x, y)[0]] for x, w in rows for y, v in columns]
        return [float(2 * mp.fsum(sector).real) for sector in zip(*terms, strict=True)]
