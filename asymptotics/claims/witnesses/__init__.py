"""A witness is a numerical measurement of a claim, made without knowing the derived value.

Read `witness` (the measurement), `lab` (a task under one solver), then the measurements themselves: `frequency`,
`curves` and `beyond` from the solvers, and `simulated` from real training.
"""
