"""Exact mathematics: derive scaling laws with sympy, and judge them against the solvers."""
