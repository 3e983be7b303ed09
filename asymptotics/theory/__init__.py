"""The paper "Scaling Theory for SlowRunning": from its single-site process to its scaling laws.

Read `process` (the five equations), `closure` (the fields eliminated), `spectral` and `threshold` (its limits), then
`setting` and `steps`, which turn these into named results. `derivation` is the entry point.
"""
