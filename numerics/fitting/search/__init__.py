"""Finding a law's parameters, and how far to trust them.

Read `objective` (what is minimised), `optimiser`, `bootstrap` (the intervals) and `identification` (which parameters
the data determine).
"""
