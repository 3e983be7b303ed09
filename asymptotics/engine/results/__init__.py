"""What the engine returns.

Read `result` first, then `checking` (its test against an independent value). `printing` writes one formula, and
`rendering` a whole statement with its regimes.
"""
