"""Where the two sides meet: each derived claim, its numerical witnesses, and the ledger that judges them."""
