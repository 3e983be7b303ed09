"""Where the paper's argument goes astray. Whether it matters for given a, b and σ is for the ledger to find."""

CORRECTIONS = {
    "width-N": "The random projection also spoils the modes that are learned, "
    "and for `a > b + 1` that outweighs the tail.",
    "growth-P": "The paper keeps the source B0 and drops B2, which is as large, and larger for `a > b + 1`. "
    "Label noise is amplified as well, and is not just a floor.",
    "stop-P": "Label noise is being fitted long before the onset, so the loss turns up earlier.",
    "epochs-P": "It follows the stopping time, which label noise brings forward.",
    "stop-E": "The stated value does follow from the additive form. But past the onset the ensemble no longer "
    "decays at its early rate: it nears its floor as `c/sqrt(u)`, "
    "and c has the sign of `a - b`, or is negative with noise.",
    "cross-monotone": "The members share their data, so the infinite ensemble overfits it too "
    "when `a < b` or the labels are noisy.",
}
