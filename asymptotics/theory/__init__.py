"""The paper "Scaling Theory for SlowRunning": from its single-site process, or a changed one, to the scaling laws.

Read `process` (the five equations), `closure` (the fields eliminated), `stability` (whether there are laws at all),
`tails`, `spectral` and `threshold` (the limits), then `setting` and `steps`, which turn these into named results.
`fractional`, `ringing` and `scaling_limit` each serve a few steps, and `sgd` adds the noise of SGD. `derivation` is the
entry point, and `glossary` says which symbols a reader of its steps has not met yet.
"""
