"""Reshuffled, resampled and one-pass SGD at any size. docs/data-orders.md derives the method.

These orders are full-batch descent on the Gram matrix, with a label noise that varies in time, so each eigenvalue has
a state of one to three numbers. Read `optimiser` (one step of that state) and `panels` (many steps at once), with
`pieces` and `grid`, which lay the panels out. `moments` follows the noise. Then `stream` solves resampling and one
pass, and `epoch`, `scatter`, `epoch_map` and `epochs` reshuffling.
`run` holds what these share at one resolution, and `losses` refines it until the error is small.
`stability` finds the largest rate, and `small_batch` what the theory leaves out.
"""
