"""From users' logs to one table of runs.

Read `reading` (the entry point), then what it calls in turn: `opening` (with `records` for JSON and `printed` for
printed logs), `columns`, `pooling` and `clocks`. `observations` turns the table into the points of a fit.
"""
