"""What the engine returns.

Read `statement` (what a result says) and `result` (what can be done with it) first. Behind those stand `lookup` (the
regime of some values), `numbers`, `checking` and `phases` (the picture).

A result keeps its `problem`, so `substitution` can solve it again. `quantities` lets it stand in a formula, which
`composing` expands.

`printing` writes one formula, `presenting` makes it shorter to read, and `rendering` writes a whole statement.
"""
