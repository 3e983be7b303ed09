"""The claims about SGD, and their witnesses.

Read `catalogue` first. `bench` turns a process into runs of discrete SGD, which `one_pass` and `repeats` measure with
the solver, and `simulated` with the simulator. `matrices` puts the solver's own matrices into the equations of the
fixed order. `report` has the words that the report needs for these processes.
"""
