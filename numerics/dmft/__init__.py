"""Solvers of the dynamical mean-field equations, one file a method."""
