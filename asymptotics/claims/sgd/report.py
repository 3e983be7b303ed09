"""What the report says of SGD before its ledger."""

from asymptotics.theory.sgd.process import FixedOrder, SGDProcess

_RESAMPLED = r"""
The model is trained by SGD at the rate $\eta$, on a fresh batch of $B$ examples at each step $s$. For a small rate
this is gradient flow in the time $u = \eta s$, with one more noise, which is white and has $\eta/B$ times the train
loss as its strength. The laws are written in $\rho$, the share of the train loss that this noise gives back. $F$ is a
loss of the flow, a hat is a Laplace transform, $C = Ns$ is the compute, and $D = Bs$ counts the examples of one pass.
The witness is the mean-field theory of discrete SGD at its real rate and batch. A claim about noisy labels is judged
at $\sigma = 0.5$ if the task has none.
"""
_FIXED_ORDER = r"""
The model is trained by SGD at the rate $\eta$, on the same $T$ batches of $B$ examples in every epoch. A bold symbol
is a vector or a matrix over the steps. $\boldsymbol{\Theta}$ sums over the earlier steps, and $\mathcal{D}$ keeps the
entries whose two steps use the same batch. Each derived equation is judged by putting the solver's own matrices into
it, for a short run with a few modes; it holds if its two sides agree to $10^{-8}$.
"""


def setting_paragraph(process: SGDProcess) -> str:
    """In LaTeX."""
    return (_FIXED_ORDER if isinstance(process, FixedOrder) else _RESAMPLED).strip()
