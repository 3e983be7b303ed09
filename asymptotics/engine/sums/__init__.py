"""Sums over modes, expanded by Mellin's method.

Read `expand` (the entry point), `summands` (a summand taken apart), `mellin` (the transform of each part) and
`residues` (its poles, which are the terms). `laurent` supplies the coefficients at those poles.
"""
