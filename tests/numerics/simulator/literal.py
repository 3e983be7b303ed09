"""The paper's model and update, as written: explicit A and Ψ, and two products with A at every step."""

import numpy as np

from numerics.simulator.draws import Draw


class Literal:
    def __init__(self, eigenvalues, target, width, data, noise_std, members, rng):
        self.eigenvalues, self.target, self.noise_std, self.width = eigenvalues, target, noise_std, width
        self.A = rng.standard_normal((members, width, eigenvalues.size))
        self.Psi = rng.standard_normal((data, eigenvalues.size)) * np.sqrt(eigenvalues)
        self.y = self.Psi @ target + noise_std * rng.standard_normal(data)

    def descend(self, member, sgd, batches):
        """Yield w before the first batch and after each."""
        A, w, m = self.A[member], np.zeros(self.width), np.zeros(self.width)
        rates, momenta = (np.resize(setting, len(batches)) for setting in (sgd.lr, sgd.momentum))
        coupled, decoupled = (sgd.weight_decay, 0) if sgd.coupled_decay else (0, sgd.weight_decay)
        yield w
        for lr, beta, batch in zip(rates, momenta, batches, strict=True):
            Psi = self.Psi[batch]
            f = Psi @ (A.T @ w) / self.width
            g = A @ (Psi.T @ (self.y[batch] - f)) / sgd.batch - coupled * w
            m = beta * m + g
            w = (1 - lr * decoupled) * w + lr * (g + beta * m if sgd.nesterov else m)
            yield w

    def predictor(self, member, w):
        return self.A[member].T @ w / self.width

    def test(self, predictor):
        return self.eigenvalues @ (self.target - predictor) ** 2 + self.noise_std**2

    def train(self, predictor, batch=slice(None)):
        return np.mean((self.y - self.Psi @ predictor)[batch] ** 2)

    def as_draw(self):
        """The same random numbers, in the simulator's form."""
        maps, root = self.A.mT / np.sqrt(self.width), np.sqrt(self.eigenvalues)
        labels = np.tile(self.y, (len(maps), 1))
        rank = min(self.width, *self.Psi.shape)
        return Draw(self.Psi @ maps, labels, root[:, None] * maps, root * self.target, 0.0, 0.0, rank)
