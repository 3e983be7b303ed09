"""Choices made with the solvers, which are called only through `numerics.solving`.

- When to stop: `stopping`, and `sampled_minimum` for its search under SGD.
- How to spend a budget: `frontier` (the plan; `plans` has its result), `landscape` (its choices), `training` (its
  losses) and `search`.
- Which rate, batch and decay: `tuning`, then `trials` and `line_search`.
- What repeated data is worth: `reuse`.

`shapes` stretches a schedule over a run of any length, for the last three.
"""

from numerics.planning.frontier import plan
from numerics.planning.plans import Plan, Point
from numerics.planning.reuse import effective_data
from numerics.planning.stopping import Stop, best_stop
from numerics.planning.tuning import Tuning, tune

__all__ = ["Plan", "Point", "Stop", "Tuning", "best_stop", "effective_data", "plan", "tune"]
