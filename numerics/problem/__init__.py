"""What is to be solved, for the solvers and the simulator alike.

Read `spectra` (the task), `model` (its sizes and noise) and `dynamics` (how it is trained; `sgd` is its recipe).
"""
