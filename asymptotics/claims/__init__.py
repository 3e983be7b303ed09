"""Where the two sides meet: each derived claim, its numerical witnesses, and the ledger that judges them.

Read `catalogue` (the claims, in the form that `listing` gives, with the paper's `corrections`), `subject` (the process
under test, which `reading` turns into the solvers' terms), `witnesses` (how each claim is measured), `verdicts` and
`judging` (how it is judged) and `verification` (the entry point). `sgd` has the same for the laws of SGD.
`entry` and `ledger` hold the outcome, which `report`, `typesetting` and `figures` set for print. `derive` and
`references` give the derived laws the solver to check themselves against.
"""
