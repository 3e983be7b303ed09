"""The minimum of a sum of power laws.

Read `balancing` (the entry point and its result), `programme` (the problem as a geometric programme) and `circuits`
(its solution in the limit). `stationary` takes any other formula in one variable. `numerical` is the reference.
"""
