"""Train the real model on real random draws. It shares only the description of the problem with the solvers.

Read `simulation` (the entry point), `trial`, `draws` and `modes` (one random problem), then the ways to train it:
`stepping` (with `online` for infinite data), `epochs` and `flow` (with `linear` for any propagator). `measuring` turns
weights into losses, `runs` is the result, and `costs` the estimate behind each choice of method.
"""

from numerics.simulator.simulation import simulate

__all__ = ["simulate"]
