"""SGD in any order and with any schedule, as matrices over the steps of a short run.

Read `orders` (a data order as three matrices), `dense` (the paper's equations as printed) and `march` (the same, solved
step by step). `correlation` returns the matrices themselves.
"""
