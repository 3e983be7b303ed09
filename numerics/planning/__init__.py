"""Which width, ensemble size, stopping step and weight decay give the lowest loss for a budget."""

from numerics.planning.frontier import Plan, plan

__all__ = ["Plan", "plan"]
