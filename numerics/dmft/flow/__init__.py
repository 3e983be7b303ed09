"""Gradient flow, in the frequency domain.

Read `closure` (the responses), `sectors` (the correlations, inverted to time) and `losses` (the solver). `band` keeps
their sums short, `minimum` finds the best stop, `excess` serves quick searches, and `responses` reports the closure at
given frequencies. `motion` is all that `losses` and `minimum` know of the dynamics, so they serve `linear` too.
"""
