"""Numbers from formulas, by routes that share nothing with the expansions.

Read `evaluator` first. It runs what `compiling` makes of a formula, in the context of `precision`. `totals` surveys a
sum or an integral, and hands it to `summation` or `quadrature`. `contour` adds inverse Laplace transforms, and
`analyticity` tests what it assumes.
"""
