"""Solvers of the dynamical mean-field equations, one package a method.

Read `flow` first, as the simplest. `two_time` is SGD as the paper prints it, and `fixed_order` its fast form at a
constant rate; `sgd` chooses between them. They share the sums over modes (`quadrature`, `compression`), a contour
(`talbot`) and the rules on accuracy and size (`tolerance`, `limits`).
"""
