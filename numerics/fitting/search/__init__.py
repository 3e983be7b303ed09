"""Finding a law's parameters, and how far to trust them.

Read `objective` (what is minimised), `optimiser` and `bootstrap` (the intervals). `evidence` says whether one fit is
better than another by more than chance, and `selection` uses it to keep or drop the overfitting term. `identification`
says which parameters the data determine, and `swaps` which could change places.
"""
