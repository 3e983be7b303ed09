"""The paper's symbols. Formulas are kept in a positive p, and p = iω is only how they are printed."""

import sympy as sp

from asymptotics.engine.parsing import symbol

a, b, k, N, P, E, B, eta, sigma, nu, delta = map(
    symbol, ["a", "b", "k", "N", "P", "E", "B", "eta", "sigma", "nu", "delta"]
)
p, u, s, r, x, d, K, H, R = map(symbol, "pusrxdKHR")
lam, w, epsilon = map(symbol, ["lambda", "w", "epsilon"])
v0, v1, v2, v3, v4, u1, u2, u3, u4 = map(symbol, ["v0", "v1", "v2", "v3", "v4", "u1", "u2", "u3", "u4"])
R1, R3, R02, R24, C0, C1, C2, C3 = map(symbol, ["R1", "R3", "R02", "R24", "C0", "C1", "C2", "C3"])
T1, T2, B0, B2 = map(symbol, ["T1", "T2", "B0", "B2"])
# The same four sums with 1/(1 + λK) in the place of H.
t1, t2, s1, s2 = map(symbol, ["t1", "t2", "s1", "s2"])
kappa = symbol("kappa")

PRIMED = {item: symbol(f"{item}_prime") for item in (p, d, K, H, R1, R3, kappa)}
p_prime, K_prime = PRIMED[p], PRIMED[K]

# What the equations of a process may use. Any other name in them is a parameter of the user's.
MODEL = frozenset({a, b, k, N, P, sigma, p, lam, w, epsilon, R1, R3, R02, R24, C0, C1, C2, C3})
FIELDS, NOISES = (v0, v1, v2, v3, v4), (u1, u2, u3, u4, epsilon)
# Names that the steps introduce, which a process cannot use for its own parameters.
TIMES = frozenset({"t", "u", "s", "time"})
RESERVED = frozenset(
    {item.name for item in (k, r, x, d, K, H, R, E, B, eta, nu, delta, kappa, T1, T2, B0, B2, t1, t2, s1, s2)}
    | {item.name for item in PRIMED.values()}
    | {f"{stem}{order}" for stem in "SUZ" for order in range(1, 7)}
    | {
        "S",
        "calT1",
        "calB0",
        "r_decay",
        "gamma_wd",
        "I_growth",
        "I_train",
        "I_decay",
        "I_noise",
        "q_tail",
        "Phi_1",
        "Phi_2",
        "F_1",
        "F_2",
    }
)


def primed(expr: sp.Expr) -> sp.Expr:
    """The same quantity at the second frequency."""
    return expr.xreplace(PRIMED)


NOTATION = {
    "p": r"i\omega",
    "lambda": r"\lambda_k",
    "w": r"w^{\star}_k",
    "H": "H_k",
    "R02": "R_{0,2}",
    "R24": "R_{2,4}",
    "v0": "v^0_k",
    "v1": "v^1",
    "v2": "v^2_k",
    "v3": "v^3",
    "v4": "v^4_k",
    "u1": "u^1",
    "u2": "u^2_k",
    "u3": "u^3",
    "u4": "u^4_k",
    "G": r"\mathbf{G}",
    "det_G": r"\det\mathbf{G}",
    "calT1": r"\mathcal{T}_1",
    "calB0": r"\mathcal{B}_0",
    "epochs": r"\mathcal{E}",
    "L": r"\mathcal{L}",
    "Lhat": r"\hat{\mathcal{L}}",
    "Fhat": r"\hat{F}",
    "Phihat": r"\hat{\Phi}",
    "minimum": r"\min",
}
