"""Solvers of the dynamical mean-field equations, one package a method.

Read `flow` first, as the simplest; `linear` extends it to any propagator.
`two_time` is SGD as the paper prints it, `fixed_order` its fast form at a constant
rate, and `random_order` the fast form of reshuffling, resampling and one pass. `sgd` chooses between them, and
`stable_rates` finds the largest rate of each. They share the sums over modes (`quadrature`, `compression`) and over
the Gram matrix (`gram`), a contour (`talbot`), the rules on accuracy and size (`tolerance`, `limits`), and the examples
that a fixed order leaves `unused`.
"""
