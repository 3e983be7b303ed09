"""General asymptotic machinery. It knows no paper, and shares no code with the solvers.

Read `parsing` (text to formulas), `regimes` (branching on exponents) and `series` (expansions with a remainder) first.
Then one package a question: `sums`, `roots`, `laplace` and `minima`. `expand` takes any formula. Each returns an
object from `results`, which `evaluation` turns into numbers, within the time that `deadline` allows. A `quantity` is a
result inside a formula. `algebra` and `tidying` are the normal forms that all of them use.
"""
