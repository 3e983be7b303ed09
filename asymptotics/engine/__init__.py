"""General asymptotic machinery. It knows no paper, and shares no code with the solvers."""
