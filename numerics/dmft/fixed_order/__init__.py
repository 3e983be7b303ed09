"""SGD that repeats the same batches at a constant rate, in the frequency domain.

Read `cycle` (the responses) and `pairs` (the correlations). `circle` inverts them at every early step, `late` at any
late one, and `joined` decides where one hands over to the other. `stability` finds the largest rate, `continuum` takes
the limit of many steps an epoch, and `responses` reports the closure at given frequencies.
"""
