"""Sums over modes, and integrals.

Read `expand` (the entry point), `expander` (totals inside any formula), `totals` (the forms of one total) and `methods`
(the choice between two methods). `textbook` reads the whole series of Σ k^-p f(r k^-b) from the poles of a Mellin
transform. `matching` takes any other summand and any ends, scale by scale, and `geometric` exponential spectra.

Both get their constants from `finite_parts`, which takes a function apart (`summands`), looks up the transform of each
piece (`mellin`, `table`) and expands it about a pole (`laurent`).
"""
