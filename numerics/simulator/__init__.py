"""Train the real model on real random draws. It shares only the description of the problem with the solvers."""

from numerics.simulator.simulation import simulate

__all__ = ["simulate"]
