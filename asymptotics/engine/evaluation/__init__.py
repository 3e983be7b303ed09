"""Numbers from formulas, by routes that share nothing with the expansions.

Read `evaluator` first. It calls `summation` for sums over modes; `contour` adds inverse Laplace transforms.
"""
