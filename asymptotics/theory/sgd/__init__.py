"""SGD as a process, and the laws of its noise.

Read `process` first. Resampled SGD goes on through `volterra` (its two equations and their kernels). The fixed order
goes on through `operators` (matrices over the steps), `matrix_closure` (appendix B.6) and `generating` (the same as
power series). `setting` and `steps` turn both into named results.
"""
