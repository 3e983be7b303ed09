"""Sums over the eigenvalues x of the Gram matrix, for dynamics that act on each of them separately.

Read `nodes` (a few dozen real x that stand for all of them), then `weights` (what each node counts for in a loss).
"""
