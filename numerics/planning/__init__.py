"""Choices made with the solvers: when to stop, and how to spend a budget.

Read `stopping` (the best stop; `sampled_minimum` searches for it under SGD), then `frontier` (the plan), `landscape`
(its choices) and `search`.
"""

from numerics.planning.frontier import Plan, plan

__all__ = ["Plan", "plan"]
