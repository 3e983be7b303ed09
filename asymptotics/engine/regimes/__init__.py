"""Answers that depend on how exponents compare.

Read `regions` (a piece of parameter space, split whenever a sign is undecided), then `branching` (one computation in
every piece) and `merging` (pieces with the same answer, joined). `feasibility` says whether a piece is empty.
"""
