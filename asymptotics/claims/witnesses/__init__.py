"""A witness is a numerical measurement of a claim, made without knowing the derived value.

Read `witness` (the measurement), `twin` (a process in the solvers' terms, or else the `inversion` of its closure) and
`lab` (a task under one solver), then the measurements themselves: `frequency`, `curves`, `beyond` and `reshuffled` from
the solvers, and `simulated` from real training.
"""
