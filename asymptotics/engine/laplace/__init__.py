"""From low frequency to late time.

Read `inversion` (the entry point), `singularities` (whether p = 0 decides the late time at all, shown with the phases
of `sectors`) and `transforms` (the inverse of each term).
"""
