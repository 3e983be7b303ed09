"""Where the two sides meet: each derived claim, its numerical witnesses, and the ledger that judges them.

Read `catalogue` (the claims, in the form that `listing` gives, with the paper's `corrections`), `witnesses` (how
each is measured), `verdicts` (how it is judged) and `verification` (the entry point).
`entry` and `ledger` hold the outcome, which `report` and `figures` typeset.
"""
