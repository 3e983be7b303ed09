"""What comes back: `curve` from `solve`, `responses` from the function of that name, `estimates` from a regression."""
