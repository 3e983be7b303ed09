"""What is to be solved, for the solvers and the simulator alike.

Read `spectra` and `functions` (the task), `model` (its sizes and noise) and `dynamics` (how it is trained), with the
recipes `sgd` and `linear`. `layout` is what the solvers read of a task, `profiles` how a function of k is read, `locus`
whether linear dynamics are stable, and `doubts` where the theory may not describe the problem.
"""
